package main

import (
	"context"
	"flag"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/factsfile"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/program"
)

func factsCommand() command {
	return command{
		name:    "facts",
		usage:   "[-o DIR] [go build flags] [packages]",
		summary: "print the compiler's decisions as JSON",
		help:    "It prints one line of JSON per package. With -o it writes one file per package instead. It needs no policy.",
		setup: func(flags *flag.FlagSet) action {
			build := addBuildFlags(flags)
			build.opts.NoPolicy = true
			flags.StringVar(&build.output, "o", "", "write the files into `DIR`")
			return build.facts
		},
	}
}

func (b *buildFlags) facts(ctx context.Context, s streams, patterns []string) error {
	session, built, err := b.load(ctx, s, patterns)
	if err != nil {
		return err
	}
	dir := b.output
	if dir != "" {
		dir = host.Abs(session.Workspace.Cwd, dir)
		if err := factsfile.Prepare(dir, session.Workspace.Gone); err != nil {
			return err
		}
	}
	return built.Facts(func(u *program.Unit, pkg *facts.Package) error {
		if dir != "" {
			return factsfile.Write(dir, u.ID, pkg)
		}
		return factsfile.Encode(s.stdout, pkg)
	})
}
