package audit

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// names answers the audit's questions about what is declared. The catalog keeps the files that it has read.
type names struct {
	prog    *program.Program
	catalog Catalog
	library Library

	// asked counts the searches for a function in each package, and indexes is for those that have had many.
	asked   map[policy.Package]int
	indexes map[policy.Package]*rules.Index
	// suggestions counts the calls of suggest.
	suggestions int
}

// matching returns the packages that a pattern matches, in the build or not.
func (n *names) matching(pattern policy.Pattern, root string) []policy.Package {
	packages, err := n.catalog.Packages(pattern, root)
	n.prog.Fail(err)
	return slices.DeleteFunc(slices.Clone(packages), func(u policy.Package) bool { return !pattern.Match(u, root) })
}

// packagesOf yields the packages that r names. It asks the catalog only as far as it is
// read, since that can mean walking a module or running the go command.
func (n *names) packagesOf(r *policy.Rule, root string) iter.Seq[policy.Package] {
	return func(yield func(policy.Package) bool) {
		for _, pattern := range r.Packages {
			for _, u := range n.matching(pattern, root) {
				if !yield(u) {
					return
				}
			}
		}
	}
}

// candidates returns at least the functions of u that g selects. For the first few globs it
// reads only the files that spell a keyword. After that it reads them all, once, into an index.
func (n *names) candidates(u policy.Package, g policy.Glob) []*source.Func {
	read := func(keyword string) []*source.Func {
		decls, err := n.catalog.Decls(u, keyword)
		n.prog.Fail(err)
		return decls
	}
	n.asked[u]++
	if n.asked[u] <= rules.FewNames {
		return read(rules.Keyword(g))
	}
	if n.indexes[u] == nil {
		n.indexes[u] = rules.NewIndex(read(""))
	}
	return n.indexes[u].Candidates(g)
}

// selected yields the functions of the packages that g names, under any build constraint.
func (n *names) selected(packages iter.Seq[policy.Package], g policy.Glob) iter.Seq2[policy.Package, *source.Func] {
	return func(yield func(policy.Package, *source.Func) bool) {
		for u := range packages {
			for _, d := range n.candidates(u, g) {
				if rules.Selects(g, d) && !yield(u, d) {
					return
				}
			}
		}
	}
}

// declares reports whether g names a function of the packages.
func (n *names) declares(packages iter.Seq[policy.Package], g policy.Glob) bool {
	for range n.selected(packages, g) {
		return true
	}
	return false
}

// A callee is a name that a call can be written with.
type callee struct {
	name string
	// isValue marks a variable, a field or the method of an interface.
	isValue bool
	isTest  bool
}

// calleesOf yields at least the names in u whose declarations contain keyword. It parses one
// file at a time, since a glob such as "reflect.*" is satisfied by the first name that it meets.
func (n *names) calleesOf(u policy.Package, keyword string) iter.Seq[callee] {
	return func(yield func(callee) bool) {
		for f := range n.files(u, func(src []byte) bool { return bytes.Contains(src, []byte(keyword)) }) {
			for _, d := range f.Funcs {
				if !yield(callee{name: sym.PlainName(d.Name), isTest: d.Test}) {
					return
				}
			}
			for _, name := range f.Values() {
				if !yield(callee{name: name, isValue: true}) {
					return
				}
			}
		}
	}
}

// files yields the files of u as they are on disk, and then as they were compiled,
// which an overlay can change.
func (n *names) files(u policy.Package, wanted func(src []byte) bool) iter.Seq[*source.Parsed] {
	return func(yield func(*source.Parsed) bool) {
		if n.library != nil {
			for f := range n.library.Outlines(u, wanted) {
				if !yield(f) {
					return
				}
			}
		}
		for _, pkg := range n.prog.Packages {
			if pkg.Path != u.Path {
				continue
			}
			for f := range pkg.Files(pkg.LinkPath, wanted) {
				if !yield(f) {
					return
				}
			}
		}
	}
}

// filesByPath implements source.Files, for all the packages that exist.
func (n *names) filesByPath(importPath string, wanted func(src []byte) bool) iter.Seq[*source.Parsed] {
	for u := range n.startingWith(importPath) {
		if u.Path == importPath {
			return n.files(u, wanted)
		}
	}
	return n.files(policy.Package{Path: importPath}, wanted)
}

// startingWith yields the packages of the library that have a qualifier which starts with
// prefix. The first is usually the one that is wanted, and listing the rest is slow.
func (n *names) startingWith(prefix string) iter.Seq[policy.Package] {
	return func(yield func(policy.Package) bool) {
		if n.library == nil {
			return
		}
		for u := range n.library.Importable(prefix) {
			if slices.ContainsFunc(rules.Qualifiers(u.Path), func(qualifier string) bool { return strings.HasPrefix(qualifier, prefix) }) && !yield(u) {
				return
			}
		}
	}
}
