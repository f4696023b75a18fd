package checks

import (
	"fmt"
	"slices"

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
	runner := pass.runner
	measure := calltree.Measure{Total: func(n *calltree.Node, edges []calltree.CostedEdge) calltree.Cost {
		runner.noteRuntimeFrames(n.Code)
		return deepestCall(n, edges)
	}}
	t := pass.tree(everyCall)
	if _, amount := pass.worstRoot(t, measure); amount > pass.Assertion.Limit {
		t = pass.tree(everyCallThatRuns)
	}
	amount, notes := pass.worstCost(t, measure, func(e *calltree.Edge, _ int) string {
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

// noteRuntimeFrames lists as an assumption, once, that a call of the runtime is counted as nothing.
// Its frames have no bound that code shows: an allocation can run the collector, and a map calls its hash function.
func (r *Runner) noteRuntimeFrames(c *program.Code) {
	const text = "max_stack leaves room for the frames of the runtime's own functions"
	if slices.ContainsFunc(r.Assumptions, func(a finding.Note) bool { return a.Message == text }) {
		return
	}
	for _, site := range c.Sites() {
		if site.Role == sym.Harmless || site.Role.Allocating() {
			r.assume(site.Pos, text)
			return
		}
	}
}

// deepestCall returns the stack that a node needs for itself and for its deepest callee.
//
// Two kinds of callee run on top of another one. The body of a range-over-func loop runs on
// top of its iterator. A deferred call runs on top of the frames that panicked, which counts
// if the panic may be stopped.
func deepestCall(n *calltree.Node, edges []calltree.CostedEdge) calltree.Cost {
	var deepest, body, deferred calltree.Cost
	for _, e := range edges {
		group := &deepest
		if e.Edge.Repeated && sym.IsRangeBody(e.Edge.Site.Callee) {
			group = &body
		} else if e.Edge.Site.Deferred && n.MayRecover() {
			group = &deferred
		}
		if e.Amount > group.Amount {
			*group = calltree.Cost{Amount: e.Amount, Worst: []*calltree.Edge{e.Edge}}
		}
	}
	return calltree.Cost{
		Amount: min(n.Code.Stack()+deepest.Amount+body.Amount+deferred.Amount, program.Unbounded),
		Worst:  slices.Concat(deepest.Worst, body.Worst, deferred.Worst),
	}
}
