package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/host/bazel"
	"github.com/gcgate/gcgate/internal/judge"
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
	// These name outputs.
	output, junit, sarif, status, baseline, baselines string
}

func addBazelFlags(flags *flag.FlagSet) *bazelAction {
	a := new(bazelAction)
	for name, value := range map[string]*string{
		"o": &a.output, "junit": &a.junit, "sarif": &a.sarif, "status": &a.status, "new-baseline": &a.baseline, "new-baselines": &a.baselines,
		"label": &a.target.Label, "dir": &a.target.Dir, "std": &a.target.Std,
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
	flags.BoolVar(&a.target.Coverage, "coverage", false, "")
	flags.BoolVar(&a.judge.Embeds, "embeds", false, "")
	return a
}

// run runs the action that args[0] names. Each stands for one call of run in
// bazel/private, except for "ask", which stands in for the compiler in a replay.
func (a *bazelAction) run(ctx context.Context, s streams, args []string) error {
	if len(args) == 0 || a.output == "" {
		return errors.New("gcgate bazel is run by the Bazel module, not by hand: see docs/bazel.md")
	}
	switch verb, rest := args[0], args[1:]; {
	case verb == "std" && len(rest) > 0:
		return bazel.ListStd(ctx, rest, a.output, a.target.Std)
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
	switch result, err := a.judge.Target(ctx); {
	case errors.Is(err, bazel.ErrNotShipped):
		fmt.Fprintln(s.stderr, "gcgate: not checked:", err)
	case err != nil:
		return err
	default:
		if err := format.Findings(s.stderr, result, bazelFormat(result)); err != nil {
			return err
		}
		if result.Failed() {
			return errFailed
		}
	}
	return os.WriteFile(a.output, nil, 0o666)
}

// test succeeds whatever the verdict, and leaves it in files for the test to hand over.
func (a *bazelAction) test(ctx context.Context) error {
	result, gates, err := a.judge.Whole(ctx, a.files)
	status := exitHeld
	if err != nil {
		// Bazel wants every output. The baseline gets the message too, so that it
		// cannot be mistaken for an empty one.
		message := fmt.Appendln(nil, "gcgate:", err)
		status = exitUnchecked
		err = os.WriteFile(a.junit, nil, 0o666)
		for _, name := range []string{a.output, a.sarif, a.baseline} {
			err = errors.Join(err, os.WriteFile(name, message, 0o666))
		}
	} else {
		if result.Failed() {
			status = exitFailed
		}
		err = errors.Join(a.write(a.output, "text", result), a.write(a.junit, "junit", result), a.write(a.sarif, "sarif", result), a.writeBaselines(gates))
	}
	return errors.Join(err, os.WriteFile(a.status, fmt.Appendln(nil, status), 0o666))
}

// writeBaselines writes the baselines into a folder, laid out as in the workspace.
// That of the first policy is also written to a file of its own.
func (a *bazelAction) writeBaselines(gates judge.Gates) error {
	err := os.WriteFile(a.baseline, gates[0].Baseline.Format(), 0o666)
	for _, g := range gates {
		name := filepath.Join(a.baselines, filepath.Dir(g.File), filepath.Base(baseline.File(g.Policy)))
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, g.Baseline.Format(), 0o666))
	}
	return err
}

func (a *bazelAction) write(name, kind string, result *finding.Result) error {
	var text bytes.Buffer
	return errors.Join(format.Write(&text, kind, result, bazelFormat(result)), os.WriteFile(name, text.Bytes(), 0o666))
}

// bazelFormat makes paths start at the execution root, where the main repository lies as it does in the workspace.
func bazelFormat(result *finding.Result) format.Options {
	root, err := os.Getwd()
	if err != nil {
		root = result.Root // The judge has already found the same folder.
	}
	return format.Options{Cwd: root, Repository: root, Version: version()}
}
