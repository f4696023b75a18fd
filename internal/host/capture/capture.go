// Package capture gets evidence through the go command, with gcgate as its wrapper.
//
// The driver writes its orders into a folder, and gives the packages a compiler
// flag that no build has had, so that the go command compiles them again. The
// wrapper leaves their evidence in that folder. The archives come out as they
// were, so no importer is compiled.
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
)

// markerFlag is rejected by the real compiler.
const markerFlag = "gcgate"

// An Order is what is wanted of one compile.
type Order struct {
	// Either evidence is wanted, or the Costs of statements. Neither is of a
	// variant that is compiled only because another is.
	Need  output.Need
	Costs []cost.Func
	// Archive is the result of the plain compile, whose build ID is BuildID.
	Archive, BuildID string
}

// Costs answer an order for them. A Failure to get them fails no build.
type Costs struct {
	Breakdowns []*cost.Breakdown
	Failure    string
}

// A Folder holds orders and their answers, by the ID of a package.
type Folder string

func (f Folder) file(id, kind string) string {
	return filepath.Join(string(f), fmt.Sprintf("%x.%s", sha256.Sum256([]byte(id)), kind))
}

// Marker returns the compiler flag that makes the wrapper look for an order.
func Marker() string { return "-" + markerFlag + "=" + rand.Text() }

// Place leaves an order for the package id.
func (f Folder) Place(id string, order Order) error {
	data, err := json.Marshal(order)
	if err != nil {
		return err
	}
	return os.WriteFile(f.file(id, "order"), data, 0o666)
}

// Answer returns the encoded evidence of the package id, or its Costs in JSON.
func (f Folder) Answer(id string) ([]byte, error) { return os.ReadFile(f.file(id, "answer")) }

// Marked reports whether c has a marker, and removes it.
func Marked(c *compiler.Call) bool { return c.Remove(markerFlag) }

// Serve carries out the order for c.
func (f Folder) Serve(ctx context.Context, c *compiler.Call) error {
	var order Order
	data, err := os.ReadFile(f.file(c.ID, "order"))
	if errors.Is(err, fs.ErrNotExist) {
		return c.Run(ctx)
	} else if err := errors.Join(err, json.Unmarshal(data, &order)); err != nil {
		return err
	}
	var evidence *output.Evidence
	switch plain := order.compilerOutput(c); {
	case plain == nil && order.Need == 0:
		err = c.Run(ctx)
	case plain == nil:
		evidence, err = c.Capture(ctx, order.Need)
	case order.Need == 0:
		err = os.WriteFile(c.Archive(), plain, 0o666)
	default:
		if evidence, err = c.Ask(ctx, order.Need); err == nil {
			err = os.WriteFile(c.Archive(), plain, 0o666)
		}
	}
	switch {
	case err != nil:
		return err
	case evidence != nil:
		return os.WriteFile(f.file(c.ID, "answer"), evidence.Encode(), 0o666)
	case order.Costs == nil:
		return nil
	}
	var costs Costs
	if costs.Breakdowns, err = c.Weigh(ctx, order.Costs); err != nil {
		costs.Failure = err.Error()
	}
	if data, err = json.Marshal(costs); err != nil {
		return err
	}
	return os.WriteFile(f.file(c.ID, "answer"), data, 0o666)
}

// compilerOutput returns the archive that c would write, or nil where the go
// command has added assembly or C to the plain one.
func (o Order) compilerOutput(c *compiler.Call) []byte {
	const exportDataAndObject = 2
	data, _ := os.ReadFile(o.Archive)
	if members, _ := archive.Parse(data); len(members) != exportDataAndObject || c.Value("asmhdr") != "" || len(o.BuildID) != len(c.Value("buildid")) {
		return nil
	}
	return bytes.ReplaceAll(data, []byte(o.BuildID), []byte(c.Value("buildid")))
}
