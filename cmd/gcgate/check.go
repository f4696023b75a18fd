package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/gcgate/gcgate/internal/atomicfile"
	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/host/workspace"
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
			name := flags.String("format", "text", "write findings in format `F`: "+strings.Join(format.Names(), ", "))
			output := flags.String("o", "", "write findings to `FILE`, not standard output")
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
				if err := check.AddCosts(result, built.Build); ctx.Err() != nil {
					return context.Cause(ctx)
				} else if err != nil {
					format.Error(s.stderr, err)
				}
				if err := writeVerdict(s, *name, *output, result, formatOptions(session)); err != nil {
					return err
				}
				if result.Failed() {
					return errFailed
				}
				return nil
			}
		},
	}
}

func formatOptions(session *driver.Session) format.Options {
	w := session.Workspace
	opts := format.Options{Cwd: w.Cwd, Repository: format.FindRepository(w.Root), Version: version()}
	for _, g := range session.Gates {
		if g.File != "" {
			opts.Anchors = append(opts.Anchors, workspace.Abs(w.Cwd, g.File))
		}
	}
	for _, m := range w.Modules {
		opts.Anchors = append(opts.Anchors, filepath.Join(m.Dir, "go.mod"))
	}
	return opts
}

func writeVerdict(s streams, name, file string, result *finding.Result, opts format.Options) error {
	if file == "" {
		opts.Color = wantsColor(s.stdout)
		return format.Write(s.stdout, name, result, opts)
	}
	var text bytes.Buffer
	if err := format.Write(&text, name, result, opts); err != nil {
		return err
	}
	if err := atomicfile.Write(workspace.Abs(opts.Cwd, file), text.Bytes()); err != nil {
		return err
	}
	// Otherwise a log would show a failure without a word.
	fmt.Fprintf(s.stderr, "gcgate: %s: see %s\n", format.Summary(result), format.EscapeText(file))
	return nil
}

func wantsColor(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
