package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/command/accept"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/judge"
	"github.com/gcgate/gcgate/policy"
)

func baselineCommand() command {
	return command{
		name:    "baseline",
		usage:   "[-prune] [-test] [go build flags] [packages]",
		summary: "accept today's findings, so that only new ones fail",
		help: "It records the site of each finding in gcgate.baseline, beside each policy, and lists what it has accepted.\n" +
			"It keeps the entries for other Go releases and targets, and for packages outside the build.\n" +
			"Exit status: 0 if gcgate check now passes, 1 if the findings shown still fail, 2 if nothing was recorded.",
		setup: func(flags *flag.FlagSet) action {
			build := addBuildFlags(flags)
			build.addPolicyFlag(flags)
			build.judgeProbes(flags)
			prune := flags.Bool("prune", false, "remove the entries that are no longer needed, and accept nothing new")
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

// recordBaseline writes the baselines, and then judges the build again by them, so
// that it can show both what was accepted and what still fails.
func recordBaseline(ctx context.Context, s streams, session *driver.Session, built *driver.Build, prune, test bool) error {
	cwd := session.Workspace.Cwd
	converting := false
	prunes := func(g *judge.Gate, t baseline.Target) bool {
		// Schema 1 has only counts, which cannot tell the accepted sites from later
		// ones. So the run that converts it accepts nothing new.
		old, _ := g.Baseline.For(t)
		converts := g.Baseline.Counts && len(old) > 0
		converting = converting || converts
		return prune || converts
	}
	catalog := session.Catalog(ctx)
	before, records, err := session.Gates.Record(built.Build, catalog, judge.RecordOptions{Tests: test, Prune: prunes})
	if err := cmp.Or(catalog.Err(), err); err != nil {
		return err
	}
	var changes []string
	for _, r := range records {
		change, err := accept.Write(ctx, r, finding.Relative(cwd, baseline.File(r.Gate.Policy)))
		if err != nil {
			return err
		}
		if change != "" {
			changes = append(changes, change)
		}
	}
	after, err := built.Judge(ctx)
	if err != nil {
		return err
	}
	accept.KeepAccepted(before, after)
	if err := format.Accepted(s.stdout, before, format.Options{Cwd: cwd}); err != nil {
		return err
	}
	after.Findings = slices.DeleteFunc(after.Findings, func(f finding.Finding) bool { return f.Level != policy.Error })
	if err := format.Findings(s.stdout, after, format.Options{Cwd: cwd}); err != nil {
		return err
	}
	fmt.Fprintln(s.stdout, cmp.Or(strings.Join(changes, "\n"), "nothing to record"))
	switch {
	case !after.Failed():
		return nil
	case prune:
		fmt.Fprintln(s.stdout, "the findings above still fail: -prune accepts nothing new")
	case converting:
		fmt.Fprintln(s.stdout, "the findings above still fail: converting from schema 1 accepts nothing new; run gcgate baseline again to accept them")
	default:
		fmt.Fprintln(s.stdout, "the findings above still fail: a baseline cannot excuse a stale rule, or output that was not understood")
	}
	return errFailed
}
