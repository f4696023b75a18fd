package program

import (
	"cmp"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// This file finds the code of generic functions. The package that declares one may
// have none: each package that instantiates it compiles the shapes that it needs.

// Instances returns p's instances of the generic functions of other packages that wanted accepts.
func (p *Package) Instances(wanted func(home *Package, name string) bool) (funcs []*Func) {
	for name := range p.instanceIndex() {
		if home := p.Lookup(name.linkPath); home == nil || home == p || !wanted(home, name.name) {
			continue
		}
		if codes := p.shapes(name); codes != nil {
			if d, home := codes[0].Decl(); d != nil {
				funcs = append(funcs, p.FuncsOf(home, d)...)
			}
		}
	}
	slices.SortFunc(funcs, func(a, b *Func) int { return cmp.Compare(a.Main.Symbol, b.Main.Symbol) })
	return funcs
}

// ShapesAmong returns one Func for each shape that any of the packages compiles of the
// generic function d. It reads only those that can see home, which declares d.
func ShapesAmong(packages []*Package, home *Package, d *source.Func) (funcs []*Func) {
	seen := map[string]bool{}
	for _, p := range packages {
		if p != home && !slices.Contains(slices.Collect(p.Below), home) {
			continue
		}
		for _, f := range p.FuncsOf(home, d) {
			if !seen[f.Main.Symbol] {
				seen[f.Main.Symbol] = true
				funcs = append(funcs, f)
			}
		}
	}
	return funcs
}

// A genericName is a generic function, whatever its type arguments.
type genericName struct{ linkPath, name string }

// instanceIndex returns the numbers of p's generic code, wrappers included.
func (p *Package) instanceIndex() map[genericName][]int {
	if set := p.set(); p.instances == nil && set != nil {
		p.instances = map[genericName][]int{}
		for i := range set.Len() {
			if linkPath, name, ok := sym.SplitInstance(set.Symbol(i)); ok {
				key := genericName{linkPath, name}
				p.instances[key] = append(p.instances[key], i)
			}
		}
	}
	return p.instances
}

// shapes returns p's code of a generic function. F[int] only passes a dictionary on to F[go.shape.int].
func (p *Package) shapes(name genericName) (codes []*Code) {
	for _, i := range p.instanceIndex()[name] {
		if c := p.code(i); !c.Wrapper && c.Pos.File != "" {
			codes = append(codes, c)
		}
	}
	return codes
}
