package calltree

import (
	"slices"

	"github.com/gcgate/gcgate/internal/graph"
	"github.com/gcgate/gcgate/internal/program"
)

// A Measure says what a Budget adds up.
type Measure struct {
	// Sought returns the cost of an edge that calls what the query seeks. It is nil for a
	// query that seeks nothing.
	Sought func(*Edge) int
	// Total returns the cost of one call of a node, from the edges that cost anything.
	Total func(n *Node, edges []CostedEdge) Cost
}

// A CostedEdge is an edge with the cost of one call through it.
type CostedEdge struct {
	Edge   *Edge
	Amount int
}

// A Cost is that of one call of a node.
type Cost struct {
	// Amount is program.Unbounded for a loop or a recursion that costs anything.
	Amount int
	// Worst has the edges that make it up.
	Worst []*Edge
}

// A Budget adds up a cost along the worst path through a graph. An unknown call costs
// nothing here, so a check must also report those: see Search.UnknownOnly.
//
// A recursion has no bound, unless an allow excuses one of its calls. To find those allows
// without asking about every call, the budget makes two passes. The first finds the
// recursions of the whole graph. The second leaves out the allowed calls among those, and
// adds up the costs, callees first.
type Budget struct {
	graph   *Graph
	measure Measure

	// recursion is equal for the nodes that reach each other, allows aside.
	recursion   map[*Node]*Node
	firstPass   *graph.Search[*Node]
	secondPass  *graph.Search[*Node]
	costs       map[*Node]Cost
	isRecursive map[*Node]bool
}

// NewBudget returns a budget for g that has looked at no node yet.
func (g *Graph) NewBudget(m Measure) *Budget {
	b := &Budget{graph: g, measure: m, recursion: map[*Node]*Node{}, costs: map[*Node]Cost{}, isRecursive: map[*Node]bool{}}
	b.firstPass = graph.NewSearch(b.visitCallees, b.noteRecursion)
	b.secondPass = graph.NewSearch(b.addUp, b.boundRecursion)
	return b
}

// Cost returns that of one call of n.
func (b *Budget) Cost(n *Node) Cost {
	b.firstPass.Visit(n)
	b.secondPass.Visit(n)
	return b.costs[n]
}

func (b *Budget) visitCallees(n *Node) {
	for _, e := range b.graph.Edges(n) {
		if e.To != nil {
			b.firstPass.Visit(e.To)
		}
	}
}

func (b *Budget) noteRecursion(component []*Node) {
	for _, n := range component {
		b.recursion[n] = component[0]
	}
}

// addUp works out the cost of n. In a recursion that is provisional, until boundRecursion.
func (b *Budget) addUp(n *Node) {
	allows := b.graph.query.Allows
	var costed []CostedEdge
	var recursiveCall *Edge
	for _, e := range b.graph.Edges(n) {
		if e.Unknown != 0 || e.To != nil && b.recursion[e.To] == b.recursion[n] && allows(e.Site) {
			continue
		}
		var amount int
		if e.To == nil {
			amount = b.measure.Sought(e)
		} else {
			onCycle := b.secondPass.Visit(e.To)
			if onCycle {
				recursiveCall = e
			}
			amount = b.costs[e.To].Amount
		}
		if amount > 0 && !allows(e.Site) {
			costed = append(costed, CostedEdge{e, amount})
		}
	}
	cost := b.measure.Total(n, costed)
	if recursiveCall != nil {
		b.isRecursive[n] = true
		if cost.Worst == nil {
			cost.Worst = []*Edge{recursiveCall}
		}
	}
	b.costs[n] = cost
}

// boundRecursion makes the cost of a recursion unbounded, if any of its functions costs anything.
func (b *Budget) boundRecursion(component []*Node) {
	if !b.isRecursive[component[0]] || !slices.ContainsFunc(component, func(n *Node) bool { return b.costs[n].Amount > 0 }) {
		return
	}
	for _, n := range component {
		b.costs[n] = Cost{program.Unbounded, b.costs[n].Worst}
	}
}
