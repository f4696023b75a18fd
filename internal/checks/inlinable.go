package checks

import (
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/rules"
)

func init() {
	register(&Check{
		Name: "inlinable", OnClosures: true, NeedsDeclaration: true, Run: runInlinable,
		Trait:   rules.Inlinability,
		Summary: "the compiler can inline the function",
		Help: "Says nothing of the callers: a very large one can still keep the call. Use inline for that.\n" +
			"A generic function is judged in each shape that is compiled.",
		Hint: "move the rare path into one function that is not inlined",
	})
}

func runInlinable(pass *Pass) {
	// A function that was inlined somewhere is inlinable, and the compiler need not be asked.
	if pass.Assertion.Closure == nil && pass.Func.Main.IsInlined() {
		return
	}
	if !pass.Need(output.Verdicts) {
		return
	}
	whole, ok := pass.whole()
	if !ok || whole.verdict.Inlinable {
		return
	}
	pass.runner.NotInlinable = append(pass.runner.NotInlinable, whole.symbol)
	v := whole.verdict
	var d Diagnostic
	switch statement, blocked := output.UnhandledStatement(v.Reason); {
	case v.Budget > 0:
		d = pass.overBudget(whole, v.Budget)
	case blocked:
		d.Hint = "the inliner cannot handle " + statement + ": move that statement into another function"
	case output.BlamesDirective(v.Reason):
		d.Hint = "remove the compiler directive, or the assertion"
	default:
		d.Hint = "move what the compiler names into another function"
	}
	d.Message = whole.name + " does not inline: " + v.Why()
	pass.ReportFunc(d)
}
