package check

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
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
	p := problem{message: whole.name + " does not inline: " + v.Why()}
	switch statement, blocked := strings.CutPrefix(v.Reason, "unhandled op "); {
	case v.Budget > 0:
		p.hint, p.notes = s.costAdvice(whole)
	case blocked:
		p.hint = "the inliner cannot handle " + strings.ToLower(statement) + ": move that statement into another function"
	case strings.Contains(v.Reason, "go:"):
		p.hint = "remove the compiler directive, or the assertion"
	default:
		p.hint = "move what the compiler names into another function"
	}
	s.atDecl(p)
}

// costAdvice names the calls that spend a function's cost.
func (s *subject) costAdvice(whole part) (hint string, notes []Note) {
	var kept []*program.Site
	for _, c := range whole.codes[:min(len(whole.codes), 1)] {
		for _, site := range c.Sites() {
			if site.IsCall() && len(site.Stack) == 1 && sym.IsWritten(site.Callee) {
				kept = append(kept, site)
			}
		}
		for _, node := range c.Inlines() {
			if node.Parent < 0 {
				notes = append(notes, Note{s.j.locate(node.Call().Pos), "inlining " + s.short(node.Callee) + " adds its whole cost"})
			}
		}
	}
	if v := whole.verdict; len(kept) == 0 {
		return fmt.Sprintf("it is %d over: simplify it, or split it and let the caller call both parts", v.Cost-cmp.Or(v.Budget, s.Limit)), notes
	}
	callee := "through an interface or func value"
	if kept[0].Callee != "" {
		callee = "to " + s.short(kept[0].Callee)
	}
	if len(kept) > 1 {
		return fmt.Sprintf("%d calls, the first %s at line %d, are not inlined and cost %d each: move the rare path into one function",
			len(kept), callee, kept[0].Line, program.CallCost), notes
	}
	return fmt.Sprintf("the call %s at line %d is not inlined and costs %d: move the rare path into one function", callee, kept[0].Line, program.CallCost), notes
}
