package check

import (
	"fmt"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "max_cost", Argument: policy.LimitArgument, onClosures: true, needs: output.Verdicts, judge: judgeMaxCost,
		Summary: "the inline cost is at most N",
		Help: "Keeps room under the budget of 80, or holds a function to the 20 that a very large caller allows.\n" +
			"A function that can never be inlined has no cost, and fails.",
		Hint: "gcgate explain shows what spends the cost",
	})
}

func judgeMaxCost(s *subject) {
	switch whole, ok := s.whole(); {
	case !ok:
	case !whole.verdict.Inlinable && whole.verdict.Budget == 0:
		// That is worse than any excess that a baseline has accepted.
		const endless = 999_999
		s.atDecl(problem{message: whole.name + " has no inline cost, because it can never be inlined: " + whole.verdict.Reason, weight: weight{violated: endless}})
	default:
		s.limit(whole.verdict.Cost, fmt.Sprintf("%s has an inline cost of %d", whole.name, whole.verdict.Cost), s.overBudget(whole, s.Limit))
	}
}
