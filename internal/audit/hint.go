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

// A wordList stands for the names of one package, each after a qualifier.
type wordList struct {
	pkg       policy.Package
	qualifier string
	// values says that the list has variables and fields too.
	values bool
}

// suggest returns a hint with the name in the lists that is most like typo, or "" if none
// is close. The stale names of one rule have the same lists, and so share an index.
func (n *names) suggest(typo string, lists []wordList) string {
	key := fmt.Sprint(lists)
	if n.spellings[key] == nil {
		var words []string
		for _, list := range lists {
			for c := range n.calleesOf(list.pkg).read("") {
				if !c.isTest && (list.values || !c.isValue) {
					words = append(words, list.qualifier+c.name)
				}
			}
		}
		n.spellings[key] = spell.NewIndex(words)
	}
	if word := n.spellings[key].Suggest(typo); word != "" {
		return fmt.Sprintf("did you mean %q? If it was renamed or removed, update the rule", word)
	}
	return ""
}

// unqualified returns the lists of the packages' bare names.
func unqualified(packages iter.Seq[policy.Package], values bool) (lists []wordList) {
	for u := range packages {
		lists = append(lists, wordList{u, "", values})
	}
	return lists
}

// funcHint says what to write in place of a glob, in funcs or exclude, that selects nothing.
func (a *Auditor) funcHint(packages iter.Seq[policy.Package], g policy.Glob) string {
	return cmp.Or(a.names.suggest(g.String(), unqualified(packages, false)), updateRule)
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
	hint := a.names.suggest(strings.TrimRight(text, "*"), a.names.listsNear(q))
	return cmp.Or(hint, updateRule+"; a package outside the build list needs its full import path")
}

// listsNear returns the lists in which to look for what the glob was meant to be. If its
// qualifier is right, those are the packages that it names. If not, the slip may be in
// the qualifier, or the glob may be a bare name.
func (n *names) listsNear(q query) (lists []wordList) {
	qualifier := q.importPath() + "."
	for u := range n.packagesNamed(q) {
		if slices.Contains(rules.Qualifiers(u.Path), qualifier) {
			lists = append(lists, wordList{u, qualifier, q.values})
		}
	}
	if lists != nil {
		return lists
	}
	lists = unqualified(q.homes, q.values)
	if !strings.HasPrefix(q.glob.String(), qualifier) {
		return lists
	}
	for u := range n.startingWith("") {
		for _, other := range rules.Qualifiers(u.Path) {
			if isSlip(qualifier, other) {
				lists = append(lists, wordList{u, other, q.values})
			}
		}
	}
	return lists
}
