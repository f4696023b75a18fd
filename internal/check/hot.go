package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// isHot takes several paths because a command is "main" in its own profile, and
// has its import path in that of its tests.
func isHot(h *policy.Hot, name string, paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		_, found := slices.BinarySearch(h.Funcs[path], name)
		return found
	})
}

// staleHot warns of the hot functions that are gone from the packages that were
// judged. It is no error, since a profile always lags behind the code.
func (a *auditor) staleHot() {
	r := a.rule
	declared := map[string][]*program.Package{}
	for _, u := range a.prog.Packages {
		if r.Covers(u.Package, a.gate.Dir) {
			declared[u.Path], declared[u.LinkPath] = append(declared[u.Path], u), append(declared[u.LinkPath], u)
		}
	}
	for path, units := range declared {
		for _, name := range r.Hot.Funcs[path] {
			d := &source.Func{Name: name}
			if name == "init" || excludes(r, d) || !slices.ContainsFunc(selectors(r), func(g policy.Glob) bool { return Selects(g, d) }) ||
				declares(units, name) ||
				a.find(name[strings.LastIndexByte(name, '.')+1:], func(_ policy.Package, d *source.Func) bool { return sym.PlainName(d.Name) == name }) {
				continue
			}
			// Go 1.26 names the copy of a closure after the function that it was inlined into.
			outer, isCopy := copiedInto(units, name)
			if isCopy && isHot(r.Hot, outer, path) {
				continue
			}
			f := a.finding(r.Hot.Line)
			f.Level, f.Check, f.Hint = policy.Warning, r.Terms[0].Check, "if it was renamed, record a new profile"
			f.Message = fmt.Sprintf("%s.%s is hot in %s, and is not in the code", path, name, r.Hot.Profile)
			if isCopy {
				f.Message = fmt.Sprintf("a closure that inlining copied into %s.%s is hot in %s, as %s", path, outer, r.Hot.Profile, name)
				f.Hint = "name the function in which it is written in a rule of its own"
			}
			a.result.Findings = append(a.result.Findings, f)
		}
	}
}

// copiedInto returns the function whose name is the start of name.
func copiedInto(units []*program.Package, name string) (outer string, ok bool) {
	for end := range name {
		if name[end] == '.' && declares(units, name[:end]) {
			return name[:end], true
		}
	}
	return "", false
}

func declares(packages []*program.Package, name string) bool {
	return slices.ContainsFunc(packages, func(pkg *program.Package) bool { return len(pkg.DeclsNamed(name)) > 0 })
}
