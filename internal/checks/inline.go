package checks

import (
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
)

const inline = "inline"

func init() {
	register(&Check{
		Name: inline, OnStatements: true, OnClosures: true, Shallow: true, NeedsDeclaration: true, Run: runInline,
		Kinds:   []program.Kind{program.Call, program.Dynamic},
		Trait:   rules.Inlinability,
		Summary: "the function is inlinable, and no direct call to it remains in the main module's non-test code",
		Help: "Reported at the declaration if it cannot be inlined, else at each call that remains.\n" +
			"Calls through an interface or a func value do not count.\n" +
			"On a statement it holds when every call written there is inlined; on a closure, when every use is.",
		Hint: "move the rare path into one function that is not inlined",
	})
}

// runInline judges a closure, a function or a statement. A function's callers are left to checkCallers.
func runInline(pass *Pass) {
	switch {
	case pass.Assertion.Closure != nil:
		runInlinedClosure(pass)
	case pass.Assertion.Span == nil:
		runInlinable(pass)
	default:
		if pass.Assertion.FirstLineOnly() && inlinedSomething(pass) {
			return
		}
		for _, site := range writtenCalls(pass, "") {
			pass.ReportSite(site, callRemains(pass, site))
		}
	}
}

// runInlinedClosure requires that no code of the closure is left, and no call in its statement.
func runInlinedClosure(pass *Pass) {
	if !pass.Need(output.Verdicts) {
		return
	}
	whole, ok := pass.whole()
	if !ok {
		return
	}
	runInlinable(pass)
	if whole.verdict.Inlinable && len(whole.codes) > 0 {
		pass.ReportFunc(Diagnostic{
			Message: "the closure " + whole.name + " is inlinable, but is still used as a value",
			Hint:    "assign it once and only call it, or pass it to a function that is itself inlined",
		})
	}
	for _, site := range writtenCalls(pass, whole.symbol) {
		pass.ReportSite(site, callRemains(pass, site))
	}
}

// writtenCalls returns the calls in the scope that the function's source makes. It
// leaves out those of a closure that the statement defines, and those in it.
func writtenCalls(pass *Pass, defined string) (calls []*program.Site) {
	isDefined := func(symbol string) bool {
		symbol = sym.TrimInlineHash(symbol)
		return defined != "" && (symbol == defined || sym.IsClosureOf(symbol, defined))
	}
	for site := range pass.Func.Sites {
		if !site.IsCall() || !pass.InScope(site) {
			continue
		}
		isWritten := len(site.Callees()) == 0 && sym.IsWritten(site.Callee)
		isOfClosure := isDefined(site.Callee) || slices.ContainsFunc(site.Stack, func(f program.Frame) bool { return isDefined(f.Symbol) })
		if isWritten && !isOfClosure {
			calls = append(calls, site)
		}
	}
	return calls
}

// inlinedSomething is gcassert's test, by which one inlined call on a line is enough:
//
//	small(large(x))
//
// Under gcassert's directive this passes although large is called. Under gcgate's own it fails.
func inlinedSomething(pass *Pass) bool {
	for _, c := range pass.Func.Codes() {
		if slices.ContainsFunc(c.Inlines(), func(n program.Inline) bool { return n.Call().Own && pass.Assertion.Span.Contains(n.Call().Pos) }) {
			return true
		}
	}
	if len(writtenCalls(pass, "")) == 0 || !pass.Need(output.Messages) {
		return true
	}
	// The inline tree omits a call that left no instruction, and only a message tells of that.
	return slices.ContainsFunc(pass.Func.Messages(), func(m program.Message) bool {
		_, inlined := m.InlinedCallee()
		return inlined && pass.Assertion.Span.Contains(m.At)
	})
}

// callRemains explains a call that should have been inlined. The compiler gives no reason
// for one call, so this tries the known ones in turn. Most of them take the inliner's verdicts
// on the caller and the callee, which are fetched only once the call has failed the build.
func callRemains(pass *Pass, site *program.Site) Diagnostic {
	name := pass.Decl.Name
	if site.Callee == "" {
		return Diagnostic{Message: "a call through an interface or func value in " + name + " is not inlined", Hint: "call a concrete type"}
	}
	d := Diagnostic{Message: "the call to " + pass.short(site.Callee) + " in " + name + " is not inlined", Optional: []Evidence{{pass.Pkg, output.Verdicts}}}
	var callee program.Verdict
	if target := site.Target(); target != nil && target.Package.Main {
		callee = target.Verdict()
		d.Optional = append(d.Optional, Evidence{target.Package, output.Verdicts})
	}
	switch {
	case site.Deferred:
		d.Message += ": it is deferred"
		d.Hint = "defer a closure that calls it, or call it directly"
		d.Optional = nil
	case callee.Known() && !callee.Inlinable:
		d.Message += ": " + callee.Why()
	case site.Code.Verdict().Big || pass.Func != nil && pass.Func.Verdict().Big:
		d.Message += fmt.Sprintf(": %s is a big function, which inlines only callees that cost at most %d", name, program.BigCallerBudget)
		d.Hint = "split " + name + ", or move its hot loop into a function of its own"
	case slices.ContainsFunc(site.Stack, func(f program.Frame) bool { return f.Symbol == site.Callee }):
		d.Message += ": it is recursive"
		d.Hint = "turn the recursion into a loop"
	case callee.Cost > program.InlineBudget:
		d.Message += fmt.Sprintf(": it costs %d, and PGO raises the budget only where the profile shows the call to be hot", callee.Cost)
		d.Hint = "bring its cost down, or record a profile in which this call is hot"
	default:
		d.Hint = "gcgate explain shows the callee's cost and what the compiler said"
	}
	return d
}
