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
	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/policy"
)

// names answers the audit's questions about what is declared, and remembers the answers.
type names struct {
	prog    *program.Program
	catalog Catalog
	library Library

	// patterns holds the results of matching, and importable those of startingWith.
	patterns   map[patternKey][]policy.Package
	importable map[string][]policy.Package
	// funcs has what a rule can select in each package, and callees what it can call.
	funcs   map[policy.Package]*nameList[*source.Func]
	callees map[policy.Package]*nameList[callee]
	members map[source.Name]map[string]source.Member
	// spellings holds the indexes that suggestions come from.
	spellings map[string]*spell.Index
}

type patternKey struct{ pattern, root string }

func newNames(prog *program.Program, catalog Catalog, library Library) *names {
	return &names{
		prog: prog, catalog: catalog, library: library,
		patterns:   map[patternKey][]policy.Package{},
		importable: map[string][]policy.Package{},
		funcs:      map[policy.Package]*nameList[*source.Func]{},
		callees:    map[policy.Package]*nameList[callee]{},
		members:    map[source.Name]map[string]source.Member{},
		spellings:  map[string]*spell.Index{},
	}
}

// A nameList finds names in one package. For the first few questions it reads only the
// files that spell a keyword. After that it reads them all, once, into an index.
type nameList[T any] struct {
	// read yields at least the items whose declarations contain keyword.
	read    func(keyword string) iter.Seq[T]
	namesOf func(T) []string
	asked   int
	index   *rules.Index[T]
}

// find yields at least the items that contain keyword and have a name that starts with prefix.
func (l *nameList[T]) find(prefix, keyword string) iter.Seq[T] {
	l.asked++
	if l.asked <= rules.FewNames {
		return l.read(keyword)
	}
	if l.index == nil {
		l.index = rules.NewIndex(slices.Collect(l.read("")), l.namesOf)
	}
	return slices.Values(l.index.StartingWith(prefix))
}

// matching returns the packages that a pattern matches, in the build or not.
func (n *names) matching(pattern policy.Pattern, root string) []policy.Package {
	key := patternKey{pattern.Text, root}
	if _, known := n.patterns[key]; !known {
		packages, err := n.catalog.Packages(pattern, root)
		n.prog.Fail(err)
		n.patterns[key] = slices.DeleteFunc(slices.Clone(packages), func(u policy.Package) bool { return !pattern.Match(u, root) })
	}
	return n.patterns[key]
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

// funcsOf returns the functions that the catalog has for u.
func (n *names) funcsOf(u policy.Package) *nameList[*source.Func] {
	if n.funcs[u] == nil {
		n.funcs[u] = &nameList[*source.Func]{namesOf: rules.NamesOf, read: func(keyword string) iter.Seq[*source.Func] {
			decls, err := n.catalog.Decls(u, keyword)
			n.prog.Fail(err)
			return slices.Values(decls)
		}}
	}
	return n.funcs[u]
}

// selected yields the functions of the packages that g names, under any build constraint.
func (n *names) selected(packages iter.Seq[policy.Package], g policy.Glob) iter.Seq2[policy.Package, *source.Func] {
	return func(yield func(policy.Package, *source.Func) bool) {
		for u := range packages {
			for d := range n.funcsOf(u).find(rules.Prefix(g), rules.Keyword(g)) {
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

// calleesOf returns the names in u. It parses one file at a time, since a glob such as
// "reflect.*" is satisfied by the first name that it meets.
func (n *names) calleesOf(u policy.Package) *nameList[callee] {
	read := func(keyword string) iter.Seq[callee] {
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
	if n.callees[u] == nil {
		n.callees[u] = &nameList[callee]{read: read, namesOf: func(c callee) []string { return []string{c.name} }}
	}
	return n.callees[u]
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

// membersOf returns the methods and fields of a type, those that it embeds included.
func (n *names) membersOf(typ source.Name) map[string]source.Member {
	if n.members[typ] == nil {
		n.members[typ] = source.Files(n.filesByPath).Members(typ)
	}
	return n.members[typ]
}

// startingWith yields the packages of the library that have a qualifier which starts with
// prefix. The first is usually the one that is wanted, and listing the rest is slow, so
// only a list that was read to its end is remembered.
func (n *names) startingWith(prefix string) iter.Seq[policy.Package] {
	if known, ok := n.importable[prefix]; ok || n.library == nil {
		return slices.Values(known)
	}
	return func(yield func(policy.Package) bool) {
		var found []policy.Package
		for u := range n.library.Importable(prefix) {
			if !slices.ContainsFunc(rules.Qualifiers(u.Path), func(qualifier string) bool { return strings.HasPrefix(qualifier, prefix) }) {
				continue
			}
			found = append(found, u)
			if !yield(u) {
				return
			}
		}
		n.importable[prefix] = found
	}
}
