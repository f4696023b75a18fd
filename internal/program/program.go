package program

import (
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/source"
)

// A Program is one reading of a build. It is not safe for concurrent use.
type Program struct {
	*Build
	// Packages are those of Units, then those of Imported.
	Packages []*Package

	byUnit map[*Unit]*Package
	// These list the variants of a package.
	byLinkPath, byDir map[string][]*Package
	// renamed holds every unit's Names.
	renamed map[string]string
	errs    []error
	// failing guards errs, since decoding on several cores opens archives.
	failing sync.Mutex
}

func newProgram(b *Build) *Program {
	p := &Program{Build: b, byUnit: map[*Unit]*Package{}, byLinkPath: map[string][]*Package{}, byDir: map[string][]*Package{}, renamed: map[string]string{}}
	for i, u := range slices.Concat(b.Units, b.Imported) {
		pkg := &Package{
			Unit: u, Program: p, Judged: i < len(b.Units),
			files: map[string]string{}, codes: map[int]*Code{}, funcs: map[*source.Func][]*Func{},
		}
		p.Packages = append(p.Packages, pkg)
		p.byUnit[u] = pkg
		p.byLinkPath[u.LinkPath] = append(p.byLinkPath[u.LinkPath], pkg)
		// Under -trimpath the compiler names a folder by its import path.
		for _, dir := range []string{filepath.ToSlash(u.Dir), u.Path} {
			p.byDir[dir] = append(p.byDir[dir], pkg)
		}
		for name, file := range u.Names {
			p.renamed[name] = filepath.ToSlash(file)
			if dir := path.Dir(p.renamed[name]); !slices.Contains(p.byDir[dir], pkg) {
				p.byDir[dir] = append(p.byDir[dir], pkg)
			}
		}
	}
	return p
}

// Package returns the package of a unit of the build.
func (p *Program) Package(u *Unit) *Package { return p.byUnit[u] }

// Fail records an error, such as an unreadable file, that makes any answer worthless.
// Settle returns it. A nil error is ignored.
func (p *Program) Fail(err error) {
	if err != nil {
		p.failing.Lock()
		defer p.failing.Unlock()
		p.errs = append(p.errs, err)
	}
}

// AwaitsCode reports whether machine code is missing from this round.
func (p *Program) AwaitsCode() bool {
	return slices.ContainsFunc(p.Packages, func(pkg *Package) bool { return pkg.Fetchable() && !pkg.Has(pkg.wanted&output.Listing) })
}

// Lookup returns the package that p means by linkPath, or nil.
func (p *Package) Lookup(linkPath string) *Package {
	if linkPath == p.LinkPath {
		return p
	}
	return p.amongVariants(p.Program.byLinkPath[linkPath])
}

// amongVariants returns the variant that is built for the same test or profile as p,
// or else the plain one. The go command compiles "q" again as "q [p.test]" if it
// imports a package to which the test adds files.
func (p *Package) amongVariants(variants []*Package) (best *Package) {
	for _, other := range variants {
		if other.Configuration != p.Configuration {
			continue
		}
		if other.variant() == p.variant() {
			return other
		}
		if best == nil || other.variant() == "" {
			best = other
		}
	}
	return best
}

// Below yields the packages that p imports at any depth, the nearest first.
func (p *Package) Below(yield func(*Package) bool) {
	seen := map[*Unit]bool{}
	for queue := slices.Clone(p.Imports); len(queue) > 0; queue = queue[1:] {
		u := queue[0]
		if seen[u] {
			continue
		}
		seen[u] = true
		queue = append(queue, u.Imports...)
		if pkg := p.Program.byUnit[u]; pkg != nil && !yield(pkg) {
			return
		}
	}
}
