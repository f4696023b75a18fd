// Package policy reads gcgate.toml: the rules, and what they select.
//
// A [Rule] selects packages by [Pattern] and functions by [Glob], and asserts one
// or more checks of them. Each check, with its argument, is a [Term]:
//
//	[[rule]]
//	packages = ["./codec/..."]
//	funcs    = ["Reader.*"]
//	require  = ["nobounds"]   # a term
//	max_cost = 60             # another
//
// The package knows no check itself. The caller of [Parse] says which there are.
//
// A mistake in a policy must not turn a rule off unnoticed. So Parse refuses unknown
// keys, empty lists and build tags that look misspelt, and names the line of each.
// It accepts differences that cannot be ambiguous, such as letter case in a key, or
// a single value in place of a list.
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

// A Policy is a set of rules.
type Policy struct {
	// File is where it was read from; empty where only directives are checked.
	File string
	// Dir is the absolute folder at which relative patterns and locations start.
	Dir   string
	Rules []*Rule
}

// A Rule asserts its terms of the functions that it selects. Its JSON has no
// lines, so that it stays the same when other rules move it.
type Rule struct {
	Name string
	// Line is where the rule starts in the policy file.
	Line     int `json:"-"`
	Packages []Pattern
	// Funcs is empty for every function outside test files.
	Funcs   []Glob
	Exclude []Glob
	Hot     *Hot
	Terms   []Term
	Level   Level
	When    constraint.Expr
	InLoops bool
	// Deep extends the checks of sites to all that the functions call.
	Deep  bool
	Trust []Glob
}

// A Term is a check with its argument, if it takes one.
type Term struct {
	Check string
	// Line is where it stands in the policy file.
	Line    int `json:"-"`
	Limit   int
	Globs   []Glob
	Regexps []*regexp.Regexp
}

// A Level says whether a finding fails the build.
type Level string

// The levels.
const (
	Error   Level = "error"
	Warning Level = "warning"
)

// A Check is something that a rule can assert.
type Check struct {
	Name     string
	Argument Argument
	// OnStatements marks a check of single sites, which a directive on a
	// statement, or in = "loops", can narrow.
	OnStatements bool
	// Deep marks a check that covers callees, or that deep = true can extend to them.
	Deep bool
}

// An Argument is the kind of value that a check takes as a key of a rule.
type Argument int

// The kinds of argument. A check without one goes in require.
const (
	NoArgument Argument = iota
	LimitArgument
	GlobsArgument
	RegexpsArgument
)

// Hot selects the functions that make up a share of a CPU profile.
type Hot struct {
	// Profile is a path relative to the policy's folder.
	Profile string
	Percent float64
	Line    int `json:"-"`
	// Funcs lists "T.M" and "F" names, sorted, by package path. The caller of
	// Parse fills it in from Profile.
	Funcs map[string][]string
}

// Covers reports whether r names pkg. Relative patterns start at the folder root.
func (r *Rule) Covers(pkg Package, root string) bool {
	return slices.ContainsFunc(r.Packages, func(pattern Pattern) bool { return pattern.Match(pkg, root) }) &&
		(r.Hot == nil || len(r.Hot.Funcs[pkg.LinkPath])+len(r.Hot.Funcs[pkg.Path]) > 0)
}

// Covers reports whether a rule names pkg.
func (p *Policy) Covers(pkg Package) bool {
	return slices.ContainsFunc(p.Rules, func(r *Rule) bool { return r.Covers(pkg, p.Dir) })
}

// Digest identifies what p means, whatever its comments, layout and place.
func (p *Policy) Digest() [sha256.Size]byte {
	var text []byte
	for _, r := range p.Rules {
		text = fmt.Appendf(text, "rule %q %q %q %q %q %v %v %v %q\n", r.Name, r.Packages, r.Funcs, r.Exclude, r.Level, r.When, r.InLoops, r.Deep, r.Trust)
		for _, t := range r.Terms {
			text = fmt.Appendf(text, "%s %d %q %q\n", t.Check, t.Limit, t.Globs, t.Regexps)
		}
		if r.Hot != nil {
			for _, pkg := range slices.Sorted(maps.Keys(r.Hot.Funcs)) {
				text = fmt.Appendf(text, "hot %q %q\n", pkg, r.Hot.Funcs[pkg])
			}
		}
	}
	return sha256.Sum256(text)
}
