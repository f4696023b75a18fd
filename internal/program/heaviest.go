package program

import (
	"math"
	"slices"
)

// Unbounded is the weight of a path that can go round a loop that has some.
const Unbounded = math.MaxInt32

// Heaviest returns the sites with a weight on the path through c on which they
// add up to most, and that sum.
func (c *Code) Heaviest(weights map[*Site]int) (path []*Site, sum int) {
	g := c.flowGraph()
	at, sites := make([]int, len(g.points)), make([][]*Site, len(g.points))
	for _, s := range slices.Concat(c.Sites(), c.Bodies()) {
		weight, points := weights[s], s.guards()
		switch {
		case weight == 0:
		case len(points) == 0 || points[0] >= len(at):
			path, sum = append(path, s), min(sum+weight, Unbounded)
		case g.cyclic[points[0]] || c.Assembly:
			return []*Site{s}, Unbounded
		default:
			at[points[0]], sites[points[0]] = min(at[points[0]]+weight, Unbounded), append(sites[points[0]], s)
		}
	}
	// No loop has any weight, so the sums stop rising.
	best, from := make([]int, len(at)), make([]int, len(at))
	last := -1
	for changed := true; changed; {
		changed = false
		for i, p := range g.points {
			total := min(best[i]+at[i], Unbounded)
			if last < 0 || total > best[last]+at[last] {
				last = i
			}
			for _, next := range p.next {
				if total > best[next] {
					best[next], from[next], changed = total, i, changed || next <= i
				}
			}
		}
	}
	if last < 0 {
		return path, sum
	}
	for i := last; ; i = from[i] {
		if path = append(sites[i], path...); best[i] == 0 {
			return path, min(sum+best[last]+at[last], Unbounded)
		}
	}
}
