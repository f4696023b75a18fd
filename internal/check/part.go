package check

import (
	"slices"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/program"
)

// A part is what an assertion judges as a whole: the function, or one of its closures.
type part struct {
	name    string
	verdict program.Verdict
	// codes is empty for a closure that was inlined at every use.
	codes []*program.Code
	// symbol is that of the part itself.
	symbol string
}

// whole returns the part that the assertion is about, or reports that there is none.
func (s *subject) whole() (p part, ok bool) {
	if s.closure == nil {
		return part{s.decl.Name, s.fn.Verdict(), s.fn.Codes(), s.fn.Main.Symbol}, true
	}
	for _, c := range s.fn.Codes()[1:] {
		if slices.Contains(c.Literals(), s.closure) {
			p = part{c.Name(), c.Verdict(), append(p.codes, c), c.Symbol}
		}
	}
	if len(p.codes) == 1 {
		return p, true
	}
	// Only the inliner tells of a closure that left no code, and where on its line each one stands.
	if !s.need(output.Verdicts) {
		return p, false
	}
	if judged := s.fn.ClosureAt(s.closure); judged != nil {
		return part{judged.Name, judged.Verdict, slices.DeleteFunc(p.codes, func(c *program.Code) bool { return !judged.Is(c) }), judged.Symbol}, true
	}
	s.atDecl(problem{status: finding.Unproven, message: "the closure in " + s.decl.Name + " was not compiled", hint: "remove the directive if the closure is dead code"})
	return p, false
}
