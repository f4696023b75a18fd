package driver

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/compiler"
	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// A Build is the packages of a session, compiled.
type Build struct {
	*program.Build
	// Packages has each package after its imports. Those that have only tests are not among Units.
	Packages []*Package
	session  *Session
}

func (s *Session) newBuild(ctx context.Context, packages []*Package) (*Build, error) {
	b := &Build{&program.Build{Whole: true, GOROOT: s.env.GOROOT}, packages, s}
	b.Fetch = func(requests []program.Request) error { return b.fetch(ctx, requests) }
	b.Weigh = func(requests []program.CostRequest) ([]*cost.Breakdown, error) { return b.weigh(ctx, requests) }
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	var leftOut atomic.Int64
	for _, p := range packages {
		if p.Main || p.Named {
			group.Go(func() error {
				n, err := s.findDirectives(p)
				leftOut.Add(int64(n))
				return err
			})
		}
		if !p.compiled() {
			continue
		}
		for _, name := range p.files() {
			p.Source.Files = append(p.Source.Files, s.sources.file(name))
		}
		words, _ := splitQuoted(s.gcflagsFor(p)) // The go command has accepted them.
		flags := compiler.ParseFlags(words)
		p.Tags, p.Unjudged, b.Units = s.flags.tags(), flags.Unjudged(), append(b.Units, p.Unit)
		p.Archive = sync.OnceValues(func() (*object.Archive, error) {
			a, err := object.Open(p.listed.Export)
			if err != nil {
				return nil, fmt.Errorf("reading the archive of %s: %w: run go clean -cache", p.ID, err)
			}
			return a, nil
		})
	}
	b.Partial = b.isPartial()
	err := group.Wait()
	b.LeftOut = int(leftOut.Load())
	return b, err
}

func (p *Package) files() []string { return p.paths(p.listed.GoFiles, p.listed.CgoFiles) }

func (p *Package) paths(lists ...[]string) []string {
	names := slices.Concat(lists...)
	for i, name := range names {
		names[i] = workspace.Abs(p.Dir, name)
	}
	return names
}

// findDirectives sets p.Directives, and counts those in the files that are not part of the build.
func (s *Session) findDirectives(p *Package) (leftOut int, err error) {
	for _, name := range p.files() {
		mentions, err := s.sources.mentionsDirective(name)
		if p.Directives = p.Directives || mentions; err != nil {
			return 0, err
		}
	}
	if p.ID != p.Path || !p.Named {
		return 0, nil
	}
	excluded := p.paths(p.listed.IgnoredGoFiles)
	if !s.opts.Test {
		excluded = append(excluded, p.paths(p.listed.TestGoFiles, p.listed.XTestGoFiles)...)
	}
	for _, name := range excluded {
		if mentions, _ := s.sources.mentionsDirective(name); mentions {
			src, _ := s.sources.file(name).Read()
			leftOut += source.CountDirectives(src)
		}
	}
	return leftOut, nil
}

// isPartial reports whether the main module has a package that is not in the build.
func (b *Build) isPartial() bool {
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

// Named returns the compiled packages that the patterns match, by ID.
func (b *Build) Named() (named []*program.Unit, err error) {
	for _, p := range b.Packages {
		if !p.Named || !p.compiled() {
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
		var pkg *facts.Package
		if err := b.Settle(func(p *program.Program) { pkg = p.Package(u).Facts() }); err != nil {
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
	return b.session.Gates.Judge(b.Build, b.session.Catalog(ctx))
}
