// Package annotate lays the compiler's decisions over the source of a function.
// It is the one model that explain prints and that the report shows.
package annotate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/policy"
)

// An Index holds the packages whose facts are known.
type Index struct {
	units  []*unit
	byPath map[string]*unit
}

type unit struct {
	*policy.Unit
	facts   *facts.Package
	symbols map[string]*facts.Func
}

// Add reads the facts of u, unless they are not of full depth or are known already.
func (x *Index) Add(u *policy.Unit) error {
	if u.Depth < facts.DepthFull || slices.ContainsFunc(x.units, func(old *unit) bool { return old.ID == u.ID }) {
		return nil
	}
	pkg, err := u.Load()
	if err != nil {
		return err
	}
	added := &unit{u, pkg, map[string]*facts.Func{}}
	for _, fn := range pkg.Funcs {
		added.symbols[fn.Symbol] = fn
		for _, closure := range fn.Closures {
			added.symbols[sym.TrimInlineHash(closure.Symbol)] = closure
		}
	}
	if x.byPath == nil {
		x.byPath = map[string]*unit{}
	}
	if x.byPath[u.Path] == nil {
		x.byPath[u.Path] = added
	}
	x.units = append(x.units, added)
	return nil
}

// callee returns the facts of the function that from knows as symbol, or nil.
func (x *Index) callee(from *unit, symbol string) *facts.Func {
	symbol = sym.TrimInlineHash(symbol)
	if fn := from.symbols[symbol]; fn != nil {
		return fn
	}
	if pkg, _ := sym.Split(symbol); x.byPath[pkg] != nil {
		return x.byPath[pkg].symbols[symbol]
	}
	return nil
}

// A Subject is a declared function in one of its shapes.
type Subject struct {
	Decl *facts.Decl
	// Code is nil where nothing was compiled.
	Code *facts.Func
	// home declares the function, and compiler compiled it.
	home, compiler *unit
}

// CompiledIn returns the ID of the package whose archive holds the code.
func (s Subject) CompiledIn() string { return s.compiler.ID }

// A declKey identifies a declaration among the test variants of its package.
type declKey struct {
	path, name string
	pos        facts.Pos
}

func keyOf(home *unit, d *facts.Decl) declKey { return declKey{home.Path, d.Name, d.Pos} }

// Subjects returns the functions of the packages at paths, in source order:
// each shape once, wherever it was compiled, and each function that has no code.
func (x *Index) Subjects(paths []string) []Subject {
	var declared []Subject
	shapes := map[declKey][]Subject{}
	generics := map[[2]string]Subject{}
	for _, u := range x.units {
		if !slices.Contains(paths, u.Path) {
			continue
		}
		for _, d := range u.facts.Decls {
			s := Subject{Decl: d, home: u, compiler: u}
			if _, seen := shapes[keyOf(u, d)]; !seen && d.Name != "_" {
				shapes[keyOf(u, d)], declared = nil, append(declared, s)
			}
			if d.Generic {
				generics[[2]string{u.Path, d.Name}] = s
			}
		}
	}
	for _, u := range x.units {
		for _, fn := range u.facts.Funcs {
			s, ok := generics[[2]string{fn.Origin, fn.Name}]
			if fn.Decl >= 0 {
				s, ok = Subject{Decl: u.facts.Decls[fn.Decl], home: u}, true
			}
			if !ok {
				continue
			}
			s.Code, s.compiler = fn, u
			key := keyOf(s.home, s.Decl)
			if !slices.ContainsFunc(shapes[key], func(old Subject) bool { return old.shape() == s.shape() }) {
				shapes[key] = append(shapes[key], s)
			}
		}
	}
	var all []Subject
	for _, s := range declared {
		if compiled := shapes[keyOf(s.home, s.Decl)]; len(compiled) > 0 {
			all = append(all, compiled...)
		} else {
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b Subject) int {
		return cmp.Or(cmp.Compare(a.home.Path, b.home.Path), cmp.Compare(a.Decl.File, b.Decl.File),
			cmp.Compare(a.Decl.Line, b.Decl.Line), cmp.Compare(a.Decl.Column, b.Decl.Column), cmp.Compare(a.shape(), b.shape()))
	})
	return all
}

// shape returns the type arguments of generic code, as in "[int]".
func (s Subject) shape() string {
	if s.Code == nil || !s.Decl.Generic {
		return ""
	}
	return strings.ReplaceAll(sym.TypeArgs(s.Code.Symbol), "go.shape.", "")
}

// Callees returns the packages that the function's own source calls into and
// that are not in the index: those of inlined calls, and those of calls that remain.
func (x *Index) Callees(s Subject) (inlined, called []string) {
	add := func(paths *[]string, symbol string) {
		if pkg, _ := sym.Split(symbol); pkg != "" && pkg != s.compiler.LinkPath && x.byPath[pkg] == nil && x.callee(s.compiler, symbol) == nil {
			*paths = append(*paths, pkg)
		}
	}
	if s.Code == nil {
		return nil, nil
	}
	for code := range s.Code.Code() {
		for _, node := range code.Inlined {
			if node.Own && !isFree(node.Func, s.compiler.facts.GOARCH) {
				add(&inlined, node.Func)
			}
		}
		for _, c := range code.Calls {
			if len(c.Callees()) == 0 {
				add(&called, c.Callee)
			}
		}
	}
	return inlined, called
}
