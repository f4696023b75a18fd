package check

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/internal/textfile"
	"github.com/gcgate/gcgate/policy"
)

// A Catalog knows the packages and functions that exist, whether or not they
// are in a build. It tells a skipped name from a stale one.
type Catalog interface {
	// Packages returns at least the packages that a pattern matches. A relative
	// one starts at the folder root.
	Packages(pattern policy.Pattern, root string) ([]policy.Package, error)
	// Decls returns at least the functions in u, under any build constraint,
	// whose declarations contain needle.
	Decls(u policy.Package, needle string) ([]*source.Func, error)
}

// audit accounts for the patterns and names that matched nothing in the build.
func (j *judge) audit(catalog Catalog) {
	for gate, r := range j.gates.rules {
		a := &auditor{judge: j, catalog: catalog, gate: gate, rule: r}
		outside := 0
		for _, pattern := range r.Packages {
			if slices.ContainsFunc(j.prog.Packages, func(pkg *program.Package) bool { return pattern.Match(pkg.Package, gate.Dir) }) {
				continue
			}
			if len(a.packages(pattern)) == 0 {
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
		if r.Hot != nil {
			a.staleHot()
		}
		if j.result.Summary.Skipped == before {
			j.result.Summary.Skipped += outside * len(r.Terms)
		}
	}
}

type auditor struct {
	*judge
	catalog Catalog
	gate    *Gate
	rule    *policy.Rule
}

func (a *auditor) packages(pattern policy.Pattern) []policy.Package {
	units, err := a.catalog.Packages(pattern, a.gate.Dir)
	a.prog.Fail(err)
	return slices.DeleteFunc(slices.Clone(units), func(u policy.Package) bool { return !pattern.Match(u, a.gate.Dir) })
}

func (a *auditor) noPackage(pattern policy.Pattern) {
	message := fmt.Sprintf("the pattern %q matches no package: if the package has moved, update the rule", pattern.Text)
	if local, err := policy.NewPattern("./"+pattern.Text, 0); err == nil && !pattern.Relative && len(a.packages(local)) > 0 {
		message = fmt.Sprintf("the pattern %q matches no package: did you mean %q?", pattern.Text, local.Text)
	}
	a.prog.Fail(textfile.Errorf(a.gate.File, pattern.Line, "%s", message))
}

// find reports whether accept takes a function in the rule's packages.
func (a *auditor) find(needle string, accept func(policy.Package, *source.Func) bool) bool {
	for _, pattern := range a.rule.Packages {
		for _, u := range a.packages(pattern) {
			decls, err := a.catalog.Decls(u, needle)
			a.prog.Fail(err)
			if slices.ContainsFunc(decls, func(d *source.Func) bool { return accept(u, d) }) {
				return true
			}
		}
	}
	return false
}

func (a *auditor) finding(line int) Finding {
	return Finding{Status: Unproven, Level: a.rule.Level, Rule: a.rule.Name, Location: a.at(line)}
}

// at places a line of the policy.
func (a *auditor) at(line int) Location {
	return a.locate(source.Pos{File: filepath.Join(a.gate.Dir, filepath.Base(a.gate.File)), Line: line})
}

func (a *auditor) unmatched(g policy.Glob, outside bool) {
	r := a.rule
	// The catalog does not say which packages are commands.
	selected := func(u policy.Package, d *source.Func) bool { return selects(r, g, d, u.Path, "main") }
	if a.find(needle(g), selected) {
		a.result.Summary.Skipped += len(r.Terms)
		if !outside {
			a.noteSkip(fmt.Sprintf("%s:%d selects only functions that are not part of this build", a.at(g.Line).File, g.Line))
		}
		return
	}
	f := a.finding(g.Line)
	switch {
	case r.Hot != nil:
		f.Line, f.Hint = r.Hot.Line, "record a new profile, or widen packages or percent"
		f.Message = fmt.Sprintf("the hot functions of %s match no function in %s", r.Hot.Profile, r.Packages)
	case len(r.Funcs) == 0:
		f.Message, f.Hint = fmt.Sprintf("the rule selects no function in %s", r.Packages), "update packages or exclude"
	default:
		f.Message, f.Hint = fmt.Sprintf("%q matches no function in %s", g.Text, r.Packages), "if it was renamed or removed, update the rule"
		var names []string
		a.find("", func(_ policy.Package, d *source.Func) bool {
			names = append(names, sym.PlainName(d.Name))
			return false
		})
		if nearest, edits := spell.Nearest(g.String(), names); nearest != "" && edits <= max(len(g.String()), len(nearest))/2 {
			f.Hint = fmt.Sprintf("did you mean %q? %s", nearest, "If it was renamed or removed, update the rule")
		}
	}
	for _, t := range r.Terms {
		f.Check = t.Check
		a.result.Findings = append(a.result.Findings, f)
	}
}
