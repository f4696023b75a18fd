package capture

import (
	"slices"
	"sort"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/gcout"
)

// controlFlow returns one step per operation, and which of them belong to a
// loop: those on a cycle, and the failed checks that branch off one.
func (r *codeReader) controlFlow() (steps []facts.Step, repeated []bool) {
	l := r.listing
	steps = make([]facts.Step, len(l.Ops))
	for i, op := range l.Ops {
		steps[i] = facts.Step{Kind: stepKind(op)}
		if op.Kind == gcout.Branch || op.Kind == gcout.Jump {
			steps[i].Target = sort.Search(len(l.Ops), func(j int) bool { return l.Ops[j].PC >= op.Target })
		}
	}
	next := successors(l, steps)
	cyclic := onCycle(next)
	repeated = slices.Clone(cyclic)
	for i, op := range l.Ops {
		if !cyclic[i] {
			continue
		}
		jumpsBack := (op.Kind == gcout.Branch || op.Kind == gcout.Jump) && steps[i].Target <= i
		steps[i].Foreign = jumpsBack && l.InlineAt(op.PC) < 0 && !r.file(op.Pos.File).own
		steps[i].Endless = jumpsBack && !r.isInLoopThatEnds(op) || strings.HasPrefix(op.Callee, "runtime.chan") || strings.HasPrefix(op.Callee, "runtime.select")
		for _, j := range next[i] {
			// The bound stops at a jump to itself.
			for hops := 0; hops < 4 && steps[j].Kind == facts.StepJump && len(next[j]) > 0; hops++ {
				j = next[j][0]
			}
			repeated[j] = repeated[j] || steps[j].Kind == facts.StepStop
		}
	}
	return steps, repeated
}

// isInLoopThatEnds can vouch only for the package's own source.
func (r *codeReader) isInLoopThatEnds(op gcout.Op) bool {
	ends := func(at gcout.Pos) bool {
		return r.file(at.File).own && !r.endless.Contains(r.pos(at))
	}
	node := r.listing.InlineAt(op.PC)
	if node >= 0 {
		if r.lines == nil {
			return false
		}
		if file, line, ok := r.lines.At(int(op.PC)); !ok || !ends(gcout.Pos{File: file, Line: int32(line)}) {
			return false
		}
	}
	for ; node >= 0; node = r.listing.Tree[node].Parent {
		if !ends(r.listing.Tree[node].Pos) {
			return false
		}
	}
	return ends(op.Pos)
}

func stepKind(op gcout.Op) facts.StepKind {
	switch op.Kind {
	case gcout.Branch:
		return facts.StepBranch
	case gcout.Jump:
		return facts.StepJump
	case gcout.Return, gcout.TailCall, gcout.TableJump:
		return facts.StepExit
	case gcout.Call:
	}
	switch role := sym.RoleOf(op.Callee); {
	case op.Conditional:
	case role == sym.Panic:
		return facts.StepPanic
	case role.Panics() || role == sym.StackGrowth:
		return facts.StepStop
	}
	return facts.StepNext
}

// successors adds what the steps leave out. The listing does not show a jump
// table, whose targets are taken to be the code that nothing else reaches.
func successors(l *gcout.Listing, steps []facts.Step) [][]int {
	next := make([][]int, len(steps))
	edges := make([]int, 0, 2*len(steps))
	reached := make([]bool, len(steps))
	var tables []int
	for i, op := range l.Ops {
		from := len(edges)
		edges = facts.Successors(edges, steps, i)
		if steps[i].Kind == facts.StepExit && op.Conditional && i+1 < len(steps) {
			edges = append(edges, i+1)
		}
		next[i] = edges[from:len(edges):len(edges)]
		for _, j := range next[i] {
			reached[j] = true
		}
		if op.Kind == gcout.TableJump {
			tables = append(tables, i)
		}
	}
	for n, table := range tables {
		// A table's cases lie after it, and before the end or the next table's.
		for j := table + 1; j < len(steps) && (n+1 == len(tables) || j <= tables[n+1]); j++ {
			if !reached[j] {
				next[table] = append(next[table], j)
			}
		}
	}
	return next
}

// onCycle finds the nodes that can reach themselves, by Tarjan's algorithm.
func onCycle(next [][]int) []bool {
	cyclic, done := make([]bool, len(next)), make([]bool, len(next))
	order := make([]int, len(next))
	var stack []int
	visited := 0
	var visit func(v int) (low int)
	visit = func(v int) int {
		visited++
		order[v] = visited
		low, height := visited, len(stack)
		stack = append(stack, v)
		for _, w := range next[v] {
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
				done[w], cyclic[w] = true, cyclic[w] || len(stack)-height > 1
			}
			stack = stack[:height]
		}
		return low
	}
	for v := range next {
		if order[v] == 0 {
			visit(v)
		}
	}
	return cyclic
}
