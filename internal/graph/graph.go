// Package graph finds the strongly connected components of a directed graph:
// the largest sets of nodes that can all reach each other. In a control-flow
// graph they are the loops, and in a call graph the recursions.
//
// It uses Tarjan's algorithm, a depth-first search that keeps the nodes it has
// entered on a stack. For each node it notes the lowest place on that stack to
// which an edge leads back, from the node or from anything below it. If no edge
// leads back past a node, the node and all above it on the stack are one component.
//
// A component is complete only after every component that it can reach, so a user
// can compute a function's result from those of its callees. With the edges
//
//	main → even, even → odd, odd → even, odd → print
//
// the components are delivered as {print}, {even, odd}, {main}.
//
// The graph need not exist beforehand. A call graph is costly to build, so a
// [Search] asks for the edges of a node only when it gets there.
package graph

// A Search explores a graph from one root after another, and enters each node once.
type Search[N comparable] struct {
	expand func(N)
	finish func([]N)

	// stack holds the nodes whose component is not complete yet.
	stack []N
	// place has the index in stack of each node that was entered, or finished.
	place map[N]int
	// low is the lowest index in stack that the node being expanded is known to reach.
	low int
}

// finished is the place of a node whose component has been delivered.
const finished = -1

// NewSearch returns a search that has entered no node yet.
//
// The search calls expand once for each node, and expand states the node's edges
// by calling Visit on each successor. It can use a successor's result as soon as
// Visit returns. It can also stop early, as when it has found what it looks for;
// the edges that it leaves out are then no part of the graph.
//
// The search calls finish once for each component, with the node that it entered
// first at index 0. finish must not call Visit or keep the slice.
func NewSearch[N comparable](expand func(node N), finish func(component []N)) *Search[N] {
	return &Search[N]{expand: expand, finish: finish, place: map[N]int{}}
}

// Visit explores node and all that it reaches, apart from the nodes that were
// entered before.
//
// It reports whether node's component is still incomplete. That happens only in a
// call from expand, and means that the edge lies on a cycle: node can reach the
// node being expanded, so its result is not final until finish is called.
func (s *Search[N]) Visit(node N) (onCycle bool) {
	if place, entered := s.place[node]; entered {
		if place == finished {
			return false
		}
		s.low = min(s.low, place)
		return true
	}

	place, outerLow := len(s.stack), s.low
	s.place[node] = place
	s.stack = append(s.stack, node)
	s.low = place
	s.expand(node)
	if s.low < place {
		// An edge leads back past node, so a node below it completes the component.
		s.low = min(s.low, outerLow)
		return true
	}

	component := s.stack[place:]
	for _, member := range component {
		s.place[member] = finished
	}
	s.finish(component)
	s.stack = s.stack[:place]
	s.low = outerLow
	return false
}

// Components handles a whole graph whose nodes are numbered from 0 to n-1. Two
// nodes have the same number in component if they can reach each other, and cyclic
// marks the nodes that can reach themselves.
func Components(n int, successors func(node int) []int) (component []int, cyclic []bool) {
	component, cyclic = make([]int, n), make([]bool, n)
	var search *Search[int]
	expand := func(node int) {
		for _, next := range successors(node) {
			if search.Visit(next) {
				cyclic[node] = true
			}
		}
	}
	finish := func(members []int) {
		for _, member := range members {
			component[member] = members[0]
		}
	}
	search = &Search[int]{expand: expand, finish: finish, place: make(map[int]int, n)}
	for node := range n {
		search.Visit(node)
	}
	return component, cyclic
}
