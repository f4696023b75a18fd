package program

// This file builds the control-flow graph of machine code, and searches it.

import (
	"math"
	"slices"
	"sort"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/graph"
)

// A cfg is the control-flow graph of one Code. Control enters at block 0.
//
// The object reader keeps only the instructions that transfer control, so each
// block is known by its last instruction. For "return s[i]":
//
//	block 0:  CMPQ BX, DI; JLS 2          next: 1, 2
//	block 1:  MOVQ (AX)(DI*8), AX; RET    exit
//	block 2:  CALL runtime.panicBounds    fails
//
// Unlike a textbook's basic block, a block also ends at a call, and a jump can land
// in its middle. That matters only for a site inside a block: see entryOf.
type cfg struct {
	blocks []block
	// cyclic marks the blocks that can reach themselves.
	cyclic []bool
	// component is equal for the blocks that can reach each other.
	component []int
	// guards has, for each block that fails, the branches that lead to it. The
	// compiler lets several checks share one such block.
	guards map[int][]int
	// entries is worked out on first use.
	entries []entry
}

// A block is a run of instructions that ends in one which transfers control.
type block struct {
	// pc is the address of that instruction, op.
	pc int32
	// op is nil for the block that stands for the end of a function in assembly.
	op *code.Op
	// next indexes the successors.
	next []int
	// exit marks a way out of the function, or to where gcgate cannot follow.
	exit bool
	// panics marks a call of panic.
	panics bool
	// fails marks the call that a failed check makes, be it of bounds or of the stack's size.
	fails bool
}

// callee returns the symbol that b calls directly, or "".
func (b *block) callee() string {
	if b.op == nil {
		return ""
	}
	return b.op.Callee
}

// flowGraph returns the control-flow graph of c.
func (c *Code) flowGraph() *cfg {
	if c.graph == nil {
		c.graph = newCFG(c.Machine())
	}
	return c.graph
}

func newCFG(m *code.Func) *cfg {
	g := &cfg{blocks: make([]block, len(m.Ops))}
	for i := range m.Ops {
		g.blocks[i] = block{pc: m.Ops[i].PC, op: &m.Ops[i]}
	}
	if m.Assembly {
		// The jumps of assembly are not decoded, so any call may be the last.
		for i := range g.blocks {
			g.blocks[i].next = []int{i + 1}
			g.blocks[i].exit = true
		}
		g.blocks = append(g.blocks, block{pc: int32(m.Size), exit: true})
	} else {
		g.addEdges()
		g.addUnknownCases()
	}
	g.component, g.cyclic = graph.Components(len(g.blocks), func(i int) []int { return g.blocks[i].next })
	g.guards = map[int][]int{}
	for i, b := range g.blocks {
		for _, next := range b.next {
			if target := g.pastJumps(next); g.blocks[target].fails && len(b.next) > 1 {
				g.guards[target] = append(g.guards[target], i)
			}
		}
	}
	return g
}

// at returns the block that holds the instruction at pc, or len(g.blocks) if pc is after the last.
func (g *cfg) at(pc int32) int {
	return sort.Search(len(g.blocks), func(i int) bool { return g.blocks[i].pc >= pc })
}

func (g *cfg) isExit(i int) bool { return g.blocks[i].exit }

// addEdges gives each block the successors that its instruction names.
func (g *cfg) addEdges() {
	for i := range g.blocks {
		b := &g.blocks[i]
		switch op := b.op; op.Kind {
		case code.Call:
			role := sym.RoleOf(op.Callee)
			switch {
			case op.Conditional || !role.Panics() && role != sym.StackGrowth:
				b.next = []int{i + 1}
			case role == sym.Panic:
				b.panics = true
			default:
				// Stack growth does return, by a jump to the function's start. With
				// that edge, every function would seem to be a loop.
				b.fails = true
			}
		case code.Branch:
			b.next = []int{i + 1, g.at(op.Target)}
		case code.Jump:
			b.next = []int{g.at(op.Target)}
		case code.TableJump:
			b.exit = op.Targets == nil
			for _, target := range op.Targets {
				b.next = append(b.next, g.at(target))
			}
		case code.Return, code.TailCall:
			b.exit = true
			if op.Conditional {
				b.next = []int{i + 1}
			}
		}
		b.next = slices.DeleteFunc(b.next, func(next int) bool { return next == len(g.blocks) })
	}
}

// addUnknownCases guesses the targets of each jump table that could not be read.
// They are the blocks after it, up to the next such table, that no edge leads to.
func (g *cfg) addUnknownCases() {
	reached := make([]bool, len(g.blocks))
	for _, b := range g.blocks {
		for _, next := range b.next {
			reached[next] = true
		}
	}
	var table *block
	for i := range g.blocks {
		if table != nil && !reached[i] {
			table.next = append(table.next, i)
		}
		if op := g.blocks[i].op; op.Kind == code.TableJump && op.Targets == nil {
			table = &g.blocks[i]
		}
	}
}

