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

// A command is one of gcgate's subcommands.
type command struct {
	name string
	// usage follows the name, summary is one line, and help says the rest.
	usage, summary, help string
	// setup defines the flags, and returns what runs once they are parsed.
	setup func(*flag.FlagSet) action
}

type action func(ctx context.Context, streams streams, args []string) error

type streams struct{ stdout, stderr io.Writer }

// registered holds the commands, each of which adds itself from its own file.
var registered []func() command

func register(c func() command) { registered = append(registered, c) }

func commands() (list []command) {
	for _, c := range registered {
		list = append(list, c())
	}
	slices.SortFunc(list, func(a, b command) int { return strings.Compare(a.name, b.name) })
	return list
}

func findCommand(name string) (command, bool) {
	list := commands()
	if i := slices.IndexFunc(list, func(c command) bool { return c.name == name }); i >= 0 {
		return list[i], true
	}
	return command{}, false
}

func commandNames() (names []string) {
	for _, c := range commands() {
		names = append(names, c.name)
	}
	return names
}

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
		// The driver runs gcgate under this name to be given long arguments. The file starts with its flag, and the tool.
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
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			c.printHelp(s.stdout)
			return nil
		} else if err != nil {
			return fmt.Errorf("%w: see gcgate help %s", err, c.name)
		}
		if flags.NArg() == 0 {
			break
		}
		rest, args = append(rest, flags.Arg(0)), flags.Args()[1:]
	}
	// A command keeps nearly all that it allocates, so early collections find little.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(300)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends a command that is not waiting on the context.
	context.AfterFunc(ctx, stop)
	return act(ctx, s, append(rest, verbatim...))
}

func runWrapper(args []string, stdout, stderr io.Writer) int {
	var opts toolexec.Options
	flags := flag.NewFlagSet("gcgate", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&opts.Policy, "policy", "", "")
	flags.StringVar(&opts.FactsDir, "facts", "", "")
	flags.BoolVar(&opts.SkipDebugBuilds, "skip-debug-builds", false, "")
	flags.StringVar(&opts.Orders, "capture", "", "")
	if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
		fmt.Fprintf(stderr, "gcgate: %s: want a command, or a tool to run after -policy FILE, -facts DIR and -skip-debug-builds: see gcgate help\n", strings.Join(args, " "))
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
