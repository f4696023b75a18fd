package check

import (
	"bytes"
	"iter"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/policy"
)

// This file reads the names that packages declare, for the audit of callees.

// filesOf yields the files of u on disk, and then as they were compiled, which an overlay can change.
func (s calleeSearch) filesOf(u policy.Package, wanted func(src []byte) bool) iter.Seq[*source.Parsed] {
	return func(yield func(*source.Parsed) bool) {
		if s.library != nil {
			for f := range s.library.Outlines(u, wanted) {
				if !yield(f) {
					return
				}
			}
		}
		for _, pkg := range s.prog.Packages {
			if pkg.Path == u.Path {
				for f := range pkg.Files(pkg.LinkPath, wanted) {
					if !yield(f) {
						return
					}
				}
			}
		}
	}
}

// files implements source.Files.
func (s calleeSearch) files(importPath string, wanted func(src []byte) bool) iter.Seq[*source.Parsed] {
	if s.library != nil {
		for u := range s.library.Importable(importPath) {
			if u.Path == importPath {
				return s.filesOf(u, wanted)
			}
		}
	}
	return s.filesOf(policy.Package{Path: importPath}, wanted)
}

// A calleeCache serves the searches of one judge.
type calleeCache struct {
	// importable has the packages that can be written with some start.
	importable map[string][]policy.Package
	asked      map[policy.Package]int
	indexes    map[policy.Package]*index[declared]
	spellings  map[string]*spell.Index
	members    map[membersKey]map[string]source.Member
	// globs holds the results of calleeGlobs.
	globs map[globsKey][]policy.Glob
}

func newCalleeCache() calleeCache {
	return calleeCache{
		map[string][]policy.Package{}, map[policy.Package]int{}, map[policy.Package]*index[declared]{}, map[string]*spell.Index{},
		map[membersKey]map[string]source.Member{}, map[globsKey][]policy.Glob{},
	}
}

// A declared is the plain name of a function or, if isValue, of a variable or member.
type declared struct {
	name            string
	isValue, isTest bool
}

// declaredIn yields at least the names in u that contain word.
func (s calleeSearch) declaredIn(u policy.Package, word string) iter.Seq[declared] {
	read := func(word string) iter.Seq[declared] {
		return func(yield func(declared) bool) {
			for f := range s.filesOf(u, func(src []byte) bool { return bytes.Contains(src, []byte(word)) }) {
				if slices.ContainsFunc(f.Funcs, func(d *source.Func) bool { return !yield(declared{sym.PlainName(d.Name), false, d.Test}) }) ||
					slices.ContainsFunc(f.Values(), func(name string) bool { return !yield(declared{name, true, false}) }) {
					return
				}
			}
		}
	}
	if s.callees.asked[u]++; s.callees.asked[u] <= fewNames {
		return read(word)
	}
	if s.callees.indexes[u] == nil {
		s.callees.indexes[u] = &index[declared]{all: slices.Collect(read("")), names: func(d declared) string { return d.name }}
	}
	return slices.Values(s.callees.indexes[u].containing(word))
}

func (s calleeSearch) accepts(d declared) bool {
	return (s.values || !d.isValue) && (s.glob.Exact() || !d.isTest)
}