// pastJumps follows unconditional jumps from block i, and returns the block in which they end.
func (g *cfg) pastJumps(i int) int {
	const longest = 8 // A jump can lead to itself.
	for range longest {
		b := &g.blocks[i]
		if len(b.next) != 1 || b.op.Kind != code.Jump {
			break
		}
		i = b.next[0]
	}
	return i
}

// reaching marks the blocks from which a path leads to a goal. A path may end in
// a block that is a barrier, but cannot start in one or pass through one.
func (g *cfg) reaching(goal, barrier func(block int) bool) []bool {
	predecessors := make([][]int, len(g.blocks))
	reached := make([]bool, len(g.blocks))
	var queue []int
	for i, b := range g.blocks {
		if !barrier(i) {
			for _, next := range b.next {
				predecessors[next] = append(predecessors[next], i)
			}
		}
		if goal(i) {
			reached[i] = true
			queue = append(queue, i)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, i := range predecessors[queue[0]] {
			if !reached[i] {
				reached[i] = true
				queue = append(queue, i)
			}
		}
	}
	return reached
}

// dominators marks the blocks that are on every path from the entry to a goal.
//
// Any one such path has them all, so it takes one and walks along it. From each
// block it explores the detours, and notes how far ahead they rejoin the path. A
// block that an earlier detour leads past is no dominator:
//
//	0 → 1 → 2 → 3    the path
//	0 → 4 → 2        a detour, which rules out 1
//
// Each block is explored once, so this takes linear time.
func (g *cfg) dominators(goal func(block int) bool) []bool {
	path := g.pathTo(goal)
	indexOnPath := make(map[int]int, len(path))
	for n, i := range path {
		indexOnPath[i] = n
	}
	dominates := make([]bool, len(g.blocks))
	explored := make([]bool, len(g.blocks))
	furthest := 0
	for n, start := range path {
		dominates[start] = furthest <= n
		for queue := []int{start}; len(queue) > 0; queue = queue[1:] {
			if goal(queue[0]) {
				furthest = len(path) // This detour need not rejoin at all.
			}
			for _, next := range g.blocks[queue[0]].next {
				if ahead, onPath := indexOnPath[next]; onPath {
					furthest = max(furthest, ahead)
				} else if !explored[next] {
					explored[next] = true
					queue = append(queue, next)
				}
			}
		}
	}
	return dominates
}

// pathTo returns a shortest path from the entry to a goal, or nil if there is none.
func (g *cfg) pathTo(goal func(block int) bool) (path []int) {
	if len(g.blocks) == 0 {
		return nil
	}
	parent := map[int]int{0: -1}
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		if goal(queue[0]) {
			for i := queue[0]; i >= 0; i = parent[i] {
				path = append(path, i)
			}
			slices.Reverse(path)
			return path
		}
		for _, next := range g.blocks[queue[0]].next {
			if _, seen := parent[next]; !seen {
				parent[next] = queue[0]
				queue = append(queue, next)
			}
		}
	}
	return nil
}

// An entry says at which addresses control comes into a block. The instructions of
// one block can differ in how often they run:
//
//	10  XORL CX, CX     once, before the loop
//	12  ADDQ CX, AX     in the loop
//	15  JLT  12
type entry struct {
	// loop is the lowest address that a cycle leads back to. Instructions from there on are in a loop.
	loop int32
	// join is the highest address that any other edge leads to. Instructions before it can be skipped.
	join int32
}

// entryOf returns where control comes into a block.
func (g *cfg) entryOf(block int) entry {
	if g.entries != nil {
		return g.entries[block]
	}
	g.entries = slices.Repeat([]entry{{loop: math.MaxInt32}}, len(g.blocks))
	for from := range g.blocks {
		for _, pc := range g.destinations(from) {
			to := g.at(pc)
			if to == len(g.blocks) {
				continue
			}
			if e := &g.entries[to]; g.cyclic[from] && g.component[from] == g.component[to] {
				e.loop = min(e.loop, pc)
			} else {
				e.join = max(e.join, pc)
			}
		}
	}
	return g.entries[block]
}

// destinations returns the addresses at which control goes on after block i. The
// length of an instruction is not known, so pc+1 stands for the one after pc.
func (g *cfg) destinations(i int) (pcs []int32) {
	b := &g.blocks[i]
	switch {
	case len(b.next) == 0:
		return nil
	case b.op.Kind == code.Jump:
		return []int32{b.op.Target}
	case b.op.Kind == code.Branch:
		return []int32{b.op.Target, b.pc + 1}
	case b.op.Kind != code.TableJump:
		return []int32{b.pc + 1}
	case b.op.Targets != nil:
		return b.op.Targets
	}
	for _, next := range b.next {
		pcs = append(pcs, g.blocks[next-1].pc+1)
	}
	return pcs
}
