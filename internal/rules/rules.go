// Package rules works out what is asserted of each function, and what is allowed in it.
//
// Assertions come from two places. A rule of a policy selects functions by glob:
//
//	[[rule]]
//	funcs = "Decoder.*"
//	require = "nobounds"
//
// and a directive stands in the source, on a function, a statement or a method of
// an interface:
//
//	//gcgate:nobounds
//	func (d *Decoder) next() byte
//
// Both become an Assertion: one check, of one function or a part of it. The checks
// therefore need not know where an assertion came from. An allow directive becomes
// an Allow, which excuses one check in a function or a statement.
//
// A Set does this one package at a time, and only when it is asked. Most packages of
// a build have no rule and no directive, and their source is never read. Of the others
// it parses only the files that spell a name that a rule selects.
//
// The Set also keeps count. Each assertion has an Outcome, which the checks fill in,
// and each allow knows whether it has excused anything. That is how a run can say how
// many assertions held, and warn of an allow that is no longer needed.
//
// This package runs no check. It knows the checks only by their Specs, and works with
// no policy at all: gcgate diff uses it that way, for the allows alone.
package rules

import (
	"path/filepath"
	"slices"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A Set holds the assertions and allows of one round of a program.
type Set struct {
	// Skips says why assertions were skipped. It can repeat itself.
	Skips []string
	// SwitchedOff lists the assertions that this build's flags have switched off. Another
	// build for the same target may have them, so their baseline entries must stay.
	SwitchedOff []FuncCheck

	prog     *program.Program
	policies []*policy.Policy
	specs    Specs
	// root is the folder at which locations start.
	root string

	packages map[*program.Package]*Package
	policyOf map[*policy.Rule]*policy.Policy
	// outcomes and usedAllows go by position, so that the variants of a package share them.
	outcomes   map[origin]*Outcome
	usedAllows map[origin]bool
	// matched has the selectors that found a function, and applied has the rules whose
	// when was true for some package.
	matched map[selector]bool
	applied map[*policy.Rule]bool
	// resolved holds the results of Callees.
	resolved map[calleesKey]Callees
}

// New returns the set for a program. Each policy comes before those in the folders
// below its own, and locations start at the folder of the first. There may be none.
func New(prog *program.Program, policies []*policy.Policy, specs Specs) *Set {
	s := &Set{
		prog: prog, policies: policies, specs: specs,
		packages:   map[*program.Package]*Package{},
		policyOf:   map[*policy.Rule]*policy.Policy{},
		outcomes:   map[origin]*Outcome{},
		usedAllows: map[origin]bool{},
		matched:    map[selector]bool{},
		applied:    map[*policy.Rule]bool{},
		resolved:   map[calleesKey]Callees{},
	}
	if len(policies) > 0 {
		s.root = policies[0].Dir
	}
	for p, r := range s.Rules {
		s.policyOf[r] = p
	}
	return s
}

// Rules yields every rule, with its policy.
func (s *Set) Rules(yield func(*policy.Policy, *policy.Rule) bool) {
	for _, p := range s.policies {
		for _, r := range p.Rules {
			if !yield(p, r) {
				return
			}
		}
	}
}

// PolicyOf returns the policy that has the rule r.
func (s *Set) PolicyOf(r *policy.Rule) *policy.Policy { return s.policyOf[r] }

// Owner returns the policy whose baseline can excuse an assertion about the package home.
// For a directive, that is the nearest policy at or above the package's folder.
func (s *Set) Owner(a *Assertion, home *program.Package) *policy.Policy {
	if !a.IsDirective() {
		return s.policyOf[a.Rule]
	}
	for _, p := range slices.Backward(s.policies) {
		if rel, err := filepath.Rel(p.Dir, home.Dir); err == nil && filepath.IsLocal(rel) {
			return p
		}
	}
	return s.policies[0]
}

// Locate returns the location of a position in the source.
func (s *Set) Locate(pos source.Pos) finding.Location { return finding.Locate(s.root, pos) }

// LocateLine returns the location of a line in the policy that has the rule r.
func (s *Set) LocateLine(r *policy.Rule, line int) finding.Location {
	p := s.policyOf[r]
	return s.Locate(source.Pos{File: filepath.Join(p.Dir, filepath.Base(p.File)), Line: line})
}

// Count returns how many assertions held, and how many were skipped. One that failed is neither.
func (s *Set) Count() (held, skipped int) {
	for _, o := range s.outcomes {
		if o.Judged && !o.Failed {
			held++
		} else if o.Skipped && !o.Failed {
			skipped++
		}
	}
	return held, skipped
}

// Applied reports whether the when of r was true for some package that has been read.
func (s *Set) Applied(r *policy.Rule) bool { return s.applied[r] }

// Matched reports whether Selectors(r)[i] found a function in some package that has been read.
func (s *Set) Matched(r *policy.Rule, i int) bool { return s.matched[selector{r, i}] }

// A selector is one of a rule's Selectors, by index.
type selector struct {
	rule  *policy.Rule
	index int
}

// A FuncCheck names one check of one function, by import path and declared name.
type FuncCheck struct{ Package, Func, Check string }

// IsFirst reports whether p is the policy at whose folder locations start.
func (s *Set) IsFirst(p *policy.Policy) bool { return p == s.policies[0] }

// An Assertion is one check with its argument, asserted of one function or a part of it.
type Assertion struct {
	policy.Term
	// Rule is where it was made. For a directive it is a rule with the default options.
	Rule *policy.Rule
	// Named is false where a wildcard selected the function.
	Named bool
	// Span is the statement that it is about, or nil for the whole function.
	Span source.Span
	// Closure is set where it is about a function literal as a whole.
	Closure *source.Node
	// Gcassert marks a directive of that tool, which keeps the meaning that it has there.
	Gcassert bool
	// Because says why it applies, where neither a rule nor a directive names the function.
	Because []finding.Note
	Outcome *Outcome
}

// directiveRule stands in for the rule of every directive.
var directiveRule = &policy.Rule{Level: policy.Error}

// Implied returns an assertion of a check that nobody wrote, and that is not counted.
func Implied(check string) *Assertion {
	return &Assertion{Term: policy.Term{Check: check}, Rule: directiveRule, Outcome: new(Outcome)}
}

// IsDirective reports whether a comes from the source, as against a policy.
func (a *Assertion) IsDirective() bool { return a.Rule == directiveRule }

// FirstLineOnly reports whether a has gcassert's scope, which is the first line of a statement.
func (a *Assertion) FirstLineOnly() bool { return a.Gcassert && a.Span != nil }

// An Outcome is how an assertion has fared so far. One assertion can be judged several
// times, as in each shape of a generic function, and it counts once.
type Outcome struct{ Judged, Failed, Skipped bool }

// An origin identifies an assertion or an allow by where it is written.
type origin struct {
	decl  source.Pos
	check string
	// One of rule and directive is set.
	rule      *policy.Rule
	directive source.Pos
}

func (s *Set) outcome(o origin) *Outcome {
	if s.outcomes[o] == nil {
		s.outcomes[o] = new(Outcome)
	}
	return s.outcomes[o]
}

// A Func is a declaration with all that is asserted of it, and allowed in it.
type Func struct {
	Decl       *source.Func
	Assertions []*Assertion
	Allows     []*Allow
}

// MustInline returns the assertions of f that its callers have to keep.
func (f *Func) MustInline() (list []*Assertion) {
	for _, a := range f.Assertions {
		if a.Check == inline && a.Span == nil && !f.Decl.Literal {
			list = append(list, a)
		}
	}
	return list
}

// A Contract is a directive on a method of an interface. It is asserted of each
// implementation, and in return a call of the method needs no further proof.
type Contract struct {
	Assertion *Assertion
	Home      *program.Package
	Pos       source.Pos
	// Method is "T.M".
	Method string
}

// Implement returns the assertion that c makes of d, a method of the package home.
func (s *Set) Implement(c *Contract, d *source.Func, home *program.Package) *Assertion {
	method := sym.ShortName(sym.Join(c.Home.LinkPath, c.Method), home.LinkPath)
	a := *c.Assertion
	a.Outcome = s.outcome(origin{decl: d.Pos, check: a.Check, directive: c.Pos})
	a.Because = []finding.Note{{Location: s.Locate(c.Pos), Message: "it implements " + method + ", which has the directive"}}
	return &a
}
