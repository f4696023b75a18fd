package bazel

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/compiler"
)

// A command runs rules_go's builder.
type command struct {
	Env  []string
	Argv builderArgs
}

// parseCommands reads the commands that tool.bzl passes. Each has the form
//
//	--env NAME=VALUE... --argv WORD...
func parseCommands(words []string) (commands []command, err error) {
	for len(words) > 0 {
		start := slices.Index(words, "--argv")
		end := len(words)
		if next := slices.Index(words[1:], "--env"); next >= 0 {
			end = 1 + next
		}
		if start < 1 || start >= end {
			return nil, errors.New("no command: take the module and the binary from the same commit")
		}
		argv, err := readBuilderArgs(words[start+1 : end])
		if err != nil {
			return nil, err
		}
		commands = append(commands, command{slices.Clone(words[1:start]), argv})
		words = words[end:]
	}
	return commands, nil
}

func (c command) getenv(name string) string {
	for _, pair := range c.Env {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// builderArgs are the arguments of rules_go's builder, with parameter files read in.
// Each flag and its value are two words.
type builderArgs []string

// readBuilderArgs replaces each -param=FILE in argv with the words in that file.
func readBuilderArgs(argv []string) (args builderArgs, err error) {
	for _, arg := range argv {
		name, ok := strings.CutPrefix(arg, "-param=")
		if !ok {
			args = append(args, arg)
			continue
		}
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		// Bazel writes one word a line, in shell quotes where it needs them.
		for line := range strings.SplitSeq(strings.TrimSuffix(string(data), "\n"), "\n") {
			if len(line) > 1 && line[0] == '\'' {
				line = strings.ReplaceAll(line[1:len(line)-1], `'\''`, "'")
			}
			args = append(args, line)
		}
	}
	return args, nil
}

func (a builderArgs) values(flag string) (values []string) {
	for i := 1; i < len(a); i++ {
		if a[i-1] == flag {
			values = append(values, a[i])
		}
	}
	return values
}

// value returns the last value of a flag, or "".
func (a builderArgs) value(flag string) string {
	values := a.values(flag)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// require fails unless the builder is run for verb, with each of the flags.
func (a builderArgs) require(verb string, flags ...string) error {
	if len(a) < 2 || a[1] != verb {
		return unsupported("the builder is not run as %q", "builder "+verb)
	}
	for _, flag := range flags {
		if a.value(flag) == "" {
			return unsupported("the builder is not given %s", flag)
		}
	}
	return nil
}

// tags returns the build tags.
func (a builderArgs) tags() []string {
	return strings.FieldsFunc(strings.Join(a.values("-tags"), ","), func(c rune) bool { return c == ',' })
}

// stdDir returns the folder of the standard library's archives, given the flag that names its root.
func (a builderArgs) stdDir(flag string) string {
	return path.Join(a.value(flag), "pkg", a.value("-installsuffix"))
}

// exportOf returns the export data of a dependency, from "-arc PATH:ALIAS=LINKPATH=FILE".
func (a builderArgs) exportOf(importPath string) (export string) {
	for _, arc := range a.values("-arc") {
		if parts := strings.SplitN(arc, "=", 3); len(parts) == 3 && slices.Contains(strings.Split(parts[0], ":"), importPath) {
			export = parts[2]
		}
	}
	return export
}

// unjudged names the flag that makes this not the code that ships, if any.
func (a builderArgs) unjudged() string {
	words := strings.Fields(strings.Join(a.values("-gcflags"), " "))
	// The standard library has these as flags of the builder.
	for _, flag := range []string{"-race", "-msan"} {
		if slices.Contains(a, flag) {
			words = append(words, flag)
		}
	}
	flags := compiler.ParseFlags(words)
	return flags.Unjudged()
}

// unsupported reports that an assumption about rules_go does not hold.
func unsupported(format string, args ...any) error {
	return fmt.Errorf("%s: this release of rules_go, or this rule, builds Go code in a way that gcgate cannot replay", fmt.Sprintf(format, args...))
}
