package main

import (
	"context"
	"flag"
	"os"
	"strings"

	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/host/workspace"
)

// buildFlags are the flags of every command that compiles.
type buildFlags struct {
	dir  string
	opts driver.Options
}

// The go build flags that are passed on. They have no usage text, which keeps them out of the help.
const (
	goSwitches = "a asan buildvcs cover linkshared modcacherw msan race trimpath v x work"
	goSettings = "asmflags buildmode covermode coverpkg gcflags installsuffix ldflags mod modfile overlay p pgo pkgdir tags toolexec"
)

func addBuildFlags(flags *flag.FlagSet) *buildFlags {
	b := new(buildFlags)
	flags.StringVar(&b.dir, "C", "", "run in `DIR`")
	flags.BoolVar(&b.opts.Test, "test", false, "include test files")
	pass := func(name string) func(string) error {
		return func(value string) error {
			b.opts.BuildFlags = append(b.opts.BuildFlags, "-"+name+"="+value)
			return nil
		}
	}
	for name := range strings.FieldsSeq(goSwitches) {
		flags.BoolFunc(name, "", pass(name))
	}
	for name := range strings.FieldsSeq(goSettings) {
		flags.Func(name, "", pass(name))
	}
	return b
}

func (b *buildFlags) addPolicyFlag(flags *flag.FlagSet) {
	flags.StringVar(&b.opts.Policy, "policy", "", "apply only the policy in `FILE`, not $"+workspace.PolicyEnv+" or every gcgate.toml")
}

// options returns what the driver needs to build patterns.
func (b *buildFlags) options(s streams, patterns []string) (driver.Options, error) {
	opts := b.opts
	cwd, err := os.Getwd()
	if err != nil {
		return opts, err
	}
	opts.Dir, opts.Patterns, opts.Stderr, opts.Progress = workspace.Abs(cwd, b.dir), patterns, s.stderr, newProgress(s.stderr)
	if _, err := os.Stat(opts.Dir); err != nil {
		return opts, err
	}
	opts.Self, err = os.Executable()
	return opts, err
}

// load opens a session and compiles patterns.
func (b *buildFlags) load(ctx context.Context, s streams, patterns []string) (*driver.Session, *driver.Build, error) {
	opts, err := b.options(s, patterns)
	if err != nil {
		return nil, nil, err
	}
	return driver.Load(ctx, opts)
}
