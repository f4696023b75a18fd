// Package audit finds the names in a policy that match nothing.
//
// A rule that names a function which has been renamed would assert nothing, and pass for
// ever. So every name in a policy has to match something: the patterns in packages, the
// globs in funcs and exclude, the functions of a profile, and the callees in forbid_calls
// and trust. One that does not is stale, and is reported as unproven at its line.
//
// The build alone cannot tell a stale name from a good one. A function may be in a file
// for another platform, in a test, or in a package that was not built this time, and a
// forbidden callee is usually in a package that nothing imports. So the audit asks the
// host, through a Catalog of the rule's own packages and a Library of all that could be
// imported. A name that exists but is outside the build counts as skipped.
//
// Both read source from disk, which is the slow part. The audit therefore looks only for
// the names that the build has not matched already, and parses only the files that spell
// them.
package audit

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/textfile"
	"github.com/gcgate/gcgate/policy"
)

// A Catalog knows the packages and functions that exist, whether or not they are in a
// build. It may also be a Library.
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

// An Auditor audits one round of a program.
type Auditor struct {
	// Findings are the stale names that have been found so far.
	Findings []finding.Finding
	// Skipped counts the assertions about code outside the build, and Skips says why.
	Skipped int
	Skips   []string

	prog  *program.Program
	rules *rules.Set
	names *names
	// unused holds the results of StaysGeneric.
	unused map[source.Name]bool
}

// New returns an auditor. The catalog may be nil.
func New(prog *program.Program, set *rules.Set, catalog Catalog) *Auditor {
	library, _ := catalog.(Library)
	n := &names{prog: prog, catalog: catalog, library: library, asked: map[policy.Package]int{}, indexes: map[policy.Package]*rules.Index{}}
	return &Auditor{prog: prog, rules: set, names: n, unused: map[source.Name]bool{}}
}

// Policies audits every rule. It needs a catalog, and is for after the checks have run,
// when the rules have been applied to every package of the build.
func (a *Auditor) Policies() {
	for p, r := range a.rules.Rules {
		outside, err := a.patternsOutside(p, r)
		if err != nil {
			a.prog.Fail(err)
			return
		}
		packages, before := a.names.packagesOf(r, p.Dir), a.Skipped
		for i, g := range rules.Selectors(r) {
			if !a.rules.Matched(r, i) {
				a.unmatched(r, packages, g, outside > 0)
			}
		}
		a.auditHot(r, packages)
		a.auditExcludes(r, packages)
		a.auditCallees(r, packages)
		// A rule whose names all matched has still not been applied to the packages outside.
		if a.Skipped == before {
			a.Skipped += outside * len(r.Terms)
		}
	}
}

// patternsOutside counts the patterns of r that match packages, but none of the build.
// A pattern that matches no package at all is an error.
func (a *Auditor) patternsOutside(p *policy.Policy, r *policy.Rule) (outside int, err error) {
	for _, pattern := range r.Packages {
		if slices.ContainsFunc(a.prog.Packages, func(pkg *program.Package) bool {
			// Rules do not apply to a package that only a probe imports.
			return (!pkg.ProbesOnly || pkg.Test) && pattern.Match(pkg.Package, p.Dir)
		}) {
			continue
		}
		if len(a.names.matching(pattern, p.Dir)) == 0 {
			return 0, textfile.Errorf(p.File, pattern.Line, "the pattern %q matches no package: %s", pattern.Text, a.patternHint(pattern, p.Dir))
		}
		outside++
		why := fmt.Sprintf("%q is not part of this build", pattern.Text)
		if !a.rules.IsFirst(p) {
			why = a.rules.LocateLine(r, 0).File + ": " + why
		}
		a.Skips = append(a.Skips, why)
	}
	return outside, nil
}

func (a *Auditor) patternHint(pattern policy.Pattern, root string) string {
	// People write "util" for "./util".
	local, err := policy.NewPattern("./"+pattern.Text, 0)
	if err == nil && !pattern.Relative && len(a.names.matching(local, root)) > 0 {
		return fmt.Sprintf("did you mean %q?", local.Text)
	}
	return "if the package has moved, update the rule"
}

