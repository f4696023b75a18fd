package program

// This file decides whether a site is in a loop. Site.InLoop is the one answer,
// which checks, facts and reports all use.
//
// A cycle in the control-flow graph decides most cases. Source is needed where
// the loop is in other code than the site, as it is for a closure.

import (
	"go/ast"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// InLoop reports whether s can run more than once in a call of its function.
func (s *Site) InLoop() bool {
	inRangeBody := slices.ContainsFunc(s.Stack, func(f Frame) bool { return f.Own && sym.IsRangeBody(f.Symbol) })
	if s.onCycle() && (!inRangeBody || !s.leavesRangeBody()) {
		return true
	}
	// The graph cannot answer for a site that has no block, nor for the body of a
	// range-over-func loop: that is a closure, and the cycle is in the iterator.
	if inRangeBody || s.block == noBlock {
		d, _ := s.Code.Decl()
		if d == nil || d.RepeatsAt(s.Pos) || inRangeBody && d.HasLoopHeaderAt(s.Pos) {
			return true
		}
	}
	return s.Code.Repeats()
}

// onCycle reports whether control can come back to s, or to the check that s is the failure of.
func (s *Site) onCycle() bool {
	g := s.Code.flowGraph()
	switch {
	case s.block == noBlock:
		return false
	case s.inBlock:
		return g.entryOf(s.block).loop <= s.PC && s.PC < g.blocks[s.block].pc
	}
	return g.cyclic[s.block] || slices.ContainsFunc(g.guards[s.block], func(guard int) bool { return g.cyclic[guard] })
}

// leavesRangeBody reports whether source shows that s, in the body of a
// range-over-func loop, is on the way out of every loop:
//
//	for v := range seq {
//		if v < 0 {
//			return errors.New("negative") // runs at most once
//		}
//	}
//
// The compiled body only tells the iterator to stop, so once both are inlined
// the control flow still seems to lead back.
func (s *Site) leavesRangeBody() bool {
	// The statements of an inlined function literal say nothing of how often it is called.
	if slices.ContainsFunc(s.Stack[1:], func(f Frame) bool { return f.Own && !sym.IsRangeBody(f.Symbol) }) {
		return false
	}
	for _, f := range s.Stack[lastOwn(s.Stack):] {
		d, _ := f.Decl()
		if f.Own {
			d, _ = s.Code.Decl()
		}
		if d == nil || d.RepeatsAt(f.Pos) || d.MayNeverEndAt(f.Pos) || d.HasLoopHeaderAt(f.Pos) {
			return false
		}
	}
	return true
}

// Repeats reports whether c is a closure that can run more than once in a call
// of its function, apart from the loop that it may be the body of:
//
//	add := func(v int) { sum += v } // repeats
//	for _, v := range list {
//		add(v)
//	}
func (c *Code) Repeats() bool {
	return c.repeats.get(func() bool {
		if !sym.IsClosure(c.Symbol) || !c.isClosure() {
			return false
		}
		var uses []source.Use
		for _, literal := range c.Literals() {
			uses = append(uses, c.Func().Decl.UsesOf(literal.Syntax.(*ast.FuncLit))...)
		}
		return c.repeatsInSource(uses) || slices.ContainsFunc(c.Func().Codes(), func(other *Code) bool {
			return other != c && other.runsRepeatedly(c, uses)
		})
	})
}

// repeatsInSource reports whether the closure c is written in a loop, or is called
// or passed on in a loop or in its own body.
func (c *Code) repeatsInSource(uses []source.Use) bool {
	nodes := c.Literals()
	if nodes == nil {
		nodes = c.Func().Decl.NodesAt(c.Pos)
	}
	if slices.ContainsFunc(nodes, func(n *source.Node) bool { return n.Repeats }) {
		return true
	}
	return slices.ContainsFunc(uses, func(u source.Use) bool {
		recursive := slices.Contains(nodes, u.In.Literal())
		return (u.Called || u.Passed) && (u.In.Repeats || recursive)
	})
}

// runsRepeatedly reports whether the machine code of c can run a closure of the same
// function more than once. This finds the loops that inlining has brought in.
func (c *Code) runsRepeatedly(closure *Code, uses []source.Use) bool {
	// Each run of the code that makes a closure can run it anew.
	makesIt := slices.ContainsFunc(c.Machine().Refs, func(ref code.Ref) bool { return ref.Symbol == closure.Symbol })
	if makesIt && c.Repeats() {
		return true
	}
	stored := slices.ContainsFunc(uses, source.Use.Stores)
	for _, s := range c.plainSites() {
		// A call through a register may run the closure if its statement calls that,
		// or passes it to a function that was inlined.
		usedHere := func(u source.Use) bool {
			return (u.Called || u.Passed && len(s.Stack) > 1) && slices.Contains(closure.Func().Decl.NodesAt(s.Pos), u.In)
		}
		if (s.Callee == closure.Symbol || s.Kind == Dynamic && slices.ContainsFunc(uses, usedHere)) && s.InLoop() {
			return true
		}
		// Once it is stored, any such call may. Finding out takes types, so it comes last.
		if stored && s.Kind == Dynamic && s.InLoop() && s.mayRunLiteral(closure) {
			return true
		}
	}
	return false
}
