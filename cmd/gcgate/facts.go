package main

import (
	"bufio"
	"cmp"
	"context"
	"flag"
	"os"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/factsfile"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/program"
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
			build.opts.NoPolicy = true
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
	if dir != "" {
		dir = workspace.Abs(session.Workspace.Cwd, dir)
		if err := factsfile.Prune(dir, session.Workspace.Gone); err != nil && !os.IsNotExist(err) {
			return err
		}
	}
	out := bufio.NewWriter(s.stdout)
	err = built.Facts(func(u *program.Unit, pkg *facts.Package) error {
		if dir != "" {
			return factsfile.Write(dir, u.ID, pkg)
		}
		return factsfile.Encode(out, pkg)
	})
	return cmp.Or(err, out.Flush())
}
