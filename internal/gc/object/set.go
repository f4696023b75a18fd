package object

import (
	"bytes"
	"net/url"
	"slices"
	"sync"
	"unsafe"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/tables"
)

// MayRead reports whether Code can succeed on what a toolchain compiles for goarch.
func MayRead(version, goarch string) bool {
	return (goarch == "amd64" || goarch == "arm64") && tables.Generated(version) != nil
}

// Code returns the Go code of the package, if its target and its toolchain are
// understood. imports opens the archive of another package, or returns nil. It
// is called to name an inlined function that the object knows only by number.
func (a *Archive) Code(imports func(linkPath string) *Archive) (code.Set, bool) {
	s := &set{imports: imports}
	switch a.header.GOARCH {
	case "amd64":
		s.machine = amd64{}
	case "arm64":
		s.machine = arm64{}
	default:
		return nil, false
	}
	// The rest of the layout has been tested only on releases with a generated table.
	generated := tables.Generated(a.header.Version)
	if generated == nil {
		return nil, false
	}
	s.table, s.file = tableOf(a.header.Version), a.object()
	if s.table == nil || s.table != generated && !s.table.Equal(generated) || s.file == nil || !fits(s.file, s.table) || s.file.damaged.Load() {
		return nil, false
	}
	s.wrapperID = slices.Index(s.table.FuncIDs, "FuncIDWrapper")
	s.byName = sync.OnceValue(s.indexNames)
	return s, true
}

type set struct {
	file      *file
	table     *tables.Table
	machine   machine
	wrapperID int
	imports   func(linkPath string) *Archive
	byName    func() map[string]int
	// imported holds the object of each package index that has been asked for.
	imported sync.Map
}

// view returns b as a string that must not outlive the archive.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (s *set) Len() int { return len(s.file.funcs()) }

func (s *set) symbol(i int) Symbol { return Symbol{s.file, s.file.funcs()[i]} }

func (s *set) Symbol(i int) string { return view(s.file.name(s.file.funcs()[i])) }

func (s *set) Line(i int) int32 { return s.symbol(i).info().startLine() }

func (s *set) Header(i int) code.Header {
	symbol := s.symbol(i)
	info, name := symbol.info(), s.file.funcName(symbol.index)
	return code.Header{
		Symbol: name, File: symbol.File(), Line: info.startLine(), Size: symbol.Size(), Frame: s.machine.frame(info.locals()),
		// The runtime passes off one function as a wrapper, to hide it from tracebacks.
		Wrapper: info.funcID() == s.wrapperID && name != "runtime.deferreturn" || symbol.ABIWrapper(),
	}
}

func (s *set) Lookup(symbol string) (int, bool) {
	i, ok := s.byName()[symbol]
	return i, ok
}

func (s *set) indexNames() map[string]int {
	byName := make(map[string]int, s.Len())
	for i, symbol := range s.file.funcs() {
		name := view(s.file.name(symbol))
		if s.file.isHashed(symbol) {
			name = s.file.funcName(symbol)
		}
		if s.file.isABIWrapper(symbol) {
			if _, taken := byName[name]; taken {
				continue
			}
		}
		byName[name] = i
	}
	return byName
}

// name returns the name of a function, or "" if it cannot be found.
func (s *set) name(r ref) string {
	if symbol, ok := s.file.local(r); ok {
		return s.file.funcName(symbol)
	}
	if r.pkg == packageBuiltin {
		return builtin(s.table, r)
	}
	if name := s.file.spelt(r); name != nil {
		return string(name)
	}
	if other := s.importedFile(r.pkg); other != nil && r.symbol < uint32(other.symbolsBefore(blockShortHashedDefs)) && other.isFunc(int(r.symbol)) {
		return string(other.name(int(r.symbol)))
	}
	return ""
}

func builtin(t *tables.Table, r ref) string {
	if t == nil || r.symbol >= uint32(len(t.Builtins)) {
		return ""
	}
	return t.Builtins[r.symbol]
}

// packagePrefix returns the package with an index, as symbols spell it, or "".
func (f *file) packagePrefix(pkg uint32) string {
	if pkg == 0 || pkg >= uint32(len(f.block(blockPackages))/textSize) {
		return ""
	}
	return string(f.text(f.offsets[blockPackages] + textSize*int(pkg)))
}

func (s *set) importedFile(pkg uint32) *file {
	if s.imports == nil {
		return nil
	}
	if f, ok := s.imported.Load(pkg); ok {
		return f.(*file)
	}
	var f *file
	if path, err := url.PathUnescape(s.file.packagePrefix(pkg)); err == nil && path != "" {
		if a := s.imports(path); a != nil {
			f = a.object()
		}
	}
	s.imported.Store(pkg, f)
	return f
}

func (s *set) Users(wanted func(symbol string) bool) (users []int) {
	byRef := make(map[ref]bool, 2*s.Len())
	ask := func(name string) bool { return name == "" || wanted(name) }
	for i, symbol := range s.file.funcs() {
		for r := range s.file.relocs(symbol) {
			if r.size == 0 || r.target == (ref{}) {
				continue
			}
			used, ok := byRef[r.target]
			if !ok {
				used = s.leadsTo(r.target, ask)
				byRef[r.target] = used
			}
			if used {
				users = append(users, i)
				break
			}
		}
	}
	return users
}

// leadsTo reports whether a symbol is, or holds, a function that ask accepts.
func (s *set) leadsTo(r ref, ask func(string) bool) bool {
	if held := s.file.addressed(r); len(held) > 0 {
		return slices.ContainsFunc(held, ask)
	}
	if symbol, ok := s.file.local(r); ok && symbol < s.file.definitions() {
		return false
	}
	// Of the symbols for types, only "type:.eq.T" and the like are functions.
	name := s.file.spelt(r)
	return (!bytes.HasPrefix(name, []byte("type:")) || bytes.HasPrefix(name, []byte("type:."))) && ask(s.name(r))
}

func (s *set) Inliners(wanted func(symbol string) bool) (found []int) {
	accepted := map[ref]bool{}
	for i := range s.Len() {
		for node := range s.symbol(i).info().tree() {
			if _, asked := accepted[node.callee]; !asked {
				accepted[node.callee] = wanted(s.name(node.callee))
			}
			if accepted[node.callee] {
				found = append(found, i)
				break
			}
		}
	}
	return found
}
