package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/gcgate/gcgate/internal/atomicfile"
	"github.com/gcgate/gcgate/internal/command/diff"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/host/revision"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/policy"
)

func init() { register(diffCommand) }

func diffCommand() command {
	return command{
		name:    "diff",
		usage:   "[-format F] [-o FILE] [go build flags] REV [packages] | OLD_DIR NEW_DIR",
		summary: "show what a change did to inlining, bounds checks and allocation",
		help: "Compares the working tree with the git revision REV, or two folders from gcgate facts -o.\n" +
			"It needs no policy, and leaves the checkout as it is.\n" +
			"Exit status: 0 no regression, 1 a regression or code that could not be compared, 2 no comparison.",
		setup: func(flags *flag.FlagSet) action {
			build := addBuildFlags(flags)
			name := flags.String("format", "text", "write changes in format `F`: text, json, markdown")
			output := flags.String("o", "", "write changes to `FILE`, not standard output")
			all := flags.Bool("all", false, "do not shorten long lists")
			return func(ctx context.Context, s streams, args []string) error {
				write, err := diff.WriterNamed(*name)
				if err != nil {
					return err
				}
				opts, err := build.options(s, nil)
				if err != nil {
					return err
				}
				report, err := compare(ctx, opts, args)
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
func compare(ctx context.Context, opts driver.Options, args []string) (*diff.Report, error) {
	if len(args) == 0 || args[0] == "" {
		return nil, errors.New("diff needs a git revision, such as HEAD or main, or two folders of facts")
	}
	w, err := workspace.Find(opts.Dir)
	if err != nil {
		return nil, err
	}
	var notFolders error
	if len(args) == 2 {
		var old *diff.Snapshot
		if old, notFolders = diff.Read(w, args[0]); notFolders == nil {
			now, err := diff.Read(w, args[1])
			if err != nil {
				return nil, err
			}
			return diff.Compare(old, now)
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
	return compareRevision(ctx, opts, rev)
}

func compareRevision(ctx context.Context, opts driver.Options, rev *revision.Revision) (*diff.Report, error) {
	// A closed terminal must not leave the copy behind either.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	// With no folder in the cache keys, what is the same on both sides is compiled once, in any run.
	opts.BuildFlags = append([]string{"-trimpath"}, opts.BuildFlags...)
	now, err := diff.Build(ctx, "the working tree", opts)
	if err != nil {
		return nil, err
	}
	goEnv := exec.CommandContext(ctx, "go", "env", "GOWORK")
	goEnv.Dir = opts.Dir
	gowork, err := goEnv.Output()
	if err != nil {
		return nil, fmt.Errorf("go env GOWORK: %w", err)
	}
	copied, err := rev.Copy(ctx, strings.TrimSpace(string(gowork)))
	if err != nil {
		return nil, err
	}
	defer copied.Remove()
	for _, warning := range copied.Warnings {
		fmt.Fprintln(opts.Stderr, "gcgate:", format.EscapeText(warning))
	}
	old, err := buildCopy(ctx, opts, rev.Name, copied)
	if err != nil {
		return nil, fmt.Errorf("at %s: %w", rev.Name, err)
	}
	return diff.Compare(old, now)
}

func buildCopy(ctx context.Context, opts driver.Options, label string, copied *revision.Copy) (*diff.Snapshot, error) {
	// The driver and the go command both read it, and the working tree has been built by now.
	if err := os.Setenv("GOWORK", copied.GOWORK); err != nil {
		return nil, err
	}
	w, err := workspace.Find(copied.Dir)
	if err != nil {
		return nil, err
	}
	if len(opts.Patterns) > 0 {
		if opts.Patterns = patternsIn(w, copied, opts.Patterns); len(opts.Patterns) == 0 {
			return nil, errors.New("nothing to compare: the packages did not exist")
		}
	}
	opts.Dir = copied.Dir
	return diff.Build(ctx, label, opts)
}

// patternsIn returns the patterns for the copy, without those of packages that
// came later, which the go command would refuse.
func patternsIn(w *workspace.Workspace, copied *revision.Copy, patterns []string) []string {
	patterns = slices.Clone(patterns)
	for i, text := range patterns {
		if filepath.IsAbs(text) {
			patterns[i] = "./" + filepath.ToSlash(relativeTo(copied.Dir, copied.Path(text)))
		}
	}
	return slices.DeleteFunc(patterns, func(text string) bool {
		pattern, err := policy.NewPattern(text, 0)
		if err != nil || !pattern.Relative {
			return w.Gone(text) && !pattern.Wild()
		}
		entries, err := os.ReadDir(filepath.Join(copied.Dir, pattern.Base()))
		return err != nil || !pattern.Wild() && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) == ".go" })
	})
}
