package check

import (
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

const inline = "inline"

func init() {
	register(&Check{
		Name: inline, OnStatements: true, onClosures: true, shallow: true, judge: judgeInline,
		Summary: "the function is inlinable, and no direct call to it remains in the main module's non-test code",
		Help: "Reported at the declaration if it cannot be inlined, else at each call that remains.\n" +
			"Calls through an interface or a func value do not count.\n" +
			"On a statement it holds when every call written there is inlined; on a closure, when every use is.",
		Hint: "move the rare path into one function that is not inlined",
	})
}

// judgeInline leaves a function's callers to judgeCallers.
func judgeInline(s *subject) {
	switch {
	case s.closure != nil:
		judgeInlinedClosure(s)
	case s.span == nil:
		judgeInlinable(s)
	case !s.firstLine || !s.inlinedSomething():
		for _, site := range s.writtenCalls("") {
			s.atSite(site, s.callRemains(site))
		}
	}
}

func judgeInlinedClosure(s *subject) {
	if !s.need(output.Verdicts) {
		return
	}
	whole, ok := s.whole()
	if !ok {
		return
	}
	if judgeInlinable(s); whole.verdict.Inlinable && len(whole.codes) > 0 {
		s.atDecl(problem{
			message: "the closure " + whole.name + " is inlinable, but is still used as a value",
			hint:    "assign it once and only call it, or pass it to a function that is itself inlined",
		})
	}
	for _, site := range s.writtenCalls(whole.symbol) {
		s.atSite(site, s.callRemains(site))
	}
}

// writtenCalls returns the calls in the scope that the function's source makes. It
// leaves out those of a closure that the statement defines, and those in it.
func (s *subject) writtenCalls(defined string) (calls []*program.Site) {
	isDefined := func(symbol string) bool {
		symbol = sym.TrimInlineHash(symbol)
		return defined != "" && (symbol == defined || sym.IsClosureOf(symbol, defined))
	}
	for site := range s.fn.Sites {
		if s.inScope(site) && site.IsCall() && len(site.Callees()) == 0 && sym.IsWritten(site.Callee) && !isDefined(site.Callee) &&
			!slices.ContainsFunc(site.Stack, func(f program.Frame) bool { return isDefined(f.Symbol) }) {
			calls = append(calls, site)
		}
	}
	return calls
}

// inlinedSomething is gcassert's test, by which one inlined call on a line is enough.
func (s *subject) inlinedSomething() bool {
	for _, c := range s.fn.Codes() {
		if slices.ContainsFunc(c.Inlines(), func(n program.Inline) bool { return n.Call().Own && s.span.Contains(n.Call().Pos) }) {
			return true
		}
	}
	// The tree omits a call that left no instruction.
	return len(s.writtenCalls("")) == 0 || !s.need(output.Messages) || slices.ContainsFunc(s.fn.Messages(), func(m program.Message) bool {
		_, inlined := sym.InlinedCallee(m.Text)
		return inlined && s.span.Contains(m.At)
	})
}

// callOfRemains explains a call of callee, which the site makes by name or through a dictionary.
func (s *subject) callOfRemains(site *program.Site, callee string) problem {
	if callee == site.Callee {
		return s.callRemains(site)
	}
	return problem{
		message: "the call to " + s.short(callee) + " in " + s.decl.Name + " is not inlined: a method of a type parameter is called through a dictionary",
		hint:    "write the function for the concrete type, or pass the method's work in some other way",
	}
}

// callRemains explains a call that should have been inlined.
func (s *subject) callRemains(site *program.Site) problem {
	name := s.decl.Name
	if site.Callee == "" {
		return problem{message: "a call through an interface or func value in " + name + " is not inlined", hint: "call a concrete type"}
	}
	p := problem{message: "the call to " + s.short(site.Callee) + " in " + name + " is not inlined", wishes: []wish{{s.pkg, output.Verdicts}}}
	var callee program.Verdict
	if target := site.Target(); target != nil && target.Package.Main {
		callee, p.wishes = target.Verdict(), append(p.wishes, wish{target.Package, output.Verdicts})
	}
	switch {
	case site.Deferred:
		p.message += ": it is deferred"
		p.hint, p.wishes = "defer a closure that calls it, or call it directly", nil
	case callee.Known() && !callee.Inlinable:
		p.message += ": " + callee.Why()
	case site.Code.Verdict().Big || s.fn != nil && s.fn.Verdict().Big:
		p.message += fmt.Sprintf(": %s is a big function, which inlines only callees that cost at most %d", name, program.BigCallerBudget)
		p.hint = "split " + name + ", or move its hot loop into a function of its own"
	case slices.ContainsFunc(site.Stack, func(f program.Frame) bool { return f.Symbol == site.Callee }):
		p.message += ": it is recursive"
		p.hint = "turn the recursion into a loop"
	case callee.Cost > program.InlineBudget:
		p.message += fmt.Sprintf(": it costs %d, and PGO raises the budget only where the profile shows the call to be hot", callee.Cost)
		p.hint = "bring its cost down, or record a profile in which this call is hot"
	default:
		p.hint = "gcgate explain shows the callee's cost and what the compiler said"
	}
	return p
}
