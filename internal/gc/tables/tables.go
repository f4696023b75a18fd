// Package tables holds the numberings that an object file uses and does not
// spell out. They differ between releases, so they are generated from GOROOT.
//
// For example, a call of runtime.newobject refers to it as a builtin with some number.
// The tables of known versions are embedded. For any other, [Read] takes them from
// the toolchain's own source.
package tables

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

//go:generate go run ./generate go1.26.8 go1.27.5

//go:embed releases.json
var releasesJSON []byte

// releases returns the generated tables, the oldest first.
var releases = decodeOnce[[]*Table](releasesJSON)

// decodeOnce returns a function that decodes an embedded file on first use.
// Most runs of the wrapper need none.
func decodeOnce[T any](file []byte) func() T {
	return sync.OnceValue(func() (value T) {
		if err := json.Unmarshal(file, &value); err != nil {
			panic(err) // The generator wrote it.
		}
		return value
	})
}

// A Table lists the names of one toolchain, each at its number.
type Table struct {
	Version string
	// Builtins are the symbols of the runtime that objects name by number.
	Builtins    []string
	Relocations []string
	FuncIDs     []string
	// SymbolFlags are the bits of the second byte of flags.
	SymbolFlags []string
}

// Generated returns the table of the release that version belongs to, or nil.
// It fits other versions than its own only if Read gives an equal one.
func Generated(version string) *Table {
	for _, t := range releases() {
		release := t.Version[:strings.LastIndexByte(t.Version, '.')]
		if rest, ok := strings.CutPrefix(version, release); ok && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "rc")) {
			return t
		}
	}
	return nil
}

// Nearest returns the table of the release of version, or else the newest.
func Nearest(version string) *Table { return cmp.Or(Generated(version), releases()[len(releases())-1]) }

// Equal reports whether two tables number everything alike.
func (t *Table) Equal(other *Table) bool {
	return slices.Equal(t.Builtins, other.Builtins) && slices.Equal(t.Relocations, other.Relocations) &&
		slices.Equal(t.FuncIDs, other.FuncIDs) && slices.Equal(t.SymbolFlags, other.SymbolFlags)
}

// Sources are the files that Read takes its lists from, below GOROOT.
var Sources = [...]string{
	"src/cmd/internal/goobj/builtinlist.go", "src/cmd/internal/objabi/reloctype.go", "src/internal/abi/symtab.go", "src/cmd/internal/goobj/objfile.go",
}

// Read takes a table from the source of a toolchain, and its file VERSION.
func Read(goroot fs.FS) (*Table, error) {
	version, err := fs.ReadFile(goroot, "VERSION")
	if err != nil {
		return nil, err
	}
	// Relocation types count from 1.
	t := &Table{Version: firstWord(string(version)), Relocations: []string{""}}
	for _, list := range []struct {
		names               *[]string
		file, start, prefix string
	}{
		{&t.Builtins, Sources[0], "var builtins", `{"`},
		{&t.Relocations, Sources[1], "type RelocType", "R_"},
		{&t.FuncIDs, Sources[2], "type FuncID", "FuncID"},
		{&t.SymbolFlags, Sources[3], "// Sym.Flag2", "SymFlag"},
	} {
		names, err := readList(goroot, list.file, list.start, list.prefix)
		if err != nil {
			return nil, err
		}
		*list.names = append(*list.names, names...)
	}
	return t, nil
}

// readList returns the names on the lines that begin with a tab and prefix,
// from start to the end of the next constant block.
func readList(goroot fs.FS, file, start, prefix string) (names []string, err error) {
	data, err := fs.ReadFile(goroot, file)
	if err != nil {
		return nil, err
	}
	_, text, _ := strings.Cut(string(data), start)
	text, _, _ = strings.Cut(text, "\n)")
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "\t"+prefix) {
			continue
		}
		if quoted, ok := strings.CutPrefix(line, "\t{\""); ok {
			name, _, _ := strings.Cut(quoted, `"`)
			names = append(names, name)
		} else {
			names = append(names, firstWord(line))
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s: no list after %q", file, start)
	}
	return names, nil
}

func firstWord(text string) string {
	for word := range strings.FieldsSeq(text) {
		return word
	}
	return ""
}
