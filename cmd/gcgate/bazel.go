package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/host/bazel"
)

func init() { register(bazelCommand) }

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
	replay                      bazel.Replay
	judge                       bazel.Judge
	output, junit, status, debt string
}

func addBazelFlags(flags *flag.FlagSet) *bazelAction {
	a := new(bazelAction)
	for name, value := range map[string]*string{
		"o": &a.output, "junit": &a.junit, "status": &a.status, "debt": &a.debt,
		"label": &a.replay.Label, "dir": &a.replay.Dir, "unjudged": &a.replay.Unjudged,
		"judged": &a.judge.Judged, "imported": &a.judge.Imported,
	} {
		flags.StringVar(value, name, "", "")
	}
	for name, list := range map[string]*[]string{
		"output": &a.replay.Outputs, "output-dir": &a.replay.OutputDirs, "policy": &a.judge.Policy, "baseline": &a.judge.Baseline,
	} {
		flags.Func(name, "", func(value string) error {
			*list = append(*list, value)
			return nil
		})
	}
	flags.BoolVar(&a.replay.Test, "test", false, "")
	return a
}

func (a *bazelAction) run(ctx context.Context, s streams, args []string) error {
	if len(args) == 0 || a.output == "" {
		return errors.New("gcgate bazel is run by the Bazel module, not by hand: see docs/bazel.md")
	}
	verb, argv := args[0], args[1:]
	a.replay.Argv, a.replay.Bundle = argv, a.output
	switch {
	case verb == "capture":
		return a.replay.Capture(ctx)
	case verb == "capture-std":
		return a.replay.CaptureStd(ctx)
	case verb == "compile" && len(argv) > 0:
		return bazel.Compile(ctx, a.output, argv, s.stdout)
	case verb == "enforce":
		return a.enforce(s)
	case verb == "test":
		return a.test()
	case verb == "facts":
		var text bytes.Buffer
		if err := a.judge.WriteFacts(&text); err != nil {
			return err
		}
		return os.WriteFile(a.output, text.Bytes(), 0o666)
	}
	return fmt.Errorf("unknown Bazel action %q: take the module and the binary from the same commit", verb)
}

func (a *bazelAction) enforce(s streams) error {
	result, err := a.judge.Target(s.stderr)
	if err != nil {
		return err
	}
	cwd, err := os.Getwd()
	if err == nil {
		err = format.Findings(s.stderr, result, format.Options{Cwd: cwd})
	}
	if err != nil {
		return err
	}
	if result.Failed() {
		return errFailed
	}
	return writeBazelVerdict(a.output, "text", result)
}

// test succeeds whatever the verdict, and leaves it in files for the test to hand over.
func (a *bazelAction) test() error {
	result, debt, err := a.judge.Whole()
	status := exitHeld
	if err != nil {
		// The baseline must not pass for one that records this build.
		message := fmt.Appendln(nil, "gcgate:", err)
		status = exitUnchecked
		err = errors.Join(os.WriteFile(a.output, message, 0o666), os.WriteFile(a.debt, message, 0o666), os.WriteFile(a.junit, nil, 0o666))
	} else {
		if result.Failed() {
			status = exitFailed
		}
		err = errors.Join(writeBazelVerdict(a.output, "text", result), writeBazelVerdict(a.junit, "junit", result), os.WriteFile(a.debt, debt.Format(), 0o666))
	}
	return errors.Join(err, os.WriteFile(a.status, fmt.Appendln(nil, status), 0o666))
}

func writeBazelVerdict(name, kind string, result *check.Result) error {
	cwd, err := os.Getwd()
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := format.Write(&text, kind, result, format.Options{Cwd: cwd}); err != nil {
		return err
	}
	return os.WriteFile(name, text.Bytes(), 0o666)
}
