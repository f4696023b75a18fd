package check

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/policy"
)

// This file finds the callees, in forbid_calls and trust, that name nothing.

// staleCallees leaves a rule with when to the builds that it applies to, since
// another Go release has other functions.
func (a *auditor) staleCallees() {
	if a.rule.When != nil && !a.applied[a.rule] {
		return
	}
	for i, t := range a.rule.Terms {
		for _, g := range t.Globs {
			if search := (calleeSearch{a.judge, g, a.packages, false}); !search.exists() {
				a.stale(g.Line, a.rule.Level, a.rule.Terms[i:i+1], fmt.Sprintf("%q names no function", g.Text), search.hint())
			}
		}
	}
	for _, g := range a.rule.Trust {
		if search := (calleeSearch{a.judge, g, a.packages, true}); !search.exists() {
			a.stale(g.Line, policy.Warning, a.rule.Terms[:1], fmt.Sprintf("%q in trust names nothing", g.Text), search.hint())
		}
	}
}

// auditCallees does the same for the directives of pkg and, in a single compile,
// for the rules that its release and target have switched on.
func (j *judge) auditCallees(pkg *program.Package, single bool) {
	homes := slices.Values([]policy.Package{pkg.Package})
	done := map[*policy.Rule]bool{}
	for _, f := range j.obligationsOf(pkg).funcs {
		for _, a := range f.assertions {
			if a.Globs == nil || done[a.rule] || a.rule != j.directiveRule && (!single || a.rule.When == nil) {
				continue
			}
			if catalog, ok := j.library.(Catalog); ok && a.rule != j.directiveRule {
				done[a.rule] = true
				(&auditor{j, newDeclCache(catalog, j.prog), j.gateOf[a.rule], a.rule}).staleCallees()
			} else if search := (calleeSearch{j, a.Globs[0], homes, false}); a.rule == j.directiveRule && !search.exists() {
				j.newSubject(pkg, pkg, f.Func, nil, a).add(source.Pos{File: f.File, Line: a.Globs[0].Line},
					problem{status: finding.Unproven, final: true, message: fmt.Sprintf("%q names no function", a.Globs[0].Text), hint: search.hint()})
			}
		}
	}
}

// A calleeSearch looks for what a glob names.
type calleeSearch struct {
	*judge
	glob policy.Glob
	// homes are the packages in which a bare name will do.
	homes iter.Seq[policy.Package]
	// values says that a variable, a field or the method of an interface will do.
	values bool
}

func (s calleeSearch) exists() bool {
	text := s.glob.String()
	if strings.HasPrefix(text, "C.") || strings.HasPrefix(text, "type:") || sym.Kind(strings.TrimRight(text, "*")) != "" {
		return true
	}
	placed := false
	for u := range s.packages {
		if placed = true; u.Dir == "" || s.declares(u, qualifiers(u.Path)) {
			return true
		}
	}
	switch {
	case !strings.Contains(text, "/") && s.isInHomes():
		return true
	case s.isMalformed():
		return false
	case s.library == nil:
		return !placed && strings.ContainsAny(text, ".*") || strings.HasPrefix(text, "*")
	}
	return !placed && s.isElsewhere()
}

func (s calleeSearch) isInHomes() bool {
	for u := range s.homes {
		if s.declares(u, []string{"", "main."}) {
			return true
		}
	}
	return false
}

func (s calleeSearch) isMalformed() bool {
	text := s.glob.String()
	return text[0] == '.' || text[0] == '/' || strings.Contains(text, `\`) || s.holdsSeveral()
}

func (s calleeSearch) holdsSeveral() bool {
	words := strings.FieldsFunc(sym.StripTypeArgs(s.glob.Text), func(c rune) bool { return strings.ContainsRune(" |;", c) })
	return len(words) > 1 && !strings.Contains(s.glob.Text, "(")
}

// importPath returns the package that the glob spells before any wildcard.
func (s calleeSearch) importPath() string {
	start, _, _ := strings.Cut(s.glob.String(), "*")
	dir, last := path.Split(start)
	last, _, _ = strings.Cut(last, ".")
	return strings.TrimSuffix(dir+last, "/")
}

// isElsewhere reports whether the glob has the full path of a package outside the
// build list, as against a slip in the path of one inside.
func (s calleeSearch) isElsewhere() bool {
	importPath := s.importPath()
	host, _, full := strings.Cut(s.glob.String(), "/")
	if _, vacant := s.library.Vacant(importPath); !full || !strings.Contains(host, ".") || vacant || importPath == s.glob.String() {
		return false
	}
	for u := range s.library.Importable(importPath) {
		if _, edits := spell.Nearest(importPath, []string{u.Path}); edits <= 2 && path.Dir(u.Path) == path.Dir(importPath) && sym.LastElement(importPath) == path.Base(importPath) {
			return false
		}
	}
	return true
}

// packages yields those whose functions the glob could name with their package.
func (s calleeSearch) packages(yield func(policy.Package) bool) {
	seen := map[string]bool{}
	visit := func(u policy.Package) bool {
		if seen[u.Path] || !mayHold(s.glob, u.Path) {
			return true
		}
		seen[u.Path] = true
		return yield(u)
	}
	for _, pkg := range s.prog.Packages {
		// Bazel may have no source of it.
		if len(pkg.Source.Files) > 0 && !visit(pkg.Package) {
			return
		}
	}
	if s.library == nil || !strings.ContainsAny(s.glob.String(), ".*") {
		return
	}
	importPath := s.importPath()
	if known, ok := s.callees.importable[importPath]; ok {
		_ = slices.ContainsFunc(known, func(u policy.Package) bool { return !visit(u) })
		return
	}
	var known []policy.Package
	for u := range s.library.Importable(importPath) {
		if slices.ContainsFunc(qualifiers(u.Path), func(qualifier string) bool { return strings.HasPrefix(qualifier, importPath) }) {
			if known = append(known, u); !visit(u) {
				return
			}
		}
	}
	s.callees.importable[importPath] = known
}

// declares reports whether the glob names something in u, after one of the qualifiers.
func (s calleeSearch) declares(u policy.Package, qualifiers []string) bool {
	// A closure goes by the function that holds it.
	g, err := policy.NewGlob(sym.TrimClosure(strings.TrimSuffix(s.glob.String(), ".func*")), 0)
	if err != nil {
		return false
	}
	word := needle(g)
	// The end of the glob may be the start of a function's name.
	if typ, start, _ := strings.Cut(g.String()[strings.LastIndexByte(g.String(), '/')+1:], "."); word == "" && !strings.Contains(typ, "*") && strings.Count(start, ".") == 0 {
		word, _, _ = strings.Cut(start, "*")
	}
	for d := range s.declaredIn(u, word) {
		if s.accepts(d) && slices.ContainsFunc(qualifiers, func(qualifier string) bool { return g.Match(qualifier + d.name) }) {
			return true
		}
	}
	for member := range s.membersNamed(s.glob, u.Path, qualifiers, nil) {
		if member.IsFunc || s.values {
			return true
		}
	}
	return false
}
