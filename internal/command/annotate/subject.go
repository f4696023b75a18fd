// Package annotate lays the compiler's decisions over the source of a function.
// It is the one model that explain prints and that the report shows.
package annotate

import (
	"cmp"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// A Subject is a declared function in one of its shapes.
type Subject struct {
	Decl *source.Func
	Home *program.Package
	// Func is nil where nothing was compiled.
	Func *program.Func
}

// Subjects returns the functions of the homes that wanted accepts, in source order:
// each shape once, wherever it was compiled, and each function that has no code.
func Subjects(p *program.Program, homes []*program.Unit, wanted func(*source.Func) bool) (all []Subject) {
	var declared []Subject
	shapes, generic := map[source.Pos][]Subject{}, map[string]bool{}
	add := func(fn *program.Func) {
		known, ok := shapes[fn.Decl.Pos]
		if ok && !slices.ContainsFunc(known, func(s Subject) bool { return s.Func.Shape() == fn.Shape() }) {
			shapes[fn.Decl.Pos] = append(known, Subject{fn.Decl, fn.Home, fn})
		}
	}
	for _, u := range homes {
		home := p.Package(u)
		for _, d := range home.Decls() {
			if d.Name == "_" || !wanted(d) {
				continue
			}
			if _, seen := shapes[d.Pos]; !seen {
				shapes[d.Pos], declared = nil, append(declared, Subject{Decl: d, Home: home})
			}
			generic[home.Path+"."+d.Name] = d.Generic
			for _, fn := range home.FuncsOf(home, d) {
				add(fn)
			}
		}
	}
	for _, pkg := range p.Packages {
		if pkg.Main && pkg.Unjudged == "" && slices.ContainsFunc(declared, func(s Subject) bool { return s.Decl.Generic }) {
			for _, fn := range pkg.Instances(func(home *program.Package, name string) bool { return generic[home.Path+"."+name] }) {
				add(fn)
			}
		}
	}
	for _, s := range declared {
		if compiled := shapes[s.Decl.Pos]; len(compiled) > 0 {
			all = append(all, compiled...)
		} else {
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b Subject) int {
		return cmp.Or(cmp.Compare(a.Home.Path, b.Home.Path), a.Decl.Compare(b.Decl.Pos), cmp.Compare(a.shape(), b.shape()))
	})
	return all
}

func (s Subject) shape() string {
	if s.Func == nil {
		return ""
	}
	return s.Func.Shape()
}

// Short names a symbol for a reader of the function's package.
func (s Subject) Short(symbol string) string { return sym.ShortName(symbol, s.Home.LinkPath) }

// callee returns the inliner's verdict on a function that s calls, if that is at hand.
func (s Subject) callee(symbol string) program.Verdict {
	if linkPath, _ := sym.Split(symbol); linkPath != "runtime" {
		if c := s.Func.Package.Resolve(symbol); c != nil {
			return c.Verdict()
		}
	}
	// A closure that was inlined at every use has no code.
	if i := slices.IndexFunc(s.Func.Closures(), func(c *program.Closure) bool { return c.Symbol == sym.TrimInlineHash(symbol) }); i >= 0 {
		return s.Func.Closures()[i].Verdict
	}
	return program.Verdict{}
}

// WishCallees asks for the costs of the functions that the source of s calls.
// Outside the main module that is worth a compile only for an inlined one.
func (s Subject) WishCallees() {
	if s.Func == nil {
		return
	}
	wish := func(symbol string, inlined bool) {
		linkPath, _ := sym.Split(symbol)
		if home := s.Func.Package.Lookup(linkPath); home != nil && linkPath != "runtime" && home.Unjudged == "" && (inlined || home.Main) {
			home.Wish(output.Verdicts)
		}
	}
	for _, c := range s.Func.Codes() {
		for _, node := range c.Inlines() {
			if node.Call().Own && !s.isFree(node.Callee) {
				wish(node.Callee, true)
			}
		}
		for _, site := range c.Sites() {
			if len(site.Callees()) == 0 {
				wish(site.Callee, false)
			}
		}
	}
}
