// Package driver is the host that runs the go command. Every gcgate command that
// compiles uses it.
//
// [Open] finds the workspace and reads the go command's settings. [Session.Load]
// then runs one "go list -export", which compiles what the build cache lacks and
// names the archives. That is the user's ordinary build, with no flag of ours, so
// it shares its cache entries with go build, and most checks need nothing more.
//
// When a check asks for the compiler's messages or listing, the driver looks in
// a [host.Cache]. Failing that, it has the go command compile just
// those packages again, through package capture (fetch.go).
package driver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/judge"
	"github.com/gcgate/gcgate/policy"
)

// Options say what to build.
type Options struct {
	// Dir is the absolute folder to run in, and Self the gcgate executable.
	Dir, Self string
	// Patterns default to the packages in and below Dir.
	Patterns []string
	// BuildFlags are go build flags, each as -name or -name=value.
	BuildFlags []string
	// Test builds all the tests of the named packages. Without it, Probes builds
	// those that have directives, and has only those directives judged in them.
	Test, Probes bool
	// GOWORK, if set, replaces that variable.
	GOWORK string
	// Policy is the -policy flag. With NoPolicy none is read.
	Policy   string
	NoPolicy bool
	// Stderr receives what the go command prints.
	Stderr io.Writer
	// Progress, if set, is told when a stage starts, and "" when the last has ended.
	Progress func(stage string)
}

// A Session is one use of the go command in a workspace.
type Session struct {
	Workspace *workspace.Workspace
	// Gates are read by Load, and may be replaced after that.
	Gates judge.Gates

	opts    Options
	env     goEnv
	flags   goFlags
	gcflags []gcflag
	// toolexec is the user's own -toolexec, without gcgate.
	toolexec []string
	// prepared are the PGO profiles that this run has put into the build cache.
	prepared []string
	// probes is set if tests were built for their directives alone.
	probes probeBuild
	// goOutput holds what the go command has printed, until it is known to be worth showing.
	goOutput bytes.Buffer
	sources  sources
}

// Load opens a session, and compiles its packages.
func Load(ctx context.Context, opts Options) (*Session, *Build, error) {
	s, err := Open(ctx, opts)
	if err != nil {
		return nil, nil, err
	}
	b, err := s.Load(ctx)
	return s, b, err
}

// Open finds the workspace, and reads the settings of the go command.
func Open(ctx context.Context, opts Options) (*Session, error) {
	if opts.Progress == nil {
		opts.Progress = func(string) {}
	}
	s, started := &Session{opts: opts}, time.Now()
	w, err := workspace.Find(opts.Dir, opts.GOWORK)
	if err != nil {
		return nil, err
	}
	s.Workspace = w
	if err := s.readGoEnv(ctx); err != nil {
		return nil, err
	}
	s.sources.watch = host.Watch{Started: started, Generated: []string{s.env.GOMODCACHE}}
	if len(opts.Patterns) == 0 {
		s.opts.Patterns = w.DefaultPatterns()
	}
	object.GOROOT = func() fs.FS { return os.DirFS(s.env.GOROOT) }
	s.flags = readGoFlags(s.env.GOFLAGS, opts.BuildFlags)
	if flag := s.flags.unjudged(); flag != "" {
		return nil, fmt.Errorf("code built with %s is not the code that ships: check without it", flag)
	}
	s.toolexec = s.flags.otherWrapper(opts.Self, w.Cwd)
	if err := s.readGcflags(ctx); err != nil {
		return nil, err
	}
	return s, s.sources.readOverlay(w.Cwd, s.flags.last("overlay"))
}

// GOWORK returns what the go command says of that variable.
func (s *Session) GOWORK() string { return s.env.GOWORK }

// HasOverlay reports whether the user builds with -overlay.
func (s *Session) HasOverlay() bool { return len(s.sources.overlay) > 0 }

// readGates reads the policies with their baselines and profiles.
func (s *Session) readGates() error {
	if s.opts.NoPolicy {
		s.Gates = judge.Gates{{Policy: &policy.Policy{Dir: s.Workspace.Root}}}
		return nil
	}
	files, err := s.Workspace.PolicyFiles(s.opts.Policy)
	if err != nil {
		return err
	}
	if s.Gates, err = s.Workspace.ReadGates(files); err != nil {
		return err
	}
	for _, g := range s.Gates {
		err = errors.Join(err, workspace.ReadProfiles(g.Policy, s.Workspace.ProfileSource))
	}
	return err
}

// showGoOutput clears the line of progress, and prints what the go command has printed.
func (s *Session) showGoOutput() {
	s.opts.Progress("")
	_, _ = s.goOutput.WriteTo(s.opts.Stderr) // There is nowhere else to report this.
}

// Load compiles the packages, as go build would. Meanwhile it finds and reads the
// policies. An error in one stops the go command, so that it is reported at once.
func (s *Session) Load(ctx context.Context) (*Build, error) {
	defer s.showGoOutput()
	compiling, stop := context.WithCancel(ctx)
	defer stop()
	var reading errgroup.Group
	reading.Go(func() error {
		err := s.readGates()
		if err != nil {
			stop()
		} else {
			go s.sources.parseAhead(compiling, s.Workspace, s.Gates)
		}
		return err
	})
	packages, err := s.compile(compiling)
	if err := reading.Wait(); err != nil {
		s.goOutput.Reset()
		return nil, err
	}
	if err != nil {
		return nil, err
	}
	stop() // Parsing ahead would now compete with the real work.
	return s.newBuild(ctx, packages)
}

// compile builds the packages with their PGO profiles, and returns each after its imports.
func (s *Session) compile(ctx context.Context) ([]*Package, error) {
	s.opts.Progress("compiling")
	// These profiles are only a guess. If a bad one is really used, it fails again below.
	_ = s.prepare(ctx, s.likelyProfiles())
	all, err := s.list(ctx)
	if err != nil {
		return nil, err
	}
	packages := s.newPackages(all)
	guessed := len(s.prepared)
	if err := s.prepare(ctx, s.profilesOf(packages)); err != nil {
		return nil, err
	}
	if len(s.prepared) > guessed {
		// Some packages were compiled without their profile.
		if all, err = s.list(ctx); err != nil {
			return nil, err
		}
		packages = s.newPackages(all)
	}
	if !slices.ContainsFunc(packages, func(p *Package) bool { return p.Named }) {
		return nil, fmt.Errorf("nothing to check: %s matches no package", strings.Join(s.opts.Patterns, " "))
	}
	if s.opts.Probes && !s.opts.Test {
		return s.addProbes(ctx, all, packages)
	}
	return packages, nil
}

// Catalog returns the packages and functions that exist, in the build or not.
func (s *Session) Catalog(ctx context.Context) *workspace.Catalog {
	return s.Workspace.Catalog(ctx, s.env.GOROOT, s.flags.locating())
}