// report adds a finding at a line of r's policy, once for each of the terms.
func (a *Auditor) report(r *policy.Rule, line int, level policy.Level, terms []policy.Term, message, hint string) {
	for _, t := range terms {
		a.Findings = append(a.Findings, finding.Finding{
			Status: finding.Unproven, Level: level, Check: t.Check, Rule: r.Name,
			Location: a.rules.LocateLine(r, line), Message: message, Hint: hint,
		})
	}
}

// unmatched accounts for a selector that matched no function of the build. explained
// says that a reason for skipping a part of the rule has been given already.
func (a *Auditor) unmatched(r *policy.Rule, packages iter.Seq[policy.Package], g policy.Glob, explained bool) {
	// Every package has an initialiser, whether or not it declares an init function.
	exists, existsInTests := r.Hot == nil && a.rules.SelectsInitialiser(r, g), false
	for u, d := range a.names.selected(packages, g) {
		// The catalog does not say which packages are commands, so any may be "main" in a profile.
		if rules.Takes(r, g, d, u.Path, "main") && rules.KeepsAlive(g, d) {
			exists = true
			break
		}
		existsInTests = true
	}
	switch {
	case exists:
		a.Skipped += len(r.Terms)
		if !explained {
			a.Skips = append(a.Skips, fmt.Sprintf("%s:%d selects only functions that are not part of this build", a.rules.LocateLine(r, g.Line).File, g.Line))
		}
	case r.Hot != nil:
		a.report(r, r.Hot.Line, r.Level, r.Terms, fmt.Sprintf("the hot functions of %s match no function in %s", r.Hot.Profile, r.Packages),
			"record a new profile, or widen packages or percent")
	case len(r.Funcs) == 0:
		a.report(r, g.Line, r.Level, r.Terms, fmt.Sprintf("the rule selects no function in %s", r.Packages), "update packages or exclude")
	case existsInTests:
		a.report(r, g.Line, r.Level, r.Terms, fmt.Sprintf("%q matches no function in %s outside tests", g.Text, r.Packages),
			updateRule+`; to select test code, name it in full, or start with "Test" or "Benchmark"`)
	default:
		a.report(r, g.Line, r.Level, r.Terms, fmt.Sprintf("%q matches no function in %s", g.Text, r.Packages), a.funcHint(packages, g))
	}
}

// auditExcludes only warns, since a stale exclude makes a rule no weaker.
func (a *Auditor) auditExcludes(r *policy.Rule, packages iter.Seq[policy.Package]) {
	for _, g := range r.Exclude {
		// A hot rule excludes a function that is gone, to go on using its profile.
		if !a.names.declares(packages, g) && !isInProfile(r.Hot, g) {
			message := fmt.Sprintf("%q in exclude matches no function in %s", g.Text, r.Packages)
			a.report(r, g.Line, policy.Warning, r.Terms[:1], message, a.funcHint(packages, g))
		}
	}
}

// HasNamesake reports whether a function name, such as "(*T).M", has the same last part
// as one in another package than importPath, of a main module or under a rule.
// Letter case is ignored, since a function that moves is often exported. It needs a library.
func (a *Auditor) HasNamesake(importPath, name string) bool {
	packages := slices.Collect(a.names.library.MainPackages())
	for p, r := range a.rules.Rules {
		packages = slices.AppendSeq(packages, a.names.packagesOf(r, p.Dir))
	}
	name = strings.ToLower(sym.LastName(name))
	mentions := func(src []byte) bool { return bytes.Contains(bytes.ToLower(src), []byte(name)) }
	seen := map[string]bool{importPath: true}
	for _, u := range packages {
		if seen[u.Path] {
			continue
		}
		seen[u.Path] = true
		for f := range a.names.library.Outlines(u, mentions) {
			if slices.ContainsFunc(f.Funcs, func(d *source.Func) bool { return strings.EqualFold(sym.LastName(d.Name), name) }) {
				return true
			}
		}
	}
	return false
}
