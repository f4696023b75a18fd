// Command gcgate fails a Go build when the compiler's decisions about inlining,
// bounds checks and allocation break a policy. Run "gcgate help" for its use.
//
// One binary has two roles. If its first argument is a subcommand, such as check,
// it runs that. Otherwise it has been started by go build -toolexec=gcgate, and
// its arguments are the command line of a tool, which package toolexec runs.
//
// This package only parses flags and prints. Each subcommand has an entry in
// [commands], and most have a file here. The work is done in internal/host and internal/command.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/gc/compiler"
	"github.com/gcgate/gcgate/internal/interrupt"
	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/toolexec"
)

// Exit statuses, the same in every command and format.
const (
	exitHeld      = 0
	exitFailed    = 1
	exitUnchecked = 2
)

// errFailed ends a command that has printed a failing verdict.
var errFailed = errors.New("failed")

// verdict ends a command that has printed its verdict.
func verdict(failed bool) error {
	if failed {
		return errFailed
	}
	return nil
}

// A command is one of gcgate's subcommands.
type command struct {
	name string
	// usage follows the name, summary is one line, and help says the rest.
	usage, summary, help string
	// setup defines the flags, and returns what runs once they are parsed.
	setup func(*flag.FlagSet) action
}

// An action runs a command with the arguments that are not flags. An error other
// than errFailed is printed, and means that there is no verdict.
type action func(ctx context.Context, streams streams, args []string) error

type streams struct{ stdout, stderr io.Writer }

// commands returns the subcommands, in the order in which help lists them.
func commands() []command {
	return []command{
		adviseCommand(), baselineCommand(), bazelCommand(), checkCommand(), diffCommand(), explainCommand(),
		factsCommand(), helpCommand(), initCommand(), measureCommand(), reportCommand(), versionCommand(),
	}
}

func findCommand(name string) (command, bool) {
	for _, c := range commands() {
		if c.name == name {
			return c, true
		}
	}
	return command{}, false
}

func commandNames() (names []string) {
	for _, c := range commands() {
		names = append(names, c.name)
	}
	return names
}

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

// run runs gcgate in either of its roles, and returns the exit status.
func run(args []string, stdout, stderr io.Writer) int {
	switch {
	case len(args) == 0:
		printUsage(stderr)
		return exitUnchecked
	case slices.Contains([]string{"-h", "-help", "--help"}, args[0]):
		args = []string{"help"}
	case args[0] == "-version" || args[0] == "--version":
		args = []string{"version"}
	case len(args) == 1 && strings.HasPrefix(args[0], "@") && filepath.Base(os.Args[0]) == "compile.exe":
		// The driver runs gcgate under this name so that the go command passes long
		// arguments in a file. Its first two words are our -capture flag and the tool.
		own, err := compiler.ShiftResponseFile(args[0][1:], 2)
		if err != nil {
			format.Error(stderr, err)
			return exitUnchecked
		}
		args = slices.Concat(own, args[:1])
	}
	c, ok := findCommand(args[0])
	if !ok {
		return runWrapper(args, stdout, stderr)
	}
	switch err := c.run(args[1:], streams{stdout, stderr}); {
	case err == nil:
		return exitHeld
	case errors.Is(err, errFailed):
		return exitFailed
	default:
		format.Error(stderr, err)
		return exitUnchecked
	}
}

// run parses the command's flags, and runs it until it ends or gets a signal.
func (c command) run(args []string, s streams) error {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	act := c.setup(flags)
	// Flags may follow the other arguments, as they may for go test.
	var rest, verbatim []string
	if i := slices.Index(args, "--"); i >= 0 {
		args, verbatim = args[:i], args[i+1:]
	}
	for {
		err := flags.Parse(args)
		if errors.Is(err, flag.ErrHelp) {
			c.printHelp(s.stdout)
			return nil
		} else if err != nil {
			return fmt.Errorf("%w: see gcgate help %s", err, c.name)
		}
		if flags.NArg() == 0 {
			break
		}
		rest = append(rest, flags.Arg(0))
		args = flags.Args()[1:]
	}
	// A command keeps nearly all that it allocates, so frequent garbage collection frees little.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(300)
	}
	return interrupt.Run(func(ctx context.Context) error { return act(ctx, s, append(rest, verbatim...)) })
}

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
