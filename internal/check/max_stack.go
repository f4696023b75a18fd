package check

import (
	"fmt"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "max_stack", Argument: policy.LimitArgument, followsCalls: true, judge: judgeMaxStack,
		promise: "keeps to its limit of stack",
		Summary: "the function and its deepest chain of callees need at most N bytes of stack",
		Help: "Adds up frames and return addresses. Recursion is unproven. What is trusted, what only leads to a panic,\n" +
			"and the runtime's own functions, such as those for maps and allocation, count as nothing.",
		Hint: "shrink the largest frame on the chain, or keep its arrays in a struct that the caller owns",
	})
}

func judgeMaxStack(s *subject) {
	b := s.budget(question{mode: flow.Every}, budget{total: deepestCall})
	s.reportDoubts(b)
	worst := s.worstOf(b)
	p := problem{notes: s.pathNotes(b, worst, func(e *edge, _ int) string {
		return fmt.Sprintf("calls %s, which takes %d bytes itself", s.short(e.to.code.Symbol), e.to.code.Stack())
	})}
	if amount := b.costs[worst].amount; amount < program.Unbounded {
		s.limit(amount, fmt.Sprintf("%s needs %d bytes of stack", s.decl.Name, amount), p)
		return
	}
	p.status, p.message = finding.Unproven, "cannot prove that "+s.decl.Name+" "+s.check.promise+": it is recursive, or calls what is"
	p.hint = "turn the recursion into a loop; if its depth has a bound, say so with //gcgate:allow max_stack on the recursive call"
	s.atDecl(p)
}

func deepestCall(n *node, costs map[*edge]int) (sum int, path []*edge) {
	body := 0
	for _, e := range n.edges {
		// The body of a loop runs on top of its iterator.
		if sym.IsRangeBody(e.Callee) && e.repeated {
			body = max(body, costs[e])
		} else if costs[e] > sum {
			sum, path = costs[e], []*edge{e}
		}
	}
	return min(n.code.Stack()+sum+body, program.Unbounded), path
}
