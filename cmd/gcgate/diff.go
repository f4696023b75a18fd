package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/gcgate/gcgate/internal/atomicfile"
	"github.com/gcgate/gcgate/internal/command/diff"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/host/revision"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/hotspots"
)

func init() { register(diffCommand) }

func diffCommand() command {
	return command{
		name:    "diff",
		usage:   "[-profile FILE] [-fail-on KINDS] [-format F] [-o FILE] [go build flags] REV [packages] | OLD_DIR NEW_DIR",
		summary: "show what a change did to inlining, bounds checks and allocation",
		help: "Compares the working tree with the git revision REV, or two folders from gcgate facts -o.\n" +
			"It needs no policy, and leaves the checkout as it is.\n" +
			"The default kinds are " + diff.JoinKinds(diff.DefaultKinds()) + ".\n" +
			"-fail-on takes a list with commas of those, default, none, " + diff.JoinKinds(diff.FailingKinds()[len(diff.DefaultKinds()):]) + ".\n" +
			"Exit status: 0 no regression, 1 a regression or code that could not be compared, 2 no comparison.",
		setup: func(flags *flag.FlagSet) action {
			build := addBuildFlags(flags)
			name := flags.String("format", "text", "write changes in format `F`: text, json, markdown")
			output := flags.String("o", "", "write changes to `FILE`, not standard output")
			all := flags.Bool("all", false, "do not shorten long lists")
			profile := flags.String("profile", "", "fail only for code that is hot in the CPU profile `FILE`, and list the hottest first")
			failOn := flags.String("fail-on", "default", "fail for regressions of these `KINDS`, and only list the others")
			return func(ctx context.Context, s streams, args []string) error {
				write, err := diff.WriterNamed(*name)
				if err != nil {
					return err
				}
				opts, err := build.options(s, nil)
				if err != nil {
					return err
				}
				var rules diff.Options
				if rules.FailOn, err = diff.ParseKinds(*failOn); err != nil {
					return err
				}
				if *profile != "" {
					if rules.Profile, err = hotspots.Read(workspace.Abs(opts.Dir, *profile)); err != nil {
						return err
					}
				}
				report, err := compare(ctx, opts, rules, args)
				if err != nil {
					return err
				}
				var text bytes.Buffer
				if err := write(&text, report, *all); err != nil {
					return err
				}
				if *output == "" {
					_, err = text.WriteTo(s.stdout)
				} else if err = atomicfile.Write(workspace.Abs(opts.Dir, *output), text.Bytes()); err == nil {
					fmt.Fprintf(s.stderr, "gcgate: %s: see %s\n", report.Verdict(), format.EscapeText(*output))
				}
				if err == nil && report.Failed() {
					return errFailed
				}
				return err
			}
		},
	}
}

// compare takes two arguments for folders if the first holds facts, since a branch can share a folder's name.
func compare(ctx context.Context, opts driver.Options, rules diff.Options, args []string) (*diff.Report, error) {
	if len(args) == 0 || args[0] == "" {
		return nil, errors.New("diff needs a git revision, such as HEAD or main, or two folders of facts")
	}
	w, err := workspace.Find(opts.Dir)
	if err != nil {
		return nil, err
	}
	var notFolders error
	if len(args) == 2 {
		var old diff.Folder
		if old, notFolders = diff.Read(w, args[0]); notFolders == nil {
			now, err := diff.Read(w, args[1])
			if err != nil {
				return nil, err
			}
			return diff.CompareFolders(old, now, rules)
		}
	}
	rev, err := revision.Resolve(ctx, opts.Dir, args[0])
	if info, statErr := os.Stat(workspace.Abs(opts.Dir, args[0])); err != nil && statErr == nil && info.IsDir() {
		if notFolders == nil {
			notFolders = fmt.Errorf("%s is a folder: diff takes two folders of facts, or a revision and then packages", args[0])
		}
		return nil, notFolders
	} else if err != nil && notFolders != nil {
		return nil, fmt.Errorf("%s is not a folder of facts, and %w", args[0], err)
	} else if err != nil {
		return nil, err
	}
	if len(args) > 1 && !strings.HasPrefix(args[1], ".") && !slices.Contains([]string{"all", "std", "tool", "work"}, args[1]) {
		if _, err := revision.Resolve(ctx, opts.Dir, args[1]); err == nil && w.Locate(args[1]) == nil {
			return nil, fmt.Errorf("diff compares one revision with the working tree: check out %s first", args[1])
		}
	}
	opts.Patterns = args[1:]
	// A closed terminal must not leave the copy behind either.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	return diff.CompareRevision(ctx, rev, opts, rules)
}
