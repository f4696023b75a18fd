// Package toolexec is the wrapper that the go command runs in front of its tools.
//
// The go command starts no wrapper for a cached package, so facts travel inside
// the package's archive, and whatever a verdict depends on goes into the cache
// key: through "compile -V=full" when gating, through a marker flag under check.
package toolexec

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/gc/archive"
)

// Options are the wrapper's own flags.
type Options struct {
	// Policy is the path of the policy, if not the default.
	Policy string
	// FactsDir receives one JSON file per covered package, if set.
	FactsDir string
	// CaptureOnly stores the facts of the packages that have a Marker, and
	// judges nothing. It is how gcgate check calls the wrapper.
	CaptureOnly bool
}

const goOnlyGOGC = "GCGATE_GOGC_IS_FOR_GO"

// LazyGC returns the environment that has a go command collect garbage less
// often, which is a fifth of its time when nothing changed. The wrapper keeps
// that from the tools, whose memory is what limits a build.
func LazyGC() []string {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	return []string{"GOGC=400", goOnlyGOGC + "=1"}
}

// errBroken ends a compile whose findings have been printed.
var errBroken = errors.New("the policy is broken")

// Run runs the tool command argv, and returns the exit status. On Unix a tool
// that needs no attention takes over the process, with its standard streams.
func Run(opts Options, argv []string, stdout, stderr io.Writer) int {
	err := wrap(opts, argv, stdout, stderr)
	failure, isExit := errors.AsType[*ExitError](err)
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
	if os.Getenv(goOnlyGOGC) != "" {
		if err := errors.Join(os.Unsetenv("GOGC"), os.Unsetenv(goOnlyGOGC)); err != nil {
			return err
		}
	}
	passThrough := func() error { return replace(context.Background(), argv, stdout, stderr) }
	command, args, isCompile := splitCommand(argv)
	isProbe := slices.Equal(args, []string{"-V=full"})
	if !isCompile || isProbe && opts.CaptureOnly {
		return passThrough()
	}
	if isProbe {
		return probe(context.Background(), opts, argv, stdout, stderr)
	}
	c, err := NewCompile(context.Background(), command, args, stdout)
	if err != nil {
		return err
	}
	var work func(context.Context) error
	switch depth := c.takeMarker(); {
	case c.Archive() == "" || len(c.Files.Paths) == 0:
	case depth != facts.DepthNone:
		work = func(ctx context.Context) error { return captureOnly(ctx, c, depth) }
	case !opts.CaptureOnly:
		if work, err = planGate(opts, c, stderr); err != nil {
			return err
		}
	}
	if work == nil {
		return passThrough()
	}
	// Memory matters more than time here, since the compiler is what is waited for.
	debug.SetGCPercent(50)
	// A signal stops the compiler too, where it would be left running.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return work(ctx)
}

func captureOnly(ctx context.Context, c *Compile, depth facts.Depth) error {
	pkg, err := c.Capture(ctx, depth)
	if err != nil {
		return err
	}
	return archive.Append(c.Archive(), archive.Facts, pkg.Encode())
}

// ReadFacts returns the facts that the wrapper stored in a package's archive.
func ReadFacts(name string) (*facts.Package, error) {
	file, err := archive.Open(name)
	if err != nil {
		return nil, fmt.Errorf("%w: run go clean -cache", err)
	}
	defer file.Close()
	pkg, err := facts.Decode(file.Member(archive.Facts))
	if err != nil {
		return nil, fmt.Errorf("%s: %w: run go clean -cache", name, err)
	}
	return pkg, nil
}
