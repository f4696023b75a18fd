package checks

import (
	"fmt"

	"github.com/gcgate/gcgate/internal/calltree"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "max_stack", Argument: policy.LimitArgument, FollowsCalls: true, Run: runMaxStack,
		Promise: "keeps to its limit of stack",
		Summary: "the function and its deepest chain of callees need at most N bytes of stack",
		Help: "Adds up frames and return addresses. Recursion is unproven. What is trusted, what only leads to a panic,\n" +
			"and the runtime's own functions, such as those for maps and allocation, count as nothing.",
		Hint: "shrink the largest frame on the chain, or keep its arrays in a struct that the caller owns",
	})
}

func runMaxStack(pass *Pass) {
	amount, notes := pass.worstCost(everyCall, calltree.Measure{Total: deepestCall}, func(e *calltree.Edge, _ int) string {
		return fmt.Sprintf("calls %s, which takes %d bytes itself", pass.short(e.To.Code.Symbol), e.To.Code.Stack())
	})
	if amount < program.Unbounded {
		pass.ReportOverLimit(amount, Diagnostic{Message: fmt.Sprintf("%s needs %d bytes of stack", pass.Decl.Name, amount), Notes: notes})
		return
	}
	pass.ReportFunc(Diagnostic{
		Status:  finding.Unproven,
		Message: "cannot prove that " + pass.Decl.Name + " " + pass.Check.Promise + ": it is recursive, or calls what is",
		Hint:    "turn the recursion into a loop; if its depth has a bound, say so with //gcgate:allow max_stack on the recursive call",
		Notes:   notes,
	})
}

// deepestCall returns the stack that code needs for itself and for its deepest callee.
func deepestCall(code *program.Code, edges []calltree.CostedEdge) calltree.Cost {
	var deepest calltree.Cost
	// The body of a range-over-func loop runs on top of its iterator, which is another of the callees.
	body := 0
	for _, e := range edges {
		if e.Edge.Repeated && sym.IsRangeBody(e.Edge.Site.Callee) {
			body = max(body, e.Amount)
		} else if e.Amount > deepest.Amount {
			deepest = calltree.Cost{Amount: e.Amount, Worst: []*calltree.Edge{e.Edge}}
		}
	}
	deepest.Amount = min(code.Stack()+deepest.Amount+body, program.Unbounded)
	return deepest
}
