package checks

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

// This file gives advice on a function that costs too much to inline, for inline, inlinable and max_cost.

// overBudget returns the diagnostic for a part that costs more than limit, with the
// hint that its code alone can give. AddCosts has a better one.
func (pass *Pass) overBudget(whole part, limit int) (d Diagnostic) {
	if pass.Assertion.Closure == nil {
		d.Excess = finding.Excess{Func: pass.Func, Limit: limit}
	}
	var kept []*program.Site
	// A call that is not inlined is the usual reason for a high cost.
	if len(whole.codes) > 0 {
		kept = slices.DeleteFunc(slices.Clone(whole.codes[0].Sites()), func(site *program.Site) bool {
			return !site.IsCall() || len(site.Stack) > 1 || !sym.IsWritten(site.Callee)
		})
	}
	if len(kept) == 0 {
		d.Hint = fmt.Sprintf("it is %d over: gcgate explain shows what each statement costs", whole.verdict.Cost-limit)
		return d
	}
	callee := "through an interface or func value"
	if kept[0].Callee != "" {
		callee = "to " + pass.short(kept[0].Callee)
	}
	d.Hint = fmt.Sprintf("the call %s at line %d is not inlined and costs %d: move the rare path into one function", callee, kept[0].Line, program.CallCost)
	if len(kept) > 1 {
		d.Hint = fmt.Sprintf("%d calls, the first %s at line %d, are not inlined and cost %d each: move the rare path into one function",
			len(kept), callee, kept[0].Line, program.CallCost)
	}
	return d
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
			r.Findings[i].Hint = breakdown.Advice(f.Excess.Limit)
			r.Findings[i].Related = append([]finding.Note{{Message: costsByLine(breakdown)}}, f.Related...)
		}
	}
	return err
}

// costsByLine lists the dearest statements, in the order of their lines.
func costsByLine(b *cost.Breakdown) string {
	const most = 16
	statements, more := b.Dearest(), ""
	if len(statements) > most {
		more = fmt.Sprintf("; gcgate explain shows the %d cheaper ones", len(statements)-most)
		statements = statements[:most]
	}
	slices.SortStableFunc(statements, func(x, y cost.Statement) int { return x.From - y.From })
	var parts []string
	for _, s := range statements {
		parts = append(parts, fmt.Sprintf("%d at line %d", s.Cost, s.From))
	}
	return "its statements cost " + strings.Join(parts, ", ") + more
}
