package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"strings"

	"github.com/gcgate/gcgate/internal/command/measure"
)

func init() { register(measureCommand) }

func measureCommand() command {
	return command{
		name:    "measure",
		usage:   "-bench REGEXP [-in PACKAGE] [-count N] [-benchtime T] [go build flags] PACKAGE FUNC",
		summary: "time what inlining a function, or losing bounds checks, would gain",
		help: "Runs the benchmarks in turns: as built, with FUNC inlined (or not inlined, if it is today), and\n" +
			"without the bounds checks of its package. It changes no source, and needs no policy.",
		setup: func(flags *flag.FlagSet) action {
			build, r := addBuildFlags(flags), measure.Request{}
			flags.StringVar(&r.Bench, "bench", "", "run the benchmarks that match `REGEXP`, as go test does")
			flags.StringVar(&r.In, "in", "", "take the benchmarks from `PACKAGE`, not from the function's")
			flags.IntVar(&r.Rounds, "count", 10, "run each variant `N` times (default 10)")
			flags.StringVar(&r.Benchtime, "benchtime", "250ms", "run each benchmark for `T`, as go test does (default 250ms)")
			return func(ctx context.Context, s streams, args []string) (err error) {
				if r.Build, r.Func, err = build.oneFunction(s, args, "measure", "-bench Read"); err != nil {
					return err
				}
				switch r.In = cmp.Or(r.In, args[0]); {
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
