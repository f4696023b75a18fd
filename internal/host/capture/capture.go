// Package capture gets evidence from a compile that a build tool runs.
//
// Only the build tool knows the exact command line of a compile, so a host has
// it compile the package again, with gcgate in front of the compiler. The two
// gcgate processes talk through a temporary [Folder]: the host leaves a [Request]
// there, and the one in front of the compiler leaves the answer.
//
// The go command would take the package from its cache, so the driver adds a
// [Marker], a compiler flag that no build has had. The archive comes out as it
// was, so none of its importers is compiled.
package capture

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gcgate/gcgate/internal/gc/archive"
	"github.com/gcgate/gcgate/internal/gc/compiler"
	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/host"
)

// markerFlag is rejected by the real compiler, so a marker cannot go unnoticed.
const markerFlag = "gcgate"

// Marker returns the compiler flag that makes the wrapper look for a request.
func Marker() string { return "-" + markerFlag + "=" + rand.Text() }

// RemoveMarker removes the marker from c, and reports whether there was one.
func RemoveMarker(c *compiler.Call) bool { return c.Remove(markerFlag) }

// A Request says what is wanted of one compile: either evidence, or the inline
// costs of the statements of some functions. It asks for neither if the package
// is compiled only because it shares its -gcflags with one that is wanted.
type Request struct {
	Need  output.Need
	Costs []cost.Func
	// Archive is the result of the ordinary compile, and BuildID its build ID.
	Archive, BuildID string
}

// A costAnswer is the answer to a request for costs. They only improve hints, so a
// failure to get them is part of the answer, and does not fail the compile.
type costAnswer struct {
	Breakdowns []*cost.Breakdown
	Failure    string
}

// DecodeCosts reads the answer to a request for costs.
func DecodeCosts(answer []byte) ([]*cost.Breakdown, error) {
	var costs costAnswer
	err := json.Unmarshal(answer, &costs)
	if costs.Failure != "" {
		err = errors.New(costs.Failure)
	}
	return costs.Breakdowns, err
}

// A Folder holds requests and their answers, by the ID of a package.
type Folder string

// file hashes the ID, which can hold any character and be of any length.
func (f Folder) file(id, kind string) string {
	return filepath.Join(string(f), fmt.Sprintf("%x.%s", sha256.Sum256([]byte(id)), kind))
}

// Put leaves a request for the package id.
func (f Folder) Put(id string, r Request) error { return host.WriteJSON(f.file(id, "request"), r) }

// Answer returns the answer for the package id, for output.Decode or DecodeCosts.
func (f Folder) Answer(id string) ([]byte, error) { return os.ReadFile(f.file(id, "answer")) }

// Serve writes the archive that the go command expects of c, and answers the request for it, if any.
func (f Folder) Serve(ctx context.Context, c *compiler.Call) error {
	var r Request
	err := host.ReadJSON(f.file(c.ID, "request"), &r)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch compiled := r.reuseArchive(c); {
	case compiled != nil:
		err = os.WriteFile(c.Archive(), compiled, 0o666)
	case r.Need != 0:
		// One compile gives both the archive and the evidence.
		return f.answer(ctx, c, r, c.Capture)
	default:
		err = c.Run(ctx)
	}
	if err != nil {
		return err
	}
	return f.answer(ctx, c, r, c.Ask)
}

// Reply answers the request for c, and writes no archive.
func (f Folder) Reply(ctx context.Context, c *compiler.Call) error {
	var r Request
	if err := host.ReadJSON(f.file(c.ID, "request"), &r); err != nil {
		return err
	}
	return f.answer(ctx, c, r, c.Ask)
}

// answer writes the answer to r. compile is how it gets evidence, with or without an archive.
func (f Folder) answer(ctx context.Context, c *compiler.Call, r Request, compile func(context.Context, output.Need) (*output.Evidence, error)) error {
	switch {
	case r.Need != 0:
		evidence, err := compile(ctx, r.Need)
		if err != nil {
			return err
		}
		return os.WriteFile(f.file(c.ID, "answer"), evidence.Encode(), 0o666)
	case r.Costs != nil:
		breakdowns, err := c.Costs(ctx, r.Costs)
		costs := costAnswer{Breakdowns: breakdowns}
		if err != nil {
			costs.Failure = err.Error()
		}
		return host.WriteJSON(f.file(c.ID, "answer"), costs)
	}
	return nil
}

// reuseArchive returns the archive that c would write, which is that of the
// ordinary compile with a new build ID. It returns nil if that archive cannot be
// read, or if the go command has added assembly or C to it. The package is then compiled.
func (r Request) reuseArchive(c *compiler.Call) []byte {
	const exportDataAndObject = 2
	data, err := os.ReadFile(r.Archive)
	if err != nil || c.Value("asmhdr") != "" || len(r.BuildID) != len(c.Value("buildid")) {
		return nil
	}
	if members, err := archive.Parse(data); err != nil || len(members) != exportDataAndObject {
		return nil
	}
	return bytes.ReplaceAll(data, []byte(r.BuildID), []byte(c.Value("buildid")))
}
