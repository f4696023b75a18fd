package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/host/bazel"
)

func bazelCommand() command {
	return command{
		name:    "bazel",
		usage:   "ACTION [flags]",
		summary: "run an action of the Bazel module",
		help:    "Bazel runs this for you: see docs/bazel.md. The module and the binary must come from the same commit.",
		setup:   func(flags *flag.FlagSet) action { return addBazelFlags(flags).run },
	}
}

// A bazelAction holds the flags that the module's Starlark passes.
type bazelAction struct {
	target bazel.Target
	files  bazel.PolicyFiles
	judge  bazel.Judge
	// output is the main output. The others of a test have its name, with another extension.
	output string
}

func addBazelFlags(flags *flag.FlagSet) *bazelAction {
	a := new(bazelAction)
	for name, value := range map[string]*string{
		"o": &a.output, "label": &a.target.Label, "dir": &a.target.Dir, "std": &a.target.Std,
		"summaries": &a.judge.Summaries, "target-policy": &a.judge.Policy, "unused": &a.judge.Unused,
	} {
		flags.StringVar(value, name, "", "")
	}
	for name, list := range map[string]*[]string{"policy": &a.files.Policy, "baseline": &a.files.Baseline} {
		flags.Func(name, "", func(value string) error {
			*list = append(*list, value)
			return nil
		})
	}
	for name, value := range map[string]*bool{
		"coverage": &a.target.Coverage, "embeds": &a.judge.Embeds, "partial": &a.judge.Partial,
		"skip-names": &a.judge.SkipNames, "skip-code": &a.judge.SkipCode,
	} {
		flags.BoolVar(value, name, false, "")
	}
	return a
}

// run runs the action that args[0] names. Each stands for one call of run in
// bazel/private, except for "ask", which stands in for the compiler in a replay.
func (a *bazelAction) run(ctx context.Context, s streams, args []string) error {
	if len(args) == 0 || a.output == "" {
		return errors.New("gcgate bazel is run by the Bazel module, not by hand: see docs/bazel.md")
	}
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	a.files.Root, a.judge.Root = root, root
	switch verb, rest := args[0], args[1:]; {
	case verb == "std" && len(rest) > 0:
		return bazel.ListStd(ctx, root, rest, a.output, a.target.Std)
	case verb == "describe":
		return a.target.Describe(rest, a.files, a.output, a.judge.Policy)
	case verb == "ask" && len(rest) > 0:
		return bazel.Ask(ctx, rest, a.output, s.stdout)
	case verb == "judge":
		return a.enforce(ctx, s)
	case verb == "sarif":
		result, err := a.judge.Target(ctx)
		if err != nil {
			return err
		}
		return a.write(a.output, "sarif", result)
	case verb == "facts":
		var text bytes.Buffer
		return errors.Join(a.judge.WriteFacts(ctx, &text), os.WriteFile(a.output, text.Bytes(), 0o666))
	case verb == "test":
		return a.test(ctx)
	}
	return fmt.Errorf("unknown Bazel action %q: take the module and the binary from the same commit", args[0])
}

// enforce leaves an empty file if the target may be built.
func (a *bazelAction) enforce(ctx context.Context, s streams) error {
	result, err := a.judge.Target(ctx)
	if _, isDebug := errors.AsType[*checks.DebugBuildError](err); isDebug {
		fmt.Fprintln(s.stderr, "gcgate: not checked:", err)
	} else if err != nil {
		return err
	} else if err := format.Findings(s.stderr, result, a.options()); err != nil {
		return err
	} else if result.Failed() {
		return errFailed
	}
	return os.WriteFile(a.output, nil, 0o666)
}

// test succeeds whatever the verdict, and leaves it in files for the test to hand over.
func (a *bazelAction) test(ctx context.Context) error {
	stem := strings.TrimSuffix(a.output, ".txt")
	result, gates, err := a.judge.Whole(ctx, a.files)
	for _, g := range gates {
		_, unreadable := g.Baseline.FormatReadable(filepath.Base(baseline.File(g.Policy)))
		err = errors.Join(err, unreadable)
	}
	if err != nil {
		return a.unchecked(stem, err)
	}
	status := exitHeld
	if result.Failed() {
		status = exitFailed
	}
	files := map[string][]byte{".status": fmt.Appendln(nil, status), ".baseline": gates[0].Baseline.Format()}
	// The folder of baselines is laid out as the workspace is.
	for _, g := range gates {
		name := filepath.Join(filepath.Dir(g.File), filepath.Base(baseline.File(g.Policy)))
		if files[filepath.Join(".baselines", name)], err = g.Baseline.FormatReadable(name); err != nil {
			return a.unchecked(stem, err)
		}
	}
	return errors.Join(writeFiles(stem, files), a.write(a.output, "text", result), a.write(stem+".xml", "junit", result), a.write(stem+".sarif", "sarif", result))
}

// unchecked writes the outputs of a test that could not check, since Bazel wants them all.
// The baselines stay as they were, so that copying them to the workspace loses nothing.
func (a *bazelAction) unchecked(stem string, cause error) error {
	files := map[string][]byte{".txt": fmt.Appendln(nil, "gcgate:", cause), ".status": fmt.Appendln(nil, exitUnchecked), ".xml": nil, ".sarif": nil, ".baseline": nil}
	outermostFirst := func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") }
	for i, name := range slices.SortedFunc(slices.Values(a.files.Baseline), outermostFirst) {
		data, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		files[filepath.Join(".baselines", bazel.WorkspacePath(name))] = data
		if i == 0 {
			files[".baseline"] = data
		}
	}
	return writeFiles(stem, files)
}

// writeFiles writes files whose names start with stem, given the rest of each name.
func writeFiles(stem string, files map[string][]byte) (err error) {
	for suffix, data := range files {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(stem+suffix), 0o777), os.WriteFile(stem+suffix, data, 0o666))
	}
	return err
}

func (a *bazelAction) write(name, kind string, result *finding.Result) error {
	var text bytes.Buffer
	return errors.Join(format.Write(&text, kind, result, a.options()), os.WriteFile(name, text.Bytes(), 0o666))
}

// options makes paths start at the execution root, where the main repository lies as it does in the workspace.
func (a *bazelAction) options() format.Options {
	return format.Options{Cwd: a.judge.Root, Repository: a.judge.Root, Version: version()}
}
