package check

import (
	"slices"

	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// Reaching returns the rules that the importers of units have to know, for a host
// that judges each package by as little of the policy as it can. It reads only source.
func (gs Gates) Reaching(units []*program.Unit) (reaching map[*policy.Rule]bool, err error) {
	err = (&program.Build{Units: units}).Settle(func(p *program.Program) {
		reaching = map[*policy.Rule]bool{}
		j := newJudge(gs, p)
		for g, r := range gs.rules {
			for _, pkg := range p.Packages {
				reaching[r] = reaching[r] || r.Covers(pkg.Package, g.Dir) && j.reachesImporters(pkg, r)
			}
		}
	})
	return reaching, err
}

// reachesImporters reports whether importers need r, as demandsOf does. Those of a
// dependency always do, since it changes how a call into the package is weighed.
func (j *judge) reachesImporters(pkg *program.Package, r *policy.Rule) bool {
	if !pkg.Main || slices.ContainsFunc(r.Terms, func(t policy.Term) bool { return t.Check == inline }) {
		return true
	}
	decls, _ := j.selected(pkg, r, j.candidates(pkg, []*policy.Rule{r}))
	return slices.ContainsFunc(decls, func(d *source.Func) bool { return d.Generic })
}
