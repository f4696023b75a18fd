package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/atomicfile"
	"github.com/gcgate/gcgate/internal/driver"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/workspace"
	"github.com/gcgate/gcgate/policy"
)

func init() { register(baselineCommand) }

func baselineCommand() command {
	return command{
		name:    "baseline",
		usage:   "[-prune] [-test] [go build flags] [packages]",
		summary: "accept today's findings, so that only new ones fail",
		help: "Records counts by package, function and check in gcgate.baseline, beside the policy.\n" +
			"The entries of other Go releases, targets and packages stay.\n" +
			"Exit status: 0 check now passes, 1 the findings shown still fail, 2 nothing was recorded.",
		setup: func(flags *flag.FlagSet) action {
			build := addBuildFlags(flags)
			build.addPolicyFlag(flags)
			prune := flags.Bool("prune", false, "only lower and remove counts: accept nothing new")
			return func(ctx context.Context, s streams, patterns []string) error {
				session, built, err := build.load(ctx, s, patterns)
				if err != nil {
					return err
				}
				return recordBaseline(ctx, s, session, built, *prune)
			}
		},
	}
}

func recordBaseline(ctx context.Context, s streams, session *driver.Session, built *driver.Build, prune bool) error {
	p, cwd := session.Policy, session.Workspace.Cwd
	result, err := built.Judge(ctx)
	if err != nil {
		return err
	}
	scope, err := newBaselineScope(ctx, session, built, result)
	if err != nil {
		return err
	}
	old := p.Baseline
	if p.Baseline = old.Record(result.Debt, scope.covers, prune); !maps.Equal(old, p.Baseline) {
		if err := atomicfile.Write(p.BaselineFile(), p.Baseline.Format()); err != nil {
			return err
		}
	}
	if result, err = built.Judge(ctx); err != nil {
		return err
	}
	result.Findings = slices.DeleteFunc(result.Findings, func(f policy.Finding) bool { return f.Level != policy.Error })
	if err := format.Findings(s.stdout, result, format.Options{Cwd: cwd}); err != nil {
		return err
	}
	printBaselineChange(s.stdout, relativeTo(cwd, p.BaselineFile()), scope.target, old, p.Baseline)
	switch {
	case !result.Failed():
		return nil
	case prune:
		fmt.Fprintln(s.stdout, "the findings above still fail: -prune accepts nothing new")
	default:
		fmt.Fprintln(s.stdout, "the findings above still fail: a baseline cannot excuse a stale rule, or output that was not understood")
	}
	return errFailed
}

func printBaselineChange(w io.Writer, name string, target policy.Target, old, next policy.Debt) {
	var entries, added, raised, lowered, removed int
	for key, count := range next {
		if key.Target == target {
			entries++
		}
		switch {
		case old[key] == 0 && count > 0:
			added++
		case old[key] < count:
			raised++
		case old[key] > count:
			lowered++
		}
	}
	for key := range old {
		if _, kept := next[key]; !kept {
			removed++
		}
	}
	switch {
	case len(old)+len(next) == 0:
		fmt.Fprintln(w, "nothing to record")
	case maps.Equal(old, next):
		fmt.Fprintf(w, "%s is unchanged\n", name)
	default:
		fmt.Fprintf(w, "wrote %s: %s for %s %s (%d added, %d raised, %d lowered, %d removed)\n",
			name, quantity(entries, "entry", "entries"), target.Release, target.Platform, added, raised, lowered, removed)
	}
}

// A baselineScope knows which entries one run has the evidence to lower or remove.
type baselineScope struct {
	// target is zero if nothing was captured, and then no entry is covered.
	target    policy.Target
	workspace *workspace.Workspace
	catalog   policy.Catalog
	// packages are those of the run by import path, each with its test variants.
	packages map[string][]*driver.Package
	// unjudged are the entries whose check ended without a count.
	unjudged map[policy.DebtKey]bool
}

func newBaselineScope(ctx context.Context, session *driver.Session, built *driver.Build, result *policy.Result) (*baselineScope, error) {
	s := &baselineScope{
		workspace: session.Workspace, catalog: session.Workspace.Catalog(ctx, session.Policy, "go", nil),
		packages: map[string][]*driver.Package{}, unjudged: map[policy.DebtKey]bool{},
	}
	for _, p := range built.Packages {
		// A dependency is seldom named, so its entries are kept up by whoever imports it.
		if p.Named || !p.Main && session.Policy.Covers(p.Unit) {
			s.packages[p.Path] = append(s.packages[p.Path], p)
		}
		if p.Depth == facts.DepthFull {
			pkg, err := p.Load()
			if err != nil {
				return nil, err
			}
			s.target = policy.TargetOf(pkg)
		}
	}
	for _, f := range result.Findings {
		key := policy.DebtKey{Target: s.target, Package: f.Package, Func: f.Func, Check: f.Check}
		if f.Status == policy.Unproven && f.Level == policy.Error && result.Debt[key] == 0 {
			s.unjudged[key] = true
		}
	}
	return s, nil
}

func (s *baselineScope) covers(key policy.DebtKey) bool {
	if key.Target != s.target || s.unjudged[key] {
		return false
	}
	if variants := s.packages[key.Package]; len(variants) > 0 {
		return !s.leftOut(variants, key.Func)
	}
	return s.workspace.Gone(strings.TrimSuffix(key.Package, "_test")) && s.workspace.Locate(key.Package) == nil
}

// leftOut reports whether the function name still exists, in a file that only -test or other tags would compile.
func (s *baselineScope) leftOut(variants []*driver.Package, name string) bool {
	captured := false
	for _, p := range variants {
		if p.Depth == facts.DepthFull {
			captured = true
			if pkg, err := p.Load(); err == nil && slices.ContainsFunc(pkg.Decls, func(d *facts.Decl) bool { return d.Name == name }) {
				return false
			}
		}
	}
	decls, err := s.catalog.Decls(variants[0].Unit, name[strings.LastIndexByte(name, '.')+1:])
	return err != nil || slices.ContainsFunc(decls, func(d *facts.Decl) bool { return d.Name == name && (captured || d.Test) })
}
