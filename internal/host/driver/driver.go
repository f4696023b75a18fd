// Package driver describes a build of the go command to the model. One plain
// "go list -export" names the archives, and compiles what the cache lacks.
package driver

import (
	"bytes"
	"cmp"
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

	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/host/workspace"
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
	Test       bool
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
	Gates check.Gates

	opts    Options
	env     goEnv
	flags   goFlags
	gcflags []gcflag
	// prepared are the PGO profiles that this run has put into the build cache.
	prepared []string
	goOutput bytes.Buffer
	sources  sources
	// started is before the go command read any file.
	started time.Time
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
	s := &Session{opts: opts, started: time.Now()}
	var asking errgroup.Group
	asking.Go(func() (err error) {
		s.env, err = readGoEnv(ctx, opts, &s.goOutput)
		return err
	})
	err := cmp.Or(s.readWorkspace(), asking.Wait())
	if s.showGoOutput(); err != nil {
		return nil, err
	}
	object.GOROOT = func() fs.FS { return os.DirFS(s.env.GOROOT) }
	if s.flags, err = readGoFlags(s.env.GOFLAGS, opts.BuildFlags); err != nil {
		return nil, err
	}
	if flag := s.flags.unjudged(); flag != "" {
		return nil, fmt.Errorf("code built with %s is not the code that ships: check without it", flag)
	}
	return s, s.sources.readOverlay(s.Workspace.Cwd, s.flags.last("overlay"))
}

// GOWORK returns what the go command says of that variable.
func (s *Session) GOWORK() string { return s.env.GOWORK }

// HasOverlay reports whether the user builds with -overlay.
func (s *Session) HasOverlay() bool { return len(s.sources.overlay) > 0 }

func (s *Session) readWorkspace() (err error) {
	if s.Workspace, err = workspace.FindWith(s.opts.Dir, cmp.Or(s.opts.GOWORK, os.Getenv("GOWORK"))); err != nil {
		return err
	}
	if len(s.opts.Patterns) == 0 {
		s.opts.Patterns = s.Workspace.DefaultPatterns()
	}
	return nil
}

func (s *Session) readGates() error {
	if s.opts.NoPolicy {
		s.Gates = check.Gates{{Policy: &policy.Policy{Dir: s.Workspace.Root}}}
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
		err = errors.Join(err, workspace.ReadProfiles(g.Policy))
	}
	return err
}

func (s *Session) showGoOutput() {
	s.opts.Progress("")
	_, _ = s.goOutput.WriteTo(s.opts.Stderr)
}

// Load compiles the packages, as go build would. Meanwhile it finds and reads the
// policies, and a fault in one stops the go command.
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
	if stop(); err != nil {
		return nil, err
	}
	return s.newBuild(ctx, packages)
}

func (s *Session) compile(ctx context.Context) ([]*Package, error) {
	s.opts.Progress("compiling")
	if err := s.readGcflags(ctx); err != nil {
		return nil, err
	}
	// A profile that is wrong, and matters, fails again below.
	_, _ = s.prepare(ctx, s.likelyProfiles())
	packages, err := s.list(ctx)
	if err != nil {
		return nil, err
	}
	if fresh, err := s.prepare(ctx, s.profilesOf(packages)); err != nil {
		return nil, err
	} else if fresh {
		if packages, err = s.list(ctx); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(packages, func(p *Package) bool { return p.Named }) {
		return nil, fmt.Errorf("nothing to check: %s matches no package", strings.Join(s.opts.Patterns, " "))
	}
	return packages, nil
}

// Catalog returns the packages and functions that exist, in the build or not.
func (s *Session) Catalog(ctx context.Context) *workspace.Catalog {
	return s.Workspace.Catalog(ctx, s.env.GOROOT, s.flags.locating())
}
