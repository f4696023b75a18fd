package audit

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/asm"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/policy"
)

// This file finds the callees, in forbid_calls and trust, that name nothing.

// auditCallees audits the callees of a rule. It leaves a rule with when to the builds
// that it applies to, since another Go release has other functions.
func (a *Auditor) auditCallees(r *policy.Rule, packages iter.Seq[policy.Package]) {
	if r.When != nil && !a.rules.Applied(r) {
		return
	}
	for _, t := range r.Terms {
		for _, g := range calleesIn(t) {
			if q := (query{glob: g, homes: packages}); !a.names.exists(q) {
				a.report(r, g.Line, r.Level, []policy.Term{t}, fmt.Sprintf("%q names no function", g.Text), a.calleeHint(q))
			}
		}
	}
	// A stale trust makes a rule no weaker, so it is only a warning.
	for _, g := range r.Trust {
		if q := (query{glob: g, homes: packages, values: true}); !a.names.exists(q) {
			a.report(r, g.Line, policy.Warning, r.Terms[:1], fmt.Sprintf("%q in trust names nothing", g.Text), a.calleeHint(q))
		}
	}
}

// calleesIn returns the callees that a term names: its globs, or the operands of the calls in
// forbid_instructions. Where require_instructions has a stale one, it fails by itself.
func calleesIn(t policy.Term) []policy.Glob {
	if t.Check != "forbid_instructions" {
		return t.Globs
	}
	var globs []policy.Glob
	for _, re := range t.Regexps {
		pattern, err := asm.Compile(re.String())
		if err != nil {
			continue // The check reports that.
		}
		for _, text := range pattern.Callees() {
			if g, err := policy.NewGlob(text, t.Line); err == nil {
				globs = append(globs, g)
			}
		}
	}
	return globs
}

// Directives audits the callees that the directives of pkg name.
func (a *Auditor) Directives(pkg *program.Package) {
	homes := slices.Values([]policy.Package{pkg.Package})
	for _, f := range a.rules.Of(pkg).Funcs {
		for _, assertion := range f.Assertions {
			if !assertion.IsDirective() {
				continue
			}
			callees := calleesIn(assertion.Term)
			i := slices.IndexFunc(callees, func(g policy.Glob) bool { return !a.names.exists(query{glob: g, homes: homes}) })
			if i < 0 {
				continue
			}
			q := query{glob: callees[i], homes: homes}
			assertion.Outcome.Failed = true
			a.Findings = append(a.Findings, finding.Finding{
				Status: finding.Unproven, Level: policy.Error, Check: assertion.Check, Package: pkg.Path, Func: f.Decl.Name,
				Location: a.rules.Locate(source.Pos{File: f.Decl.File, Line: q.glob.Line}),
				Message:  fmt.Sprintf("%q names no function", q.glob.Text), Hint: a.calleeHint(q),
			})
		}
	}
}

// ConditionalRules audits the callees of the rules whose when is true for pkg. It is for
// a single compile: the wrapper audits the policy before it knows the release and the
// target, and so has had to leave these rules out. It needs a catalog.
func (a *Auditor) ConditionalRules(pkg *program.Package) {
	done := map[*policy.Rule]bool{}
	for _, f := range a.rules.Of(pkg).Funcs {
		for _, assertion := range f.Assertions {
			if r := assertion.Rule; r.When != nil && !done[r] && calleesIn(assertion.Term) != nil {
				done[r] = true
				a.auditCallees(r, a.names.packagesOf(r, a.rules.PolicyOf(r).Dir))
			}
		}
	}
}

// A query asks whether a glob names a callee.
type query struct {
	glob policy.Glob
	// homes are the packages whose names need no qualifier.
	homes iter.Seq[policy.Package]
	// values says that a variable, a field or the method of an interface will do.
	values bool
}

// accepts reports whether c is the right sort of thing. A wildcard is not meant for a test.
func (q query) accepts(c callee) bool {
	return (q.values || !c.isValue) && (q.glob.Exact() || !c.isTest)
}

// importPath returns the package that the glob spells before any wildcard, such as
// "encoding/json" for "encoding/json.Decoder.*".
func (q query) importPath() string {
	dir, last := path.Split(rules.Prefix(q.glob))
	last, _, _ = strings.Cut(last, ".")
	return strings.TrimSuffix(dir+last, "/")
}

