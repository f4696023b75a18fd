package policy

import (
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// Hot selects the functions that make up a share of a CPU profile.
type Hot struct {
	// Profile is a path relative to the policy's folder.
	Profile string
	Percent float64
	Line    int
	// Funcs lists "T.M" and "F" names by package path. The caller fills it in
	// from Profile before judging.
	Funcs map[string][]string
}

// has takes several paths because a command is "main" in its own profile, and
// has its import path in that of its tests.
func (h *Hot) has(name string, paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		_, found := slices.BinarySearch(h.Funcs[path], name)
		return found
	})
}

// staleHot warns of the hot functions that are gone from the packages that were
// judged. It is no error, since a profile always lags behind the code.
func (a *auditor) staleHot() {
	r := a.rule
	declared := map[string][]*unit{}
	for _, u := range a.units {
		if u.obligations != nil && u.facts != nil && a.policy.covering(u.Unit)(r) {
			declared[u.Path], declared[u.LinkPath] = append(declared[u.Path], u), append(declared[u.LinkPath], u)
		}
	}
	for path, units := range declared {
		for _, name := range r.Hot.Funcs[path] {
			d := &facts.Decl{Name: name}
			if name == "init" || r.excludes(d) || !slices.ContainsFunc(r.selectors(), func(g Glob) bool { return g.Selects(d) }) ||
				slices.ContainsFunc(units, func(u *unit) bool { return u.obligations.byName[name] != nil }) ||
				a.find(Glob{plain: name}.needle(), func(_ *Unit, d *facts.Decl) bool { return sym.PlainName(d.Name) == name }) {
				continue
			}
			// Go 1.26 names the copy of a closure after the function that it was inlined into.
			outer, isCopy := copiedInto(units, name)
			if isCopy && r.Hot.has(outer, path) {
				continue
			}
			f := a.finding(r.Hot.Line)
			f.Level, f.Check, f.Hint = Warning, r.Terms[0].Check.Name, "if it was renamed, record a new profile"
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
func copiedInto(units []*unit, name string) (outer string, ok bool) {
	for end := range name {
		if name[end] == '.' && slices.ContainsFunc(units, func(u *unit) bool { return u.obligations.byName[name[:end]] != nil }) {
			return name[:end], true
		}
	}
	return "", false
}
