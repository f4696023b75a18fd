package bazel

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/compiler"
)

// A command runs rules_go's builder. Each flag and its value are two words of Argv.
type command struct{ Env, Argv []string }

// parseCommands reads the commands that tool.bzl passes. Each has the form
//
//	--env=JSON WORD...
func parseCommands(words []string) (commands []*command, err error) {
	for _, word := range words {
		if env, ok := strings.CutPrefix(word, "--env="); ok {
			c := new(command)
			commands = append(commands, c)
			err = errors.Join(err, json.Unmarshal([]byte(env), &c.Env))
		} else if commands == nil {
			return nil, errors.New("no command: take the module and the binary from the same commit")
		} else {
			err = errors.Join(err, commands[len(commands)-1].add(word))
		}
	}
	return commands, err
}

// add adds a word to the command or, for -param=FILE, the words in that file.
func (c *command) add(word string) error {
	name, ok := strings.CutPrefix(word, "-param=")
	if !ok {
		c.Argv = append(c.Argv, word)
		return nil
	}
	data, err := os.ReadFile(name)
	// Bazel writes one word a line, in shell quotes where it needs them.
	for line := range strings.SplitSeq(strings.TrimSuffix(string(data), "\n"), "\n") {
		if len(line) > 1 && line[0] == '\'' {
			line = strings.ReplaceAll(line[1:len(line)-1], `'\''`, "'")
		}
		c.Argv = append(c.Argv, line)
	}
	return err
}

func (c *command) values(flag string) (values []string) {
	for i := 1; i < len(c.Argv); i++ {
		if c.Argv[i-1] == flag {
			values = append(values, c.Argv[i])
		}
	}
	return values
}

// value returns the last value of a flag, or "".
func (c *command) value(flag string) string {
	values := c.values(flag)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// require fails unless the builder is given each of the flags.
func (c *command) require(flags ...string) error {
	for _, flag := range flags {
		if c.value(flag) == "" {
			return unsupported("the builder is not given %s", flag)
		}
	}
	return nil
}

// tags returns the build tags.
func (c *command) tags() []string {
	return strings.FieldsFunc(strings.Join(c.values("-tags"), ","), func(c rune) bool { return c == ',' })
}

// stdDir returns the folder of the standard library's archives, given the flag that names its root.
func (c *command) stdDir(flag string) string {
	return path.Join(c.value(flag), "pkg", c.value("-installsuffix"))
}

// exportOf returns the export data of a dependency, from "-arc PATH:ALIAS=LINKPATH=FILE".
func (c *command) exportOf(importPath string) (export string) {
	for _, arc := range c.values("-arc") {
		if parts := strings.SplitN(arc, "=", 3); len(parts) == 3 && slices.Contains(strings.Split(parts[0], ":"), importPath) {
			export = parts[2]
		}
	}
	return export
}

// switches returns those of the flags that the command has, which take no value.
func (c *command) switches(flags ...string) []string {
	return slices.DeleteFunc(flags, func(flag string) bool { return !slices.Contains(c.Argv, flag) })
}

// unjudged names the flag that makes this not the code that ships, if any.
func (c *command) unjudged() string {
	// The standard library has -race and -msan as flags of the builder.
	words := append(c.values("-gcflags"), c.switches("-race", "-msan")...)
	flags := compiler.ParseFlags(strings.Fields(strings.Join(words, " ")))
	return flags.Unjudged()
}

// unsupported reports that an assumption about rules_go does not hold.
func unsupported(format string, args ...any) error {
	return fmt.Errorf("%s: this release of rules_go, or this rule, builds Go code in a way that gcgate cannot replay", fmt.Sprintf(format, args...))
}
