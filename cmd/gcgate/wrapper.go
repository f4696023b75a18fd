package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/toolexec"
)

// runWrapper runs gcgate as the go command's -toolexec. Every mistyped command
// ends up here too, and gets a message that says what was probably meant.
func runWrapper(args []string, stdout, stderr io.Writer) int {
	var opts toolexec.Options
	flags := flag.NewFlagSet("gcgate", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&opts.Policy, "policy", "", "")
	flags.StringVar(&opts.FactsDir, "facts", "", "")
	flags.BoolVar(&opts.SkipDebugBuilds, "skip-debug-builds", false, "")
	flags.StringVar(&opts.Capture, "capture", "", "")
	if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
		fmt.Fprintf(stderr, "gcgate: %s: expected a command, or the flags of -toolexec (-policy FILE, -facts DIR, -skip-debug-builds) and a tool: see gcgate help\n", strings.Join(args, " "))
		return exitUnchecked
	}
	if _, isCommand := findCommand(flags.Arg(0)); isCommand {
		fmt.Fprintf(stderr, "gcgate: flags go after the command: gcgate %s %s\n", flags.Arg(0), strings.Join(args[:len(args)-flags.NArg()], " "))
		return exitUnchecked
	}
	// Typed at a shell, "gcgate go build" or "gcgate test ./..." would run that program, and pass.
	if os.Getenv("GOTOOLDIR") == "" && !filepath.IsAbs(flags.Arg(0)) {
		fmt.Fprintln(stderr, "gcgate:", notACommand(flags.Args()))
		return exitUnchecked
	}
	return toolexec.Run(opts, flags.Args(), stdout, stderr)
}

// notACommand returns the message for arguments that are neither a command nor a tool.
func notACommand(args []string) string {
	switch word := args[0]; {
	case word == "go" && len(args) > 1:
		return fmt.Sprintf("the go command runs gcgate, not the other way round: go %s -toolexec=gcgate", args[1])
	case slices.Contains([]string{"build", "test", "run", "install"}, word):
		return fmt.Sprintf("unknown command %q: run go %s -toolexec=gcgate, or gcgate check", word, word)
	case strings.ContainsAny(word, `./\`):
		return fmt.Sprintf("packages go after a command: gcgate check %s", strings.Join(args, " "))
	default:
		nearest, _ := spell.Nearest(word, commandNames())
		return fmt.Sprintf("unknown command %q: did you mean %q?", word, nearest)
	}
}
