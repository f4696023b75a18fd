package program

import (
	"math"
	"slices"
)

// Unbounded is the weight of a path that can go round a loop that has some weight.
const Unbounded = math.MaxInt32

// Heaviest finds the path through c on which the weights of the sites add up to
// most. It returns the sites on that path that have a weight, and their sum.
// With a weight of 1 for each allocation, this has the sum 2, not 3:
//
//	a := new(T)
//	if left {
//		a.l = new(T)
//	} else {
//		a.r = new(T)
//	}
//
// If a site with a weight is on a cycle, it returns that site and Unbounded.
func (c *Code) Heaviest(weights map[*Site]int) (path []*Site, sum int) {
	g := c.flowGraph()
	blockWeights := make([]int, len(g.blocks))
	blockSites := make([][]*Site, len(g.blocks))
	var unplaced []*Site
	for _, s := range slices.Concat(c.Sites(), c.Bodies()) {
		if weights[s] == 0 {
			continue
		}
		blocks := s.costBlocks()
		if len(blocks) == 0 {
			// A site that is in no block has to count on every path.
			unplaced = append(unplaced, s)
			continue
		}
		i := blocks[0]
		if g.cyclic[i] || c.Assembly { // The loops of assembly are not known.
			return []*Site{s}, Unbounded
		}
		blockWeights[i] = min(blockWeights[i]+weights[s], Unbounded)
		blockSites[i] = append(blockSites[i], s)
	}
	for _, i := range g.heaviestPath(blockWeights) {
		path = append(path, blockSites[i]...)
	}
	path = append(path, unplaced...)
	for _, s := range path {
		sum = min(sum+weights[s], Unbounded)
	}
	return path, sum
}

// heaviestPath returns the blocks of a path with the largest sum of weights. No
// block on a cycle may have a weight.
//
// This is the Bellman-Ford algorithm. Blocks are nearly in topological order, so
// another pass is needed only after a sum has risen along a backward edge.
func (g *cfg) heaviestPath(weights []int) (path []int) {
	if len(g.blocks) == 0 {
		return nil
	}
	// before has the largest sum with which a path comes to each block, and parent the block that it comes from.
	before := make([]int, len(g.blocks))
	parent := make([]int, len(g.blocks))
	last := 0
	for again := true; again; {
		again = false
		for i, b := range g.blocks {
			after := min(before[i]+weights[i], Unbounded)
			if after > before[last]+weights[last] {
				last = i
			}
			for _, next := range b.next {
				if after > before[next] {
					before[next] = after
					parent[next] = i
					again = again || next <= i
				}
			}
		}
	}
	path = []int{last}
	for i := last; before[i] > 0; i = parent[i] {
		path = append(path, parent[i])
	}
	slices.Reverse(path)
	return path
}
