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
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/buildid"
	"github.com/gcgate/gcgate/internal/workspace"
	"github.com/gcgate/gcgate/policy"
)

// Options say what to build.
type Options struct {
	// Dir is the absolute folder to run in, and Self the gcgate executable.
	Dir, Self string
	// Patterns default to "./...".
	Patterns []string
	// BuildFlags are go build flags, each as -name or -name=value.
	BuildFlags []string
	Test       bool
	// Policy is the -policy flag. With NoPolicy none is read.
	Policy   string
	NoPolicy bool
	// CaptureNamed captures every package that the patterns match, and
	// FollowCalls the code below them, whatever the policy needs.
	CaptureNamed, FollowCalls bool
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

	opts     Options
	flags    goFlags
	gcflags  []gcflag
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

// A Build is the packages of a session, compiled.
type Build struct {
	// Packages has each package after its imports.
	Packages []*Package
	session  *Session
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
	guess := sync.OnceValues(func() (round, error) { return s.review(last.listing, last.plan) })
	if last.listing != nil {
		var reading sync.WaitGroup
		reading.Go(func() { _, _ = guess() })
		defer reading.Wait()
	}
	// With no plan the first round only lists. Each later one captures more, so they end.
	for p, first := last.plan, true; ; first = false {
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
		if r.build == nil {
			p = r.plan
			continue
		}
		if !unchanged || !maps.Equal(r.plan, last.plan) {
			memory{r.plan, listing}.save(file)
		}
		return r.build, nil
	}
}

// A round is what came of one run of the go command.
type round struct {
	// build is nil if the go command has to run again.
	build *Build
	plan  plan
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
	need, next := s.needs(packages), p.within(packages)
	if s.extend(next, need, packages) || p == nil {
		return round{plan: next}, nil
	}
	demands, err := s.Policy.Demands(b.ForPolicy())
	if err == nil {
		err = s.screen(need, packages, demands)
	}
	if err != nil || s.extend(next, need, packages) {
		return round{plan: next}, err
	}
	b.ignoreSpare(need)
	return round{b, next}, nil
}

func stage(p plan) string {
	if p == nil {
		return "listing packages"
	}
	return fmt.Sprintf("compiling, with diagnostics for %d of the packages", len(p))
}

// prefetch reads, in parallel, the facts that are sure to be needed.
func (b *Build) prefetch() error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, p := range b.Packages {
		if p.Depth == facts.DepthFull {
			group.Go(func() error {
				_, err := p.Load()
				return err
			})
		}
	}
	return group.Wait()
}

// ignoreSpare hides what only an earlier run had captured, so that it cannot sway this one.
func (b *Build) ignoreSpare(need plan) {
	for _, p := range b.Packages {
		if p.Depth = min(p.Depth, need[p.pattern].Depth); p.Depth == facts.DepthNone {
			p.Load = nil
		}
	}
}

// ForPolicy returns the build as the evaluator takes it.
func (b *Build) ForPolicy() *policy.Build {
	s := b.session
	out := &policy.Build{Whole: true, Tags: s.flags.tags()}
	for _, p := range b.Packages {
		if p.compiled() {
			out.Units = append(out.Units, p.Unit)
		}
	}
	return out
}

// IsPartial reports whether the main module has a package that is not in the build.
func (b *Build) IsPartial() bool {
	w := b.session.Workspace
	// A wildcard also leaves out the packages that are for other targets.
	if slices.ContainsFunc(b.session.opts.Patterns, func(pattern string) bool {
		dir, wild := strings.CutSuffix(pattern, "/...")
		return pattern == "all" || pattern == "work" ||
			wild && len(w.Modules) == 1 && (dir == w.Modules[0].Path || workspace.Abs(w.Cwd, dir) == w.Modules[0].Dir)
	}) {
		return false
	}
	built := map[string]bool{}
	for _, p := range b.Packages {
		built[p.Dir] = true
	}
	found, err := w.AnyPackage(func(dir string, _ []string) bool { return !built[dir] })
	return found || err != nil
}

// Named returns the facts of the packages that the patterns match, by ID. It needs CaptureNamed.
func (b *Build) Named() ([]*Package, error) {
	var named []*Package
	for _, p := range b.Packages {
		if !p.Named || p.Load == nil {
			continue
		}
		if pkg, err := p.Load(); err != nil {
			return nil, err
		} else if pkg.Unjudged != "" {
			return nil, fmt.Errorf("%s is built with %s, which is not the code that ships", p.Path, pkg.Unjudged)
		}
		named = append(named, p)
	}
	slices.SortFunc(named, func(a, b *Package) int { return strings.Compare(a.ID, b.ID) })
	return named, nil
}

// IsMain returns the test of whether an import path is in the main module,
// which is how facts files choose the generic code that they show.
func (b *Build) IsMain() func(path string) bool {
	main := map[string]bool{}
	for _, p := range b.Packages {
		main[p.Path] = p.Main
	}
	return func(path string) bool { return main[path] }
}

func (s *Session) catalog(ctx context.Context) *workspace.Catalog {
	return s.Workspace.Catalog(ctx, s.Policy, "go", s.flags.locating())
}

// ErrNothingToCheck reports a run in which nothing was asserted.
var ErrNothingToCheck = errors.New("nothing to check: there is no rule and no directive; gcgate init writes a policy")

// Judge returns the verdict of the session's policy.
func (b *Build) Judge(ctx context.Context) (*policy.Result, error) {
	s := b.session
	build := b.ForPolicy()
	build.Partial = b.IsPartial()
	result, err := s.Policy.Judge(build, s.catalog(ctx))
	if err != nil {
		return nil, err
	}
	excluded := 0
	for _, p := range b.Packages {
		excluded += p.scan.excluded
	}
	if excluded > 0 {
		result.Summary.Skipped += excluded
		result.Skips = append(result.Skips, fmt.Sprintf("%d directives are in test files, or in files that build constraints leave out", excluded))
	}
	if result.Summary == (policy.Summary{}) {
		return result, ErrNothingToCheck
	}
	return result, nil
}
