package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/policy"
)

// This file works out what a callee that names nothing was meant to be.

// hint says what to write in place of a glob that names nothing.
func (s calleeSearch) hint() string {
	text := s.glob.String()
	switch {
	case s.holdsSeveral():
		return `write each callee as an item of its own: ["a.F", "b.G"]`
	case s.isMalformed():
		return fmt.Sprintf("write an import path or its last element, and no folder: %q", path.Base(strings.ReplaceAll(text, `\`, "/")))
	case !s.values && calleeSearch{s.judge, s.glob, s.homes, true}.exists():
		return "machine code does not name what is called through an interface, field or variable: name the functions behind it, or require nodynamic"
	}
	if whole, err := policy.NewGlob(text+".*", 0); err == nil && s.glob.Exact() && s.importPath() == text {
		for u := range (calleeSearch{s.judge, whole, s.homes, false}).packages {
			if slices.Contains(qualifiers(u.Path), text+".") {
				return fmt.Sprintf("did you mean %q?", whole)
			}
		}
	}
	if name := s.spellings().Suggest(strings.TrimRight(text, "*")); name != "" {
		return didYouMean(name)
	}
	return updateRule + "; a package outside the build list needs its full import path"
}

// A qualified is a package, with what a glob would write before its names.
type qualified struct {
	policy.Package
	qualifier string
}

// nearby returns the packages that the glob names. If it names none, it returns
// those of its bare names, and those whose names are close to its first word.
func (s calleeSearch) nearby() (packages []qualified) {
	text, importPath := s.glob.String(), s.importPath()
	for u := range s.packages {
		if i := slices.IndexFunc(qualifiers(u.Path), func(q string) bool { return strings.HasPrefix(text, q) }); i >= 0 {
			packages = append(packages, qualified{u, qualifiers(u.Path)[i]})
		}
	}
	if packages != nil {
		return packages
	}
	for u := range s.homes {
		packages = append(packages, qualified{u, ""})
	}
	if s.library != nil && strings.HasPrefix(text, importPath+".") {
		for u := range s.library.Importable("") {
			for _, qualifier := range qualifiers(u.Path) {
				if _, edits := spell.Nearest(importPath+".", []string{qualifier}); edits <= 2 {
					packages = append(packages, qualified{u, qualifier})
				}
			}
		}
	}
	return packages
}

func (s calleeSearch) spellings() *spell.Index {
	packages := s.nearby()
	key := fmt.Sprint(packages, s.values)
	if s.callees.spellings[key] == nil {
		var words []string
		for _, u := range packages {
			for d := range s.declaredIn(u.Package, "") {
				if s.accepts(d) && !d.isTest {
					words = append(words, u.qualifier+d.name)
				}
			}
		}
		s.callees.spellings[key] = spell.NewIndex(words)
	}
	return s.callees.spellings[key]
}
