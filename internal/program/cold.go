package program

// This file finds the blocks from which every path ends in a panic. Checks that
// follow calls leave them out, so that the message of a panic may allocate.
// Paths that end in the return of an error take source to find: see onErrorPath.
//
// To call a block cold by mistake would hide its sites, so a doubt goes the other way.

import (
	"slices"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// EndsInPanic reports whether every path from s ends in a panic.
func (s *Site) EndsInPanic() bool { return s.block != noBlock && s.Code.endsInPanic(s.block) }

// MayReturn reports whether a return can follow s. It tells an unknown function of the
// runtime that reports a failed check from one that does some work and returns.
func (s *Site) MayReturn() bool {
	if s.block == noBlock {
		return true
	}
	g := s.Code.flowGraph()
	lastExit := len(g.blocks) - 1
	for lastExit >= 0 && !g.isExit(lastExit) {
		lastExit--
	}
	// A function with defers ends with the way out that a recovered panic takes. It can
	// stand right after the call of a failed check, which does not return to it.
	isRecovery := func(i int) bool { return i > s.block && i+1 == lastExit && g.blocks[i].callee() == sym.DeferReturn }
	return g.reaching(g.isExit, isRecovery)[s.block]
}

// endsInPanic reports whether every path from a block of c ends in a panic.
func (c *Code) endsInPanic(block int) bool {
	c.alwaysPanics() // This sets panicPaths.
	return block < len(c.panicPaths) && c.panicPaths[block]
}

// alwaysPanics reports whether every call of c ends in a panic. While that is being
// worked out, a recursive call of c is taken to return.
func (c *Code) alwaysPanics() bool {
	return c.panics.get(func() (always bool) {
		c.panicPaths, always = c.findPanicPaths()
		return always
	})
}

// findPanicPaths marks the blocks that can reach a panic and cannot reach a return.
// It returns nil if there are none, and also reports whether the entry is one.
//
// Loops need care, since a program can do all its work in one and then panic:
//
//	for req := range requests {
//		serve(req) // not cold
//	}
//	panic("closed")
func (c *Code) findPanicPaths() (cold []bool, always bool) {
	g := c.flowGraph()
	panics := make([]bool, len(g.blocks))
	for i := range g.blocks {
		panics[i] = g.blocks[i].panics || neverReturns(c.calleeOf(i))
	}
	if c.Machine().Unknown != "" || !slices.Contains(panics, true) || c.Recovers() {
		return nil, false
	}
	isPanic := func(i int) bool { return panics[i] }

	// A loop that may never end is as good an outcome as a return.
	survives := g.reaching(func(i int) bool { return g.isExit(i) || g.cyclic[i] && c.mayNeverEnd(i) }, isPanic)
	// So is a call of such a loop, where the function would otherwise always panic.
	if !survives[0] {
		survives = g.reaching(func(i int) bool { return survives[i] || !panics[i] && c.callsEndlessLoop(i) }, isPanic)
	}
	cold = g.reaching(isPanic, isPanic)
	for i := range cold {
		cold[i] = cold[i] && !survives[i]
	}

	// A loop in the branch that panics usually builds the panic's message, so it is
	// cold too. One that every call runs does the function's work, and is not.
	always = cold[0]
	for i := range cold {
		if cold[i] && g.cyclic[i] {
			d, _ := c.Decl()
			cold[i] = !always && d != nil && !d.AlwaysLoopsAt(c.ownLineAt(g.blocks[i].pc))
		}
	}
	return cold, always
}

// calleeOf returns the ordinary function that a block calls, or nil if there is none in view.
func (c *Code) calleeOf(block int) *Code {
	if b := &c.flowGraph().blocks[block]; b.callsOrdinary() && b.op.Kind == code.Call {
		return c.Package.Resolve(b.callee())
	}
	return nil
}

func (b *block) callsOrdinary() bool {
	return b.callee() != "" && sym.RoleOf(b.callee()) == sym.Ordinary
}

// neverReturns reports whether a call of c, which may be nil, can only end in a panic.
func neverReturns(c *Code) bool {
	if c == nil || c.Assembly {
		return false
	}
	// Most code can return on a path that calls nothing. Its callees then need not be read.
	returnsWithoutCalls := c.returnsWithoutCalls.get(func() bool {
		g := c.flowGraph()
		return len(g.blocks) == 0 || g.reaching(g.isExit, func(i int) bool { return g.blocks[i].callsOrdinary() })[0]
	})
	return !returnsWithoutCalls && c.alwaysPanics()
}

// callsEndlessLoop reports whether a block calls a function of the main module in
// which a loop may never end, as in "s.run(); panic(errStopped)".
func (c *Code) callsEndlessLoop(block int) bool {
	callee := c.calleeOf(block)
	if callee == nil || callee.Assembly || !callee.Package.Main {
		return false
	}
	// The call must be a statement. One whose result is used may be building the message.
	d, _ := c.Decl()
	if d == nil || !slices.ContainsFunc(d.NodesAt(c.ownLineAt(c.flowGraph().blocks[block].pc)), (*source.Node).IsPlainCall) {
		return false
	}
	for i, cyclic := range callee.flowGraph().cyclic {
		if cyclic && callee.mayNeverEnd(i) {
			return true
		}
	}
	return false
}

// mayNeverEnd reports whether a block on a cycle waits on a channel, or jumps back
// to the start of a loop that has no counter.
func (c *Code) mayNeverEnd(block int) bool {
	op := c.flowGraph().blocks[block].op
	if sym.UsesChannel(op.Callee) {
		return true
	}
	jumpsBack := (op.Kind == code.Branch || op.Kind == code.Jump) && op.Target <= op.PC
	return jumpsBack && slices.ContainsFunc(c.StackAt(op.PC), func(f Frame) bool {
		d, _ := f.Decl()
		return d == nil || d.MayNeverEndAt(f.Pos)
	})
}
