package check

import (
	"iter"
	"slices"

	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/policy"
)

// A Catalog knows the packages and functions that exist, whether or not they
// are in a build. It tells a skipped name from a stale one. It may also be a Library.
type Catalog interface {
	// Packages returns at least the packages that a pattern matches. A relative
	// one starts at the folder root.
	Packages(pattern policy.Pattern, root string) ([]policy.Package, error)
	// Decls returns at least the functions in u, under any build constraint,
	// whose declarations contain needle.
	Decls(u policy.Package, needle string) ([]*source.Func, error)
}

// A Library knows all that the main module could import. Without one, a callee
// is audited only if its package is in the build.
type Library interface {
	// Importable yields at least the packages whose paths start with prefix, or
	// that prefix starts with; if it has no slash, all of them. A module that is not
	// on disk is a package with no Dir.
	Importable(prefix string) iter.Seq[policy.Package]
	// MainPackages yields those of the main modules, but for the folders that "./..." passes over.
	MainPackages() iter.Seq[policy.Package]
	// Outlines yields the files of u, under any build constraint, whose text wanted accepts.
	Outlines(u policy.Package, wanted func(src []byte) bool) iter.Seq[*source.Parsed]
	// Vacant returns the package that importPath would be in a main module, if there is none.
	Vacant(importPath string) (policy.Package, bool)
}

// A declCache answers many questions of a catalog.
type declCache struct {
	catalog Catalog
	prog    *program.Program
	matches map[[2]string][]policy.Package
	// asked counts the questions about each package.
	asked     map[policy.Package]int
	indexes   map[policy.Package]*declIndex
	spellings map[string]*spell.Index
}

func newDeclCache(catalog Catalog, prog *program.Program) *declCache {
	return &declCache{catalog, prog, map[[2]string][]policy.Package{}, map[policy.Package]int{}, map[policy.Package]*declIndex{}, map[string]*spell.Index{}}
}

func (c *declCache) packages(pattern policy.Pattern, root string) []policy.Package {
	key := [2]string{pattern.Text, root}
	if _, known := c.matches[key]; !known {
		units, err := c.catalog.Packages(pattern, root)
		c.prog.Fail(err)
		c.matches[key] = slices.DeleteFunc(slices.Clone(units), func(u policy.Package) bool { return !pattern.Match(u, root) })
	}
	return c.matches[key]
}

// candidates returns at least the functions of u that g names.
func (c *declCache) candidates(u policy.Package, g policy.Glob) []*source.Func {
	if c.asked[u]++; c.asked[u] > fewNames || c.indexes[u] != nil {
		return c.index(u).candidates(g)
	}
	decls, err := c.catalog.Decls(u, needle(g))
	c.prog.Fail(err)
	return decls
}

func (c *declCache) index(u policy.Package) *declIndex {
	if c.indexes[u] == nil {
		decls, err := c.catalog.Decls(u, "")
		c.prog.Fail(err)
		c.indexes[u] = newDeclIndex(decls)
	}
	return c.indexes[u]
}
