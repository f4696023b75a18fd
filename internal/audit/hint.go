package audit

import (
	"cmp"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/policy"
)

// This file works out what a stale name was meant to be. No verdict depends on it.

const updateRule = "if it was renamed or removed, update the rule"

// mostSuggestions is how many stale names of a run get a suggestion. Each is compared with every name that is near it.
const mostSuggestions = 20

// suggest returns a hint with the word that is most like typo, or "" if none is close.
func (n *names) suggest(typo string, words func() []string) string {
	n.suggestions++
	if n.suggestions > mostSuggestions {
		return ""
	}
	word, edits := spell.Nearest(typo, words())
	if word == "" || edits > max(len(typo), len(word))/2 {
		return ""
	}
	return fmt.Sprintf("did you mean %q? If it was renamed or removed, update the rule", word)
}

// spellings returns the names of the packages, each after the qualifier. values adds variables and fields.
func (n *names) spellings(qualifier string, values bool, packages ...policy.Package) (words []string) {
	for _, u := range packages {
		for c := range n.calleesOf(u, "") {
			if !c.isTest && (values || !c.isValue) {
				words = append(words, qualifier+c.name)
			}
		}
	}
	return words
}

// funcHint says what to write in place of a glob, in funcs or exclude, that selects nothing.
func (a *Auditor) funcHint(packages iter.Seq[policy.Package], g policy.Glob) string {
	words := func() []string { return a.names.spellings("", false, slices.Collect(packages)...) }
	return cmp.Or(a.names.suggest(g.String(), words), updateRule)
}

// calleeHint says what to write in place of a callee that names nothing.
func (a *Auditor) calleeHint(q query) string {
	text := q.glob.String()
	switch {
	case q.isList():
		return `write each callee as an item of its own: ["a.F", "b.G"]`
	case q.isFilePath():
		return fmt.Sprintf("write an import path or its last element, and no folder: %q", path.Base(strings.ReplaceAll(text, `\`, "/")))
	case !q.values && a.names.exists(query{q.glob, q.homes, true}):
		return "machine code does not name what is called through an interface, field or variable: name the functions behind it, or require nodynamic"
	}
	// The name of a package alone, such as "fmt", is meant for all of its functions.
	if text == q.importPath() {
		for u := range a.names.startingWith(text) {
			if slices.Contains(rules.Qualifiers(u.Path), text+".") {
				return fmt.Sprintf("did you mean %q?", text+".*")
			}
		}
	}
	hint := a.names.suggest(strings.TrimRight(text, "*"), func() []string { return a.names.spellingsNear(q) })
	return cmp.Or(hint, updateRule+"; a package outside the build list needs its full import path")
}

// spellingsNear returns the names among which to look for what the glob was meant to be. If its
// qualifier is right, those are of the packages that it names. If not, the slip may be in
// the qualifier, or the glob may be a bare name.
func (n *names) spellingsNear(q query) (words []string) {
	qualifier := q.importPath() + "."
	for u := range n.packagesNamed(q) {
		if slices.Contains(rules.Qualifiers(u.Path), qualifier) {
			words = append(words, n.spellings(qualifier, q.values, u)...)
		}
	}
	if words != nil {
		return words
	}
	for u := range n.startingWith("") {
		for _, other := range rules.Qualifiers(u.Path) {
			if strings.HasPrefix(q.glob.String(), qualifier) && isSlip(qualifier, other) {
				words = append(words, n.spellings(other, q.values, u)...)
			}
		}
	}
	return append(words, n.spellings("", q.values, slices.Collect(q.homes)...)...)
}
