package check

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/program"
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
	g.Baseline, err = baseline.Parse(name, data, func(check string) bool { return Named(check) != nil })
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

// nearest returns the gate whose baseline counts the directives in the folder dir.
func (gs Gates) nearest(dir string) *Gate {
	for _, g := range slices.Backward(gs[1:]) {
		if rel, err := filepath.Rel(g.Dir, dir); err == nil && filepath.IsLocal(rel) {
			return g
		}
	}
	return gs[0]
}

// HasRules reports whether any of the policies has a rule.
func (gs Gates) HasRules() bool {
	return slices.ContainsFunc(gs, func(g *Gate) bool { return len(g.Rules) > 0 })
}

// Covers reports whether a rule names pkg.
func (gs Gates) Covers(pkg policy.Package) bool {
	return slices.ContainsFunc(gs, func(g *Gate) bool { return g.Covers(pkg) })
}

// ErrNothingToCheck reports a whole build of which nothing was asserted.
var ErrNothingToCheck = errors.New("nothing to check: there is no rule and no directive; gcgate init writes a policy")

// Judge returns the verdict on a build, and fetches the evidence that it takes.
// With a catalog, it also looks for names and patterns that match nothing.
func (gs Gates) Judge(b *program.Build, catalog Catalog) (*finding.Result, error) {
	return gs.judge(b, func(j *judge) *finding.Result { return j.run(catalog) })
}

// JudgeCompile is Judge for one package of a build whose rules have been audited
// already. It looks only for the callees that such an audit has to leave.
func (gs Gates) JudgeCompile(b *program.Build, library Library) (*finding.Result, error) {
	return gs.judge(b, func(j *judge) *finding.Result {
		j.library = library
		return j.run(nil)
	})
}

func (gs Gates) judge(b *program.Build, read func(*judge) *finding.Result) (result *finding.Result, err error) {
	if err := b.Settle(func(p *program.Program) { result = read(newJudge(gs, p)) }); err != nil {
		return nil, err
	}
	if b.Whole && result.Summary == (finding.Summary{Unused: result.Summary.Unused}) {
		return result, ErrNothingToCheck
	}
	return result, nil
}

// Concerns reports whether rules or directives may speak of u's functions.
func (gs Gates) Concerns(u *program.Unit) bool { return u.Directives || gs.Covers(u.Package) }

// Needs returns evidence that judging u is likely to want, as are the deep rules of
// its importers. A host that has yet to compile u saves a compile by asking for it
// at once. build need not have its Features and Tags.
func (gs Gates) Needs(u *program.Unit, build policy.Build) (need output.Need) {
	for g, r := range gs.rules {
		if (r.When == nil || r.DependsOnFlags() || r.Applies(build)) && r.Covers(u.Package, g.Dir) {
			for _, t := range r.Terms {
				need |= Named(t.Check).needs
			}
		}
	}
	if !u.Directives {
		return need
	}
	for _, f := range u.Source.Files {
		src, _ := f.Read() // The compiler reports a file that cannot be read.
		for _, c := range registry {
			if c.needs&^need != 0 && source.MentionsCheck(src, c.Name) {
				need |= c.needs
			}
		}
	}
	return need
}

// FollowsCalls reports whether a rule reads the code of callees, or a baseline
// does: a site is cold if it leads to a callee that can only panic.
func (gs Gates) FollowsCalls() bool {
	for _, r := range gs.rules {
		if slices.ContainsFunc(r.Terms, func(t policy.Term) bool { return Named(t.Check).followsCalls || r.Deep }) {
			return true
		}
	}
	return slices.ContainsFunc(gs, func(g *Gate) bool { return len(g.Baseline.Targets) > 0 && !g.Baseline.Counts })
}

// MayFollowCalls reports whether src may hold a directive that reads the code of callees.
func MayFollowCalls(src []byte) bool {
	return source.MentionsDirective(src) && slices.ContainsFunc(registry, func(c *Check) bool { return c.followsCalls && source.MentionsCheck(src, c.Name) })
}

// Digest identifies what gs mean, whatever the comments and layout of their files,
// and wherever the checkout is.
func (gs Gates) Digest() [sha256.Size]byte {
	var text []byte
	for _, g := range gs {
		rel, _ := filepath.Rel(gs[0].Dir, g.Dir)
		text = fmt.Appendf(text, "%q %x %s", filepath.ToSlash(rel), g.Digest(), g.Baseline.Format())
	}
	return sha256.Sum256(text)
}
