package bazel

import (
	"fmt"
	"io"
	"slices"

	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/policy"
)

// A Judge holds the inputs of an action that gives a verdict.
type Judge struct {
	Bundles
	PolicyFiles
}

func (j *Judge) open() (*graph, *policy.Policy, error) {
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
func (j *Judge) Target(stderr io.Writer) (*policy.Result, error) {
	g, p, err := j.open()
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(g.judged, func(n *node) bool { return n.Unjudged != "" }); i >= 0 {
		if slices.ContainsFunc(g.judged, func(n *node) bool { return n.Directives || p.Covers(n.unit) }) {
			fmt.Fprintln(stderr, "gcgate: not checked:", notShipped(g.judged[i]))
		}
		return &policy.Result{Root: p.Dir, Skips: []string{notShipped(g.judged[i])}}, nil
	}
	b, err := g.build(p)
	if err != nil {
		return nil, err
	}
	result, err := p.Judge(b, nil)
	if err != nil {
		return nil, err
	}
	stale, err := g.staleNames(p, b)
	result.Findings = append(result.Findings, stale...)
	return result, err
}

// staleNames audits the rules that name no package but the target's own. A
// generated library is passed over, as it is often embedded in one with the rest.
func (g *graph) staleNames(p *policy.Policy, b *policy.Build) ([]policy.Finding, error) {
	n := g.judged[0]
	if len(g.judged) > 1 || n.Test || n.Generated {
		return nil, nil
	}
	own := *p
	own.Rules = slices.DeleteFunc(slices.Clone(p.Rules), func(r *policy.Rule) bool {
		return slices.ContainsFunc(r.Packages, func(pattern policy.Pattern) bool {
			return pattern.Wild() || !pattern.Relative && pattern.Text != n.Path || !pattern.Matches(n.unit, p.Dir)
		})
	})
	if len(own.Rules) == 0 {
		return nil, nil
	}
	result, err := own.Judge(b, catalog(g.judged))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(result.Findings, func(f policy.Finding) bool { return f.Package != "" }), nil
}

// Whole judges every package at once, as gcgate check does. It also returns the
// baseline by which they would pass.
func (j *Judge) Whole() (*policy.Result, policy.Debt, error) {
	g, p, err := j.open()
	if err != nil {
		return nil, nil, err
	}
	leftOut := 0
	for _, n := range g.judged {
		if leftOut += n.LeftOutDirectives; n.Unjudged != "" && (n.Main || p.Covers(n.unit)) {
			return nil, nil, fmt.Errorf("%s: test without it", notShipped(n))
		}
	}
	b, err := g.build(p)
	if err != nil {
		return nil, nil, err
	}
	b.Whole = true
	result, err := p.Judge(b, catalog(slices.Concat(g.judged, g.imported)))
	if err != nil {
		return nil, nil, fmt.Errorf("%w\nOnly the packages in and below the deps of the test are seen", err)
	}
	if leftOut > 0 {
		result.Summary.Skipped += leftOut
		result.Skips = append(result.Skips, fmt.Sprintf("%d directives are in files that build constraints leave out", leftOut))
	}
	if result.Summary == (policy.Summary{}) {
		return nil, nil, driver.ErrNothingToCheck
	}
	covered, err := coveredBy(b, result)
	return result, p.Baseline.Record(result.Debt, covered, false), err
}

// coveredBy returns the test of whether b has judged what a line of the baseline counts.
func coveredBy(b *policy.Build, result *policy.Result) (func(policy.DebtKey) bool, error) {
	judged := map[policy.DebtKey]bool{}
	for _, u := range b.Units {
		if u.Load == nil {
			continue
		}
		pkg, err := u.Load()
		if err != nil {
			return nil, err
		}
		judged[policy.DebtKey{Target: policy.TargetOf(pkg), Package: u.Path}] = true
		judged[policy.DebtKey{Target: policy.TargetOf(pkg), Package: u.Path, Test: u.Test}] = true
	}
	return func(k policy.DebtKey) bool {
		return judged[policy.DebtKey{Target: k.Target, Package: k.Package, Test: k.Test}] && result.Counted(k)
	}, nil
}

// WriteFacts writes a line of JSON for each judged package.
func (b Bundles) WriteFacts(w io.Writer) error {
	g, err := b.read()
	if err != nil {
		return err
	}
	main := map[string]bool{}
	for _, n := range slices.Concat(g.judged, g.imported) {
		main[n.LinkPath] = n.Main
	}
	for _, n := range g.judged {
		if n.Unjudged != "" {
			return fmt.Errorf("no facts: %s", notShipped(n))
		}
		pkg, err := n.load()
		if err == nil {
			err = pkg.WriteJSON(w, func(origin string) bool { return main[origin] })
		}
		if err != nil {
			return err
		}
	}
	return nil
}
