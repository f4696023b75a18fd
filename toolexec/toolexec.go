// Package toolexec is the wrapper that the go command runs in front of its tools.
//
// The go command starts no wrapper for a cached package. So what importers have
// to know travels inside the package's archive, and all that a verdict depends
// on goes into the cache key, through the answer to "compile -V=full".
package toolexec

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/gc/compiler"
	"github.com/gcgate/gcgate/internal/host/capture"
)

// Options are the wrapper's own flags.
type Options struct {
	// Policy is the path of the policy, if not the default.
	Policy string
	// FactsDir receives one JSON file per covered package, if set.
	FactsDir string
	// SkipDebugBuilds lets through, unjudged, code that is built with -race,
	// -cover or the like. Otherwise that is an error.
	SkipDebugBuilds bool
	// Orders is set when a gcgate command runs the wrapper to fetch evidence. It
	// names the folder that says what is wanted, and nothing is judged.
	Orders string
}

// errBroken ends a compile whose findings have been printed.
var errBroken = errors.New("the policy is broken")

// Run runs the tool command argv, and returns the exit status. On Unix a tool
// that needs no attention takes over the process, with its standard streams.
func Run(opts Options, argv []string, stdout, stderr io.Writer) int {
	err := wrap(opts, argv, stdout, stderr)
	failure, isExit := errors.AsType[*compiler.ExitError](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errBroken):
		return 1
	case isExit && failure.Signal == "":
		return failure.Code
	}
	// The go command drops the status of a tool that has printed anything.
	format.Error(stderr, err)
	return 2
}

func wrap(opts Options, argv []string, stdout, stderr io.Writer) error {
	passThrough := func() error { return replace(context.Background(), argv, stdout, stderr) }
	command, args, isCompile := compiler.SplitCommand(argv)
	isProbe, gating := slices.Equal(args, []string{"-V=full"}), opts.Orders == ""
	switch {
	case gating && isProbe:
		return probe(context.Background(), opts, argv, stdout, stderr)
	case gating && !isCompile:
		if err := noteAssembler(argv); err != nil {
			return err
		}
		return passThrough()
	case isProbe || !isCompile:
		return passThrough()
	}
	c, err := compiler.Parse(context.Background(), command, args, stdout)
	if err != nil {
		return err
	}
	if c.Archive() == "" || len(c.Files.Paths) == 0 || !gating && !capture.Marked(c) {
		return passThrough()
	}
	// A signal stops the compiler too, where it would be left running.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if gating {
		return runGate(ctx, opts, c, stderr)
	}
	return capture.Folder(opts.Orders).Serve(ctx, c)
}
