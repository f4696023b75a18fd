package main

import (
	"context"
	"flag"
	"fmt"
	"io"

	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/policy"
)

func init() { register(helpCommand) }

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
	for _, c := range commands() {
		fmt.Fprintf(w, "  %-10s%s\n", c.name, c.summary)
	}
	fmt.Fprint(w, "\nChecks, and when they hold:\n")
	for _, c := range check.All() {
		fmt.Fprintf(w, "  %-20s%s\n", c.Name, c.Summary)
	}
	fmt.Fprint(w, "\nRun gcgate help COMMAND or gcgate help CHECK for more.\n")
}

func printTopic(w io.Writer, topic string) error {
	if c, ok := findCommand(topic); ok {
		c.printHelp(w)
		return nil
	}
	if c := check.Named(topic); c != nil {
		fmt.Fprintf(w, "%s holds when %s.\n\n%s\n\nIn a rule:    %s\nIf it fails:  %s\n", c.Name, c.Summary, c.Help, example(c), c.Hint)
		return nil
	}
	topics := commandNames()
	for _, c := range check.All() {
		topics = append(topics, c.Name)
	}
	nearest, _ := spell.Nearest(topic, topics)
	return fmt.Errorf("no help on %q: did you mean %q?", topic, nearest)
}

func example(c *check.Check) string {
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
	fmt.Fprintf(w, "usage: gcgate %s %s\n\n%s: %s.\n", c.name, c.usage, c.name, c.summary)
	if c.help != "" {
		fmt.Fprintln(w, c.help)
	}
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	c.setup(flags)
	heading := "\nFlags:\n"
	flags.VisitAll(func(f *flag.Flag) {
		if value, usage := flag.UnquoteUsage(f); usage != "" {
			fmt.Fprintf(w, "%s  %-16s%s\n", heading, "-"+f.Name+" "+value, usage)
			heading = ""
		}
	})
}
