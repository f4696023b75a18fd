package program

// This file sums up in one word how often a site runs, from the answers of
// loops.go and cold.go.

import (
	"slices"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A Frequency says how often a site runs in one call of its function:
//
//	a()                 // Always
//	if bad {
//		panic(b())  // Cold
//	}
//	if odd {
//		c()         // Branch
//	}
//	for range n {
//		d()         // Loop
//	}
type Frequency uint8

// The frequencies, from the rarest.
const (
	// Cold is only on the way to a panic, or to the return of an error.
	Cold Frequency = iota
	// Branch is in some calls.
	Branch
	// Always is in every call that succeeds.
	Always
	// Loop can be more than once in a call.
	Loop
)

func (f Frequency) String() string { return [...]string{"cold", "branch", "always", "loop"}[f] }

// Frequency returns how often s runs. A check runs as often as the branch that
// guards it, though its call of the runtime runs only when it fails.
func (s *Site) Frequency() Frequency {
	blocks := s.costBlocks()
	switch {
	case s.isCold(blocks):
		return Cold
	case s.InLoop():
		return Loop
	case s.inBlock && s.PC < s.Code.flowGraph().entryOf(s.block).join:
		return Branch // A jump into the block skips s.
	case s.Code.isClosure():
		return Branch // Whether a closure runs is up to the code that holds it.
	case slices.ContainsFunc(blocks, s.Code.alwaysRuns):
		return Always
	}
	return Branch
}

// isCold reports whether s, whose costBlocks are given, runs only on the way to a panic or an error.
func (s *Site) isCold(blocks []int) bool {
	c, g := s.Code, s.Code.flowGraph()
	mayReturn := func(block int) bool { return !c.endsInPanic(block) }
	if len(blocks) > 0 && !slices.ContainsFunc(blocks, mayReturn) || c.onErrorPath(s.Stack) {
		return true
	}
	// An instruction that prepares the call of a failed check runs only if the check fails.
	return s.inBlock && g.blocks[g.pastJumps(s.block)].fails
}

// alwaysRuns reports whether a block runs in every call of c that succeeds, which
// is to say that it dominates the returns that report no error.
func (c *Code) alwaysRuns(block int) bool {
	if c.dominators == nil {
		g := c.flowGraph()
		c.dominators = g.dominators(func(i int) bool {
			return g.isExit(i) && !c.endsInPanic(i) && !c.onErrorPath(c.StackAt(g.blocks[i].pc))
		})
	}
	return c.dominators[block]
}

// costBlocks returns the blocks in which the cost of s is paid. That is its own
// block, except for a check or a write barrier: there the cost is the test, which
// runs whether or not the call does.
func (s *Site) costBlocks() []int {
	g := s.Code.flowGraph()
	switch {
	case s.block == noBlock:
		// The first instruction from the same line stands in for s.
		for _, span := range s.Code.Machine().Spans {
			if i := g.at(span.PC); i < len(g.blocks) && int(span.Line) == s.Line && span.Inline < 0 {
				return []int{i}
			}
		}
		return nil
	case s.inBlock:
		return []int{s.block}
	case s.Role == sym.WriteBarrier:
		// The test of whether the collector is running is the last branch before the call.
		for i := s.block - 1; i >= 0; i-- {
			if g.blocks[i].op.Kind == code.Branch {
				return []int{i}
			}
		}
	case g.guards[s.block] != nil:
		return g.guards[s.block]
	}
	return []int{s.block}
}
