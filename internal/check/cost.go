package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

// overBudget returns the problem of a part that costs more than limit, with the
// hint that its code alone can give. AddCosts has a better one.
func (s *subject) overBudget(whole part, limit int) (p problem) {
	if s.closure == nil {
		p.excess = finding.Excess{Func: s.fn, Limit: limit}
	}
	var kept []*program.Site
	for _, c := range whole.codes[:min(len(whole.codes), 1)] {
		kept = slices.DeleteFunc(slices.Clone(c.Sites()), func(site *program.Site) bool {
			return !site.IsCall() || len(site.Stack) > 1 || !sym.IsWritten(site.Callee)
		})
	}
	if len(kept) == 0 {
		p.hint = fmt.Sprintf("it is %d over: gcgate explain shows what each statement costs", whole.verdict.Cost-limit)
		return p
	}
	callee := "through an interface or func value"
	if kept[0].Callee != "" {
		callee = "to " + s.short(kept[0].Callee)
	}
	p.hint = fmt.Sprintf("the call %s at line %d is not inlined and costs %d: move the rare path into one function", callee, kept[0].Line, program.CallCost)
	if len(kept) > 1 {
		p.hint = fmt.Sprintf("%d calls, the first %s at line %d, are not inlined and cost %d each: move the rare path into one function",
			len(kept), callee, kept[0].Line, program.CallCost)
	}
	return p
}

// AddCosts tells each function that fails for its inline cost what its statements cost,
// and which to move. That compiles its package once more, and changes no verdict.
func AddCosts(r *finding.Result, b *program.Build) error {
	var funcs []*program.Func
	for _, f := range r.Findings {
		if f.Excess.Func != nil && f.Level == policy.Error && !slices.Contains(funcs, f.Excess.Func) {
			funcs = append(funcs, f.Excess.Func)
		}
	}
	breakdowns, err := b.Breakdowns(funcs)
	for i, f := range r.Findings {
		if breakdown := breakdowns[f.Excess.Func]; breakdown != nil {
			r.Findings[i].Hint, r.Findings[i].Related = breakdown.Advice(f.Excess.Limit), append([]finding.Note{{Message: costsByLine(breakdown)}}, f.Related...)
		}
	}
	return err
}

func costsByLine(b *cost.Breakdown) string {
	const most = 16
	statements, more := b.Dearest(), ""
	if len(statements) > most {
		statements, more = statements[:most], fmt.Sprintf("; gcgate explain shows the %d cheaper ones", len(statements)-most)
	}
	slices.SortStableFunc(statements, func(x, y cost.Statement) int { return x.From - y.From })
	var parts []string
	for _, s := range statements {
		parts = append(parts, fmt.Sprintf("%d at line %d", s.Cost, s.From))
	}
	return "its statements cost " + strings.Join(parts, ", ") + more
}
