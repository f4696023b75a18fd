package program

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gcgate/gcgate/internal/gc/code"
)

// randomInstructions returns a function of calls, jumps and returns. Jumps go
// mostly forwards, or nearly every block would be in a loop.
func randomInstructions(r *rand.Rand) (list []string) {
	n := 2 + r.IntN(10)
	for i := range n - 1 {
		target := i + 1 + r.IntN(n-i-1)
		if r.IntN(6) == 0 {
			target = r.IntN(n)
		}
		choices := []string{"call q.G", "call q.G", "call q.G", fmt.Sprint("branch ", target), fmt.Sprint("branch ", target), fmt.Sprint("jump ", target), "ret"}
		list = append(list, choices[r.IntN(len(choices))])
	}
	return append(list, "ret")
}

// eachPath visits every path that continues path and has no block twice.
func eachPath(g *cfg, path []int, visit func(path []int)) {
	visit(path)
	for _, next := range g.blocks[path[len(path)-1]].next {
		if !slices.Contains(path, next) {
			eachPath(g, append(slices.Clip(path), next), visit)
		}
	}
}

func TestEdges(t *testing.T) {
	fn := assemble(t, "p.F", 1, "branch 5", "call q.G", "branch 4", "ret", "call runtime.gopanic", "call runtime.morestack_noctxt", "jump 0")
	g := newCFG(fn)
	var got [][]int
	for _, b := range g.blocks {
		got = append(got, b.next)
	}
	if want := "[[1 5] [2] [3 4] [] [] [] [0]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
	if slices.Contains(g.cyclic, true) {
		t.Error("the jump back after stack growth makes a loop")
	}
}

func TestUnreadJumpTableLeadsToUnreachedBlocks(t *testing.T) {
	fn := assemble(t, "p.F", 1, "jump 0", "call q.G", "ret", "call q.H", "ret")
	fn.Ops[0].Kind = code.TableJump
	if b := newCFG(fn).blocks[0]; !slices.Equal(b.next, []int{1, 3}) || !b.exit {
		t.Errorf("next = %v, exit = %v", b.next, b.exit)
	}
}

func TestDominatorsAreOnEveryPath(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		list := randomInstructions(r)
		g := newCFG(assemble(t, "p.F", 1, list...))
		paths, through := 0, make([]int, len(g.blocks))
		eachPath(g, []int{0}, func(path []int) {
			if g.isExit(path[len(path)-1]) {
				paths++
				for _, i := range path {
					through[i]++
				}
			}
		})
		for i, got := range g.dominators(g.isExit) {
			if want := paths > 0 && through[i] == paths; got != want {
				t.Fatalf("%q: block %d dominates = %v", list, i, got)
			}
		}
	}
}

func TestHeaviestAgainstEveryPath(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 3000 {
		list := randomInstructions(r)
		c := open(t, newUnit("func F() {}", assemble(t, "p.F", 1, list...))).Code("p.F")
		g := c.flowGraph()
		weights, byBlock := map[*Site]int{}, map[int]int{}
		for _, s := range c.Sites() {
			weights[s] = r.IntN(4)
			byBlock[s.block] = weights[s]
		}
		// Code that no edge leads to counts too, so a path can start anywhere.
		want := 0
		for start := range g.blocks {
			eachPath(g, []int{start}, func(path []int) {
				sum := 0
				for _, i := range path {
					sum += byBlock[i]
				}
				if closesCycle := slices.Contains(g.blocks[path[len(path)-1]].next, start); closesCycle && sum > 0 {
					sum = Unbounded
				}
				want = max(want, sum)
			})
		}
		sites, got := c.Heaviest(weights)
		if got != want {
			t.Fatalf("%q with weights %v: got %d, want %d", list, byBlock, got, want)
		}
		for i := 1; i < len(sites); i++ {
			if !g.reaching(func(b int) bool { return b == sites[i].block }, func(int) bool { return false })[sites[i-1].block] {
				t.Fatalf("%q: no path leads from block %d to %d", list, sites[i-1].block, sites[i].block)
			}
		}
	}
}
