package program

import (
	"math"

	"github.com/gcgate/gcgate/internal/gc/asm"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// This file has the sites that are not calls. They are no points of the flow
// graph, so that a listing leaves the graph as the object file gave it.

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

func (c *Code) markSites() (sites []*Site) {
	g := c.flowGraph()
	for _, mark := range c.Machine().Marks {
		s := c.siteAt(mark.PC, mark.Cause)
		s.Kind, s.Bytes = markKinds[mark.Kind], int(mark.Bytes)
		if s.Kind == Spill { // No one call on the line is to blame.
			s.Pos = s.WholeLine()
		}
		if s.Kind == Barrier && s.before {
			// It runs when the call that it shares does.
			s.Role, s.point, s.before = sym.WriteBarrier, g.at(mark.PC)-1, false
		}
		sites = append(sites, s)
	}
	return sites
}

// siteAt returns a site with no kind for the instruction at pc, on the line of that at cause.
func (c *Code) siteAt(pc, cause int32) *Site {
	g := c.flowGraph()
	s := &Site{Code: c, PC: pc, Stack: c.StackAt(cause), point: min(g.at(pc), len(g.points)-1)}
	s.Pos, s.before = ownLine(s.Stack), s.point >= 0 && g.points[s.point].pc != pc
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

// entries says where control comes into the instructions that lead up to a point.
type entries struct {
	// again is the first address at which it comes back from the point itself,
	// and first the last at which it arrives from elsewhere.
	again, first int32
}

func (g *graph) entriesOf(point int) entries {
	if g.entries == nil {
		g.entries = make([]entries, len(g.points))
		for i := range g.entries {
			g.entries[i].again = math.MaxInt32
		}
		for i, p := range g.points {
			enter := func(pc int32) {
				if next := g.at(pc); next < len(g.points) && g.cyclic[i] && g.component[i] == g.component[next] {
					g.entries[next].again = min(g.entries[next].again, pc)
				} else if next < len(g.points) {
					g.entries[next].first = max(g.entries[next].first, pc)
				}
			}
			if p.op == nil {
				continue
			}
			if p.op.Kind == code.Branch || p.op.Kind == code.Jump {
				enter(p.op.Target)
			}
			for _, target := range p.op.Targets {
				enter(target)
			}
			if p.op.Kind == code.Branch || p.op.Kind != code.Jump && p.op.Kind != code.TableJump && len(p.next) > 0 {
				enter(p.pc + 1)
			}
			if p.op.Kind == code.TableJump && p.op.Targets == nil {
				for _, next := range p.next {
					enter(g.points[next-1].pc + 1)
				}
			}
		}
	}
	return g.entries[point]
}

// onCycle reports whether the control flow can come back to s, or to the check that s is the failure of.
func (s *Site) onCycle() bool {
	g := s.Code.flowGraph()
	if s.before {
		return g.entriesOf(s.point).again <= s.PC && s.PC < g.points[s.point].pc
	}
	return s.point >= 0 && g.looped[s.point]
}

// BesideBarrier reports whether pc is in straight-line code next to a write
// barrier that several stores can share.
func (c *Code) BesideBarrier(pc int32) bool {
	g := c.flowGraph()
	// A barrier is a branch, the call, and at times a jump before and after that.
	const ownPoints = 4
	at := g.at(pc)
	for _, step := range []int{1, -1} {
		for i, n := at+min(step, 0), 0; i >= 0 && i < len(g.points) && n < ownPoints; i, n = i+step, n+1 {
			if op := g.points[i].op; sym.Kind(op.Callee) == "gcWriteBarrier" {
				return true
			} else if op.Kind != code.Jump && (op.Kind != code.Branch || n > 0 || step < 0) {
				break
			}
		}
	}
	return false
}
