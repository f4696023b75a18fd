package checks

import (
	"slices"

	"github.com/gcgate/gcgate/internal/calltree"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
)

// This file runs the searches of noalloc and nogarbage for gcgate explain, which has no assertion.

// A CalleeAllocation is a call that leads to an allocation, or to a call that cannot be followed.
type CalleeAllocation struct {
	// Site is the call in the function itself.
	Site *program.Site
	// Chain names the functions from there on, as a finding does. It is empty if the site itself cannot be followed.
	Chain []string
	// What says what happens at the end of the chain, in words that can follow the name of a function.
	What string
	// In is the function in which that happens, and Pos the line.
	In  string
	Pos source.Pos
	// Unknown says that the chain ends at a call that cannot be followed.
	Unknown bool
	// Exempt says that only noalloc counts the end of the chain, and nogarbage does not.
	Exempt bool
}

// These are the effects of noalloc and nogarbage, without the allows, which change no machine code.
var (
	anyAllocation = withoutAllows(allocation)
	anyGarbage    = withoutAllows(garbage)
)

func withoutAllows(effect *Effect) *Effect {
	bare := *effect
	bare.Refine = func(q *calltree.Query, set *rules.Set, check string, trust rules.Callees) {
		effect.Refine(q, set, check, trust)
		q.Allows = func(*program.Site) bool { return false }
	}
	return &bare
}

// CalleeAllocations returns what the calls of fn can allocate, with no trust and no allow. It leaves
// out fn's own calls of an allocator. r must not be used for checks too, since it would share its graphs with them.
func (r *Runner) CalleeAllocations(fn *program.Func) (found []CalleeAllocation) {
	// A call can lead to several allocations, and one that nogarbage fails matters most.
	garbageAt := map[*program.Site][]*callChain{}
	for _, c := range r.chainsOf(fn, nogarbage, anyGarbage) {
		garbageAt[c.first.Site] = append(garbageAt[c.first.Site], c)
		found = append(found, c.asCalleeAllocation())
	}
	for _, c := range r.chainsOf(fn, noalloc, anyAllocation) {
		a, garbage := c.asCalleeAllocation(), garbageAt[c.first.Site]
		// An allocation is news beside a call that cannot be followed, and nothing else is.
		if slices.ContainsFunc(garbage, func(g *callChain) bool { return a.Unknown || !g.isUnknown() }) {
			continue
		}
		a.Exempt = !slices.ContainsFunc(garbage, func(g *callChain) bool { return g.hasEndOn(c) })
		found = append(found, a)
	}
	return found
}

// chainsOf returns the chains that a check finds below the calls of fn.
func (r *Runner) chainsOf(fn *program.Func, check string, effect *Effect) (chains []*callChain) {
	pass := r.newPass(fn.Package, fn.Home, fn.Decl, fn, rules.Implied(check))
	t := pass.tree(effect)
	for _, first := range t.search.BadIn(fn.Codes(), true) {
		if first.Site.Kind != program.Alloc {
			chains = append(chains, &callChain{pass, t, first})
		}
	}
	return chains
}

func (c *callChain) isUnknown() bool { return c.tree.search.Status(c.first) == finding.Unproven }

// hasEndOn reports whether some way down from c ends at a site on the shortest way down from other.
func (c *callChain) hasEndOn(other *callChain) bool {
	ends := []calltree.End{{Edge: c.first}}
	if c.first.To != nil {
		ends = c.tree.search.Ends(c.first.To, func(e *calltree.Edge) bool { return e.To != nil })
	}
	for e := other.first; e != nil; e = other.tree.search.Next(e) {
		if slices.ContainsFunc(ends, func(end calltree.End) bool { return end.Edge.Site == e.Site }) {
			return true
		}
	}
	return false
}

func (c *callChain) asCalleeAllocation() CalleeAllocation {
	last := c.tree.search.End(c.first)
	end := last.Site.Stack[len(last.Site.Stack)-1]
	if last.Frame != nil {
		end = last.Frame.Frame
	}
	return CalleeAllocation{
		Site:    c.first.Site,
		Chain:   c.names([]*calltree.Edge{c.first}, last),
		What:    c.describe(last),
		In:      c.pass.nameOf(end),
		Pos:     end.Pos,
		Unknown: c.isUnknown(),
	}
}
