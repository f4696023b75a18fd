package baseline

import (
	"fmt"
	"go/build/constraint"
	"maps"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/policy"
)

// This file decides which entries of a baseline a build may rewrite, and to what.
//
// An entry may be lowered or removed only by a build that would have shown its site. A
// build of some packages, or without tests, or with other tags, must leave the rest alone.

// UpdateOptions say how to bring a baseline up to date, and what the build could not show.
type UpdateOptions struct {
	// Prune says that entries are only to be lowered or removed.
	Prune bool
	// Tests says that the build has all the tests of its packages.
	Tests bool
	// Probes has the only keys that were judged in the packages that are ProbesOnly.
	Probes map[Key]bool
	// Incomplete has the keys of which the build may not have shown every site.
	Incomplete map[Key]bool
	// NotInlined has the functions that should inline and do not. Their sites have left
	// their callers, and come back with the fix, so pruning keeps the callers' entries.
	NotInlined map[Func]bool
}

// Update returns the change by which the reports that m has seen would pass. unused is how
// many entries excuse more than they need to.
func (m *Matcher) Update(opts UpdateOptions) (u Update, unused int) {
	u = Update{Target: m.Target, Section: Section{}}
	old := m.underCurrentNames(u.Section)
	unusedLines := map[Line]bool{}
	// A key needs a look if it has old entries, or sites now.
	keys := maps.Clone(old)
	maps.Copy(keys, m.now)
	for key := range keys {
		if opts.Prune && m.worse[key] {
			continue
		}
		now := m.now[key]
		if key.Test && m.now[key.Ordinary()].covers(now) {
			now = nil // Tests have entries only for the shapes that are worse.
		}
		was := old[key].expanded(key.Unproven)
		if m.mayReplace(key, now != nil, opts) {
			here, elsewhere := m.splitByConstraint(key.Func, was, now)
			// Builds with other tags would write the same sites with other callees, and undo each other.
			if next := elsewhere.Union(now); len(elsewhere) == 0 || !old[key].hasCalls() || !maps.Equal(next, was) {
				u.Section[key] = next.withCalls(m.calls[key], key.Unproven)
			}
			if verdict := here.Excuse(m.comparable(key, now), nil); len(verdict.Worse) == 0 {
				for _, site := range verdict.Eased {
					unusedLines[lineOf(key, site, old[key])] = true
				}
			}
		} else if m.worse[key] {
			// The build saw only some of the sites, so it may add entries and take none away.
			u.Section[key] = was.Union(now).withCalls(m.calls[key], key.Unproven)
		}
	}
	return u, len(unusedLines)
}

// lineOf identifies the line of the file that an expanded site comes from. That of a callee is the same for all its callers.
func lineOf(key Key, site Site, entries Entries) Line {
	if entries[site] == 0 {
		return Line{key.Check, site.Via}
	}
	return Line{key.String(), site.format("")}
}

// underCurrentNames returns the old entries, with those of renamed functions under their
// new names. It also writes each such move to changes.
func (m *Matcher) underCurrentNames(changes Section) Section {
	current := map[Func]Func{}
	for is, was := range m.formerly {
		current[was] = is
	}
	old := Section{}
	for key, entries := range m.old {
		if is, renamed := current[key.Func]; renamed {
			changes[key] = nil
			key.Func = is
			changes[key] = entries
		}
		old[key] = entries
	}
	return old
}

// mayReplace reports whether this build saw every site of a key. found says that it saw some.
func (m *Matcher) mayReplace(key Key, found bool, opts UpdateOptions) bool {
	if key.Test && !opts.Tests || opts.Incomplete[key.Ordinary()] {
		return false
	}
	if opts.Prune && m.callsAny(key.Func, opts.NotInlined) {
		return false
	}
	judged := slices.DeleteFunc(slices.Clone(m.variants[key.Package]), func(pkg *program.Package) bool {
		return !pkg.Judged || pkg.ProbesOnly && !opts.Probes[key.Ordinary()] || TargetOf(pkg.Toolchain()) != m.Target
	})
	inBuild := len(judged) > 0
	if inBuild && (found || slices.ContainsFunc(judged, func(pkg *program.Package) bool { return declOf(pkg, key.Name) != nil })) {
		return true
	}
	// The function was not compiled. It is gone, unless tests, other tags or other patterns have it.
	declared, known := m.Declares(key.Func)
	if !known {
		return inBuild
	}
	// The initialisers of variables go by "init", and are never declared.
	return !declared && (key.Name != sym.Init || inBuild)
}

// splitByConstraint sets apart the entries for the files that this build may have left out.
func (m *Matcher) splitByConstraint(fn Func, old, now Entries) (here, elsewhere Entries) {
	here, elsewhere = Entries{}, Entries{}
	for site, count := range old {
		if site.When == "" || now[site] > 0 || m.satisfies(fn, site.When) {
			here[site] = count
		} else {
			elsewhere[site] = count
		}
	}
	return here, elsewhere
}

// satisfies reports whether the build of fn's package is known to meet a build constraint.
func (m *Matcher) satisfies(fn Func, when string) bool {
	variants := m.variants[fn.Package]
	if len(variants) == 0 {
		return true // The function is gone.
	}
	if constraintOf(declOf(variants[0], fn.Name)) == when {
		return true
	}
	expr, err := constraint.Parse("//go:build " + when)
	if err != nil {
		m.Program.Fail(fmt.Errorf("the baseline has the build constraint %q: %w", when, err))
		return false
	}
	// An object file does not say whether cgo is on, so the constraint must hold either way.
	rule, build := policy.Rule{When: expr}, rules.BuildOf(variants[0])
	withCgo := build
	withCgo.Tags = append(slices.Clip(build.Tags), "cgo")
	return rule.Applies(build) && rule.Applies(withCgo)
}

// callsAny reports whether the code of caller has a call of one of the callees.
func (m *Matcher) callsAny(caller Func, callees map[Func]bool) bool {
	if len(callees) == 0 {
		return false
	}
	for _, pkg := range m.variants[caller.Package] {
		for _, d := range pkg.DeclsNamed(caller.Name) {
			for _, fn := range pkg.FuncsOf(pkg, d) {
				for site := range fn.Sites {
					linkPath, name := sym.Split(site.Callee)
					if home := pkg.Lookup(linkPath); home != nil && callees[Func{home.Path, name}] {
						return true
					}
				}
			}
		}
	}
	return false
}
