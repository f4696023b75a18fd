package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/command/diff"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/host/revision"
	"github.com/gcgate/gcgate/internal/host/workspace"
)

func diffCommand() command {
	return command{
		name:    "diff",
		usage:   "[-profile FILE] [-fail-on KINDS] [-format F] [-o FILE] [go build flags] REV [packages] | OLD_DIR NEW_DIR",
		summary: "show what a change did to inlining, bounds checks and allocation",
		help: "It compares the working tree with the git revision REV, or two folders that gcgate facts -o has written.\n" +
			"It needs no policy, and does not change the checkout.\n\n" +
			"KINDS is a list of kinds of regression, separated by commas. It may also hold default or none.\n" +
			"These fail by default: " + diff.JoinKinds(diff.DefaultKinds()) + ".\n" +
			"These fail only if named: " + diff.JoinKinds(diff.FailingKinds()[len(diff.DefaultKinds()):]) + ".\n\n" +
			"Exit status: 0 if nothing regressed, 1 if something did or could not be compared, 2 if gcgate could not run.",
		setup: func(flags *flag.FlagSet) action {
			build := addBuildFlags(flags)
			name := flags.String("format", "text", "write changes in format `F`: text, json, markdown")
			flags.StringVar(&build.output, "o", "", "write changes to `FILE` instead of standard output")
			all := flags.Bool("all", false, "do not shorten long lists")
			flags.StringVar(&build.profileName, "profile", "", "fail only for code that is hot in the CPU profile `FILE`, and list the hottest first")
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
				rules := diff.Options{Profile: build.profile}
				if rules.FailOn, err = diff.ParseKinds(*failOn); err != nil {
					return err
				}
				report, err := compare(ctx, opts, rules, args)
				if err != nil {
					return err
				}
				var text bytes.Buffer
				if err := write(&text, report, *all); err != nil {
					return err
				}
				return cmp.Or(build.write(s, text.Bytes(), report.Verdict()), verdict(report.Failed()))
			}
		},
	}
}

// compare works out whether args are two folders of facts, or a revision and then
// packages. A branch can have the name of a folder, so two arguments count as folders
// only if the first holds facts. If they are neither, the error is about the likelier one.
func compare(ctx context.Context, opts driver.Options, rules diff.Options, args []string) (*diff.Report, error) {
	if len(args) == 0 || args[0] == "" {
		return nil, errors.New("diff needs a git revision, such as HEAD or main, or two folders of facts")
	}
	w, err := workspace.Find(opts.Dir, "")
	if err != nil {
		return nil, err
	}
	var notFolders error
	if len(args) == 2 {
		var old diff.Folder
		old, notFolders = diff.Read(w, args[0])
		if notFolders == nil {
			now, err := diff.Read(w, args[1])
			if err != nil {
				return nil, err
			}
			return diff.CompareFolders(old, now, rules)
		}
	}
	rev, err := revision.Resolve(ctx, opts.Dir, args[0])
	if err != nil {
		if info, err := os.Stat(host.Abs(opts.Dir, args[0])); err == nil && info.IsDir() {
			return nil, cmp.Or(notFolders, fmt.Errorf("%s is a folder: diff takes two folders of facts, or a revision and then packages", args[0]))
		}
		if notFolders != nil {
			return nil, fmt.Errorf("%s is not a folder of facts, and %w", args[0], err)
		}
		return nil, err
	}
	// "gcgate diff main feature" would otherwise fail with "no package feature".
	if len(args) > 1 && !strings.HasPrefix(args[1], ".") && !slices.Contains([]string{"all", "std", "tool", "work"}, args[1]) {
		if _, err := revision.Resolve(ctx, opts.Dir, args[1]); err == nil && w.Locate(args[1]) == nil {
			return nil, fmt.Errorf("diff compares one revision with the working tree: check out %s first", args[1])
		}
	}
	opts.Patterns = args[1:]
	return diff.CompareRevision(ctx, rev, opts, rules)
}
