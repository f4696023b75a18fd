package program

import "github.com/gcgate/gcgate/internal/graph"

// recursions finds the functions of a package that call themselves, directly or through others.
// Imports have no cycles, so a cycle of direct calls lies within one package.
type recursions struct {
	search    *graph.Search[*Func]
	recursive map[*Func]bool
}

// IsRecursive reports whether the function that c is, or is a closure of, can call itself
// by name. A closure counts as called by the function that has it.
func (c *Code) IsRecursive() bool {
	f := c.Func()
	if f == nil {
		return false
	}
	r := &c.Package.recursions
	if r.search == nil {
		r.recursive = map[*Func]bool{}
		r.search = graph.NewSearch(r.visitCallees, func([]*Func) {})
	}
	r.search.Visit(f)
	return r.recursive[f]
}

func (r *recursions) visitCallees(f *Func) {
	visit := func(symbol string) {
		callee := f.Package.Code(symbol)
		if callee == nil || callee.Func() == nil || callee.isClosure() {
			return
		}
		if onCycle := r.search.Visit(callee.Func()); onCycle {
			r.recursive[f] = true
		}
	}
	for _, c := range f.Codes() {
		for _, site := range c.Sites() {
			visit(site.Callee)
		}
		for _, inlined := range c.Inlines() {
			visit(inlined.Callee)
		}
	}
}
