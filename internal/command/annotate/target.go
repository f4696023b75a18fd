package annotate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/policy"
)

// A Target is a function to annotate. A generic function has one for each shape.
type Target struct {
	Decl *source.Func
	// Home is the package that declares it.
	Home *program.Package
	// Func is nil if it has no machine code.
	Func *program.Func
}

// Shape returns the type arguments of generic code, as in "[int]".
func (t Target) Shape() string {
	if t.Func == nil {
		return ""
	}
	return t.Func.Shape()
}

// compare returns 0 for the copies of a function in the test variants of its package.
func (t Target) compare(other Target) int {
	return cmp.Or(cmp.Compare(t.Home.Path, other.Home.Path), t.Decl.Compare(other.Decl.Pos), cmp.Compare(t.Decl.Name, other.Decl.Name))
}

// Targets returns the functions of homes that wanted accepts, in source order. It has
// each shape once, whichever package compiled it, and each function without code once.
func Targets(prog *program.Program, homes []*program.Unit, wanted func(*source.Func) bool) (targets []Target) {
	generics := map[source.Name]bool{}
	var declared []Target
	for _, u := range homes {
		home := prog.Package(u)
		for _, d := range home.Decls() {
			if d.Name == "_" || !wanted(d) {
				continue
			}
			declared = append(declared, Target{d, home, nil})
			for _, f := range home.FuncsOf(home, d) {
				targets = append(targets, Target{d, home, f})
			}
			if d.Generic {
				generics[source.Name{Package: home.ID, Name: d.Name}] = true
			}
		}
	}
	if len(generics) > 0 {
		// Packages come after their imports, so those before the first of homes cannot instantiate anything of it.
		first := slices.IndexFunc(prog.Packages, func(p *program.Package) bool { return slices.Contains(homes, p.Unit) })
		for _, p := range prog.Packages[first:] {
			for _, f := range p.Instances(func(home *program.Package, name string) bool {
				return generics[source.Name{Package: home.ID, Name: name}]
			}) {
				targets = append(targets, Target{f.Decl, f.Home, f})
			}
		}
	}
	// Each function's shapes end up in order and before its entry without code, which stays only if it is alone.
	slices.SortStableFunc(targets, func(a, b Target) int { return cmp.Compare(a.Shape(), b.Shape()) })
	targets = append(targets, declared...)
	slices.SortStableFunc(targets, Target.compare)
	return slices.CompactFunc(targets, func(a, b Target) bool {
		return a.compare(b) == 0 && (a.Func == nil || b.Func == nil || a.Shape() == b.Shape())
	})
}

// Select returns the targets that a user has named, or else an error that suggests
// a name. pattern is how they named homes.
func Select(prog *program.Program, homes []*program.Unit, pattern string, glob policy.Glob) ([]Target, error) {
	if targets := Targets(prog, homes, func(d *source.Func) bool { return rules.Selects(glob, d) }); len(targets) > 0 {
		return targets, nil
	}
	var names []string
	for _, home := range homes {
		for _, d := range prog.Package(home).Decls() {
			names = append(names, sym.PlainName(d.Name))
		}
	}
	typed := glob.String()
	nearest, edits := spell.Nearest(typed, names)
	// "M" for "T.M", "pkg.F" for "F" and "F.func1" for "F" are likelier slips than their spelling suggests.
	isLikelySlip := func(name string) bool {
		return strings.HasSuffix(name, "."+typed) || strings.HasSuffix(typed, "."+name) || name == sym.TrimClosure(typed)
	}
	if i := slices.IndexFunc(names, isLikelySlip); i >= 0 && edits > 0 {
		nearest = names[i]
	}
	if nearest == "" {
		return nil, fmt.Errorf("%s has no function %q", pattern, glob.Text)
	}
	return nil, fmt.Errorf("%s has no function %q: did you mean %q?", pattern, glob.Text, nearest)
}

// Compiled returns the functions of the targets that have code.
func Compiled(targets []Target) (funcs []*program.Func) {
	for _, t := range targets {
		if t.Func != nil {
			funcs = append(funcs, t.Func)
		}
	}
	return funcs
}
