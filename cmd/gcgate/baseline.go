package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/atomicfile"
	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/command/accept"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/policy"
)

func init() { register(baselineCommand) }

func baselineCommand() command {
	return command{
		name:    "baseline",
		usage:   "[-prune] [-test] [go build flags] [packages]",
		summary: "accept today's findings, so that only new ones fail",
		help: "Records counts by package, function and check in gcgate.baseline, beside each policy.\n" +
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
				return recordBaseline(ctx, s, session, built, *prune, build.opts.Test)
			}
		},
	}
}

func recordBaseline(ctx context.Context, s streams, session *driver.Session, built *driver.Build, prune, test bool) error {
	cwd := session.Workspace.Cwd
	result, err := built.Judge(ctx)
	if err != nil {
		return err
	}
	scope, err := accept.NewScope(ctx, session, built, result, test)
	if err != nil {
		return err
	}
	if prune {
		scope.SpareCallers(result.Findings)
	}
	var changes strings.Builder
	for _, g := range session.Gates {
		old := g.Baseline
		if g.Baseline = old.Record(result.Debt[g], scope.Covers, prune); !maps.Equal(old, g.Baseline) {
			if err := atomicfile.Write(baseline.File(g.Policy), g.Baseline.Format()); err != nil {
				return err
			}
		}
		if len(old)+len(g.Baseline) > 0 {
			printBaselineChange(&changes, relativeTo(cwd, baseline.File(g.Policy)), scope.Target, old, g.Baseline)
		}
	}
	if result, err = built.Judge(ctx); err != nil {
		return err
	}
	result.Findings = slices.DeleteFunc(result.Findings, func(f check.Finding) bool { return f.Level != policy.Error })
	if err := format.Findings(s.stdout, result, format.Options{Cwd: cwd}); err != nil {
		return err
	}
	fmt.Fprint(s.stdout, cmp.Or(changes.String(), "nothing to record\n"))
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

func printBaselineChange(w io.Writer, name string, target baseline.Target, old, next baseline.Debt) {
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
	case maps.Equal(old, next):
		fmt.Fprintf(w, "%s is unchanged\n", name)
	default:
		fmt.Fprintf(w, "wrote %s: %s for %s %s (%d added, %d raised, %d lowered, %d removed)\n",
			name, format.Quantity(entries, "entry", "entries"), target.Release, target.Platform, added, raised, lowered, removed)
	}
}
