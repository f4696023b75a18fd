package checks

import (
	"fmt"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "max_cost", Argument: policy.LimitArgument, OnClosures: true, Needs: output.Verdicts, NeedsDeclaration: true, Run: runMaxCost,
		Summary: "the inline cost is at most N",
		Help: "Keeps room under the budget of 80, or holds a function to the 20 that a very large caller allows.\n" +
			"A function that can never be inlined has no cost, and fails.",
		Hint: "gcgate explain shows what spends the cost",
	})
}

func runMaxCost(pass *Pass) {
	whole, ok := pass.whole()
	if !ok {
		return
	}
	v := whole.verdict
	if !v.Inlinable && v.Budget == 0 {
		// That is worse than any excess that a baseline has accepted.
		const endless = 999_999
		pass.ReportFunc(Diagnostic{Message: whole.name + " has no inline cost, because it can never be inlined: " + v.Reason, Count: endless})
		return
	}
	d := pass.overBudget(whole, pass.Assertion.Limit)
	d.Message = fmt.Sprintf("%s has an inline cost of %d", whole.name, v.Cost)
	pass.ReportOverLimit(v.Cost, d)
}
