package main

import (
	"bufio"
	"context"
	"flag"
	"os"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/host/workspace"
)

func init() { register(factsCommand) }

func factsCommand() command {
	return command{
		name:    "facts",
		usage:   "[-o DIR] [go build flags] [packages]",
		summary: "print the compiler's decisions as JSON",
		help:    "Prints one line of JSON per package, or with -o writes one file per package. It needs no policy.",
		setup: func(flags *flag.FlagSet) action {
			build := addBuildFlags(flags)
			build.opts.NoPolicy, build.opts.CaptureNamed = true, true
			dir := flags.String("o", "", "write the files into `DIR`")
			return func(ctx context.Context, s streams, patterns []string) error {
				return writeFacts(ctx, s, build, patterns, *dir)
			}
		},
	}
}

func writeFacts(ctx context.Context, s streams, build *buildFlags, patterns []string, dir string) error {
	session, built, err := build.load(ctx, s, patterns)
	if err != nil {
		return err
	}
	packages, err := built.Named()
	if err != nil {
		return err
	}
	if dir != "" {
		dir = workspace.Abs(session.Workspace.Cwd, dir)
		if err := facts.Prune(dir, session.Workspace.Gone); err != nil && !os.IsNotExist(err) {
			return err
		}
	}
	out, isMain := bufio.NewWriter(s.stdout), built.IsMain()
	for _, p := range packages {
		pkg, err := p.Load()
		if err == nil && dir != "" {
			err = pkg.WriteFile(dir, p.ID, isMain)
		} else if err == nil {
			err = pkg.WriteJSON(out, isMain)
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}
