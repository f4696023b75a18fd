// Package driver builds packages through "go list -export", with the wrapper
// capturing just those that a verdict needs, and reads the facts from their archives.
package driver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gcgate/gcgate/internal/buildid"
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
	// Policy is the -policy flag. With NoPolicy none is read.
	Policy   string
	NoPolicy bool
	// CaptureNamed captures every package that the patterns match, whatever the policy needs.
	CaptureNamed bool
	// OneOff says that Dir will not be built again.
	OneOff bool
	// Stderr receives what the go command prints.
	Stderr io.Writer
	// Progress, if set, is told when a stage starts, and "" when the last has ended.
	Progress func(stage string)
}

// A Session is one use of the go command in a workspace.
type Session struct {
	Workspace *workspace.Workspace
	// Policy may be replaced before Load.
	Policy *policy.Policy

	opts    Options
	flags   goFlags
	gcflags []gcflag
	// prepared are the PGO profiles that this run has put into the build cache.
	prepared []string
	overlay  map[string]string
	goOutput bytes.Buffer
	buildID  func() (string, error)
	// decoded holds a *facts.Package for each archive that has been read.
	decoded sync.Map
}

// Open finds the workspace and reads the policy.
func Open(opts Options) (*Session, error) {
	if opts.Progress == nil {
		opts.Progress = func(string) {}
	}
	s := &Session{opts: opts, overlay: map[string]string{}, buildID: sync.OnceValues(buildid.Self)}
	go s.buildID() //nolint:errcheck // The caller that needs the result gets the error.
	var err error
	if s.flags, err = readGoFlags(opts.BuildFlags); err != nil {
		return nil, err
	}
	if flag := s.flags.unjudged(); flag != "" {
		return nil, fmt.Errorf("code built with %s is not the code that ships: check without it", flag)
	}
	if s.Workspace, err = workspace.Find(opts.Dir); err != nil {
		return nil, err
	}
	if len(opts.Patterns) == 0 {
		s.opts.Patterns = s.Workspace.DefaultPatterns()
	}
	s.Policy = &policy.Policy{Dir: s.Workspace.Root}
	if !opts.NoPolicy {
		if s.Policy, err = s.Workspace.ReadPolicy(s.Workspace.PolicyFile(opts.Policy)); err != nil {
			return nil, err
		}
	}
	return s, errors.Join(workspace.ReadProfiles(s.Policy), s.readOverlay())
}

// Load compiles the packages.
func (s *Session) Load(ctx context.Context) (*Build, error) {
	b, err := s.load(ctx)
	s.opts.Progress("")
	_, _ = s.opts.Stderr.Write(s.goOutput.Bytes())
	return b, err
}

func (s *Session) load(ctx context.Context) (*Build, error) {
	if err := s.readGcflags(ctx); err != nil {
		return nil, err
	}
	file := s.memoryFile()
	last := recall(file)
	// Archives are named by their contents, so if the go command prints what it
	// did last time, what was read while it ran is what there is to read.
	guess := sync.OnceValues(func() (round, error) { return s.review(last.listing, last.Plan) })
	if last.listing != nil {
		var reading sync.WaitGroup
		reading.Go(func() { _, _ = guess() })
		defer reading.Wait()
	}
	if _, err := s.prepare(ctx, last.Profiles); err != nil {
		return nil, err
	}
	// With no plan the first round only lists. Each later one captures more, so they end.
	for p, first := last.Plan, true; ; first = false {
		s.opts.Progress(stage(p))
		listing, err := s.list(ctx, p)
		if err != nil {
			return nil, err
		}
		var r round
		unchanged := first && last.listing != nil && bytes.Equal(listing, last.listing)
		if unchanged {
			r, err = guess()
		}
		if !unchanged || err != nil {
			r, err = s.review(listing, p)
		}
		if err != nil {
			return nil, err
		}
		fresh, err := s.prepare(ctx, r.profiles)
		if err != nil {
			return nil, err
		}
		if r.build == nil || fresh {
			p = r.plan
			continue
		}
		if !unchanged || !maps.Equal(r.plan, last.Plan) || !slices.Equal(r.profiles, last.Profiles) {
			memory{r.plan, r.profiles, listing}.save(file)
		}
		return r.build, r.build.checkProfiled()
	}
}

// A round is what came of one run of the go command.
type round struct {
	// build is nil if the go command has to run again.
	build    *Build
	plan     plan
	profiles []string
}

// review reads what go list printed under the plan p, and works out whether p was enough.
func (s *Session) review(listing []byte, p plan) (round, error) {
	packages, err := s.decode(listing, p)
	if err != nil {
		return round{}, err
	}
	if !slices.ContainsFunc(packages, func(p *Package) bool { return p.Named }) {
		return round{}, fmt.Errorf("nothing to check: %s matches no package", strings.Join(s.opts.Patterns, " "))
	}
	b := &Build{packages, s}
	var group errgroup.Group
	group.Go(b.prefetch)
	if err := errors.Join(s.scanAll(packages), group.Wait()); err != nil {
		return round{}, err
	}
	need, r := s.needs(packages), round{plan: p.within(packages), profiles: s.profilesOf(packages)}
	if s.extend(r.plan, need, packages) || p == nil {
		return r, nil
	}
	demands, err := s.Policy.Demands(b.ForPolicy())
	if err == nil {
		err = s.screen(need, packages, demands)
	}
	if err != nil || s.extend(r.plan, need, packages) {
		return r, err
	}
	b.ignoreSpare(need)
	r.build = b
	return r, nil
}

func stage(p plan) string {
	if p == nil {
		return "listing packages"
	}
	return fmt.Sprintf("compiling, with diagnostics for %d of the packages", len(p))
}
