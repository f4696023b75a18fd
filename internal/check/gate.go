package check

import (
	"crypto/sha256"
	"errors"
	"slices"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A Gate is a policy, and the findings that are accepted under it.
type Gate struct {
	*policy.Policy
	Baseline baseline.Debt
}

// ParseBaseline reads the text of the baseline file name.
func (g *Gate) ParseBaseline(name string, data []byte) (err error) {
	g.Baseline, err = baseline.Parse(name, data, func(check string) bool { return Named(check) != nil })
	return err
}

// ErrNothingToCheck reports a whole build of which nothing was asserted.
var ErrNothingToCheck = errors.New("nothing to check: there is no rule and no directive; gcgate init writes a policy")

// Judge returns the verdict on a build, and fetches the evidence that it takes.
// With a catalog, it also looks for names and patterns that match nothing.
func (g *Gate) Judge(b *program.Build, catalog Catalog) (result *Result, err error) {
	if err := b.Settle(func(p *program.Program) { result = newJudge(g, p).run(catalog) }); err != nil {
		return nil, err
	}
	if b.Whole && result.Summary == (Summary{}) {
		return result, ErrNothingToCheck
	}
	return result, nil
}

// Concerns reports whether rules or directives may speak of u's functions.
func (g *Gate) Concerns(u *program.Unit) bool { return u.Directives || g.Covers(u.Package) }

// Needs returns evidence that judging u is sure to want. A host that has yet to
// compile u saves a compile by asking for it at once.
func (g *Gate) Needs(u *program.Unit) (need output.Need) {
	for _, r := range g.Rules {
		if r.When == nil && r.Covers(u.Package, g.Dir) {
			for _, t := range r.Terms {
				need |= Named(t.Check).needs
			}
		}
	}
	for _, f := range u.Source.Files {
		src, _ := f.Read() // The compiler reports a file that cannot be read.
		for _, c := range registry {
			if u.Directives && c.needs&^need != 0 && source.MentionsCheck(src, c.Name) {
				need |= c.needs
			}
		}
	}
	return need
}

// FollowsCalls reports whether a rule reads the code of callees.
func (g *Gate) FollowsCalls() bool {
	return slices.ContainsFunc(g.Rules, func(r *policy.Rule) bool {
		return slices.ContainsFunc(r.Terms, func(t policy.Term) bool { return Named(t.Check).followsCalls })
	})
}

// MayFollowCalls reports whether src may hold a directive that reads the code of callees.
func MayFollowCalls(src []byte) bool {
	return source.MentionsDirective(src) && slices.ContainsFunc(registry, func(c *Check) bool { return c.followsCalls && source.MentionsCheck(src, c.Name) })
}

// Digest identifies what g means, whatever the comments, layout and place of its files.
func (g *Gate) Digest() [sha256.Size]byte {
	rules := g.Policy.Digest()
	return sha256.Sum256(append(rules[:], g.Baseline.Format()...))
}
