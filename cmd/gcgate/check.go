package main

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/driver"
)

func checkCommand() command {
	return command{
		name:    "check",
		usage:   "[-format F] [-o FILE] [-test] [go build flags] [packages]",
		summary: "check packages against the policy and their directives",
		help: "It reports every finding in one run, and compiles only what has changed. Packages default to ./...\n" +
			"Exit status: 0 if every assertion holds, 1 if one is violated or unproven, 2 if gcgate could not check.",
		setup: func(flags *flag.FlagSet) action {
			build := addBuildFlags(flags)
			build.addPolicyFlag(flags)
			build.judgeProbes(flags)
			name := flags.String("format", "text", "write findings in format `F`: "+strings.Join(format.Names(), ", "))
			flags.StringVar(&build.output, "o", "", "write findings to `FILE` instead of standard output")
			return func(ctx context.Context, s streams, patterns []string) error {
				if err := format.Validate(*name); err != nil {
					return err
				}
				session, built, err := build.load(ctx, s, patterns)
				if err != nil {
					return err
				}
				result, err := built.Judge(ctx)
				if err != nil {
					return err
				}
				err = checks.AddCosts(result, built.Build)
				if ctx.Err() != nil {
					return context.Cause(ctx)
				} else if err != nil {
					format.Error(s.stderr, err) // Costs only improve hints, so the verdict stands.
				}
				opts := formatOptions(session)
				opts.Color = build.output == "" && wantsColor(s.stdout)
				var text bytes.Buffer
				if err := format.Write(&text, *name, result, opts); err != nil {
					return err
				}
				return cmp.Or(build.write(s, text.Bytes(), format.Summary(result)), verdict(result.Failed()))
			}
		},
	}
}

// formatOptions tells the formats where paths start. Some formats need a file for
// every finding, so they are given the policies and go.mod files as anchors.
func formatOptions(session *driver.Session) format.Options {
	w := session.Workspace
	opts := format.Options{Cwd: w.Cwd, Repository: format.FindRepository(w.Root), Version: version()}
	for _, g := range session.Gates {
		if g.File != "" {
			opts.Anchors = append(opts.Anchors, host.Abs(w.Cwd, g.File))
		}
	}
	for _, m := range w.Modules {
		opts.Anchors = append(opts.Anchors, filepath.Join(m.Dir, "go.mod"))
	}
	return opts
}

func wantsColor(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
