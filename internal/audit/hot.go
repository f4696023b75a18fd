package audit

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// This file audits the functions that a rule takes from a CPU profile.

// isInProfile reports whether g matches a hot function of h, which may be nil.
func isInProfile(h *policy.Hot, g policy.Glob) bool {
	if h == nil {
		return false
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(h.Funcs)), func(names []string) bool { return slices.ContainsFunc(names, g.Match) })
}

// auditHot reports the hot functions that are gone from the rule's packages. The code that
// took their place is probably as hot, and the rule does not select it.
func (a *Auditor) auditHot(r *policy.Rule, packages iter.Seq[policy.Package]) {
	if r.Hot == nil {
		return
	}
	// homes has the packages that each path of the profile can stand for.
	homes := map[string][]policy.Package{}
	for u := range packages {
		homes[u.Path] = append(homes[u.Path], u)
		if len(r.Hot.Funcs["main"]) > 0 && a.declaresName([]policy.Package{u}, "main") {
			homes["main"] = append(homes["main"], u)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(r.Hot.Funcs)) {
		if homes[path] == nil && !a.hasMoved(r, path) {
			continue
		}
		for _, name := range r.Hot.Funcs[path] {
			name = sym.TrimMethodValue(name)
			if !sym.IsGenerated(name) && wouldSelect(r, &source.Func{Name: name}) && !a.declaresName(homes[path], name) {
				a.missingHot(r, packages, homes[path], path, name)
			}
		}
	}
}

// hasMoved reports whether r would cover the package path, if that were still there.
func (a *Auditor) hasMoved(r *policy.Rule, path string) bool {
	if a.names.library == nil || strings.HasSuffix(path, "_test") || strings.HasSuffix(path, ".test") {
		return false
	}
	u, vacant := a.names.library.Vacant(path)
	return vacant && r.Covers(u, a.rules.PolicyOf(r).Dir)
}

// wouldSelect reports whether r would select d, if that were hot.
func wouldSelect(r *policy.Rule, d *source.Func) bool {
	return !rules.Excludes(r, d) && slices.ContainsFunc(rules.Selectors(r), func(g policy.Glob) bool { return rules.Selects(g, d) })
}

// declaresName reports whether one of the packages declares a function. A name that is
// not even a glob is declared nowhere.
func (a *Auditor) declaresName(homes []policy.Package, name string) bool {
	g, err := policy.NewGlob(name, 0)
	return err == nil && a.names.declares(slices.Values(homes), g)
}

// missingHot accounts for a hot function that none of homes declares under its name.
func (a *Auditor) missingHot(r *policy.Rule, packages iter.Seq[policy.Package], homes []policy.Package, path, name string) {
	// Go 1.26 names the copy of a closure after the calls that were inlined: Outer.Inner.func1.
	for end := range name {
		if name[end] == '.' && a.declaresName(homes, name[:end]) {
			a.copiedClosure(r, packages, path+"."+name[:end], name[end+1:])
			return
		}
	}
	// A promoted method has a wrapper, and no declaration.
	g, err := policy.NewGlob(name, 0)
	if err == nil && strings.Contains(name, ".") && a.names.isInHomes(query{g, slices.Values(homes), true}) {
		return
	}
	a.report(r, r.Hot.Line, r.Level, r.Terms[:1], fmt.Sprintf("%s.%s is hot in %s, and is not in the code", path, name, r.Hot.Profile),
		"if it was renamed, record a new profile; if it is gone for good, exclude it")
}

// copiedClosure reports the function whose closure is hot under the name of outer, if that
// leaves the function unjudged. chain has the inlined calls, and ends with its name.
func (a *Auditor) copiedClosure(r *policy.Rule, packages iter.Seq[policy.Package], outer, chain string) {
	for _, name := range sym.InnermostOfChain(chain) {
		g, err := policy.NewGlob(name, 0)
		if err != nil {
			continue // It is not the name of a function.
		}
		for u, d := range a.names.selected(packages, g) {
			if wouldSelect(r, d) && !rules.IsHot(r.Hot, sym.PlainName(d.Name), u.Path, "main") {
				message := fmt.Sprintf("a closure of %s is hot in %s, under the name of %s, into which it was inlined", g, r.Hot.Profile, outer)
				a.report(r, r.Hot.Line, r.Level, r.Terms[:1], message, fmt.Sprintf("exclude %s here, and name it in a rule of its own", g))
				return
			}
		}
	}
}
