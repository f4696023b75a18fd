// Command bench measures what gcgate costs on a module, as ratios from one run.
//
//	go run ./bench [-gcassert BINARY] [-only SCENARIOS] MODULE_DIR
//
// It works on a copy of the module, which needs a policy or directives. Give
// "synthetic" for MODULE_DIR to run only the scenarios that need no module.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A scenario measures one thing, and prints its rows.
type scenario struct {
	name        string
	needsModule bool
	run         func(*bench) error
}

// bazelScenario runs only on request, since few modules are Bazel workspaces.
const bazelScenario = "bazel"

func scenarios() []scenario {
	return []scenario{
		{"first", true, (*bench).first},
		{"warm", true, (*bench).warm},
		{"policy", true, (*bench).policyEdit},
		{"edit", true, (*bench).ruledEdit},
		{"other-edits", true, (*bench).otherEdits},
		{"commands", true, (*bench).commands},
		{"diff", true, (*bench).diff},
		{"cold", true, (*bench).cold},
		{bazelScenario, true, (*bench).bazel},
		{"passthrough", false, (*bench).passThrough},
		{"capture", false, (*bench).capture},
		{"scale", false, (*bench).scale},
	}
}

// A bench is one run.
type bench struct {
	ctx context.Context
	// temp holds everything that the run makes, and module the copy of the module.
	temp, module     string
	gcgate, gcassert string
	runs             int
	edited           int
	layout           layout
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	b := &bench{ctx: ctx}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.StringVar(&b.gcgate, "gcgate", "", "the gcgate `BINARY` (default: build ./cmd/gcgate)")
	flags.StringVar(&b.gcassert, "gcassert", "", "a gcassert `BINARY` to compare with")
	flags.IntVar(&b.runs, "runs", 3, "take the median of `N` runs; short scenarios take more")
	only := flags.String("only", "", "run only these comma-separated `SCENARIOS`")
	if err := flags.Parse(args); err != nil || flags.NArg() != 1 || b.runs < 1 {
		return errors.New("usage: go run ./bench [-gcassert BINARY] [-only SCENARIOS] [-runs N] MODULE_DIR")
	}
	selected, err := choose(*only, flags.Arg(0) != "synthetic")
	if err != nil {
		return err
	}
	if b.temp, err = os.MkdirTemp("", "gcgate-bench"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.temp)) }()
	if err := b.prepare(flags.Arg(0), selected); err != nil {
		return err
	}
	fmt.Printf("%s %s/%s, %d cores\n\n| scenario | gcgate | compared with | its figure | ratio |\n|---|---|---|---|---|\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, s := range selected {
		if err := s.run(b); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func choose(only string, haveModule bool) ([]scenario, error) {
	all := scenarios()
	if only == "" {
		return slices.DeleteFunc(all, func(s scenario) bool { return s.needsModule != haveModule || s.name == bazelScenario }), nil
	}
	var selected []scenario
	for name := range strings.SplitSeq(only, ",") {
		i := slices.IndexFunc(all, func(s scenario) bool { return s.name == name && (haveModule || !s.needsModule) })
		if i < 0 {
			return nil, fmt.Errorf("no scenario %q for this input", name)
		}
		selected = append(selected, all[i])
	}
	return selected, nil
}

func (b *bench) prepare(dir string, selected []scenario) (err error) {
	if b.gcgate == "" {
		b.gcgate = filepath.Join(b.temp, "gcgate")
		if out, err := exec.CommandContext(b.ctx, "go", "build", "-o", b.gcgate, "github.com/gcgate/gcgate/cmd/gcgate").CombinedOutput(); err != nil {
			return fmt.Errorf("building gcgate: %w\n%s", err, out)
		}
	}
	for _, binary := range []*string{&b.gcgate, &b.gcassert} {
		if *binary != "" {
			if *binary, err = filepath.Abs(*binary); err != nil {
				return err
			}
		}
	}
	if !slices.ContainsFunc(selected, func(s scenario) bool { return s.needsModule }) {
		return nil
	}
	b.module = filepath.Join(b.temp, "module")
	if err := os.CopyFS(b.module, os.DirFS(dir)); err != nil {
		return err
	}
	return b.survey()
}
