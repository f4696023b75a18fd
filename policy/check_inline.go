package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// The inliner's constants, from cmd/compile/internal/inline. They only shape
// explanations: no verdict depends on them.
const (
	// InlineBudget is the cost up to which a function is inlinable.
	InlineBudget = 80
	// CallCost is what a call that is not inlined adds to its caller's cost.
	CallCost = 57
	// BigCallerBudget is the cost up to which a function inlines into a very large one.
	BigCallerBudget = 20
)

func judgeInlinable(s *subject) {
	fn := s.whole()
	if fn == nil || fn.Inlinable {
		return
	}
	p := problem{message: fn.Name + " does not inline: " + strings.TrimPrefix(fn.Reason, "function too complex: ")}
	switch statement, blocked := strings.CutPrefix(fn.Reason, "unhandled op "); {
	case fn.Budget > 0:
		p.hint, p.notes = s.costAdvice(fn)
	case blocked:
		p.hint = "the inliner cannot handle " + strings.ToLower(statement) + ": move that statement into another function"
	case strings.Contains(fn.Reason, "go:"):
		p.hint = "remove the compiler directive, or the assertion"
	default:
		p.hint = "move what the compiler names into another function"
	}
	s.atDecl(p)
}

// costAdvice names the calls that spend a function's cost.
func (s *subject) costAdvice(fn *facts.Func) (hint string, notes []Note) {
	var kept []facts.Call
	for _, c := range fn.Calls {
		if len(c.Stack) == 0 && IsWritten(c.Callee) {
			kept = append(kept, c)
		}
	}
	for _, node := range fn.Inlined {
		if node.Parent < 0 {
			notes = append(notes, Note{s.j.locate(s.unit, s.linkPath, node.Pos), "inlining " + s.short(node.Func) + " adds its whole cost"})
		}
	}
	if len(kept) == 0 {
		return fmt.Sprintf("it is %d over: simplify it, or split it and let the caller call both parts", fn.Cost-cmp.Or(fn.Budget, s.Limit)), notes
	}
	callee := "through an interface or func value"
	if kept[0].Callee != "" {
		callee = "to " + s.short(kept[0].Callee)
	}
	if len(kept) > 1 {
		return fmt.Sprintf("%d calls, the first %s at line %d, are not inlined and cost %d each: move the rare path into one function",
			len(kept), callee, kept[0].Line, CallCost), notes
	}
	return fmt.Sprintf("the call %s at line %d is not inlined and costs %d: move the rare path into one function", callee, kept[0].Line, CallCost), notes
}

// IsWritten tells a call in the source from one that the compiler added.
func IsWritten(callee string) bool {
	name, inRuntime := strings.CutPrefix(callee, "runtime.")
	if inRuntime {
		return name != "" && (name[0] == '(' || 'A' <= name[0] && name[0] <= 'Z')
	}
	return !strings.HasPrefix(callee, "type:") && !strings.HasPrefix(callee, "__x86.")
}

func judgeMaxCost(s *subject) {
	switch fn := s.whole(); {
	case fn == nil:
	case !fn.Inlinable && fn.Budget == 0:
		// That is worse than any excess that a baseline has accepted.
		const endless = 999_999
		s.atDecl(problem{message: fn.Name + " has no inline cost, because it can never be inlined: " + fn.Reason, weight: weight{violated: endless}})
	case fn.Cost > s.Limit:
		_, notes := s.costAdvice(fn)
		s.limit(fn.Cost, fmt.Sprintf("%s has an inline cost of %d", fn.Name, fn.Cost), notes)
	}
}

// judgeInline leaves a function's callers to judgeCallers.
func judgeInline(s *subject) {
	switch {
	case s.closure.Line > 0:
		if fn := s.whole(); fn != nil {
			judgeInlinedClosure(s, fn)
			judgeWrittenCalls(s, fn)
		}
	case s.span == nil:
		judgeInlinable(s)
	case !s.firstLine || !s.inlinedSomething():
		judgeWrittenCalls(s, nil)
	}
}

func judgeInlinedClosure(s *subject, fn *facts.Func) {
	if judgeInlinable(s); fn.Inlinable && fn.Size > 0 {
		s.atDecl(problem{
			message: "the closure " + fn.Name + " is inlinable, but is still used as a value",
			hint:    "assign it once and only call it, or pass it to a function that is itself inlined",
		})
	}
}

// judgeWrittenCalls leaves out the calls of a closure that the statement defines, and those in it.
func judgeWrittenCalls(s *subject, defined *facts.Func) {
	isDefined := func(symbol string) bool {
		symbol = sym.TrimInlineHash(symbol)
		return defined != nil && (symbol == defined.Symbol || sym.IsClosureOf(symbol, defined.Symbol))
	}
	for _, c := range callsOf(s.fn, s.decl) {
		if len(c.Callees()) == 0 && IsWritten(c.Callee) && !isDefined(c.Callee) && !isDefined(c.code.Symbol) &&
			!slices.ContainsFunc(c.Stack, func(f facts.Frame) bool { return isDefined(f.Func) }) {
			s.atSite(c.Site, s.callRemains(c))
		}
	}
}

