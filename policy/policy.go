// Package policy reads rules, directives and baselines, and judges facts by
// them. Judging is a pure function; the package starts no process.
package policy

import (
	"crypto/sha256"
	"fmt"
	"go/build/constraint"
	"maps"
	"regexp"
	"slices"
)

// FileName is the policy file that gcgate looks for.
const FileName = "gcgate.toml"

// A Policy is a set of rules and the debt that is excused.
type Policy struct {
	// File is where it was read from; empty where only directives are checked.
	File string
	// Dir is the absolute folder at which relative patterns and locations start.
	Dir      string
	Rules    []*Rule
	Baseline Debt
}

// A Rule asserts its terms of the functions that it selects.
type Rule struct {
	Name string
	// Line is where the rule starts in the policy file.
	Line     int
	Packages []Pattern
	// Funcs is empty for every function outside test files.
	Funcs   []Glob
	Exclude []Glob
	Hot     *Hot
	Terms   []Term
	Level   Level
	When    constraint.Expr
	InLoops bool
	Trust   []Glob
}

// A Term is a check with its argument, if it takes one.
type Term struct {
	Check   *Check
	Limit   int
	Globs   []Glob
	Regexps []*regexp.Regexp
}

// Digest identifies what p means, whatever its comments, layout and place.
func (p *Policy) Digest() [sha256.Size]byte {
	var text []byte
	for _, r := range p.Rules {
		text = fmt.Appendf(text, "rule %q %q %q %q %q %v %v %q\n", r.Name, r.Packages, r.Funcs, r.Exclude, r.Level, r.When, r.InLoops, r.Trust)
		for _, t := range r.Terms {
			text = fmt.Appendf(text, "%s %d %q %q\n", t.Check.Name, t.Limit, t.Globs, t.Regexps)
		}
		if r.Hot != nil {
			for _, pkg := range slices.Sorted(maps.Keys(r.Hot.Funcs)) {
				text = fmt.Appendf(text, "hot %q %q\n", pkg, r.Hot.Funcs[pkg])
			}
		}
	}
	return sha256.Sum256(append(text, p.Baseline.Format()...))
}

// Covers reports whether a rule names the package.
func (p *Policy) Covers(u *Unit) bool {
	return slices.ContainsFunc(p.Rules, p.covering(u))
}

// FollowsCalls reports whether a rule needs the code of the packages below u
// or, for nil, below any package.
func (p *Policy) FollowsCalls(u *Unit) bool {
	return slices.ContainsFunc(p.Rules, func(r *Rule) bool {
		return slices.ContainsFunc(r.Terms, func(t Term) bool { return t.Check.Name == noalloc }) && (u == nil || p.covering(u)(r))
	})
}

// covering returns the test of whether a rule names u.
func (p *Policy) covering(u *Unit) func(*Rule) bool {
	place := placeOf(u, p.Dir)
	return func(r *Rule) bool {
		return slices.ContainsFunc(r.Packages, func(pattern Pattern) bool { return pattern.matches(place) }) &&
			(r.Hot == nil || len(r.Hot.Funcs[u.LinkPath])+len(r.Hot.Funcs[u.Path]) > 0)
	}
}
