package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/gc/compiler"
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
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends a command that is not waiting on the context.
	context.AfterFunc(ctx, stop)
	return act(ctx, s, append(rest, verbatim...))
}
