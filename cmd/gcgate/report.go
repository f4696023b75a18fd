package main

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/gcgate/gcgate/internal/atomicfile"
	"github.com/gcgate/gcgate/internal/command/report"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/host/workspace"
)

func init() { register(reportCommand) }

func reportCommand() command {
	return command{
		name:    "report",
		usage:   "-o FILE.html [-profile FILE] [-test] [go build flags] [packages]",
		summary: "write findings, functions and annotated source as one HTML page",
		help: "The page works offline, and holds the source of every function. It needs no policy. Packages default to ./...\n" +
			"Exit status: 0 written, 1 written with findings that fail the build, 2 not written.",
		setup: func(flags *flag.FlagSet) action {
			build := addBuildFlags(flags)
			build.addPolicyFlag(flags)
			build.addProfileFlag(flags, "add each function's and each line's share of the pprof CPU profile `FILE`")
			output := flags.String("o", "", "write the page to `FILE`")
			return func(ctx context.Context, s streams, patterns []string) error {
				if *output == "" {
					return errors.New("report needs a file to write: gcgate report -o report.html")
				}
				return writeReport(ctx, s, build, patterns, *output)
			}
		},
	}
}

func writeReport(ctx context.Context, s streams, build *buildFlags, patterns []string, file string) error {
	profile, err := build.readProfile()
	if err != nil {
		return err
	}
	session, built, err := build.load(ctx, s, patterns)
	if err != nil {
		return err
	}
	r, err := report.New(ctx, session, built, profile, func(err error) { format.Error(s.stderr, err) })
	if err != nil {
		return err
	}
	page, err := r.HTML()
	if err != nil {
		return err
	}
	if err := atomicfile.Write(workspace.Abs(session.Workspace.Cwd, file), page); err != nil {
		return err
	}
	verdict := "no rule and no directive"
	if r.Result != nil {
		verdict = format.Summary(r.Result)
	}
	fmt.Fprintf(s.stderr, "gcgate: %s: see %s\n", verdict, format.EscapeText(file))
	if r.Result != nil && r.Result.Failed() {
		return errFailed
	}
	return nil
}
