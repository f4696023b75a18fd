package program

// This file gives each defer statement a site, and finds out whether one recovers.
//
// Machine code makes a deferred call far from its statement. Where the compiler
// open-codes the defer, there is a copy of the call at each return, often through
// a register. Otherwise the runtime makes the call, and no instruction names it.
// An author expects one site, at the statement:
//
//	mu.Lock()
//	defer mu.Unlock() // one site, with a known callee
//	if done {
//		return    // not one here
//	}
//	work()
//	return            // and another here

import (
	"go/ast"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// withDeferStatements returns the calls that c emits, with a site for each defer
// statement in place of those that only run deferred functions.
func (c *Code) withDeferStatements(emitted []*Site) (sites []*Site) {
	concernsDefer := func(s *Site) bool { return s.Deferred || s.Callee == sym.DeferReturn || sym.RegistersDefer(s.Callee) }
	if !slices.ContainsFunc(emitted, concernsDefer) {
		return emitted
	}
	statements := c.deferStatements(emitted)
	for i, s := range emitted {
		// The call of deferreturn has an arbitrary line, and only runs those statements.
		replaced := s.Callee == sym.DeferReturn && statements != nil || s.Deferred && runsOneOf(statements, s, emitted[i+1:])
		if !replaced {
			sites = append(sites, s)
		}
	}
	return append(sites, statements...)
}

// deferStatements returns the sites of c's defer statements.
func (c *Code) deferStatements(emitted []*Site) (sites []*Site) {
	d, _ := c.Decl()
	if d == nil {
		// With no source, all that shows is that something unknown is deferred.
		if i := slices.IndexFunc(emitted, func(s *Site) bool { return sym.RegistersDefer(s.Callee) }); i >= 0 {
			return []*Site{c.deferredSite("", emitted[i].Pos)}
		}
		return nil
	}
	for _, n := range d.Nodes() {
		if stmt, ok := n.Syntax.(*ast.DeferStmt); ok && c.hasStatement(n) {
			for _, callee := range c.deferredCallees(n, stmt) {
				sites = append(sites, c.deferredSite(callee, n.Pos))
			}
		}
	}
	return sites
}

// hasStatement reports whether a statement is c's own, as against another closure's, and is not dead.
func (c *Code) hasStatement(stmt *source.Node) bool {
	// The instructions on the line of a dead statement may be a neighbour's.
	if stmt.SwitchedOff() {
		return false
	}
	literals := c.Literals()
	inSameLiteral := slices.Contains(literals, stmt.Literal()) || stmt.Literal() == nil && literals == nil
	if !inSameLiteral && !sym.IsRangeBody(c.Symbol) {
		return false
	}
	return slices.ContainsFunc(c.Machine().Refs, func(ref code.Ref) bool { return c.refersIn(stmt, ref) }) ||
		slices.ContainsFunc(c.Machine().Spans, func(s code.Span) bool { return stmt.Span.Contains(c.ownLineAt(s.PC)) })
}

// refersIn reports whether it is stmt that takes the address of a function. A
// closure has its own line, which is exact even where several lines share a pc, as on wasm.
func (c *Code) refersIn(stmt *source.Node, ref code.Ref) bool {
	if sym.IsClosure(ref.Symbol) {
		if closure := c.Package.Code(ref.Symbol); closure != nil && stmt.Span.Contains(closure.Pos) {
			return true
		}
	}
	return stmt.Span.Contains(c.ownLineAt(ref.PC))
}

// deferredCallees returns what a defer statement may call, with "" for an unknown
// function. The statement has to store its callee, so its code takes that address.
func (c *Code) deferredCallees(n *source.Node, stmt *ast.DeferStmt) (callees []string) {
	for _, ref := range c.Machine().Refs {
		if !c.refersIn(n, ref) {
			continue
		}
		// A call with arguments gets a wrapper. Any other address is then an argument.
		if sym.IsDeferWrapper(ref.Symbol) {
			return []string{ref.Symbol}
		}
		if source.DefersByName(stmt) && !slices.Contains(callees, ref.Symbol) {
			callees = append(callees, ref.Symbol)
		}
	}
	if callees == nil {
		return []string{""}
	}
	return callees
}

func (c *Code) deferredSite(callee string, at source.Pos) *Site {
	s := c.statementSite(at)
	s.setCallee(callee)
	s.Deferred = true
	return s
}

// runsOneOf reports whether one of the defer statements accounts for a call that
// is marked as deferred. later are the calls that follow it in the code.
func runsOneOf(statements []*Site, call *Site, later []*Site) bool {
	if call.Callee != "" {
		return slices.ContainsFunc(statements, func(s *Site) bool { return s.Callee == call.Callee })
	}
	if !slices.ContainsFunc(statements, func(s *Site) bool { return s.SameLine(call.Pos) }) {
		return len(statements) > 0
	}
	// In "defer f(); g()" on one line, the call of g is marked as deferred too. The
	// real ones come last, so this is one only if too few follow it.
	deferredLater := 0
	for _, s := range later {
		if s.Deferred {
			deferredLater++
		}
	}
	return deferredLater < len(statements)
}

// Recovers reports whether a call that c defers may stop a panic. One through a func value may.
func (c *Code) Recovers() bool {
	return c.recovers.get(func() bool {
		return slices.ContainsFunc(c.Sites(), func(s *Site) bool { return s.Deferred && callsRecover(s) })
	})
}

// callsRecover reports whether a deferred call runs recover. That works only in the
// deferred function itself, so it looks no deeper than behind the compiler's wrapper.
// For a call through a func value it returns true.
func callsRecover(call *Site) bool {
	if call.Role != sym.Ordinary {
		return false
	}
	target := call.Target()
	if target == nil {
		return call.Callee == ""
	}
	return slices.ContainsFunc(target.Sites(), func(s *Site) bool {
		isWrapped := sym.IsDeferWrapper(call.Callee) && !sym.IsDeferWrapper(s.Callee)
		return s.Callee == sym.Recover || isWrapped && callsRecover(s)
	})
}
