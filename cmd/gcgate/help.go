package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"
	"text/tabwriter"

	"github.com/gcgate/gcgate/internal/buildid"
	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/policy"
)

func helpCommand() command {
	return command{
		name:    "help",
		usage:   "[COMMAND or CHECK]",
		summary: "describe a command or a check",
		setup: func(*flag.FlagSet) action {
			return func(_ context.Context, s streams, topics []string) error {
				if len(topics) == 0 {
					printUsage(s.stdout)
					return nil
				}
				return printTopic(s.stdout, topics[0])
			}
		},
	}
}

func printUsage(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, `gcgate fails a build when the Go compiler's decisions break a policy.

Gate a build (also go test, run and install):
  go build -toolexec=gcgate ./...
  go build -toolexec='gcgate [-policy FILE] [-facts DIR] [-skip-debug-builds]' ./...

Commands:
`)
	for _, c := range commands() {
		fmt.Fprintf(w, "  %s\t%s\n", c.name, c.summary)
	}
	fmt.Fprint(w, "\nChecks, and when they hold:\n")
	for _, c := range checks.All() {
		fmt.Fprintf(w, "  %s\t%s\n", c.Name, c.Summary)
	}
	fmt.Fprint(w, "\nRun gcgate help COMMAND or gcgate help CHECK for more.\n")
	_ = w.Flush() // If help cannot be printed, neither can an error.
}

// printTopic prints the help of a command or a check.
func printTopic(w io.Writer, topic string) error {
	if c, ok := findCommand(topic); ok {
		c.printHelp(w)
		return nil
	}
	if c := checks.Named(topic); c != nil {
		fmt.Fprintf(w, "%s holds when %s.\n\n%s\n\nIn a rule:    %s\nIf it fails:  %s\n", c.Name, c.Summary, c.Help, example(c), c.Hint)
		return nil
	}
	topics := commandNames()
	for _, c := range checks.All() {
		topics = append(topics, c.Name)
	}
	nearest, _ := spell.Nearest(topic, topics)
	return fmt.Errorf("no help on %q: did you mean %q?", topic, nearest)
}

// example shows how a rule asks for a check.
func example(c *checks.Check) string {
	switch c.Argument {
	case policy.LimitArgument:
		return c.Name + " = N"
	case policy.GlobsArgument:
		return c.Name + ` = ["GLOB"]`
	case policy.RegexpsArgument:
		return c.Name + ` = ['REGEXP']`
	default:
		return fmt.Sprintf("require = [%q]", c.Name)
	}
}

func (c command) printHelp(w io.Writer) {
	fmt.Fprintf(w, "usage: gcgate %s\n\n%s: %s.\n", strings.TrimSpace(c.name+" "+c.usage), c.name, c.summary)
	if c.help != "" {
		fmt.Fprintln(w, c.help)
	}
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	c.setup(flags)
	var table string
	flags.VisitAll(func(f *flag.Flag) {
		// The flags that are passed on to the go command have no usage text.
		if value, usage := flag.UnquoteUsage(f); usage != "" {
			table += fmt.Sprintf("  -%s %s\t%s\n", f.Name, value, usage)
		}
	})
	if table != "" {
		columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		fmt.Fprint(columns, "\nFlags:\n", table)
		_ = columns.Flush()
	}
}

// version returns the module version that gcgate was built from.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func versionCommand() command {
	return command{
		name:    "version",
		summary: "print the version",
		help:    "The value after \"build\" is a checksum of the executable. gcgate reuses only what the same build has cached.",
		setup: func(*flag.FlagSet) action {
			return func(_ context.Context, s streams, _ []string) error {
				id, err := buildid.Self()
				if err == nil {
					_, err = fmt.Fprintf(s.stdout, "gcgate %s, build %s, %s %s/%s\n", version(), id, runtime.Version(), runtime.GOOS, runtime.GOARCH)
				}
				return err
			}
		},
	}
}
