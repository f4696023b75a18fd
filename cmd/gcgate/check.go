package main

import (
	"bytes"
	"context"
	"flag"

	"github.com/gcgate/gcgate/internal/atomicfile"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/workspace"
)

func init() { register(checkCommand) }

func checkCommand() command {
	return command{
		name:    "check",
		usage:   "[-format F] [-o FILE] [-test] [go build flags] [packages]",
		summary: "judge packages by the policy and their directives",
		help: "Reports every finding in one run, and compiles only what changed. Packages default to ./...\n" +
			"Exit status: 0 all held, 1 violated or unproven, 2 could not check.",
		setup: func(flags *flag.FlagSet) action {
			build := addBuildFlags(flags)
			build.addPolicyFlag(flags)
			name := flags.String("format", "text", "write findings in format `F`: text or json")
			output := flags.String("o", "", "write findings to `FILE`, not standard output")
			return func(ctx context.Context, s streams, patterns []string) error {
				session, built, err := build.load(ctx, s, patterns)
				if err != nil {
					return err
				}
				result, err := built.Judge(ctx)
				if err != nil {
					return err
				}
				var text bytes.Buffer
				if err := format.Write(&text, *name, result, format.Options{Cwd: session.Workspace.Cwd}); err != nil {
					return err
				}
				if *output != "" {
					err = atomicfile.Write(workspace.Abs(session.Workspace.Cwd, *output), text.Bytes())
				} else {
					_, err = s.stdout.Write(text.Bytes())
				}
				if err == nil && result.Failed() {
					return errFailed
				}
				return err
			}
		},
	}
}
