package calltree

import (
	"slices"

	"github.com/gcgate/gcgate/internal/graph"
	"github.com/gcgate/gcgate/internal/program"
)

// A reach finds out, from machine code alone, whether the tree below some code has anything
// that only source can decide: a site that is sought, or a callee that is trusted, dynamic
// or out of view. Most trees have nothing of the kind, and are proved with no source at all.
type reach struct {
	graph  *Graph
	search *graph.Search[reachKey]
	found  map[reachKey]bool
}

type reachKey struct {
	code      *program.Code
	recovered bool
}

func newReach(g *Graph) *reach {
	r := &reach{graph: g, found: map[reachKey]bool{}}
	r.search = graph.NewSearch(r.expand, r.finish)
	return r
}

func (r *reach) needsSource(c *program.Code, recovered bool) bool {
	if r.graph.query.ReadsAll {
		return true
	}
	key := reachKey{c, recovered}
	r.search.Visit(key)
	return r.found[key]
}

// expand looks at all of a function's own sites before it enters a callee, and stops at the
// first thing that it finds. That spares the decoding of most of a large tree.
func (r *reach) expand(key reachKey) {
	c, g := key.code, r.graph
	if !c.Understood() {
		r.found[key] = true
		return
	}
	var callees []*program.Code
	for _, site := range slices.Concat(c.Sites(), c.Bodies()) {
		if !g.follows(site, key.recovered) {
			continue
		}
		callee := target(site)
		if callee == nil || g.seeks(site) || g.trusts(site.Callee) {
			r.found[key] = true
			return
		}
		callees = append(callees, callee)
	}
	for _, callee := range callees {
		if r.needsSource(callee, key.recovered || c.Recovers()) {
			r.found[key] = true
			return
		}
	}
}

// finish gives one answer to the functions of a recursion, since they all reach each other.
func (r *reach) finish(component []reachKey) {
	if slices.ContainsFunc(component, func(key reachKey) bool { return r.found[key] }) {
		for _, key := range component {
			r.found[key] = true
		}
	}
}
