package main

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/gcgate/gcgate/internal/command/advise"
	"github.com/gcgate/gcgate/internal/format"
)

func adviseCommand() command {
	return command{
		name:    "advise",
		usage:   "-profile FILE [-format F] [-min PERCENT] [-test] [go build flags] [packages]",
		summary: "rank the changes that a CPU profile says are worth trying",
		help: "It looks for hot calls of functions that are just over the inline budget, for allocations, bounds checks\n" +
			"and copies in hot loops, and for interface calls that nearly always reach one method.\n" +
			"It needs no policy. Packages default to ./...",
		setup: func(flags *flag.FlagSet) action {
			build := addBuildFlags(flags)
			build.opts.NoPolicy = true
			flags.StringVar(&build.profileName, "profile", "", "rank by the pprof CPU profile `FILE`")
			formatName := addChoiceOfFormat(flags, advise.Formats...)
			least := flags.Float64("min", 1, "omit advice on code with less than `PERCENT` of the samples (default 1)")
			return func(ctx context.Context, s streams, patterns []string) error {
				if build.profileName == "" {
					return errors.New("advise needs a CPU profile: go test -bench . -cpuprofile cpu.pprof, then gcgate advise -profile cpu.pprof")
				}
				if valid := *least >= 0 && *least <= 100; !valid { // NaN is not valid either.
					return errors.New("-min must be from 0 to 100")
				}
				session, built, err := build.load(ctx, s, patterns)
				if err != nil {
					return err
				}
				named, err := built.Named()
				if err != nil {
					return err
				}
				result, err := advise.New(advise.Request{Build: built.Build, Named: named, Profile: build.profile, Least: *least, Dir: session.Workspace.Cwd})
				if err != nil {
					return err
				}
				if result.Covered == 0 {
					return fmt.Errorf("%s has no sample in these packages: record a new profile, or run the benchmark for longer", build.profileName)
				}
				for _, gap := range result.Gaps {
					format.Notice(s.stderr, "%s", gap)
				}
				return result.Write(s.stdout, *formatName, *least)
			}
		},
	}
}
