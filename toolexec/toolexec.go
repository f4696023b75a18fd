// Package toolexec is the wrapper that the go command runs in front of its tools.
//
// Under go build -toolexec=gcgate, every call of the compiler goes through [Run].
// It compiles the package, reads the archive, and fails the compile if the code
// breaks the policy (gate.go). Two properties of the go command shape the rest.
//
// The go command starts no wrapper for a cached package. So all that a verdict
// depends on must be in the cache key: the policy, the baseline and gcgate itself.
// The wrapper adds them to its answer to "compile -V=full" (probe.go).
//
// A compile is told only of its direct imports, and nothing else lasts from one
// build to the next. So what importers have to know travels inside each package's
// archive, as an import manifest (manifest.go). That also ties the source of each
// import to its archive (sources.go).
package toolexec

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"

	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/gc/compiler"
	"github.com/gcgate/gcgate/internal/host/capture"
	"github.com/gcgate/gcgate/internal/interrupt"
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
	// Capture is set when a gcgate command runs the wrapper to fetch evidence. It
	// names the folder that says what is wanted, and nothing is judged.
	Capture string
}

// errFindings ends a compile whose findings have been printed.
var errFindings = errors.New("the policy is broken")

// Run runs the tool command argv, and returns the exit status. On Unix a tool
// that needs no attention takes over the process, with its standard streams.
func Run(opts Options, argv []string, stdout, stderr io.Writer) int {
	err := wrap(opts, argv, stdout, stderr)
	failure, isExit := errors.AsType[*compiler.ExitError](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return 1
	case isExit && failure.Signal == "":
		return failure.Code
	}
	// The go command would not show our exit status, so the message has to say it all.
	format.Error(stderr, err)
	return 2
}

// wrap sorts the calls of tools into three kinds: the go command's question for
// the compiler's version, a compile, and all others, which run as they are.
func wrap(opts Options, argv []string, stdout, stderr io.Writer) error {
	passThrough := func() error { return replace(argv, stdout, stderr) }
	command, args, isCompile := compiler.SplitCommand(argv)
	isProbe := slices.Equal(args, []string{"-V=full"})
	gating := opts.Capture == ""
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
	marked := !gating && capture.RemoveMarker(c)
	if c.Archive() == "" || len(c.Files.Paths) == 0 || !gating && !marked {
		return passThrough()
	}
	// Pass a signal on to the compiler, which would otherwise be left running.
	return interrupt.Run(func(ctx context.Context) error {
		if gating {
			return runGate(ctx, opts, c, stderr)
		}
		return capture.Folder(opts.Capture).Serve(ctx, c)
	})
}

// replace hands this process over to a tool, so that no second process stays in
// memory. Windows cannot do that, so there it runs the tool and waits.
func replace(argv []string, stdout, stderr io.Writer) error {
	if runtime.GOOS == "windows" {
		return compiler.Run(context.Background(), argv, stdout, stderr)
	}
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	return fmt.Errorf("running %s: %w", path, syscall.Exec(path, argv, os.Environ()))
}
