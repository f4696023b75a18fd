package check

import (
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
)

// A budget adds up something along the worst path through a tree.
type budget struct {
	*tree
	// total works out a node's cost from those of its edges.
	total func(n *node, edges map[*edge]int) (int, []*edge)
	// leaf is the cost of an allocator.
	leaf  func(*edge) int
	costs map[*node]*tally
	// open has the costs that wait for the end of a recursion, as in Tarjan's algorithm.
	open []*tally
}

// A tally is the cost of one call of a node.
type tally struct {
	// amount is program.Unbounded for a loop or recursion that costs something.
	amount int
	// worst are the edges that make it up.
	worst []*edge
	// recursive marks a node that can call itself.
	recursive bool
	// depth is its place in open, from 1, or else 0.
	depth int
}

func (s *subject) budget(q question, b budget) *budget {
	if b.tree = s.tree(q); s.j.budgets[b.tree] == nil {
		b.costs, s.j.budgets[b.tree] = map[*node]*tally{}, &b
	}
	return s.j.budgets[b.tree]
}

func (b *budget) visit(n *node) (c *tally, low int) {
	if c = b.costs[n]; c != nil {
		return c, c.depth
	}
	c = &tally{depth: len(b.open) + 1}
	b.costs[n], b.open, low = c, append(b.open, c), c.depth
	edges := map[*edge]int{}
	var again *edge
	for _, e := range b.edgesOf(n) {
		below, depth := &tally{}, 0
		switch {
		case e.to != nil:
			below, depth = b.visit(e.to)
		case e.doubt == nil:
			below.amount = b.leaf(e)
		}
		if below.amount == 0 && depth == 0 || b.excused(e.Site) {
			continue
		}
		if depth > 0 {
			low, again, c.recursive = min(low, depth), e, true
		}
		edges[e] = below.amount
	}
	if c.amount, c.worst = b.total(n, edges); c.recursive && c.worst == nil {
		c.worst = []*edge{again}
	}
	if low == c.depth {
		b.close(c.depth - 1)
		low = 0
	}
	return c, low
}

// close settles the members of a recursion, which all reach each other.
func (b *budget) close(first int) {
	members := b.open[first:]
	costly := slices.ContainsFunc(members, func(c *tally) bool { return c.amount > 0 })
	for _, c := range members {
		if c.depth = 0; c.recursive && costly {
			c.amount = program.Unbounded
		}
	}
	b.open = b.open[:first]
}

// worstOf returns the root of the subject that costs most.
func (s *subject) worstOf(b *budget) (worst *node) {
	for _, root := range b.roots(s.codes()) {
		c, _ := b.visit(root)
		if worst == nil || c.amount > b.costs[worst].amount {
			worst = root
		}
	}
	return worst
}

// pathNotes lists the sites that make up a node's cost, as far as the edge of the user's code.
func (s *subject) pathNotes(b *budget, root *node, word func(e *edge, amount int) string) (notes []finding.Note) {
	const most = 20
	seen := map[*node]bool{root: true}
	var visit func(n *node)
	visit = func(n *node) {
		for _, e := range b.costs[n].worst {
			amount := 0
			if len(notes) >= most {
				return
			} else if e.to != nil {
				amount = b.costs[e.to].amount
			}
			notes = append(notes, s.notesOf(e, word(e, amount))...)
			if e.to != nil && !seen[e.to] && s.j.isUsers(e.to.code) {
				seen[e.to] = true
				visit(e.to)
			}
		}
	}
	visit(root)
	return notes
}

// reportDoubts reports each call below the subject that cannot be followed.
func (s *subject) reportDoubts(b *budget) {
	key := searchKey{tree: b.tree}
	if s.j.searches[key] == nil {
		s.j.searches[key] = &search{tree: b.tree, doubtsOnly: true, labels: map[*node]*label{}}
	}
	s.reportFaults(s.j.searches[key])
}

func amountText(amount int, one, many string) string {
	switch amount {
	case program.Unbounded:
		return "any number of " + many
	case 1:
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", amount, many)
}
