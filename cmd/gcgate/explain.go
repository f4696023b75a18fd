package main

import (
	"context"
	"errors"
	"flag"

	"github.com/gcgate/gcgate/internal/command/explain"
)

func init() { register(explainCommand) }

func explainCommand() command {
	return command{
		name:    "explain",
		usage:   "[-profile FILE] [-messages] [-asm] [-format F] [-test] [go build flags] PACKAGE FUNC",
		summary: "show a function's source with the compiler's decisions",
		help: "Marks inlined and remaining calls, bounds checks and allocations, and what each statement adds to the inline cost.\n" +
			"FUNC is F, T.M or (*T).M, and * matches any run of characters. It needs no policy.",
		setup: func(flags *flag.FlagSet) action {
			build, r := addBuildFlags(flags), explain.Request{}
			build.addProfileFlag(flags, "add each line's share of the pprof CPU profile `FILE`")
			flags.BoolVar(&r.Messages, "messages", false, "add the compiler's messages, as forbid_diagnostics sees them")
			flags.BoolVar(&r.Instructions, "asm", false, "add the table of pc, instruction, function and line")
			formatName := addChoiceOfFormat(flags, "text", "json")
			return func(ctx context.Context, s streams, args []string) (err error) {
				if r.JSON = *formatName == "json"; r.JSON && r.Instructions {
					return errors.New("-asm is for text only")
				}
				if r.Build, r.Func, err = build.oneFunction(s, args, "explain"); err != nil {
					return err
				}
				if r.Profile, err = build.readProfile(); err != nil {
					return err
				}
				return explain.Write(ctx, s.stdout, r)
			}
		},
	}
}