// isFilePath recognises a callee that is written with a folder, such as "./util.Slow".
func (q query) isFilePath() bool {
	text := q.glob.String()
	return text[0] == '.' || text[0] == '/' || strings.Contains(text, `\`)
}

// isList recognises several callees in one string, such as "fmt.* util.*".
func (q query) isList() bool {
	words := strings.FieldsFunc(sym.StripTypeArgs(q.glob.Text), func(c rune) bool { return strings.ContainsRune(" |;", c) })
	return len(words) > 1 && !strings.Contains(q.glob.Text, "(")
}

// exists reports whether the glob names something, or might in a package that is out of view.
// It tries three readings in turn:
//
//	"json.Marshal"           a name in a package that exists
//	"Decoder.fill"           a bare name in one of the rule's own packages
//	"example.com/log.Print"  a name in a module that is no dependency
//
// The last cannot be confirmed, so it is accepted only if it is not a slip for one of the others.
func (n *names) exists(q query) bool {
	text := q.glob.String()
	// No Go source declares C's functions, or the compiler's. The runtime's vary with the release.
	if strings.HasPrefix(text, "C.") || sym.IsTypeFunc(text) || sym.Kind(strings.TrimRight(text, "*")) != "" {
		return true
	}
	hasPackage := false
	for u := range n.packagesNamed(q) {
		// A module that is not on disk may declare anything.
		if u.Dir == "" || n.declaresCallee(q, u, rules.Qualifiers(u.Path)) {
			return true
		}
		hasPackage = true
	}
	switch {
	case !strings.Contains(text, "/") && n.isInHomes(q):
		return true
	case q.isFilePath() || q.isList():
		return false
	case n.library == nil:
		// Only the packages of the build are in view, so any other may have it.
		return !hasPackage && strings.ContainsAny(text, ".*") || strings.HasPrefix(text, "*")
	}
	return !hasPackage && n.isOutsideBuildList(q)
}

// isInHomes reports whether the glob names something in one of its homes. A command may also be called main.
func (n *names) isInHomes(q query) bool {
	for u := range q.homes {
		if n.declaresCallee(q, u, []string{"", "main."}) {
			return true
		}
	}
	return false
}

// isOutsideBuildList reports whether the glob has the full path of a package that the
// module does not depend on. A policy may forbid that, to keep it out. A slip in the path
// of a package that does exist must not pass for one.
func (n *names) isOutsideBuildList(q query) bool {
	importPath := q.importPath()
	host, _, hasSlash := strings.Cut(q.glob.String(), "/")
	if !hasSlash || !strings.Contains(host, ".") || importPath == q.glob.String() {
		return false
	}
	if _, inMainModule := n.library.Vacant(importPath); inMainModule {
		return false
	}
	// Another major version, as in "example.com/dep/v2", is no slip.
	if sym.LastElement(importPath) != path.Base(importPath) {
		return true
	}
	for u := range n.library.Importable(importPath) {
		if path.Dir(u.Path) == path.Dir(importPath) && isSlip(importPath, u.Path) {
			return false
		}
	}
	return true
}

// isSlip reports whether two words differ by no more than a slip of the hand.
func isSlip(a, b string) bool {
	_, edits := spell.Nearest(a, []string{b})
	return edits <= 2
}

// packagesNamed yields the packages that the glob's qualifier can stand for, those of
// the build first.
func (n *names) packagesNamed(q query) iter.Seq[policy.Package] {
	return func(yield func(policy.Package) bool) {
		seen := map[string]bool{}
		visit := func(u policy.Package) (more bool) {
			if seen[u.Path] || !rules.MayName(q.glob, u.Path) {
				return true
			}
			seen[u.Path] = true
			return yield(u)
		}
		for _, pkg := range n.prog.Packages {
			// Bazel may have no source of a package.
			if len(pkg.Source.Files) > 0 && !visit(pkg.Package) {
				return
			}
		}
		if !strings.ContainsAny(q.glob.String(), ".*") {
			return
		}
		for u := range n.startingWith(q.importPath()) {
			if !visit(u) {
				return
			}
		}
	}
}

// declaresCallee reports whether the glob names something in u, after one of the qualifiers.
func (n *names) declaresCallee(q query, u policy.Package, qualifiers []string) bool {
	// A closure goes by the function that holds it. A glob of which that leaves nothing names nothing.
	g, err := policy.NewGlob(sym.TrimClosureGlob(q.glob.String()), 0)
	if err != nil {
		return false
	}
	for _, qualifier := range qualifiers {
		// What the glob spells after the qualifier is the start of every name that it can match.
		prefix, qualified := strings.CutPrefix(rules.Prefix(g), qualifier)
		if !qualified && !strings.HasPrefix(qualifier, prefix) {
			continue
		}
		keyword := rules.Keyword(g)
		if keyword == "" && qualified && qualifier != "" && !strings.Contains(prefix, ".") {
			keyword = prefix // It is "mapaccess" for "runtime.mapaccess*".
		}
		for c := range n.calleesOf(u, keyword) {
			if q.accepts(c) && g.Match(qualifier+c.name) {
				return true
			}
		}
	}
	// A type also has the methods of what it embeds, which no declaration names after it.
	members := rules.Members(q.glob, qualifiers, u.Path, n.filesByPath)
	return slices.ContainsFunc(members, func(m source.Member) bool { return m.IsFunc || q.values })
}
