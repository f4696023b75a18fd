package advise

import (
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/program"
)

const (
	// trimmable is the inline cost up to which small edits can make a function fit the budget.
	trimmable = program.InlineBudget * 3 / 2
	// splittable is the cost up to which it is worth a compile to see whether moving out a rare path does.
	splittable = program.InlineBudget * 4
)

// An inlineCandidate is a function whose calls are hot, and that only its cost keeps from being inlined.
type inlineCandidate struct {
	fn    *function
	share float64
	// hottest is the call that has the most samples.
	hottest hotspots.Caller
}

func (a *adviser) inlineCandidates(hot []*function) (candidates []inlineCandidate) {
	for _, f := range hot {
		if f.decl.Test || !a.isHot(f.outsideLoops()) {
			continue
		}
		c := inlineCandidate{fn: f}
		for _, call := range a.Profile.Callers(f.name) {
			if a.couldInline(call, f) {
				c.share += call.Share
				if call.Share > c.hottest.Share {
					c.hottest = call
				}
			}
		}
		c.share = min(c.share, f.outsideLoops())
		if !a.isHot(c.share) {
			continue
		}
		f.shapes[0].Package.Want(output.Verdicts)
		// The verdict has a budget only if the cost is the reason.
		if v := f.shapes[0].Verdict(); !v.Inlinable && v.Budget > 0 && v.Cost <= splittable {
			candidates = append(candidates, c)
		}
	}
	return candidates
}

// couldInline reports whether a call would be inlined if f fitted the budget. It must be
// direct, not recursive, not deferred, and not in a big function, whose budget is lower.
func (a *adviser) couldInline(call hotspots.Caller, f *function) bool {
	caller := a.find(call.Name)
	if caller == nil {
		// A build without -test lacks the benchmarks. Their calls are taken to be plain ones.
		return a.Profile.IsTest(call.Name)
	}
	return caller != f && slices.ContainsFunc(caller.sitesAt(call.Line+caller.shift), func(s *program.Site) bool {
		return s.Kind == program.Call && !s.Deferred && hotspots.NameOf(s.Callee).Func == f.name.Func && !s.Code.Verdict().Big
	})
}

// adviseOnInlining asks the compiler what each statement of the candidates costs, to say how they could fit.
func (a *adviser) adviseOnInlining(candidates []inlineCandidate) {
	const budget = program.InlineBudget
	var shapes []*program.Func
	for _, c := range candidates {
		shapes = append(shapes, c.fn.shapes[0])
	}
	breakdowns, err := a.Build.Breakdowns(shapes)
	if err != nil {
		a.result.Gaps = append(a.result.Gaps, err.Error())
	}
	for i, c := range candidates {
		total := shapes[i].Verdict().Cost
		change := fmt.Sprintf("cut %d from its cost", total-budget)
		canSplit := false
		if b := breakdowns[shapes[i]]; b != nil {
			b.Moves = slices.DeleteFunc(b.Moves, c.fn.runsOften)
			_, canSplit = b.MoveToFit(budget)
			change = b.Advice(budget)
		}
		from := c.hottest.Short()
		if caller := a.find(c.hottest.Name); caller != nil {
			from = fmt.Sprintf("%s:%d", finding.Relative(a.Dir, caller.decl.File), c.hottest.Line+caller.shift)
		}
		if canSplit || total <= trimmable {
			message := fmt.Sprintf("it costs %d, %d over the inline budget, and is called most from %s", total, total-budget, from)
			a.add(c.fn, c.fn.decl.Line, "inline", c.share, message, change)
		}
	}
}

// runsOften reports whether the lines of a move have a third or more of f's time.
// Putting those in a function of their own would only trade one hot call for another.
func (f *function) runsOften(m cost.Move) bool {
	var moved, all float64
	for number, line := range f.lines {
		all += line.WithInlined
		if m.From <= number && number <= m.To {
			moved += line.WithInlined
		}
	}
	return moved >= all/3
}
