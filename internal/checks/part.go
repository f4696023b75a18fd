package checks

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
func (pass *Pass) whole() (p part, ok bool) {
	if pass.Assertion.Closure == nil {
		return part{pass.Decl.Name, pass.Func.Verdict(), pass.Func.Codes(), pass.Func.Main.Symbol}, true
	}
	// Several literals can start on one line, and then machine code does not tell which is which.
	for _, c := range pass.Func.Codes()[1:] {
		if slices.Contains(c.Literals(), pass.Assertion.Closure) {
			p = part{c.Name(), c.Verdict(), append(p.codes, c), c.Symbol}
		}
	}
	if len(p.codes) == 1 {
		return p, true
	}
	// Only the inliner tells of a closure that left no code, and where on its line each one stands.
	if !pass.Need(output.Verdicts) {
		return p, false
	}
	if judged := pass.Func.ClosureAt(pass.Assertion.Closure); judged != nil {
		return part{judged.Name, judged.Verdict, slices.DeleteFunc(p.codes, func(c *program.Code) bool { return !judged.Is(c) }), judged.Symbol}, true
	}
	pass.ReportFunc(Diagnostic{Status: finding.Unproven, Message: "the closure in " + pass.Decl.Name + " was not compiled", Hint: "remove the directive if the closure is dead code"})
	return p, false
}
