package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/atomicfile"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/policy"
)

// buildFlags are the flags that the commands which compile have in common.
type buildFlags struct {
	// dir is -C. profileName and output are relative to it, and empty if the command does not take them.
	dir, profileName, output string
	// profile is read by options. It is nil without -profile.
	profile *hotspots.Profile
	opts    driver.Options
}

// The go build flags that are passed on. They have no usage text, which keeps them out of the help.
const (
	goSwitches = "a asan buildvcs cover linkshared modcacherw msan race trimpath v x work"
	goSettings = "asmflags buildmode covermode coverpkg gcflags installsuffix ldflags mod modfile overlay p pgo pkgdir tags toolexec"
)

// addBuildFlags defines -C, -test and the go command's build flags. The latter are
// only collected, in the form -name=value, and the go command checks their values.
func addBuildFlags(flags *flag.FlagSet) *buildFlags {
	b := new(buildFlags)
	flags.StringVar(&b.dir, "C", "", "run in `DIR`")
	flags.BoolFunc("test", "include test files", func(value string) (err error) {
		b.opts.Test, err = strconv.ParseBool(value)
		b.opts.Probes = false
		return err
	})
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

// judgeProbes is for the commands that give a verdict. Without -test, they judge the directives in test files.
func (b *buildFlags) judgeProbes(flags *flag.FlagSet) {
	b.opts.Probes = true
	flags.Lookup("test").Usage = "judge all test code (default: only its directives; -test=false: none)"
}

func (b *buildFlags) addPolicyFlag(flags *flag.FlagSet) {
	flags.StringVar(&b.opts.Policy, "policy", "", "use only the policy in `FILE` (default: $"+workspace.PolicyEnv+", or else every gcgate.toml)")
}

// write writes a command's result to standard output, or to the file that -o names.
// In the latter case it prints summary, so that a log does not show a failure without a reason.
func (b *buildFlags) write(s streams, text []byte, summary string) error {
	if b.output == "" {
		_, err := s.stdout.Write(text)
		return err
	}
	if err := atomicfile.Write(host.Abs(b.dir, b.output), text); err != nil {
		return err
	}
	fmt.Fprintf(s.stderr, "gcgate: %s: see %s\n", summary, format.EscapeText(b.output))
	return nil
}

// addChoiceOfFormat defines -format. The first of names is the default.
func addChoiceOfFormat(flags *flag.FlagSet, names ...string) *string {
	choice := names[0]
	flags.Func("format", "write in format `F`: "+strings.Join(names, ", "), func(value string) error {
		choice = strings.ToLower(strings.TrimSpace(value))
		if !slices.Contains(names, choice) {
			return errors.New("want one of " + strings.Join(names, ", "))
		}
		return nil
	})
	return &choice
}

// oneFunction reads the arguments PACKAGE FUNC. command is what comes before them in an example.
func (b *buildFlags) oneFunction(s streams, args []string, command ...string) (opts driver.Options, glob policy.Glob, err error) {
	if len(args) != 2 {
		return opts, glob, fmt.Errorf("%s takes a package and a function, as in: gcgate %s ./codec Reader.next", command[0], strings.Join(command, " "))
	}
	if glob, err = policy.NewGlob(args[1], 0); err != nil {
		return opts, glob, fmt.Errorf("the function name %q: %w", args[1], err)
	}
	opts, err = b.options(s, args[:1])
	return opts, glob, err
}

// options returns what the driver needs to build patterns, and reads the profile.
func (b *buildFlags) options(s streams, patterns []string) (driver.Options, error) {
	opts := b.opts
	cwd, err := os.Getwd()
	if err != nil {
		return opts, err
	}
	opts.Dir = host.Abs(cwd, b.dir)
	opts.Patterns = patterns
	opts.Stderr = s.stderr
	opts.Progress = newProgress(s.stderr)
	if _, err := os.Stat(opts.Dir); err != nil {
		return opts, err
	}
	if b.profileName != "" {
		if b.profile, err = readProfile(opts.Dir, host.Abs(b.dir, b.profileName)); err != nil {
			return opts, err
		}
	}
	opts.Self, err = os.Executable()
	return opts, err
}

// readProfile reads a CPU profile, and matches its functions to those of the workspace that has the folder dir.
func readProfile(dir, name string) (*hotspots.Profile, error) {
	profile, err := hotspots.Read(name)
	if err != nil {
		return nil, err
	}
	w, err := workspace.Find(dir, "")
	if err != nil {
		return nil, err
	}
	src, err := w.ProfileSource()
	return profile.Match(src), err
}

// load opens a session and compiles patterns.
func (b *buildFlags) load(ctx context.Context, s streams, patterns []string) (*driver.Session, *driver.Build, error) {
	opts, err := b.options(s, patterns)
	if err != nil {
		return nil, nil, err
	}
	return driver.Load(ctx, opts)
}
