package main

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/gcgate/gcgate/internal/command/explain"
	"github.com/gcgate/gcgate/policy"
)

func init() { register(explainCommand) }

func explainCommand() command {
	return command{
		name:    "explain",
		usage:   "[-asm] [-test] [go build flags] PACKAGE FUNC",
		summary: "show a function's source with the compiler's decisions",
		help: "Marks inlined and remaining calls, bounds checks and allocations, and shows what spends the inline budget.\n" +
			"FUNC is F, T.M or (*T).M, and * matches any run of characters. It needs no policy.",
		setup: func(flags *flag.FlagSet) action {
			build := addBuildFlags(flags)
			asm := flags.Bool("asm", false, "add the table of pc, instruction, function and line")
			return func(ctx context.Context, s streams, args []string) error {
				if len(args) != 2 {
					return errors.New("explain takes a package and a function, as in: gcgate explain ./codec Reader.next")
				}
				glob, err := policy.NewGlob(args[1], 0)
				if err != nil {
					return fmt.Errorf("the function name %q: %w", args[1], err)
				}
				opts, err := build.options(s, args[:1])
				if err != nil {
					return err
				}
				return explain.Write(ctx, s.stdout, explain.Request{Build: opts, Func: glob, Instructions: *asm})
			}
		},
	}
}
