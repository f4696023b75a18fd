package graph_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gcgate/gcgate/internal/graph"
)

func ExampleSearch() {
	calls := map[string][]string{"main": {"even"}, "even": {"odd"}, "odd": {"even", "print"}}
	var search *graph.Search[string]
	search = graph.NewSearch(func(caller string) {
		for _, callee := range calls[caller] {
			search.Visit(callee)
		}
	}, func(component []string) { fmt.Println(component) })
	search.Visit("main")
	// Output:
	// [print]
	// [even odd]
	// [main]
}

// randomGraph returns the edges of a small graph, and by brute force whether a
// path of one edge or more leads from each node to each other.
func randomGraph(r *rand.Rand) (edges [][]int, reaches [][]bool) {
	n := 1 + r.IntN(12)
	edges, reaches = make([][]int, n), make([][]bool, n)
	for from := range n {
		reaches[from] = make([]bool, n)
		for range r.IntN(4) {
			to := r.IntN(n)
			edges[from] = append(edges[from], to)
			reaches[from][to] = true
		}
	}
	for via := range n {
		for from := range n {
			for to := range n {
				reaches[from][to] = reaches[from][to] || reaches[from][via] && reaches[via][to]
			}
		}
	}
	return edges, reaches
}

func TestComponents(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		edges, reaches := randomGraph(r)
		component, cyclic := graph.Components(len(edges), func(node int) []int { return edges[node] })
		for a := range edges {
			if cyclic[a] != reaches[a][a] {
				t.Fatalf("%v: cyclic[%d] = %v", edges, a, cyclic[a])
			}
			for b := range edges {
				if want := a == b || reaches[a][b] && reaches[b][a]; (component[a] == component[b]) != want {
					t.Fatalf("%v: components %v are wrong for %d and %d", edges, component, a, b)
				}
			}
		}
	}
}

// Whatever the order of the roots, each node is expanded once, and is finished
// no earlier than all that it reaches.
func TestCalleesFirst(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		edges, reaches := randomGraph(r)
		expanded, done := make([]int, len(edges)), make([]bool, len(edges))
		var search *graph.Search[int]
		search = graph.NewSearch(func(node int) {
			expanded[node]++
			for _, next := range edges[node] {
				if onCycle := search.Visit(next); onCycle != reaches[next][node] {
					t.Fatalf("%v: edge %d → %d: onCycle = %v", edges, node, next, onCycle)
				}
			}
		}, func(component []int) {
			for _, member := range component {
				done[member] = true
			}
			for node, reached := range reaches[component[0]] {
				if reached && !done[node] {
					t.Fatalf("%v: %v is finished before %d", edges, component, node)
				}
			}
		})
		for _, root := range r.Perm(len(edges)) {
			if search.Visit(root) || !done[root] || expanded[root] != 1 {
				t.Fatalf("%v: root %d: finished = %v, expanded %d times", edges, root, done[root], expanded[root])
			}
		}
	}
}

// A search for a goal can stop at the first successor that leads to one.
func TestEarlyExit(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 2000 {
		edges, reaches := randomGraph(r)
		goal, found := r.IntN(len(edges)), make([]bool, len(edges))
		var search *graph.Search[int]
		search = graph.NewSearch(func(node int) {
			found[node] = node == goal
			for _, next := range edges[node] {
				if found[node] {
					return
				}
				search.Visit(next)
				found[node] = found[next]
			}
		}, func(component []int) {
			anyFound := slices.ContainsFunc(component, func(member int) bool { return found[member] })
			for _, member := range component {
				found[member] = anyFound
			}
		})
		for _, root := range r.Perm(len(edges)) {
			search.Visit(root)
			if found[root] != (root == goal || reaches[root][goal]) {
				t.Fatalf("%v: from %d to %d: found = %v", edges, root, goal, found[root])
			}
		}
	}
}
