package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// This file holds the checks that read one function's own sites.

// doubtUnknownRuntime reports the calls of unknown runtime functions that might
// be what the check looks for under a new name.
func (s *subject) doubtUnknownRuntime(suspect func(call) bool) {
	for code := range s.fn.Code() {
		for _, c := range code.Calls {
			if s.isUnknownRuntime(c) && suspect(call{Call: c, code: code}) {
				c.Loop = true // If it never returns, the control flow cannot tell.
				s.atSite(c.Site, problem{
					status: Unproven, message: s.fn.Name + " calls " + c.Callee + ", which gcgate does not know", hint: "upgrade gcgate",
				})
			}
		}
	}
}

func (s *subject) isUnknownRuntime(c facts.Call) bool {
	if strings.HasPrefix(c.Callee, "internal/runtime/") {
		// Only the compiler can put such a call into code that may not import the package.
		return s.unit.Main && s.linkPath != "runtime" && len(c.Callees()) == 0
	}
	return sym.RoleOf(c.Callee) == sym.UnknownRuntime && s.linkPath != "runtime"
}

// isImplicit reports whether the compiler added a call, as against the source
// naming it or a function of the runtime that was inlined.
func isImplicit(c facts.Call) bool {
	return (!IsWritten(c.Callee) || strings.HasPrefix(c.Callee, "internal/runtime/")) &&
		!slices.ContainsFunc(c.Callees(), func(f facts.Frame) bool { return strings.HasPrefix(f.Func, "runtime.") })
}

// doubtUnknownPanics lets pass a new runtime function after which the code goes on.
func (s *subject) doubtUnknownPanics() {
	s.doubtUnknownRuntime(func(c call) bool { return isImplicit(c.Call) && !goesOn(c) })
}

// goesOn reports whether a return can follow c. The calls that report failed
// checks come last, with at most the way out after a recover behind them.
func goesOn(c call) bool {
	steps := c.code.Steps
	seen := make([]bool, len(steps))
	for _, other := range c.code.Calls {
		if other.Callee == "runtime.deferreturn" && other.Step > c.Step && other.Step+1 < len(steps) && isLastExit(steps, other.Step+1) {
			seen[other.Step] = true
		}
	}
	for work := []int{c.Step}; len(work) > 0; work = work[1:] {
		if i := work[0]; i >= 0 && i < len(steps) && !seen[i] {
			if seen[i] = true; steps[i].Kind == facts.StepExit {
				return true
			}
			work = facts.Successors(work, steps, i)
		}
	}
	return false
}

func isLastExit(steps []facts.Step, i int) bool {
	return !slices.ContainsFunc(steps[i+1:], func(s facts.Step) bool { return s.Kind == facts.StepExit })
}

func judgeNoBounds(s *subject) {
	s.doubtUnknownPanics()
	for code := range s.fn.Code() {
		for _, site := range code.Bounds {
			p := problem{message: "a bounds check remains in " + s.fn.Name}
			if callees := site.Callees(); len(callees) > 0 {
				p.message += ", from the inlined " + s.short(callees[0].Func)
				p.hint = "check the length before the call, so that the compiler can prove the callee's index"
			}
			s.atSite(site, p)
		}
	}
}

func judgeMaxBounds(s *subject) {
	s.doubtUnknownPanics()
	var notes []Note
	for code := range s.fn.Code() {
		for _, site := range code.Bounds {
			if pos, ok := s.counts(site); ok {
				notes = append(notes, Note{s.j.locate(s.unit, s.linkPath, pos), "bounds check"})
			}
		}
	}
	count := len(notes)
	slices.SortStableFunc(notes, func(a, b Note) int { return a.Line - b.Line })
	s.limit(count, fmt.Sprintf("%s has %d bounds checks", s.fn.Name, count), slices.Compact(notes))
}

func (s *subject) limit(value int, what string, notes []Note) {
	if value > s.Limit {
		s.atDecl(problem{message: fmt.Sprintf("%s, over the limit of %d", what, s.Limit), weight: weight{violated: value - s.Limit}, notes: notes})
	}
}

func judgeMaxSize(s *subject) {
	if fn := s.whole(); fn != nil {
		s.limit(fn.TotalSize(), fmt.Sprintf("%s is %d bytes of code", fn.Name, fn.TotalSize()), nil)
	}
}

func judgeMaxFrame(s *subject) {
	if fn := s.whole(); fn != nil {
		s.limit(fn.MaxFrame(), fmt.Sprintf("%s has a frame of %d bytes", fn.Name, fn.MaxFrame()), nil)
	}
}

// whole returns the function or closure that the assertion is about, or reports that there is none.
func (s *subject) whole() *facts.Func {
	if s.closure.Line == 0 {
		return s.fn
	}
	var found *facts.Func
	for _, c := range s.fn.Closures {
		written := !sym.IsRangeBody(c.Symbol) && !strings.Contains(c.Name[len(sym.TrimClosure(c.Name)):], "wrap")
		if written && c.SameLine(s.closure) && (found == nil || c.Column == s.closure.Column && found.Column != c.Column) {
			found = c
		}
	}
	if found == nil {
		s.atDecl(problem{status: Unproven, message: "the closure in " + s.fn.Name + " was not compiled", hint: "remove the directive if the closure is dead code"})
	}
	return found
}

func judgeNoEscape(s *subject) {
	for code := range s.fn.Code() {
		for _, e := range code.Escapes {
			if !e.Allocated {
				s.doubtUnknownRuntime(func(c call) bool { return c.SameLine(e.Pos) })
				continue
			}
			verb := " escapes to the heap in "
			if e.Moved {
				verb = " is moved to the heap in "
			}
			s.atSite(e.Site, problem{message: clip(e.What) + verb + s.fn.Name, notes: s.flowNotes(e.Flow)})
		}
	}
}

// clip keeps a long expression from filling the screen.
func clip(text string) string {
	const longest = 80
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
}

func (s *subject) flowNotes(flow []facts.FlowStep) (notes []Note) {
	for _, step := range flow {
		notes = append(notes, Note{s.j.locate(s.unit, s.linkPath, step.Pos), "flows through " + step.Text})
	}
	return notes
}

func judgeNoLeak(s *subject) {
	leaks := s.fn.Leaks
	if s.fn.Origin != "" {
		leaks = s.decl.ParamLeaks(s.fn)
	}
	for _, leak := range leaks {
		what := leak.Param
		if leak.Content {
			what = "what " + what + " points to"
		}
		s.atDecl(problem{message: s.fn.Name + " leaks " + what + " to the heap", notes: s.flowNotes(leak.Flow)})
	}
}

func (s *subject) describe(c call) string {
	switch {
	case c.deferred && c.Callee == "":
		return "defers a call through a func value"
	case c.deferred:
		return "defers a call"
	case c.Callee == "":
		return "calls through an interface or func value"
	}
	return "calls " + s.short(c.Callee)
}

func judgeNoCall(s *subject) {
	for _, c := range callsOf(s.fn, s.decl) {
		// The defer statement is reported, so its way out need not be.
		if !sym.RoleOf(c.Callee).Panics() && (c.Callee != "runtime.deferreturn" || len(s.decl.Defers) == 0) {
			s.atSite(c.Site, problem{message: s.fn.Name + " " + s.describe(c)})
		}
	}
}

func judgeNoDynamic(s *subject) {
	for _, c := range callsOf(s.fn, s.decl) {
		if c.Callee == "" {
			s.atSite(c.Site, problem{message: s.fn.Name + " " + s.describe(c)})
		}
	}
}
