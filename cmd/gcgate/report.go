package main

import (
	"cmp"
	"context"
	"errors"
	"flag"

	"github.com/gcgate/gcgate/internal/command/report"
	"github.com/gcgate/gcgate/internal/format"
)

func reportCommand() command {
	return command{
		name:    "report",
		usage:   "-o FILE.html [-profile FILE] [-test] [go build flags] [packages]",
		summary: "write findings, functions and annotated source as one HTML page",
		help: "The page works offline, and includes the source of every function. It needs no policy. Packages default to ./...\n" +
			"Exit status: 0 if the page was written, 1 if it also has findings that fail the build, 2 if it was not written.",
		setup: func(flags *flag.FlagSet) action {
			build := addBuildFlags(flags)
			build.addPolicyFlag(flags)
			build.judgeProbes(flags)
			flags.StringVar(&build.profileName, "profile", "", "add each function's and each line's share of the pprof CPU profile `FILE`")
			flags.StringVar(&build.output, "o", "", "write the page to `FILE`")
			return build.report
		},
	}
}

func (b *buildFlags) report(ctx context.Context, s streams, patterns []string) error {
	if b.output == "" {
		return errors.New("report needs a file to write: gcgate report -o report.html")
	}
	session, built, err := b.load(ctx, s, patterns)
	if err != nil {
		return err
	}
	r, err := report.New(ctx, session, built, b.profile, func(err error) { format.Error(s.stderr, err) })
	if err != nil {
		return err
	}
	page, err := r.HTML()
	if err != nil {
		return err
	}
	if r.Result == nil {
		return b.write(s, page, "no rule and no directive")
	}
	return cmp.Or(b.write(s, page, format.Summary(r.Result)), verdict(r.Result.Failed()))
}
