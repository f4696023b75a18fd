package program

import (
	"go/ast"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// withDeferStatements puts each deferred call at its statement, with its target.
// In machine code it stands at each return, and often goes through a register.
func (c *Code) withDeferStatements(emitted []*Site) (sites []*Site) {
	if !slices.ContainsFunc(emitted, func(s *Site) bool { return s.Deferred || s.Callee == "runtime.deferreturn" || registersDefer(s) }) {
		return emitted
	}
	var statements []*Site
	if d, _ := c.Decl(); d != nil {
		for _, n := range d.Nodes() {
			if stmt, ok := n.Syntax.(*ast.DeferStmt); ok && c.runs(n) {
				statements = append(statements, c.deferredBy(n, stmt)...)
			}
		}
	} else if i := slices.IndexFunc(emitted, registersDefer); i >= 0 {
		statements = append(statements, c.deferredSite("", emitted[i].Pos))
	}
	for i, s := range emitted {
		// The runtime's way out of the function has an arbitrary line, and only runs those statements.
		if s.Callee == "runtime.deferreturn" && statements != nil || s.Deferred && runsOneOf(statements, emitted[i:]) {
			continue
		}
		sites = append(sites, s)
	}
	return append(sites, statements...)
}

func registersDefer(s *Site) bool {
	return s.Callee == "runtime.deferprocStack" || s.Callee == "runtime.deferproc" || s.Callee == "runtime.deferprocat"
}

// runs reports whether a statement is c's own, as against a closure's, and is not dead.
func (c *Code) runs(stmt *source.Node) bool {
	// Instructions on its line may be a neighbour's.
	if stmt.SwitchedOff() {
		return false
	}
	if literals := c.Literals(); !sym.IsRangeBody(c.Symbol) && !slices.Contains(literals, stmt.Literal()) && (stmt.Literal() != nil || literals != nil) {
		return false
	}
	return slices.ContainsFunc(c.Machine().Refs, func(ref code.Ref) bool { return c.refersIn(stmt, ref) }) ||
		slices.ContainsFunc(c.Machine().Spans, func(s code.Span) bool { return stmt.Span.Contains(ownLine(c.StackAt(s.PC))) })
}

// refersIn reports whether it is stmt that takes the address of a function. A
// closure has its own line, which is exact even where several lines share a pc, as on wasm.
func (c *Code) refersIn(stmt *source.Node, ref code.Ref) bool {
	if sym.IsClosure(ref.Symbol) {
		if closure := c.Package.Code(ref.Symbol); closure != nil && stmt.Span.Contains(closure.Pos) {
			return true
		}
	}
	return stmt.Span.Contains(ownLine(c.StackAt(ref.PC)))
}

func (c *Code) deferredBy(n *source.Node, stmt *ast.DeferStmt) (sites []*Site) {
	var targets []string
	for _, ref := range c.Machine().Refs {
		if !c.refersIn(n, ref) {
			continue
		}
		if sym.IsDeferWrapper(ref.Symbol) {
			targets = []string{ref.Symbol}
			break
		}
		if source.DefersByName(stmt) && !slices.Contains(targets, ref.Symbol) {
			targets = append(targets, ref.Symbol)
		}
	}
	if targets == nil {
		targets = []string{""}
	}
	for _, target := range targets {
		sites = append(sites, c.deferredSite(target, n.Pos))
	}
	return sites
}

func (c *Code) deferredSite(callee string, at source.Pos) *Site {
	role := sym.RoleOf(callee)
	return &Site{
		Kind: kindOf(callee, role), Code: c, Pos: at, Stack: []Frame{{c.Symbol, at.WholeLine(), true, c.Package}},
		Callee: callee, Role: role, Deferred: true, point: -1,
	}
}

// runsOneOf reports whether rest[0] is accounted for by one of the statements.
func runsOneOf(statements, rest []*Site) bool {
	call := rest[0]
	if call.Callee != "" {
		return slices.ContainsFunc(statements, func(s *Site) bool { return s.Callee == call.Callee })
	}
	// A call right after a defer statement on the same line looks like a
	// deferred one, but the real ones come last.
	if slices.ContainsFunc(statements, func(s *Site) bool { return s.SameLine(call.Pos) }) {
		later := 0
		for _, next := range rest[1:] {
			if next.Deferred {
				later++
			}
		}
		return later < len(statements)
	}
	return len(statements) > 0
}

// Recovers reports whether a call that c defers may stop a panic.
func (c *Code) Recovers() bool {
	if c.recovers == notAsked {
		if c.recovers = no; slices.ContainsFunc(c.Sites(), func(s *Site) bool { return s.Deferred && callsRecover(s, true) }) {
			c.recovers = yes
		}
	}
	return c.recovers == yes
}

// SurelyRecovers reports whether c defers a function that is seen to call recover.
func (c *Code) SurelyRecovers() bool {
	return slices.ContainsFunc(c.Sites(), func(s *Site) bool { return s.Deferred && callsRecover(s, false) })
}

// callsRecover gives the answer unknown for a call through a func value.
func callsRecover(call *Site, unknown bool) bool {
	if call.Role != sym.Ordinary {
		return false
	}
	target := call.Target()
	if target == nil {
		return call.Callee == "" && unknown
	}
	return slices.ContainsFunc(target.Sites(), func(s *Site) bool {
		return s.Callee == "runtime.gorecover" || sym.IsDeferWrapper(call.Callee) && !sym.IsDeferWrapper(s.Callee) && callsRecover(s, unknown)
	})
}

// Started returns the function that a go statement at s runs with no wrapper, or "".
func (s *Site) Started() string {
	if s.Callee == "runtime.newproc" {
		for _, ref := range s.Code.Machine().Refs {
			if !sym.IsClosure(ref.Symbol) && ownLine(s.Code.StackAt(ref.PC)).SameLine(s.Pos) {
				return ref.Symbol
			}
		}
	}
	return ""
}
