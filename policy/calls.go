package policy

import (
	"slices"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A call is a call as its author sees it. A deferred one stands at its defer
// statement, with its target, not at each return that runs it through a register.
type call struct {
	facts.Call
	// code is the function or closure that makes it.
	code     *facts.Func
	deferred bool
}

// callsOf returns the calls of fn and its closures. Without a declaration,
// the deferred calls that the function runs itself stay where it returns.
func callsOf(fn *facts.Func, decl *function) []call {
	var calls []call
	for code := range fn.Code() {
		calls = appendCalls(calls, code, decl)
	}
	return calls
}

func appendCalls(calls []call, code *facts.Func, decl *function) []call {
	var statements []call
	if slices.ContainsFunc(code.Calls, isDeferring) {
		for _, d := range defersOf(code, decl) {
			statements = append(statements, deferredBy(d, code)...)
		}
	}
	for i, c := range code.Calls {
		if c.Kind != facts.Deferred || !runsOneOf(statements, code.Calls[i:]) {
			calls = append(calls, call{Call: c, code: code})
		}
	}
	return append(calls, statements...)
}

// defersOf falls back on the statements that the machine code shows.
func defersOf(code *facts.Func, decl *function) (defers []facts.Defer) {
	if decl != nil {
		return decl.Defers
	}
	for _, c := range code.Calls {
		if registersDefer(c) {
			defers = append(defers, facts.Defer{Pos: c.Pos, Span: facts.Span{{File: c.File, From: c.Line, To: c.Line}}})
		}
	}
	return defers
}

// isDeferring passes over exported calls, which have no kind and include the deferred ones already.
func isDeferring(c facts.Call) bool {
	return c.Kind == facts.Deferred || c.Kind == facts.Direct && (c.Callee == "runtime.deferreturn" || registersDefer(c))
}

func registersDefer(c facts.Call) bool {
	return c.Callee == "runtime.deferprocStack" || c.Callee == "runtime.deferproc" || c.Callee == "runtime.deferprocat"
}

// deferredBy returns what the statement d defers, if it is in code and not dead.
func deferredBy(d facts.Defer, code *facts.Func) []call {
	// The statement's own closure lies within its lines too.
	if code.Decl < 0 && code.Origin == "" && d.Span.Contains(code.Pos) && d.Span[0].To > d.Span[0].From && code.Line >= d.Line && !sym.IsRangeBody(code.Symbol) {
		return nil
	}
	live := slices.ContainsFunc(code.Calls, func(c facts.Call) bool { return registersDefer(c) && d.Span.Contains(c.Pos) })
	var targets []string
	for _, ref := range code.Refs {
		if !d.Span.Contains(ref.Pos) {
			continue
		}
		live = true
		if sym.IsDeferWrapper(ref.Func) {
			targets = []string{ref.Func}
			break
		}
		if ref.Func != "" && !d.Computed {
			targets = append(targets, ref.Func)
		}
	}
	if live && targets == nil {
		targets = []string{""}
	}
	var calls []call
	for _, target := range slices.Compact(targets) {
		calls = append(calls, call{facts.Call{Callee: target, Site: facts.Site{Pos: d.Pos}, Step: -1}, code, true})
	}
	return calls
}

// runsOneOf reports whether rest[0] is accounted for by one of the statements.
func runsOneOf(statements []call, rest []facts.Call) bool {
	c := rest[0]
	if c.Callee != "" {
		return slices.ContainsFunc(statements, func(s call) bool { return s.Callee == c.Callee })
	}
	// A call right after a defer statement on the same line looks like a
	// deferred one, but the real ones come last.
	if slices.ContainsFunc(statements, func(s call) bool { return s.SameLine(c.Pos) }) {
		later := 0
		for _, next := range rest[1:] {
			if next.Kind == facts.Deferred && next.SameLine(c.Pos) {
				later++
			}
		}
		return later < len(statements)
	}
	return len(statements) > 0
}
