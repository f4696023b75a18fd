package judge

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A Gate is a policy, and the findings that are accepted under it.
type Gate struct {
	*policy.Policy
	Baseline baseline.Baseline
	// Declares tells whether a function exists under any build constraint, where its
	// host knows that of packages that are not in the build. It may be nil.
	Declares func(baseline.Func) (declared, known bool)
}

// ParseBaseline reads the text of the baseline file name.
func (g *Gate) ParseBaseline(name string, data []byte) (err error) {
	g.Baseline, err = baseline.Parse(name, data, func(check string) bool { return checks.Named(check) != nil })
	return err
}

// Gates are all the policies of a build, each before those in folders below its
// own. They are judged as one, so that an allow serves them all. There is at least
// one, and locations start at the folder of the first.
type Gates []*Gate

// rules yields every rule, with its gate.
func (gs Gates) rules(yield func(*Gate, *policy.Rule) bool) {
	for _, g := range gs {
		for _, r := range g.Rules {
			if !yield(g, r) {
				return
			}
		}
	}
}

// ruleSet returns the assertions that gs make of one round of a program.
func (gs Gates) ruleSet(p *program.Program) *rules.Set {
	var policies []*policy.Policy
	for _, g := range gs {
		policies = append(policies, g.Policy)
	}
	return rules.New(p, policies, checks.Specs())
}

// HasRules reports whether any of the policies has a rule.
func (gs Gates) HasRules() bool {
	return slices.ContainsFunc(gs, func(g *Gate) bool { return len(g.Rules) > 0 })
}

// Covers reports whether a rule names pkg.
func (gs Gates) Covers(pkg policy.Package) bool {
	return slices.ContainsFunc(gs, func(g *Gate) bool { return g.Covers(pkg) })
}

// Concerns reports whether rules or directives may speak of u's functions.
func (gs Gates) Concerns(u *program.Unit) bool { return u.Directives || gs.Covers(u.Package) }

// Needs returns evidence that judging u is likely to want, as are the deep rules of
// its importers. A host that has yet to compile u saves a compile by asking for it
// at once. build need not have its Features and Tags.
func (gs Gates) Needs(u *program.Unit, build policy.Build) (need output.Need) {
	for g, r := range gs.rules {
		mayApply := r.When == nil || r.DependsOnFlags() || r.Applies(build)
		if mayApply && r.Covers(u.Package, g.Dir) {
			for _, t := range r.Terms {
				need |= checks.Named(t.Check).Needs
			}
		}
	}
	if !u.Directives {
		return need
	}
	for _, f := range u.Source.Files {
		src, err := f.Read()
		if err != nil {
			continue // This is only a guess. Judging u reads the file again, and returns the error.
		}
		for _, c := range checks.All() {
			if c.Needs&^need != 0 && source.MentionsCheck(src, c.Name) {
				need |= c.Needs
			}
		}
	}
	return need
}

// FollowsCalls reports whether a rule reads the code of callees, or a baseline
// does: a site is cold if it leads to a callee that can only panic.
func (gs Gates) FollowsCalls() bool {
	for _, r := range gs.rules {
		if slices.ContainsFunc(r.Terms, func(t policy.Term) bool { return r.Deep || checks.Named(t.Check).FollowsCalls }) {
			return true
		}
	}
	return slices.ContainsFunc(gs, func(g *Gate) bool { return len(g.Baseline.Targets) > 0 && !g.Baseline.Counts })
}

// MayFollowCalls reports whether src may hold a directive that reads the code of callees.
func MayFollowCalls(src []byte) bool {
	return source.MentionsDirective(src) &&
		slices.ContainsFunc(checks.All(), func(c *checks.Check) bool { return c.FollowsCalls && source.MentionsCheck(src, c.Name) })
}

// Reaching returns the rules that the importers of units have to know, for a host
// that judges each package by as little of the policy as it can. It reads only source.
func (gs Gates) Reaching(units []*program.Unit) (reaching map[*policy.Rule]bool, err error) {
	err = (&program.Build{Units: units}).Settle(func(p *program.Program) {
		reaching = map[*policy.Rule]bool{}
		set := gs.ruleSet(p)
		for g, r := range gs.rules {
			reaching[r] = slices.ContainsFunc(p.Packages, func(pkg *program.Package) bool {
				return r.Covers(pkg.Package, g.Dir) && set.ReachesImporters(pkg, r)
			})
		}
	})
	return reaching, err
}

// Digest identifies what gs mean, whatever the comments and layout of their files,
// and wherever the checkout is.
func (gs Gates) Digest() [sha256.Size]byte {
	var text []byte
	for _, g := range gs {
		dir := finding.Locate(gs[0].Dir, source.Pos{File: g.Dir}).File
		text = fmt.Appendf(text, "%q %x %s", dir, g.Digest(), g.Baseline.Format())
	}
	return sha256.Sum256(text)
}
