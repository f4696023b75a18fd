package main

import (
	"context"
	"errors"
	"flag"

	"github.com/gcgate/gcgate/internal/command/explain"
)

func explainCommand() command {
	return command{
		name:    "explain",
		usage:   "[-profile FILE] [-messages] [-asm] [-format F] [-test] [go build flags] PACKAGE FUNC",
		summary: "show a function's source with the compiler's decisions",
		help: "It marks the calls that were inlined and those that remain, the bounds checks and the allocations,\n" +
			"and shows what each call can allocate, and what each statement adds to the inline cost. It needs no policy.\n" +
			"FUNC is F, T.M or (*T).M, and * matches any run of characters.",
		setup: func(flags *flag.FlagSet) action {
			var r explain.Request
			build := addBuildFlags(flags)
			flags.StringVar(&build.profileName, "profile", "", "add each line's share of the pprof CPU profile `FILE`")
			flags.BoolVar(&r.Messages, "messages", false, "add the compiler's messages, as forbid_diagnostics sees them")
			flags.BoolVar(&r.Instructions, "asm", false, "add each instruction, with its offset, function and line")
			formatName := addChoiceOfFormat(flags, "text", "json")
			return func(ctx context.Context, s streams, args []string) (err error) {
				r.JSON = *formatName == "json"
				if r.JSON && r.Instructions {
					return errors.New("-asm is for text only")
				}
				if r.Build, r.Func, err = build.oneFunction(s, args, "explain"); err != nil {
					return err
				}
				r.Profile = build.profile
				return explain.Write(ctx, s.stdout, r)
			}
		},
	}
}
