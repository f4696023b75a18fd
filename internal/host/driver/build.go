package driver

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/policy"
)

// A Build is the packages of a session, compiled.
type Build struct {
	// Packages has each package after its imports.
	Packages []*Package
	session  *Session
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
		switch load, depth := p.Load, need[p.pattern].Depth; {
		case depth >= p.Depth:
		case depth == facts.DepthNone:
			p.Depth, p.Load = depth, nil
		default:
			p.Depth, p.Load = depth, sync.OnceValues(func() (*facts.Package, error) {
				pkg, err := load()
				if err != nil {
					return nil, err
				}
				return pkg.WithoutEscapes(), nil
			})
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
