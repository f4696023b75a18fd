package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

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

func printUsage(w io.Writer) {
	fmt.Fprint(w, `gcgate fails a build when the Go compiler's decisions break a policy.

Gate a build (also go test, run and install):
  go build -toolexec=gcgate ./...
  go build -toolexec='gcgate [-policy FILE] [-facts DIR] [-skip-debug-builds]' ./...

Commands:
`)
	var table [][2]string
	for _, c := range commands() {
		table = append(table, [2]string{c.name, c.summary})
	}
	printTable(w, table)
	fmt.Fprint(w, "\nChecks, and when they hold:\n")
	table = nil
	for _, c := range checks.All() {
		table = append(table, [2]string{c.Name, c.Summary})
	}
	printTable(w, table)
	fmt.Fprint(w, "\nRun gcgate help COMMAND or gcgate help CHECK for more.\n")
}

// printTable prints names and their descriptions in two indented columns.
func printTable(w io.Writer, rows [][2]string) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintf(table, "  %s\t%s\n", row[0], row[1])
	}
	_ = table.Flush() // If help cannot be printed, neither can an error.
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
	var table [][2]string
	flags.VisitAll(func(f *flag.Flag) {
		// The flags that are passed on to the go command have no usage text.
		if value, usage := flag.UnquoteUsage(f); usage != "" {
			table = append(table, [2]string{"-" + f.Name + " " + value, usage})
		}
	})
	if table != nil {
		fmt.Fprint(w, "\nFlags:\n")
		printTable(w, table)
	}
}
