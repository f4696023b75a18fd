package rules

import (
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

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
