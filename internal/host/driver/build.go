package driver

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// A Build is the packages of a session, compiled.
type Build struct {
	*program.Build
	// Packages has each package after its imports. Unlike Units, it includes those
	// that are not compiled, such as a package that has only tests.
	Packages []*Package
	session  *Session
}

// newBuild finds the packages that have directives, and joins the packages into a build.
func (s *Session) newBuild(ctx context.Context, packages []*Package) (*Build, error) {
	b := &Build{Build: &program.Build{Whole: true, GOROOT: s.env.GOROOT}, Packages: packages, session: s}
	b.Fetch = func(requests []program.Request) error { return b.fetch(ctx, requests) }
	b.FetchCosts = func(requests []program.CostRequest) ([]*cost.Breakdown, error) { return b.fetchCosts(ctx, requests) }
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	var leftOut atomic.Int64
	for _, p := range packages {
		if p.Main || p.Named {
			group.Go(func() error {
				n, err := s.findDirectives(p)
				leftOut.Add(int64(n))
				// The files may have been read ahead, and saved before the go command got to them.
				return cmp.Or(err, s.sources.checkUnchanged(p))
			})
		}
		if p.listed.compiled() {
			b.Units = append(b.Units, p.Unit)
		}
	}
	partial, err := b.isPartial()
	err = cmp.Or(group.Wait(), err)
	b.Partial = partial
	b.LeftOut = int(leftOut.Load())
	return b, err
}

// findDirectives sets p.Directives. It also counts the directives in the files
// that the build leaves out, so that the summary can report them as skipped.
func (s *Session) findDirectives(p *Package) (leftOut int, err error) {
	for _, name := range p.listed.files() {
		mentions, err := s.sources.mentionsDirective(name)
		if err != nil {
			return 0, err
		}
		p.Directives = p.Directives || mentions
	}
	if p.ID != p.Path || !p.Named {
		return 0, nil // A variant would count the same files again.
	}
	excluded := p.listed.paths(p.listed.IgnoredGoFiles)
	if p.probed {
		if leftOut, err = s.countGcasserts(p); err != nil {
			return 0, err
		}
	} else if !s.opts.Test {
		excluded = append(excluded, p.listed.paths(p.listed.TestGoFiles, p.listed.XTestGoFiles)...)
	}
	for _, name := range excluded {
		// A file that the go command did not need to read must not fail the check.
		// If it cannot be read, only the count of skipped directives is lower.
		if mentions, _ := s.sources.mentionsDirective(name); mentions {
			src, _ := s.sources.file(name).Read()
			leftOut += source.CountDirectives(src)
		}
	}
	return leftOut, nil
}

// isPartial reports whether the main module has a package that is not in the build.
func (b *Build) isPartial() (bool, error) {
	w := b.session.Workspace
	// A pattern for the whole module counts as all of it, although the go command
	// leaves out the packages that have no file for this target.
	for _, pattern := range b.session.opts.Patterns {
		dir, wild := strings.CutSuffix(pattern, "/...")
		fromRoot := len(w.Modules) == 1 && (dir == w.Modules[0].Path || host.Abs(w.Cwd, dir) == w.Modules[0].Dir)
		if pattern == "all" || pattern == "work" || wild && fromRoot {
			return false, nil
		}
	}
	built := map[string]bool{}
	for _, p := range b.Packages {
		built[p.Dir] = built[p.Dir] || !p.ProbesOnly
	}
	folders, err := w.Folders()
	return slices.ContainsFunc(folders, func(f workspace.Folder) bool { return f.GoFiles != nil && !built[f.Dir] }), err
}

// Named returns the compiled packages that the patterns match, by ID. A test that is ProbesOnly is not among them.
func (b *Build) Named() (named []*program.Unit, err error) {
	for _, p := range b.Packages {
		if !p.Named || p.ProbesOnly || !p.listed.compiled() {
			continue
		}
		if p.Unjudged != "" {
			return nil, fmt.Errorf("%s is built with %s, which is not the code that ships", p.Path, p.Unjudged)
		}
		named = append(named, p.Unit)
	}
	slices.SortFunc(named, func(a, b *program.Unit) int { return strings.Compare(a.ID, b.ID) })
	return named, nil
}

// Facts calls visit with the facts of each named package.
func (b *Build) Facts(visit func(*program.Unit, *facts.Package) error) error {
	named, err := b.Named()
	if err != nil {
		return err
	}
	if err := b.Require(named, program.FactsNeed); err != nil {
		return err
	}
	for _, u := range named {
		pkg, err := host.Facts(b.Build, u)
		if err != nil {
			return err
		}
		if err := visit(u, pkg); err != nil {
			return err
		}
	}
	return nil
}

// Judge returns the verdict of the session's gates.
func (b *Build) Judge(ctx context.Context) (*finding.Result, error) {
	catalog := b.session.Catalog(ctx)
	result, err := b.session.Gates.Judge(b.Build, catalog)
	return result, cmp.Or(catalog.Err(), err)
}
