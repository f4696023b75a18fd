package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"strings"

	"github.com/gcgate/gcgate/internal/command/measure"
)

func measureCommand() command {
	return command{
		name:    "measure",
		usage:   "-bench REGEXP [-in PACKAGE] [-count N] [-benchtime T] [go build flags] PACKAGE FUNC",
		summary: "benchmark what inlining a function or removing bounds checks would gain",
		help: "It runs the benchmarks on three builds in turn: the ordinary one, one with FUNC inlined (or not inlined,\n" +
			"if it is today), and one without the bounds checks of its package. It changes no source, and needs no policy.",
		setup: func(flags *flag.FlagSet) action {
			var r measure.Request
			build := addBuildFlags(flags)
			flags.StringVar(&r.Bench, "bench", "", "run the benchmarks that match `REGEXP`, as go test does")
			flags.StringVar(&r.In, "in", "", "take the benchmarks from `PACKAGE` (default: the function's package)")
			flags.IntVar(&r.Rounds, "count", 10, "run each variant `N` times (default 10)")
			flags.StringVar(&r.Benchtime, "benchtime", "250ms", "run each benchmark for `T`, as go test does (default 250ms)")
			return func(ctx context.Context, s streams, args []string) (err error) {
				if r.Build, r.Func, err = build.oneFunction(s, args, "measure", "-bench Read"); err != nil {
					return err
				}
				r.In = cmp.Or(r.In, args[0])
				switch {
				case r.Bench == "":
					return errors.New("measure needs -bench, as in: gcgate measure -bench Read ./codec Reader.next")
				case r.Rounds < 1:
					return errors.New("-count must be at least 1")
				case strings.Contains(r.In, "...") || strings.HasPrefix(r.In, "-"):
					return errors.New("measure runs the benchmarks of one package: name it without a wildcard")
				}
				return measure.Write(ctx, s.stdout, r)
			}
		},
	}
}
