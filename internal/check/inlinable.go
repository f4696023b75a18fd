package check

import (
	"strings"

	"github.com/gcgate/gcgate/internal/gc/output"
)

func init() {
	register(&Check{
		Name: "inlinable", onClosures: true, judge: judgeInlinable,
		Summary: "the compiler can inline the function",
		Help: "Says nothing of the callers: a very large one can still keep the call. Use inline for that.\n" +
			"A generic function is judged in each shape that is compiled.",
		Hint: "move the rare path into one function that is not inlined",
	})
}

func judgeInlinable(s *subject) {
	if s.closure == nil && s.fn.Main.IsInlined() || !s.need(output.Verdicts) {
		return
	}
	whole, ok := s.whole()
	if !ok || whole.verdict.Inlinable {
		return
	}
	s.j.result.NotInlinable = append(s.j.result.NotInlinable, whole.symbol)
	v := whole.verdict
	var p problem
	switch statement, blocked := strings.CutPrefix(v.Reason, "unhandled op "); {
	case v.Budget > 0:
		p = s.overBudget(whole, v.Budget)
	case blocked:
		p.hint = "the inliner cannot handle " + strings.ToLower(statement) + ": move that statement into another function"
	case strings.Contains(v.Reason, "go:"):
		p.hint = "remove the compiler directive, or the assertion"
	default:
		p.hint = "move what the compiler names into another function"
	}
	p.message = whole.name + " does not inline: " + v.Why()
	s.atDecl(p)
}
