package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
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

func isInProfile(h *policy.Hot, g policy.Glob) bool {
	return h != nil && slices.ContainsFunc(slices.Collect(maps.Values(h.Funcs)), func(names []string) bool { return slices.ContainsFunc(names, g.Match) })
}

// staleHot reports the hot functions that are gone from the rule's packages.
func (a *auditor) staleHot() {
	hot := a.rule.Hot
	if hot == nil {
		return
	}
	homes := map[string][]policy.Package{}
	for u := range a.packages {
		if homes[u.Path] = append(homes[u.Path], u); len(hot.Funcs["main"]) > 0 && a.declares([]policy.Package{u}, "main") {
			homes["main"] = append(homes["main"], u)
		}
	}
	for path, names := range hot.Funcs {
		if homes[path] == nil && !a.hasMoved(path) {
			continue
		}
		for _, name := range names {
			if name = strings.TrimSuffix(name, "-fm"); isDeclarable(name) && a.takes(&source.Func{Name: name}) && !a.declares(homes[path], name) {
				a.missingHot(homes[path], path, name)
			}
		}
	}
}

// hasMoved reports whether the rule would cover the package path, were it still there.
func (a *auditor) hasMoved(path string) bool {
	if a.library == nil || strings.HasSuffix(path, "_test") || strings.HasSuffix(path, ".test") {
		return false
	}
	u, vacant := a.library.Vacant(path)
	return vacant && a.rule.Covers(u, a.gate.Dir)
}

// isDeclarable passes over the functions that the compiler and cgo make up.
func isDeclarable(name string) bool {
	return !slices.Contains([]string{"init", "map.init", "glob."}, name) &&
		!slices.ContainsFunc([]string{"init.", "_Cfunc_", "_C2func_", "_Cgo_", "_cgo"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// takes reports whether the rule would select d, if that were hot.
func (a *auditor) takes(d *source.Func) bool {
	return !excludes(a.rule, d) && slices.ContainsFunc(selectors(a.rule), func(g policy.Glob) bool { return Selects(g, d) })
}

func (a *auditor) declares(homes []policy.Package, name string) bool {
	g, err := policy.NewGlob(name, 0)
	return err == nil && slices.ContainsFunc(homes, func(u policy.Package) bool {
		return slices.ContainsFunc(a.decls.candidates(u, g), func(d *source.Func) bool { return Selects(g, d) })
	})
}

func (a *auditor) missingHot(homes []policy.Package, path, name string) {
	r := a.rule
	// Go 1.26 names the copy of a closure after the functions that it was inlined into.
	for end := range name {
		if name[end] == '.' && a.declares(homes, name[:end]) {
			a.copiedHot(path+"."+name[:end], name[end+1:])
			return
		}
	}
	// A promoted method has a wrapper, and no declaration.
	if g, err := policy.NewGlob(name, 0); err == nil && strings.Contains(name, ".") && (calleeSearch{a.judge, g, slices.Values(homes), true}).isInHomes() {
		return
	}
	a.stale(r.Hot.Line, r.Level, r.Terms[:1], fmt.Sprintf("%s.%s is hot in %s, and is not in the code", path, name, r.Hot.Profile),
		"if it was renamed, record a new profile; if it is gone for good, exclude it")
}

// copiedHot reports the function whose closure is hot in outer, if that leaves it unjudged.
// chain has the inlined calls that lead to it.
func (a *auditor) copiedHot(outer, chain string) {
	r := a.rule
	parts := strings.Split(strings.NewReplacer("(*", "", ")", "").Replace(chain), ".")
	for n := min(2, len(parts)); n > 0; n-- {
		g, err := policy.NewGlob(strings.Join(parts[len(parts)-n:], "."), 0)
		if err == nil && a.find(g, func(u policy.Package, d *source.Func) bool {
			return a.takes(d) && !isHot(r.Hot, sym.PlainName(d.Name), u.Path, "main")
		}) {
			a.stale(r.Hot.Line, r.Level, r.Terms[:1], fmt.Sprintf("a closure of %s is hot in %s, under the name of %s, into which it was inlined", g, r.Hot.Profile, outer),
				fmt.Sprintf("exclude %s here, and name it in a rule of its own", g))
			return
		}
	}
}
