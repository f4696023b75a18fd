package program

import (
	"slices"
	"sort"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A graph is the control flow of one piece of code. It starts at point 0.
type graph struct {
	points []point
	// cyclic marks the points that can reach themselves. looped adds the
	// failures of checks that branch off those.
	cyclic, looped []bool
	// component is equal for the points that can reach each other.
	component []int
	// These are worked out on first use.
	entries        []entries
	doomed, always []bool
	guards         map[int][]int
	judging        bool
	returnsAlone   answer
}

// A point is an instruction that transfers control.
type point struct {
	pc int32
	// op is nil for the end of a function in assembly.
	op   *code.Op
	next []int
	// exit marks a way out of the function, or to where gcgate cannot follow.
	exit bool
	// panics marks a call of panic, and stops a failed check or stack growth.
	panics, stops bool
}

func (c *Code) flowGraph() *graph {
	if c.graph == nil {
		c.graph = newGraph(c.Machine())
	}
	return c.graph
}

func newGraph(m *code.Func) *graph {
	g := &graph{points: make([]point, 0, len(m.Ops))}
	for i := range m.Ops {
		g.points = append(g.points, point{pc: m.Ops[i].PC, op: &m.Ops[i]})
	}
	if m.Assembly {
		// Its control flow is not known, so any call may be the last.
		g.points = append(g.points, point{pc: int32(m.Size), exit: true})
		for i := range len(g.points) - 1 {
			g.points[i].next, g.points[i].exit = []int{i + 1}, true
		}
	} else {
		g.link()
	}
	g.cyclic = g.onCycle()
	g.looped = slices.Clone(g.cyclic)
	for i, p := range g.points {
		for _, j := range p.next {
			if j = g.pastJumps(j); g.cyclic[i] && g.points[j].stops {
				g.looped[j] = true
			}
		}
	}
	return g
}

// at returns the first point at or after pc.
func (g *graph) at(pc int32) int {
	return sort.Search(len(g.points), func(i int) bool { return g.points[i].pc >= pc })
}

func (g *graph) link() {
	var unknownTables []int
	reached := make([]bool, len(g.points))
	for i := range g.points {
		p := &g.points[i]
		goesTo := func(j int) {
			if j < len(g.points) {
				p.next, reached[j] = append(p.next, j), true
			}
		}
		switch p.op.Kind {
		case code.Call:
			role := sym.RoleOf(p.op.Callee)
			p.panics = role == sym.Panic && !p.op.Conditional
			p.stops = (role.Panics() || role == sym.StackGrowth) && !p.panics && !p.op.Conditional
			if !p.panics && !p.stops {
				goesTo(i + 1)
			}
		case code.Branch:
			goesTo(i + 1)
			goesTo(g.at(p.op.Target))
		case code.Jump:
			goesTo(g.at(p.op.Target))
		case code.TableJump:
			for _, target := range p.op.Targets {
				goesTo(g.at(target))
			}
			if p.exit = p.op.Targets == nil; p.exit {
				unknownTables = append(unknownTables, i)
			}
		case code.Return, code.TailCall:
			if p.exit = true; p.op.Conditional {
				goesTo(i + 1)
			}
		}
	}
	// The cases of a table that cannot be read are the code after it that nothing else reaches.
	for n, table := range unknownTables {
		for j := table + 1; j < len(g.points) && (n+1 == len(unknownTables) || j <= unknownTables[n+1]); j++ {
			if !reached[j] {
				g.points[table].next = append(g.points[table].next, j)
			}
		}
	}
}

// pastJumps returns the point at which something happens after i.
func (g *graph) pastJumps(i int) int {
	const longest = 8 // A jump can lead to itself.
	for range longest {
		if p := g.points[i]; len(p.next) == 1 && p.op.Kind == code.Jump {
			i = p.next[0]
		}
	}
	return i
}

// onCycle finds the points that can reach themselves, by Tarjan's algorithm.
func (g *graph) onCycle() []bool {
	cyclic, done := make([]bool, len(g.points)), make([]bool, len(g.points))
	order := make([]int, len(g.points))
	g.component = make([]int, len(g.points))
	var stack []int
	visited := 0
	var visit func(v int) (low int)
	visit = func(v int) int {
		visited++
		order[v] = visited
		low, height := visited, len(stack)
		stack = append(stack, v)
		for _, w := range g.points[v].next {
			switch {
			case w == v:
				cyclic[v] = true
			case order[w] == 0:
				low = min(low, visit(w))
			case !done[w]:
				low = min(low, order[w])
			}
		}
		if low == order[v] {
			for _, w := range stack[height:] {
				done[w], g.component[w], cyclic[w] = true, v, cyclic[w] || len(stack)-height > 1
			}
			stack = stack[:height]
		}
		return low
	}
	for v := range g.points {
		if order[v] == 0 {
			visit(v)
		}
	}
	return cyclic
}

// reaching returns the points from which a goal can be reached, without going
// on from a point that blocks.
func (g *graph) reaching(goal, blocks func(int) bool) []bool {
	before := make([][]int, len(g.points))
	reached := make([]bool, len(g.points))
	var work []int
	for i, p := range g.points {
		if !blocks(i) {
			for _, next := range p.next {
				before[next] = append(before[next], i)
			}
		}
		if goal(i) {
			reached[i], work = true, append(work, i)
		}
	}
	for ; len(work) > 0; work = work[1:] {
		for _, i := range before[work[0]] {
			if !reached[i] {
				reached[i], work = true, append(work, i)
			}
		}
	}
	return reached
}

// unavoidable returns the points on every path from the start to a goal. It takes
// one such path, and rules out the points on it that another way leads around.
func (g *graph) unavoidable(goal func(int) bool) []bool {
	must := make([]bool, len(g.points))
	path := g.pathTo(goal)
	place := make(map[int]int, len(path))
	for n, i := range path {
		place[i] = n
	}
	seen, furthest := make([]bool, len(g.points)), 0
	for n, start := range path {
		must[start] = furthest <= n
		for work := []int{start}; len(work) > 0; work = work[1:] {
			if goal(work[0]) {
				furthest = len(path)
			}
			for _, next := range g.points[work[0]].next {
				if ahead, onPath := place[next]; onPath {
					furthest = max(furthest, ahead)
				} else if !seen[next] {
					seen[next], work = true, append(work, next)
				}
			}
		}
	}
	return must
}

func (g *graph) pathTo(goal func(int) bool) (path []int) {
	if len(g.points) == 0 {
		return nil
	}
	from := map[int]int{0: -1}
	for work := []int{0}; len(work) > 0; work = work[1:] {
		if goal(work[0]) {
			for i := work[0]; i >= 0; i = from[i] {
				path = append(path, i)
			}
			slices.Reverse(path)
			break
		}
		for _, next := range g.points[work[0]].next {
			if _, seen := from[next]; !seen {
				from[next], work = work[0], append(work, next)
			}
		}
	}
	return path
}
