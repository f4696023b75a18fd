// Package annotate lays the compiler's decisions over the source of a function.
// It is what explain prints and what the report shows.
package annotate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/policy"
)

// A Subject is a declared function in one of its shapes.
type Subject struct {
	Decl *source.Func
	Home *program.Package
	// Func is nil where nothing was compiled.
	Func *program.Func
}

// Shape returns the type arguments of generic code, as in "[int]".
func (s Subject) Shape() string {
	if s.Func == nil {
		return ""
	}
	return s.Func.Shape()
}

// Short names a symbol for a reader of the function's package.
func (s Subject) Short(symbol string) string { return sym.ShortName(symbol, s.Home.LinkPath) }

// compare takes a function to be the same in each test variant of its package.
func (s Subject) compare(other Subject) int {
	return cmp.Or(cmp.Compare(s.Home.Path, other.Home.Path), s.Decl.Compare(other.Decl.Pos), cmp.Compare(s.Decl.Name, other.Decl.Name))
}

// Subjects returns the functions of homes that wanted accepts, in source order:
// each shape once, wherever it was compiled, and each function that has no code.
func Subjects(prog *program.Program, homes []*program.Unit, wanted func(*source.Func) bool) (all []Subject) {
	type generic struct {
		home *program.Package
		name string
	}
	generics := map[generic]bool{}
	for _, u := range homes {
		home := prog.Package(u)
		for _, d := range home.Decls() {
			if d.Name == "_" || !wanted(d) {
				continue
			}
			all = append(all, Subject{d, home, nil})
			for _, f := range home.FuncsOf(home, d) {
				all = append(all, Subject{d, home, f})
			}
			if d.Generic {
				generics[generic{home, d.Name}] = true
			}
		}
	}
	if len(generics) > 0 {
		// Nothing that comes before the first of homes can import it.
		for _, p := range prog.Packages[slices.IndexFunc(prog.Packages, func(p *program.Package) bool { return slices.Contains(homes, p.Unit) }):] {
			for _, f := range p.Instances(func(home *program.Package, name string) bool { return generics[generic{home, name}] }) {
				all = append(all, Subject{f.Decl, f.Home, f})
			}
		}
	}
	lacksCode := func(s Subject) int {
		if s.Func == nil {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(all, func(a, b Subject) int {
		return cmp.Or(a.compare(b), lacksCode(a)-lacksCode(b), cmp.Compare(a.Shape(), b.Shape()))
	})
	var distinct []Subject
	for i, s := range all {
		if i == 0 || s.compare(all[i-1]) != 0 || s.Func != nil && s.Shape() != all[i-1].Shape() {
			distinct = append(distinct, s)
		}
	}
	return distinct
}

// Select returns the subjects that a user has named. pattern is how they named homes.
func Select(prog *program.Program, homes []*program.Unit, pattern string, glob policy.Glob) ([]Subject, error) {
	if subjects := Subjects(prog, homes, func(d *source.Func) bool { return check.Selects(glob, d) }); len(subjects) > 0 {
		return subjects, nil
	}
	problem := fmt.Sprintf("%s has no function %q", pattern, glob.Text)
	var names []string
	for _, home := range homes {
		for _, d := range prog.Package(home).Decls() {
			names = append(names, sym.PlainName(d.Name))
		}
	}
	typo := glob.String()
	nearest, edits := spell.Nearest(typo, names)
	// A method without its type, a name with its package, and a closure are nearer than they look.
	if i := slices.IndexFunc(names, func(name string) bool {
		return strings.HasSuffix(name, "."+typo) || strings.HasSuffix(typo, "."+name) || name == sym.TrimClosure(typo)
	}); i >= 0 && edits > 0 {
		nearest = names[i]
	}
	if nearest != "" {
		problem += fmt.Sprintf(": did you mean %q?", nearest)
	}
	return nil, errors.New(problem)
}

// Compiled returns the functions of the subjects that have code.
func Compiled(subjects []Subject) (funcs []*program.Func) {
	for _, s := range subjects {
		if s.Func != nil {
			funcs = append(funcs, s.Func)
		}
	}
	return funcs
}
