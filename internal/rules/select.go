package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// This file says which functions a rule selects.

// Selectors returns the globs of r's funcs, or "*" if it has none.
func Selectors(r *policy.Rule) []policy.Glob {
	if len(r.Funcs) > 0 {
		return r.Funcs
	}
	all, _ := policy.NewGlob("*", r.Line) // This text is well formed, so there is no error.
	return []policy.Glob{all}
}

// Selects reports whether g names the function d.
func Selects(g policy.Glob, d *source.Func) bool {
	return g.Match(sym.PlainName(d.Name)) || d.Alias != "" && g.Match(sym.PlainName(d.Alias))
}

// Takes reports whether g, a selector of r, matches d. paths are the names that d's
// package can have in a profile. An exact name matches a function that r excludes too,
// so that the name does not count as stale.
func Takes(r *policy.Rule, g policy.Glob, d *source.Func, paths ...string) bool {
	if !Selects(g, d) || d.Test && len(r.Funcs) == 0 {
		return false
	}
	if r.Hot != nil {
		// A literal at package level that could not be told from the others is hot as init.
		hot := IsHot(r.Hot, sym.PlainName(d.Name), paths...) || d.Literal && IsHot(r.Hot, "init", paths...)
		if !hot {
			return false
		}
	}
	return g.Exact() || !Excludes(r, d)
}

// Excludes reports whether the exclude of r names d.
func Excludes(r *policy.Rule, d *source.Func) bool {
	return slices.ContainsFunc(r.Exclude, func(g policy.Glob) bool { return Selects(g, d) })
}

// IsHot reports whether a profile has the function name among its hot ones. It takes
// several paths because a command is "main" in its own profile, and has its import path
// in the profile of its tests.
func IsHot(h *policy.Hot, name string, paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		_, found := slices.BinarySearch(h.Funcs[path], name)
		return found
	})
}

// KeepsAlive reports whether d, which g selects, shows that g is not stale.
//
// After Decode is renamed, "*Decode*" still matches BenchmarkDecode. So a function in a
// test file counts only for a glob that is clearly meant for it: an exact name, all the
// methods of one type, or a glob that starts like the name of a test.
func KeepsAlive(g policy.Glob, d *source.Func) bool {
	text := g.String()
	if !d.Test || g.Exact() || strings.HasSuffix(text, ".*") && strings.Count(text, "*") == 1 {
		return true
	}
	return slices.ContainsFunc([]string{"Test", "Benchmark", "Fuzz", "Example"}, func(kind string) bool { return strings.HasPrefix(text, kind) })
}

// Keyword returns text that the declaration of every match of g contains, so that a file
// without it need not be parsed. It is "Next" for "Decoder.Next", and may be empty. It is
// never the type, which a method that is declared through an alias need not spell.
func Keyword(g policy.Glob) string {
	last := g.String()[strings.LastIndexAny(g.String(), "./")+1:]
	return last[strings.LastIndexByte(last, '*')+1:]
}

// Prefix returns the text of g before its first wildcard.
func Prefix(g policy.Glob) string {
	prefix, _, _ := strings.Cut(g.String(), "*")
	return prefix
}

// FewNames is how many names it is quicker to look for in the text of a package, by their
// Keyword, than to parse all of its files.
const FewNames = 32

// An Index finds functions by name. With it, a policy that lists thousands of
// functions is not compared name by name with thousands of declarations.
type Index struct {
	all    []*source.Func
	byName map[string][]*source.Func
}

// NewIndex indexes the functions. A method that is declared through an alias of its type has two names.
func NewIndex(decls []*source.Func) *Index {
	x := &Index{decls, map[string][]*source.Func{}}
	for _, d := range decls {
		for _, name := range slices.Compact([]string{sym.PlainName(d.Name), sym.PlainName(cmp.Or(d.Alias, d.Name))}) {
			x.byName[name] = append(x.byName[name], d)
		}
	}
	return x
}

// Candidates returns at least the functions that g selects, in their original order.
func (x *Index) Candidates(g policy.Glob) []*source.Func {
	if g.Exact() {
		return x.byName[g.String()]
	}
	return x.all
}
