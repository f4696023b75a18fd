// Package object reads machine code from the archives of an ordinary build, as
// laid out in cmd/internal/goobj. It decodes only what it is asked for.
//
// This is why a check needs no compile of its own. An object has, for each function,
// its bytes, its relocations, and tables from addresses to lines and to inlined calls.
// A relocation names the callee of each direct call. Jumps and indirect calls have
// none, so those are decoded from the bytes, on amd64 and arm64.
//
// The format is internal to the toolchain. Where a version or target is not known,
// or a function has something unexpected, the reader says so and does not guess.
// The caller then asks for a listing, which package output turns into the same model.
package object

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/gcgate/gcgate/internal/gc/archive"
)

var errFormat = errors.New("unknown object file format")

// A Header is the first line of an object file.
type Header struct {
	GOOS, GOARCH, Version string
	// Features are the remaining words, such as "GOAMD64=v1".
	Features []string
}

// ReadHeader parses the line "go object GOOS GOARCH VERSION ...".
func ReadHeader(member []byte) (Header, error) {
	if !bytes.HasPrefix(member, []byte(headerStart)) {
		return Header{}, errFormat
	}
	line, _, _ := bytes.Cut(member[len(headerStart):], []byte("\n"))
	words := strings.Fields(string(line))
	if len(words) < 3 {
		return Header{}, errFormat
	}
	h := Header{GOOS: words[0], GOARCH: words[1], Version: words[2], Features: words[3:]}
	if h.Version == "devel" && len(h.Features) > 0 {
		h.Version, h.Features = h.Features[0], h.Features[1:]
	}
	return h, nil
}

const headerStart = "go object "

// An Archive is a compiled package. It is safe for concurrent use.
type Archive struct {
	members *archive.File
	header  Header
	// object is the Go code, or nil if its format is not known.
	object func() *file
}

// Open maps an archive into memory, and reads its header.
func Open(name string) (*Archive, error) {
	members, err := archive.Open(name)
	if err != nil {
		return nil, err
	}
	member := members.Member(archive.Object)
	header, err := ReadHeader(member)
	if err != nil {
		members.Close()
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &Archive{members, header, sync.OnceValue(func() *file { return parse(member, header.Version) })}, nil
}

// Header says what the package was built for.
func (a *Archive) Header() Header { return a.header }

// Member returns the contents of a member, or nil.
func (a *Archive) Member(name string) []byte { return a.members.Member(name) }

// Close ends the use of the archive, its members and its Set. Headers and
// functions that were read from it stay valid.
func (a *Archive) Close() { a.members.Close() }
