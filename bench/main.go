// Command bench measures what gcgate costs on a module, as ratios from one run.
//
//	go run ./bench [-gcassert BINARY] [-only SCENARIOS] MODULE_DIR
//
// It works on a copy of the module, which needs a policy or directives. Give
// "synthetic" for MODULE_DIR to run only the scenarios that need no module.
//
// A scenario is a script of commands, and any step that fails ends the whole run.
// So the steps return no errors: they call [stopOn], which unwinds to [run].
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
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
	run         func(*bench)
}

var scenarios = []scenario{
	{"first", true, (*bench).first},
	{"warm", true, (*bench).warm},
	{"policy", true, (*bench).policyEdit},
	{"edit", true, (*bench).ruledEdit},
	{"other-edits", true, (*bench).otherEdits},
	{"commands", true, (*bench).commands},
	{"diff", true, (*bench).diff},
	{"cold", true, (*bench).cold},
	{"bazel", true, (*bench).bazel},
	{"passthrough", false, (*bench).passThrough},
	{"scale", false, (*bench).scale},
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

// A failure is what stopOn panics with.
type failure struct{ err error }

// stopOn ends the run if there is an error.
func stopOn(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// must is stopOn for a call that has a result.
func must[T any](result T, err error) T {
	stopOn(err)
	return result
}

func run(args []string) (err error) {
	defer func() {
		cause := recover()
		if f, ok := cause.(failure); ok {
			err = f.err
		} else if cause != nil {
			panic(cause)
		}
	}()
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
	selected := must(choose(*only, flags.Arg(0) != "synthetic"))
	b.temp = must(os.MkdirTemp("", "gcgate-bench"))
	defer func() { stopOn(os.RemoveAll(b.temp)) }()
	if b.gcgate == "" {
		b.gcgate = filepath.Join(b.temp, "gcgate")
		b.do("go", "build", "-o", b.gcgate, "github.com/gcgate/gcgate/cmd/gcgate")
	}
	b.gcgate = must(filepath.Abs(b.gcgate))
	if b.gcassert != "" {
		b.gcassert = must(filepath.Abs(b.gcassert))
	}
	if slices.ContainsFunc(selected, func(s scenario) bool { return s.needsModule }) {
		b.module = filepath.Join(b.temp, "module")
		stopOn(os.CopyFS(b.module, os.DirFS(flags.Arg(0))))
		b.survey()
	}
	fmt.Printf("%s %s/%s, %d cores\n\n| scenario | gcgate | compared with | its figure | ratio |\n|---|---|---|---|---|\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, s := range selected {
		s.run(b)
	}
	return nil
}

// choose returns the scenarios that -only names. By default it leaves out bazel,
// since few modules are Bazel workspaces.
func choose(only string, haveModule bool) (selected []scenario, err error) {
	if only == "" {
		return slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return s.needsModule != haveModule || s.name == "bazel" }), nil
	}
	for name := range strings.SplitSeq(only, ",") {
		i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name && (haveModule || !s.needsModule) })
		if i < 0 {
			return nil, fmt.Errorf("no scenario %q for this input", name)
		}
		selected = append(selected, scenarios[i])
	}
	return selected, nil
}
