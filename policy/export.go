package policy

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// Demands are what the packages with rules or directives ask of other packages.
// A package whose plain object file meets none of them needs no diagnostics.
type Demands struct {
	// Packages are the link paths of the packages that make demands.
	Packages []string
	inlined  map[demand]bool
	generics map[demand]bool
}

type demand struct{ pkg, name string }

func demandOf(symbol string) demand {
	pkg, name := sym.Split(symbol)
	return demand{pkg, sym.PlainName(name)}
}

// MustInline reports whether the main module may not call symbol.
func (d *Demands) MustInline(symbol string) bool { return d.inlined[demandOf(symbol)] }

// MustJudge reports whether symbol is an instance that has to be judged wherever it is compiled.
func (d *Demands) MustJudge(symbol string) bool { return d.generics[demandOf(symbol)] }

// Demands returns what the packages of b demand.
func (p *Policy) Demands(b *Build) (*Demands, error) {
	j := newJudge(p, b)
	d := j.demands()
	return d, errors.Join(j.errs...)
}

func (j *judge) demands() *Demands {
	if j.demanded != nil {
		return j.demanded
	}
	d := &Demands{inlined: map[demand]bool{}, generics: map[demand]bool{}}
	j.demanded = d
	for _, u := range j.units {
		if !j.isConcerned(u) {
			continue
		}
		before := len(d.inlined) + len(d.generics)
		for _, f := range j.obligationsOf(u).funcs {
			key := demand{u.LinkPath, sym.PlainName(f.Name)}
			if f.Generic && len(f.assertions) > 0 {
				d.generics[key] = true
			}
			if len(f.mustInline()) > 0 && (f.Generic || f.code != nil && f.code.Inlinable) {
				d.inlined[key] = true
			}
		}
		if len(d.inlined)+len(d.generics) > before {
			d.Packages = append(d.Packages, u.LinkPath)
		}
	}
	return d
}

func (j *judge) anyMustInline() bool { return len(j.demands().inlined) > 0 }

// Export returns what the importers of b.Units[0] need of its facts, or nil if
// they need nothing. With calls, that includes what each function may allocate.
func (p *Policy) Export(b *Build, calls bool) (*facts.Package, error) {
	j := newJudge(p, b)
	u := j.units[0]
	pkg := j.load(u)
	if pkg == nil {
		return nil, errors.Join(j.errs...)
	}
	hasAllows := slices.ContainsFunc(j.obligationsOf(u).funcs, func(f *function) bool { return len(f.allows) > 0 })
	if !calls && !hasAllows && !slices.Contains(j.demands().Packages, u.LinkPath) {
		return nil, errors.Join(j.errs...)
	}
	slim := *pkg
	slim.Funcs, slim.Generated = j.slimFuncs(u, pkg.Funcs, calls), j.slimFuncs(u, pkg.Generated, calls)
	if !j.isConcerned(u) {
		// Only generic code is compiled again elsewhere.
		slim.Directives = nil
		slim.Decls = slices.DeleteFunc(slices.Clone(pkg.Decls), func(d *facts.Decl) bool { return !d.Generic })
		for _, fn := range slim.Funcs {
			fn.Decl = -1
		}
	}
	return &slim, errors.Join(j.errs...)
}

func (j *judge) slimFuncs(u *unit, funcs []*facts.Func, calls bool) (slim []*facts.Func) {
	for _, fn := range funcs {
		var holder *facts.Func
		for code := range fn.Code() {
			n := j.symbolsOf(u)[code.Symbol]
			if n.code != code {
				continue
			}
			piece := &facts.Func{
				Name: code.Name, Symbol: code.Symbol, Pos: code.Pos, Decl: code.Decl, Size: code.Size,
				Inlinable: code.Inlinable, Cost: code.Cost, Reason: code.Reason, Gaps: code.Gaps, Recovers: code.Recovers,
			}
			if calls {
				piece.NoReturn, piece.Calls = j.isDoomed(n, 0), j.riskyCalls(n)
			} else {
				// So that a reader cannot take it for a function that calls nothing.
				piece.Calls = []facts.Call{{Callee: code.Symbol + " (not captured)", Step: -1}}
			}
			if holder == nil {
				holder, slim = piece, append(slim, piece)
			} else {
				holder.Closures = append(holder.Closures, piece)
			}
		}
	}
	return slim
}

// riskyCalls returns at least one call for each way in which n may allocate, so
// that any trust list can still be applied.
func (j *judge) riskyCalls(n *node) (calls []facts.Call) {
	seen := map[string]bool{}
	for _, e := range j.searchFor(j.directiveRule, "").label(n).edges {
		way := e.Callee
		for _, frame := range e.Callees() {
			way = fmt.Sprint(way, " ", frame.Func)
		}
		if !seen[way] || j.countsCallsOf(n.unit) {
			seen[way] = true
			calls = append(calls, facts.Call{Callee: e.Callee, Site: e.Site, Step: -1})
		}
	}
	return calls
}
