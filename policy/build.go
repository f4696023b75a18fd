package policy

import (
	"path/filepath"
	"strings"

	"github.com/gcgate/gcgate/facts"
)

// A Unit is one compile of a package.
type Unit struct {
	// ID is the import path, with the go command's suffix for a test or PGO
	// variant, as in "p [p.test]". Path is without it.
	ID, Path string
	// LinkPath is the path in its symbols, which is "main" for a command.
	LinkPath string
	// Dir is the absolute folder of its source.
	Dir string
	// Main marks a package of the main module, and Std one of the standard library.
	Main, Std bool
	// Test marks a variant that is compiled for a test.
	Test bool
	// Directives marks a package that may have directives, and whose directives count.
	Directives bool
	// Depth is how much was captured.
	Depth facts.Depth
	// Load returns its facts. It is nil if none were captured, and is called
	// only when they are needed, at most once by each call of this package.
	Load func() (*facts.Package, error)
}

// A Build is what there is to judge.
type Build struct {
	// Units are judged, as far as they have facts of full depth.
	Units []*Unit
	// Imported were judged elsewhere, and are consulted for what they oblige
	// Units to, and for the code that Units call.
	Imported []*Unit
	// Locate places a package that is in neither list. It and its result may be nil.
	Locate func(linkPath string) *Unit
	// Whole says that no other package will be compiled, so that what has not
	// been seen by the end is missing: an instance, or the use of an allow.
	Whole bool
	// Partial says that the main module has packages that are not in the build.
	Partial bool
	// Tags is the go command's -tags.
	Tags []string
}

// A unit is a Unit with what the judge has worked out about it.
type unit struct {
	*Unit
	loaded bool
	facts  *facts.Package
	// obligations and symbols are built on first use.
	obligations *obligations
	symbols     map[string]*node
}

func (u *unit) variant() string { return strings.TrimPrefix(u.ID, u.Path) }

// A world finds the packages of a build by the paths in symbols.
type world struct {
	policy *Policy
	build  *Build
	units  []*unit
	byPath map[string][]*unit
	// errs are the faults that make a verdict impossible.
	errs []error
}

func newWorld(p *Policy, b *Build) *world {
	w := &world{policy: p, build: b, byPath: map[string][]*unit{}}
	for _, list := range [][]*Unit{b.Units, b.Imported} {
		for _, u := range list {
			w.units = append(w.units, &unit{Unit: u})
			w.byPath[u.LinkPath] = append(w.byPath[u.LinkPath], w.units[len(w.units)-1])
		}
	}
	return w
}

// load returns u's facts, or nil.
func (w *world) load(u *unit) *facts.Package {
	if u == nil {
		return nil
	}
	if !u.loaded && u.Load != nil {
		var err error
		if u.facts, err = u.Load(); err != nil {
			w.errs = append(w.errs, err)
		}
	}
	u.loaded = true
	return u.facts
}

// lookup returns the package that from means by linkPath, or nil.
func (w *world) lookup(from *unit, linkPath string) *unit {
	if linkPath == from.LinkPath {
		return from
	}
	candidates, known := w.byPath[linkPath]
	if !known && w.build.Locate != nil {
		if u := w.build.Locate(linkPath); u != nil {
			candidates = []*unit{{Unit: u}}
		}
		w.byPath[linkPath] = candidates
	}
	var best *unit
	for _, u := range candidates {
		if u.variant() == from.variant() {
			return u
		}
		if best == nil || u.variant() == "" {
			best = u
		}
	}
	return best
}

// locate places pos, which is in the package linkPath.
func (w *world) locate(from *unit, linkPath string, pos facts.Pos) Location {
	at := Location{linkPath + "/" + pos.File, pos.Line, pos.Column}
	if u := w.lookup(from, linkPath); pos.File == "" {
		at.File = ""
	} else if u != nil && u.Dir != "" {
		at.File = w.policy.relative(filepath.Join(u.Dir, filepath.FromSlash(pos.File)))
	}
	return at
}

func (p *Policy) relative(name string) string {
	if rel, err := filepath.Rel(p.Dir, name); err == nil {
		name = rel
	}
	return filepath.ToSlash(name)
}
