package object

import (
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/gcgate/gcgate/internal/gc/tables"
)

// GOROOT returns the root of the toolchain that made the archives. It is
// called at most once, and only for a version that has no generated table.
// Without it, the code of such a version is not read.
var GOROOT func() fs.FS

var sourceTable = sync.OnceValue(func() *tables.Table {
	if GOROOT == nil {
		return nil
	}
	t, _ := tables.Read(GOROOT()) // Without a table, the caller asks for a listing.
	return t
})

// tableOf returns the numberings of a version, or nil.
func tableOf(version string) *tables.Table {
	if t := tables.Generated(version); t != nil && t.Version == version {
		return t
	}
	if t := sourceTable(); t != nil && t.Version == version {
		return t
	}
	return nil
}

// fits catches a fork that has changed the builtins but not the version. The
// functions that grow the stack are near the end of the list, so a builtin that
// is added or removed moves them. Each function that checks its stack calls one
// last, and calls none of them earlier. An object with no such function has
// nothing to test, and its version is believed.
func fits(f *file, t *tables.Table) bool {
	const noSplit = 1 << 4
	plain, closure := slices.Index(t.Builtins, "runtime.morestack_noctxt"), slices.Index(t.Builtins, "runtime.morestack")
	for _, symbol := range f.funcs() {
		if f.data[f.record(symbol)+11]&noSplit != 0 {
			continue
		}
		var last reloc
		for r := range f.relocs(symbol) {
			if r.isCall() {
				last = r
			}
		}
		if last.target.pkg != packageBuiltin {
			continue // The runtime defines them itself.
		}
		// Only a closure or a wrapper can have a context to save.
		name := view(f.name(symbol))
		switch index := int(last.target.symbol); {
		case index == plain:
			return true
		case index != closure || !strings.ContainsAny(name[max(len(name)-1, 0):], "0123456789m"):
			return false
		}
	}
	return true
}
