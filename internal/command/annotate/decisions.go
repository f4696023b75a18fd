package annotate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/wording"
)

// countSites counts as Func.Count does. It leaves out stack growth, which nearly every function has.
func countSites(fn *program.Func) map[program.Kind]int {
	counts := map[program.Kind]int{}
	for s := range fn.Sites {
		if !s.Shared && s.Kind != program.Growth {
			counts[s.Kind]++
		}
	}
	return counts
}

// addDecisions adds the inlined calls, the sites and the leaks of fn to their lines.
func (a *Annotator) addDecisions(lines lineTable, fn *program.Func) {
	add := func(pos source.Pos, kind program.Kind, text string, flow []program.FlowStep) {
		line := lines.at(cmp.Or(pos, fn.Decl.Pos))
		line.Decisions = append(line.Decisions, Decision{Kind: kind, Text: text, Flow: flowText(flow), column: pos.Column})
	}
	for _, c := range fn.Codes() {
		for _, call := range c.Inlines() {
			if !call.Call().Own {
				continue
			}
			text := fn.Short(call.Callee)
			if callee := fn.Package.Resolve(call.Callee); callee != nil && callee.Verdict().Cost > 0 {
				text += fmt.Sprintf(" (cost %d)", callee.Verdict().Cost)
			}
			add(call.Call().Pos, Inlined, text, nil)
		}
	}
	// The messages about a generic function do not say which shape they are of, so they could mislead.
	if !fn.Decl.Generic {
		for _, call := range fn.Elided() {
			add(call.Pos, Inlined, call.Callee+", which left no instruction", nil)
		}
	}
	for s := range fn.Sites {
		var flow []program.FlowStep
		if s.Value != nil {
			flow = s.Value.Flow
		}
		if s.Kind != program.Growth {
			add(s.Pos, s.Kind, describe(fn, s)+circumstances(fn, s), flow)
		}
	}
	for _, leak := range fn.Leaks() {
		// A parameter that is itself moved to the heap was added above, as a site.
		if leak.Content || !leak.Moved {
			add(leak.Pos, Leak, leak.What()+" leaks to the heap", leak.Flow)
		}
	}
	if a.Messages {
		for _, m := range fn.Messages() {
			add(m.At, Message, m.Text, nil)
		}
	}
}

// describe says what a site of fn is, in words that follow the name of its kind.
func describe(fn *program.Func, s *program.Site) string {
	name := fn.Short(s.Callee)
	switch {
	case s.Value != nil:
		return wording.Escape(s.Value.What, s.Value.Moved)
	case s.Kind == program.Alloc:
		return name + " may allocate"
	case s.Bytes > 0:
		return fmt.Sprintf("of %d bytes", s.Bytes)
	case s.Deferred:
		return cmp.Or(name, "a func value") + " is deferred"
	case s.Kind == program.Dynamic:
		return "through an interface or func value"
	case s.Kind == program.Call:
		return name + whyNotInlined(s)
	default:
		return cmp.Or(kindTexts[s.Kind], name)
	}
}

var kindTexts = map[program.Kind]string{
	program.Bounds: "check remains", program.NilCheck: "check remains", program.Barrier: "a pointer is stored",
	program.Spill: "a register is saved or reloaded", program.Divide: "a hardware division", program.Copy: "remains",
}

// whyNotInlined returns the reason for a direct call in parentheses, or "" if that is not known.
func whyNotInlined(s *program.Site) string {
	callee := s.Target()
	if callee == nil || !callee.Verdict().Known() {
		return ""
	}
	switch v := callee.Verdict(); {
	case !v.Inlinable:
		return " (" + v.Why() + ")"
	case callee == s.Code:
		return " (recursive)"
	case s.Code.Verdict().Big && v.Cost > program.BigCallerBudget:
		return fmt.Sprintf(" (cost %d exceeds a big caller's budget %d)", v.Cost, program.BigCallerBudget)
	default:
		return ""
	}
}

// circumstances says what brought a site into the function, and whether it repeats.
func circumstances(fn *program.Func, s *program.Site) (text string) {
	// A spill is caused by the whole function, not by the inlined code that it happens to be in.
	if callees := s.Callees(); len(callees) > 0 && s.Kind != program.Spill {
		var names []string
		for _, frame := range callees {
			names = append(names, fn.Short(frame.Symbol))
		}
		text = ", from the inlined " + strings.Join(names, " > ")
		if last := callees[len(callees)-1]; last.Line > 0 {
			text += " at " + fileLine(last.Pos)
		}
	}
	if s.InLoop() {
		text += ", in a loop"
	}
	return text
}

func flowText(flow []program.FlowStep) (steps []string) {
	for _, step := range flow {
		if step.Line > 0 {
			step.Text += " at " + fileLine(step.Pos)
		}
		steps = append(steps, step.Text)
	}
	return steps
}

// kindOrder is the order of the decisions on a line.
var kindOrder = []program.Kind{
	Inlined, program.Call, program.Dynamic, CalleeAlloc, CalleeUnknown, program.Bounds, program.Alloc, Leak, program.Panic,
	program.Barrier, program.Copy, program.Divide, Message, program.NilCheck, program.Spill,
}

// merge orders the decisions of a line, and turns equal ones into one with a count.
func merge(decisions []Decision) (merged []Decision) {
	slices.SortStableFunc(decisions, func(a, b Decision) int {
		return cmp.Or(slices.Index(kindOrder, a.Kind)-slices.Index(kindOrder, b.Kind), a.column-b.column)
	})
	for len(decisions) > 0 {
		first, before := decisions[0], len(decisions)
		decisions = slices.DeleteFunc(decisions, func(d Decision) bool { return d.Kind == first.Kind && d.Text == first.Text })
		if times := before - len(decisions); times > 1 {
			first.Text += fmt.Sprintf(" (%d times)", times)
		}
		merged = append(merged, first)
	}
	return merged
}
