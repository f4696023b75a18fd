package bazel

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/factsfile"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

// A Judge holds the inputs of an action that gives a verdict.
type Judge struct {
	Bundles
	PolicyFiles
}

func (j *Judge) open() (*graph, *check.Gate, error) {
	g, err := j.Bundles.read()
	if err != nil {
		return nil, nil, err
	}
	p, err := j.PolicyFiles.read(g.root)
	return g, p, err
}

func notShipped(n *node) string {
	return fmt.Sprintf("%s is built with %s, which is not the code that ships", n.Label, n.Unjudged)
}

// Target judges the packages of one target, as -toolexec would. Code that does
// not ship is let through with a line on stderr.
func (j *Judge) Target(stderr io.Writer) (*check.Result, error) {
	g, p, err := j.open()
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(g.judged, func(n *node) bool { return n.Unjudged != "" }); i >= 0 {
		if slices.ContainsFunc(g.judged, func(n *node) bool { return n.Directives || p.Covers(n.unit.Package) }) {
			fmt.Fprintln(stderr, "gcgate: not checked:", notShipped(g.judged[i]))
		}
		return &check.Result{Root: p.Dir, Skips: []string{notShipped(g.judged[i])}}, nil
	}
	b, err := g.build(p)
	if err != nil {
		return nil, err
	}
	result, err := check.Gates{p}.Judge(b, nil)
	if err != nil {
		return nil, err
	}
	stale, err := g.staleNames(p, b)
	result.Findings = append(result.Findings, stale...)
	return result, err
}

// staleNames audits the rules that name no package but the target's own. A
// generated library is passed over, as it is often embedded in one with the rest.
func (g *graph) staleNames(p *check.Gate, b *program.Build) ([]check.Finding, error) {
	n := g.judged[0]
	if len(g.judged) > 1 || n.Test || n.Generated {
		return nil, nil
	}
	own := check.Gate{Policy: new(*p.Policy), Baseline: p.Baseline}
	own.Rules = slices.DeleteFunc(slices.Clone(p.Rules), func(r *policy.Rule) bool {
		return slices.ContainsFunc(r.Packages, func(pattern policy.Pattern) bool {
			return pattern.Wild() || !pattern.Relative && pattern.Text != n.Path || !pattern.Match(n.unit.Package, p.Dir)
		})
	})
	if len(own.Rules) == 0 {
		return nil, nil
	}
	result, err := check.Gates{&own}.Judge(b, catalog(g.judged))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(result.Findings, func(f check.Finding) bool { return f.Package != "" }), nil
}

// Whole judges every package at once, as gcgate check does. It also returns the
// baseline by which they would pass.
func (j *Judge) Whole() (*check.Result, *baseline.Baseline, error) {
	g, p, err := j.open()
	if err != nil {
		return nil, nil, err
	}
	leftOut := 0
	for _, n := range g.judged {
		if leftOut += n.LeftOutDirectives; n.Unjudged != "" && (n.Main || p.Covers(n.unit.Package)) {
			return nil, nil, fmt.Errorf("%s: test without it", notShipped(n))
		}
	}
	b, err := g.build(p)
	if err != nil {
		return nil, nil, err
	}
	b.Whole, b.LeftOut = true, leftOut
	result, err := check.Gates{p}.Judge(b, catalog(slices.Concat(g.judged, g.imported)))
	if errors.Is(err, check.ErrNothingToCheck) {
		return nil, nil, err
	} else if err != nil {
		return nil, nil, fmt.Errorf("%w\nOnly the packages in and below the deps of the test are seen", err)
	}
	_, records, err := check.Gates{p}.Record(b, nil, check.RecordOptions{Tests: slices.ContainsFunc(b.Units, func(u *program.Unit) bool { return u.Test })})
	passing := p.Baseline
	for _, r := range records {
		passing = passing.With(r.Update)
	}
	return result, &passing, err
}

// WriteFacts writes a line of JSON for each judged package.
func (b Bundles) WriteFacts(w io.Writer) error {
	g, err := b.read()
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(g.judged, func(n *node) bool { return n.Unjudged != "" }); i >= 0 {
		return fmt.Errorf("no facts: %s", notShipped(g.judged[i]))
	}
	build, err := g.build(&check.Gate{Policy: new(policy.Policy)})
	if err != nil {
		return err
	}
	return build.Settle(func(p *program.Program) {
		for _, u := range build.Units {
			p.Fail(factsfile.Encode(w, p.Package(u).Facts()))
		}
	})
}
