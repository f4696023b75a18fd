package program

// This file has the sites that are not calls, such as a nil check or a spill.
// Package code calls them marks. They lie inside the blocks of the control-flow
// graph and add none, so the graph is the same with a listing as without.

import (
	"github.com/gcgate/gcgate/internal/gc/asm"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// Needs returns the evidence, besides the object file, without which code has no sites of kind k.
func (k Kind) Needs() output.Need {
	if k == NilCheck || k == Copy || k == Spill || k == Divide {
		return output.Listing
	}
	return 0
}

// Shows reports whether sites of a kind can be found on p's target.
func (p *Package) Shows(k Kind) bool { return k.Needs() == 0 || asm.HasMarks(p.Toolchain().GOARCH) }

var markKinds = [...]Kind{code.NilCheck: NilCheck, code.Copy: Copy, code.Spill: Spill, code.Divide: Divide, code.Barrier: Barrier}

// markSites returns a site for each mark of c.
func (c *Code) markSites() (sites []*Site) {
	for _, mark := range c.Machine().Marks {
		s := c.siteAt(mark.PC, mark.Cause)
		s.Kind = markKinds[mark.Kind]
		s.Bytes = int(mark.Bytes)
		if s.Kind == Spill {
			// No one call on the line is to blame for a spill.
			s.Pos = s.WholeLine()
		}
		if s.Kind == Barrier && s.inBlock {
			// This store shares the barrier that ends the block before it, and runs when that does.
			s.Role = sym.WriteBarrier
			s.block = c.flowGraph().at(mark.PC) - 1
			s.inBlock = false
		}
		sites = append(sites, s)
	}
	return sites
}

// siteAt returns a site with no kind for the instruction at pc, on the line of the one at cause.
func (c *Code) siteAt(pc, cause int32) *Site {
	g := c.flowGraph()
	s := &Site{Code: c, PC: pc, Stack: c.StackAt(cause), block: noBlock}
	s.Pos = ownLine(s.Stack)
	if len(g.blocks) > 0 {
		s.block = min(g.at(pc), len(g.blocks)-1)
		s.inBlock = g.blocks[s.block].pc != pc
	}
	return s
}

// Instructions returns the text of c. It needs output.Listing.
func (c *Code) Instructions() []code.Instruction { return c.Machine().Instructions }

// SiteOf places an instruction of c, in a site with no kind.
func (c *Code) SiteOf(in code.Instruction) *Site {
	if in.Mnemonic == "TEXT" { // It takes no room, and stands at the declaration.
		in.PC = -1
	}
	return c.siteAt(in.PC, in.PC)
}

// BesideBarrier reports whether pc is in straight-line code next to a write
// barrier. The compiler lets neighbouring stores share one:
//
//	    CMPL runtime.writeBarrier, $0
//	    JEQ  done
//	    CALL runtime.gcWriteBarrier4
//	    ...
//	done:
//	    MOVQ AX, (BX)      p.a = x
//	    MOVQ CX, 8(BX)     p.b = y
func (c *Code) BesideBarrier(pc int32) bool {
	// A barrier has at most four blocks: the branch, the call, and a jump before and after that.
	const barrierBlocks = 4
	g := c.flowGraph()
	at := g.at(pc)
	for i := at; i < min(at+barrierBlocks, len(g.blocks)); i++ {
		op := g.blocks[i].op
		if sym.RoleOf(op.Callee) == sym.WriteBarrier {
			return true
		}
		if isItsTest := op.Kind == code.Branch && i == at; op.Kind != code.Jump && !isItsTest {
			break
		}
	}
	for i := at - 1; i >= max(at-barrierBlocks, 0); i-- {
		if op := g.blocks[i].op; op.Kind != code.Jump {
			return sym.RoleOf(op.Callee) == sym.WriteBarrier
		}
	}
	return false
}