func (s *subject) inlinedSomething() bool {
	for code := range s.fn.Code() {
		if slices.ContainsFunc(code.Inlined, func(n facts.Inline) bool { return n.Own && s.span.Contains(n.Pos) }) {
			return true
		}
	}
	// The tree omits a call that left no instruction.
	return slices.ContainsFunc(s.fn.Messages, func(m facts.Message) bool {
		_, inlined := sym.InlinedCallee(m.Text)
		return inlined && s.span.Contains(m.Pos)
	})
}

// callRemains explains a call that should have been inlined.
func (s *subject) callRemains(c call) problem {
	if c.Callee == "" {
		return problem{message: "a call through an interface or func value in " + s.fn.Name + " is not inlined", hint: "call a concrete type"}
	}
	p := problem{message: "the call to " + s.short(c.Callee) + " in " + s.fn.Name + " is not inlined"}
	var callee *facts.Func
	if n := s.j.nodeOf(s.unit, c.Callee); n != nil && (n.code.Inlinable || n.code.Reason != "") {
		callee = n.code
	}
	switch {
	case c.deferred:
		p.message += ": it is deferred"
		p.hint = "defer a closure that calls it, or call it directly"
	case callee != nil && !callee.Inlinable:
		p.message += ": " + strings.TrimPrefix(callee.Reason, "function too complex: ")
	case c.code.Big || s.fn.Big:
		p.message += fmt.Sprintf(": %s is a big function, which inlines only callees that cost at most %d", s.fn.Name, BigCallerBudget)
		p.hint = "split " + s.fn.Name + ", or move its hot loop into a function of its own"
	case c.Callee == s.fn.Symbol || slices.ContainsFunc(c.Stack, func(f facts.Frame) bool { return f.Func == c.Callee }):
		p.message += ": it is recursive"
		p.hint = "turn the recursion into a loop"
	case callee != nil && callee.Cost > InlineBudget:
		p.message += fmt.Sprintf(": it costs %d, and PGO raises the budget only where the profile shows the call to be hot", callee.Cost)
		p.hint = "bring its cost down, or record a profile in which this call is hot"
	default:
		p.hint = "gcgate explain shows the callee's cost and what the compiler said"
	}
	return p
}

// judgeCallers reports the calls in fn to functions that must be inlined.
func (j *judge) judgeCallers(u *unit, f *function, fn *facts.Func) {
	home := u
	if fn.Origin != "" {
		home = j.lookup(u, fn.Origin)
	}
	if home == nil || !home.Main || strings.HasSuffix(fn.File, "_test.go") || f != nil && f.Test || !j.anyMustInline() {
		return
	}
	subjects := map[*assertion]*subject{}
	for _, c := range callsOf(fn, f) {
		for _, a := range j.brokenBy(u, c.Callee) {
			if subjects[a] == nil {
				subjects[a] = j.newSubject(u, f, fn, a)
			}
			subjects[a].atSite(c.Site, subjects[a].callRemains(c))
		}
	}
	// A listing that was not understood may hide such a call.
	if gap, ok := firstGap(u, fn, facts.GapListing); ok {
		j.newSubject(u, f, fn, &assertion{Term: Term{Check: CheckNamed(inline)}, rule: j.directiveRule, outcome: new(outcome)}).reportGap(gap)
	}
}

// judgeGeneratedCallers looks for remaining calls in the code that is nobody's
// and yet was written: the initialisers of variables, and the closures that
// inlining copied, in which the inliner may have decided otherwise.
func (j *judge) judgeGeneratedCallers(u *unit) {
	if !u.Main || !j.anyMustInline() {
		return
	}
	for _, fn := range u.facts.Generated {
		name, written := sym.TrimClosure(fn.Name), *fn
		switch {
		case fn.Name == "init" || name == "map.init":
			written.Name = "init"
			written.Calls = slices.DeleteFunc(slices.Clone(fn.Calls), func(c facts.Call) bool { return strings.HasSuffix(c.File, "_test.go") })
			j.judgeCallers(u, nil, &written)
		case name != fn.Name:
			for _, f := range j.obligationsOf(u).funcs {
				if f.Span.Contains(fn.Pos) && strings.HasSuffix(name, f.Name) {
					written.Name = f.Name
					j.judgeCallers(u, f, &written)
				}
			}
		}
	}
}

// brokenBy returns the assertions that a remaining call of callee breaks. A
// function that cannot be inlined at all is reported once, at its declaration.
func (j *judge) brokenBy(from *unit, callee string) []*assertion {
	pkg, name := sym.Split(callee)
	home := j.lookup(from, pkg)
	if !j.isConcerned(home) {
		return nil
	}
	for _, f := range j.obligationsOf(home).byName[sym.PlainName(name)] {
		code := f.code
		if f.Generic {
			// An instance's wrapper, or an instance that is out of view, says nothing against it.
			code = &facts.Func{Inlinable: true}
			if n := j.nodeOf(from, callee); n != nil && n.code.Reason != "" {
				code = n.code
			}
		}
		if code != nil && code.Inlinable && !f.Literal {
			return f.mustInline()
		}
	}
	return nil
}
