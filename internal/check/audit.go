package check

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/internal/textfile"
	"github.com/gcgate/gcgate/policy"
)

// audit accounts for the patterns and names that matched nothing in the build.
func (j *judge) audit(catalog Catalog) {
	decls := newDeclCache(catalog, j.prog)
	for gate, r := range j.gates.rules {
		a := &auditor{judge: j, decls: decls, gate: gate, rule: r}
		outside := 0
		for _, pattern := range r.Packages {
			if slices.ContainsFunc(j.prog.Packages, func(pkg *program.Package) bool { return pattern.Match(pkg.Package, gate.Dir) }) {
				continue
			}
			if len(decls.packages(pattern, gate.Dir)) == 0 {
				a.noPackage(pattern)
				return
			}
			outside++
			if why := fmt.Sprintf("%q is not part of this build", pattern.Text); gate == j.gates[0] {
				j.noteSkip(why)
			} else {
				j.noteSkip(a.at(0).File + ": " + why)
			}
		}
		before := j.result.Summary.Skipped
		for i, g := range selectors(r) {
			if !j.matched[selector{r, i}] {
				a.unmatched(g, outside > 0)
			}
		}
		a.staleHot()
		a.staleExcludes()
		a.staleCallees()
		if j.result.Summary.Skipped == before {
			j.result.Summary.Skipped += outside * len(r.Terms)
		}
	}
}

// An auditor looks for the stale names of one rule.
type auditor struct {
	*judge
	decls *declCache
	gate  *Gate
	rule  *policy.Rule
}

func (a *auditor) noPackage(pattern policy.Pattern) {
	message := fmt.Sprintf("the pattern %q matches no package: if the package has moved, update the rule", pattern.Text)
	if local, err := policy.NewPattern("./"+pattern.Text, 0); err == nil && !pattern.Relative && len(a.decls.packages(local, a.gate.Dir)) > 0 {
		message = fmt.Sprintf("the pattern %q matches no package: did you mean %q?", pattern.Text, local.Text)
	}
	a.prog.Fail(textfile.Errorf(a.gate.File, pattern.Line, "%s", message))
}

// packages yields those of the rule, in the build or not.
func (a *auditor) packages(yield func(policy.Package) bool) {
	for _, pattern := range a.rule.Packages {
		for _, u := range a.decls.packages(pattern, a.gate.Dir) {
			if !yield(u) {
				return
			}
		}
	}
}

// find reports whether accept takes a function in the rule's packages that g names.
func (a *auditor) find(g policy.Glob, accept func(policy.Package, *source.Func) bool) bool {
	for u := range a.packages {
		if slices.ContainsFunc(a.decls.candidates(u, g), func(d *source.Func) bool { return Selects(g, d) && accept(u, d) }) {
			return true
		}
	}
	return false
}

func anyFunc(policy.Package, *source.Func) bool { return true }

// at places a line of the policy.
func (a *auditor) at(line int) finding.Location {
	return a.locate(source.Pos{File: filepath.Join(a.gate.Dir, filepath.Base(a.gate.File)), Line: line})
}

// stale reports a line of the policy, once for each of the terms.
func (a *auditor) stale(line int, level policy.Level, terms []policy.Term, message, hint string) {
	for _, t := range terms {
		a.result.Findings = append(a.result.Findings, a.finding(line, level, t.Check, message, hint))
	}
}

func (a *auditor) finding(line int, level policy.Level, check, message, hint string) finding.Finding {
	return finding.Finding{Status: finding.Unproven, Level: level, Check: check, Rule: a.rule.Name, Location: a.at(line), Message: message, Hint: hint}
}

func (a *auditor) unmatched(g policy.Glob, outside bool) {
	r := a.rule
	// The catalog does not say which packages are commands.
	if a.find(g, func(u policy.Package, d *source.Func) bool {
		return selects(r, g, d, u.Path, "main") && keepsAlive(g, d)
	}) {
		a.result.Summary.Skipped += len(r.Terms)
		if !outside {
			a.noteSkip(fmt.Sprintf("%s:%d selects only functions that are not part of this build", a.at(g.Line).File, g.Line))
		}
		return
	}
	switch {
	case r.Hot != nil:
		a.stale(r.Hot.Line, r.Level, r.Terms, fmt.Sprintf("the hot functions of %s match no function in %s", r.Hot.Profile, r.Packages),
			"record a new profile, or widen packages or percent")
	case len(r.Funcs) == 0:
		a.stale(g.Line, r.Level, r.Terms, fmt.Sprintf("the rule selects no function in %s", r.Packages), "update packages or exclude")
	case a.find(g, anyFunc):
		a.stale(g.Line, r.Level, r.Terms, fmt.Sprintf("%q matches no function in %s outside tests", g.Text, r.Packages),
			updateRule+`; to select test code, name it in full, or start with "Test" or "Benchmark"`)
	default:
		a.stale(g.Line, r.Level, r.Terms, fmt.Sprintf("%q matches no function in %s", g.Text, r.Packages), didYouMean(a.suggest(g)))
	}
}

// keepsAlive reports whether d shows that g is not stale. The tests of a function
// keep its old name, so one counts only for a glob that is clearly meant for it.
func keepsAlive(g policy.Glob, d *source.Func) bool {
	return !d.Test || g.Exact() || strings.HasSuffix(g.String(), ".*") && strings.Count(g.String(), "*") == 1 ||
		slices.ContainsFunc([]string{"Test", "Benchmark", "Fuzz", "Example"}, func(kind string) bool { return strings.HasPrefix(g.String(), kind) })
}

func (a *auditor) staleExcludes() {
	for _, g := range a.rule.Exclude {
		// A hot rule excludes what is gone, to go on using its profile.
		if !a.find(g, anyFunc) && !isInProfile(a.rule.Hot, g) {
			message := fmt.Sprintf("%q in exclude matches no function in %s", g.Text, a.rule.Packages)
			a.stale(g.Line, policy.Warning, a.rule.Terms[:1], message, didYouMean(a.suggest(g)))
		}
	}
}

const updateRule = "if it was renamed or removed, update the rule"

func didYouMean(name string) string {
	if name == "" {
		return updateRule
	}
	return fmt.Sprintf("did you mean %q? I%s", name, updateRule[1:])
}

// suggest returns the function in the rule's packages that g was probably meant to be, or "".
func (a *auditor) suggest(g policy.Glob) string {
	key := fmt.Sprint(a.gate.Dir, a.rule.Packages)
	if a.decls.spellings[key] == nil {
		var names []string
		for u := range a.packages {
			for _, d := range a.decls.index(u).all {
				names = append(names, sym.PlainName(d.Name))
			}
		}
		a.decls.spellings[key] = spell.NewIndex(names)
	}
	return a.decls.spellings[key].Suggest(g.String())
}
