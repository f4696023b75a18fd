package calltree

import (
	"slices"

	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// A Search finds the bad edges of a graph. An edge is bad if it calls what is sought, if
// it is unknown, or if it calls a node that has a bad edge. An edge that an allow excuses
// is never bad.
//
// A node is violated if its bad edges lead to something that is sought, and unproven if
// they lead only to unknown calls.
type Search struct {
	// Inspect, if set, returns a node's bad edges apart from its calls: what another check
	// finds in that code. Allows must have been applied to them.
	Inspect func(*Node) []*Edge
	// UnknownOnly passes over what is sought, for a check that counts that with a Budget.
	UnknownOnly bool

	graph  *Graph
	labels map[*Node]*label
}

// A label is what a search knows of a node.
type label struct {
	// bad has the node's bad edges. Until the node's status is known, it has all that may be.
	bad []*Edge
	// status is empty for a node that has no bad edge.
	status finding.Status
	// worst starts a shortest way to an end with that status, and end is that end, once it is needed.
	worst, end *Edge
	// callers has the edges into the node, until its status is known.
	callers []caller
}

type caller struct {
	from *label
	edge *Edge
}

// NewSearch returns a search of g that has looked at no node yet.
func (g *Graph) NewSearch() *Search { return &Search{graph: g, labels: map[*Node]*label{}} }

// Bad returns the bad edges of n.
func (s *Search) Bad(n *Node) []*Edge {
	if s.labels[n] == nil {
		s.label(s.explore(n, nil))
	}
	return s.labels[n].bad
}

// Status returns that of a bad edge. For a call that leads to nothing bad it is empty.
func (s *Search) Status(e *Edge) finding.Status {
	switch {
	case e.To != nil:
		return s.labels[e.To].status
	case e.Unknown != 0:
		return finding.Unproven
	}
	return finding.Violated
}

// Next returns the edge after a bad one on the shortest way down, or nil at the end.
func (s *Search) Next(e *Edge) *Edge {
	if e.To == nil {
		return nil
	}
	return s.labels[e.To].worst
}

// End returns the last edge of the shortest way down from a bad one.
func (s *Search) End(e *Edge) *Edge {
	if e.To == nil {
		return e
	}
	l := s.labels[e.To]
	if l.end == nil {
		l.end = s.End(l.worst)
	}
	return l.end
}

// explore makes a label for n and for each node below it that has none. It appends them
// to fresh, callees first.
func (s *Search) explore(n *Node, fresh []*label) []*label {
	if s.labels[n] != nil {
		return fresh
	}
	l := new(label)
	s.labels[n] = l
	if s.Inspect != nil {
		l.bad = s.inspect(n)
	}
	for _, e := range s.graph.Edges(n) {
		if e.To != nil {
			fresh = s.explore(e.To, fresh)
			callee := s.labels[e.To]
			callee.callers = append(callee.callers, caller{l, e})
			l.bad = append(l.bad, e)
		} else if s.countsAsEnd(n, e) {
			l.bad = append(l.bad, e)
		}
	}
	return append(fresh, l)
}

// inspect returns the edges that Inspect finds in n, without those that cannot run, and
// those in trusted code that was inlined.
func (s *Search) inspect(n *Node) (edges []*Edge) {
	g := s.graph
	for _, e := range s.Inspect(n) {
		if n.context != nil && !(program.Reading{Mode: g.query.Mode, Context: n.context}).MayRun(e.Site) {
			continue
		}
		inlined := e.Site.Callees()
		if i := slices.IndexFunc(inlined, func(f program.Frame) bool { return g.trusts(f.Symbol) }); i >= 0 {
			g.Trusted[inlined[i].Symbol] = true
			continue
		}
		e.inspected = true
		edges = append(edges, e)
	}
	return edges
}

// countsAsEnd reports whether an edge of n that has no callee is one that the search is after.
func (s *Search) countsAsEnd(n *Node, e *Edge) bool {
	if s.UnknownOnly && e.Unknown == 0 {
		return false
	}
	return !s.graph.query.InLoops || n.Looped || e.Repeated || MayRepeat(e.Site)
}

// MayRepeat reports whether in = "loops" covers a site. It also covers an unknown function
// of the runtime that may never return, since control flow cannot tell whether the failed
// check that this may be is in a loop.
func MayRepeat(site *program.Site) bool {
	return isInLoop(site) || site.Role == sym.UnknownRuntime && !site.MayReturn()
}

// isInLoop reports whether a site is in a loop, or in a recursion, which repeats it just as well.
func isInLoop(site *program.Site) bool { return site.InLoop() || site.Code.IsRecursive() }

func (s *Search) isAllowed(e *Edge) bool { return !e.inspected && s.graph.query.Allows(e.Site) }

// label works out the status of the nodes that have just been explored, and keeps only their bad edges.
func (s *Search) label(fresh []*label) {
	// A violation outranks an unknown call, so it spreads first.
	s.spread(fresh, finding.Violated)
	s.spread(fresh, finding.Unproven)
	for _, l := range fresh {
		// This also tells Allows of the sites that spread had no need to ask about.
		l.bad = slices.DeleteFunc(l.bad, func(e *Edge) bool { return s.Status(e) == "" || s.isAllowed(e) })
		l.callers = nil
	}
}

// spread gives a status to each fresh node that has none yet and leads to an end with that
// status. It works from the ends up to their callers, breadth first. That needs no special
// care for recursion, and the first edge by which it reaches a node starts a shortest way.
func (s *Search) spread(fresh []*label, status finding.Status) {
	var queue []*label
	mark := func(l *label, e *Edge) {
		if l.status == "" && s.Status(e) == status && !s.isAllowed(e) {
			l.status, l.worst = status, e
			queue = append(queue, l)
		}
	}
	// A node's own ends come first. Its calls may lead to nodes that were labelled earlier.
	for _, calls := range []bool{false, true} {
		for _, l := range fresh {
			for _, e := range l.bad {
				if calls == (e.To != nil) {
					mark(l, e)
				}
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, c := range queue[0].callers {
			mark(c.from, c.edge)
		}
	}
}

// BadIn returns the bad edges in the code of one function, which is as for Roots.
//
// If whole is set, the function is judged as a whole. A bad edge in one of its closures is
// then returned where it stands, and a call that only leads back to the function's own code
// is left out, so that nothing is reported twice.
func (s *Search) BadIn(codes []*program.Code, whole bool) (edges []*Edge) {
	visited := map[*Node]bool{}
	for queue := s.graph.Roots(codes); len(queue) > 0; queue = queue[1:] {
		if visited[queue[0]] {
			continue
		}
		visited[queue[0]] = true
		for _, e := range s.Bad(queue[0]) {
			elsewhere := true
			if whole {
				var own []*Node
				own, elsewhere = s.ownCodeBelow(codes, e, map[*Node]bool{})
				queue = append(queue, own...)
			}
			if elsewhere {
				edges = append(edges, e)
			}
		}
	}
	return edges
}

// ownCodeBelow returns the nodes of codes that a bad edge leads to, directly or as a
// callback, and whether it also leads to something bad anywhere else.
func (s *Search) ownCodeBelow(codes []*program.Code, e *Edge, seen map[*Node]bool) (own []*Node, elsewhere bool) {
	switch {
	case e.To == nil:
		return nil, true
	case slices.Contains(codes, e.To.Code):
		return []*Node{e.To}, false
	case !e.To.HasCallbacks():
		return nil, true
	case seen[e.To]:
		return nil, false
	}
	seen[e.To] = true
	for _, below := range s.Bad(e.To) {
		nodes, other := s.ownCodeBelow(codes, below, seen)
		own = append(own, nodes...)
		elsewhere = elsewhere || other
	}
	return own, elsewhere
}

// An End is a bad edge at which a walk stops, with how often it runs in one call of the
// node at which the walk started.
type End struct {
	Edge      *Edge
	Frequency program.Frequency
}

// Ends walks down from top, through the bad calls that enter accepts, and returns the other
// bad edges that it meets.
func (s *Search) Ends(top *Node, enter func(*Edge) bool) (ends []End) {
	// A node is visited again whenever it turns out to run more often. There are only four
	// frequencies, so that ends, even in a recursion.
	often, order := map[*Node]program.Frequency{top: program.Always}, []*Node{top}
	for queue := []*Node{top}; len(queue) > 0; queue = queue[1:] {
		for _, e := range s.Bad(queue[0]) {
			if !enter(e) {
				continue
			}
			frequency := compare.Through(often[queue[0]], e.Frequency())
			before, seen := often[e.To]
			if !seen {
				order = append(order, e.To)
			}
			if !seen || frequency > before {
				often[e.To] = frequency
				queue = append(queue, e.To)
			}
		}
	}
	for _, n := range order {
		for _, e := range s.Bad(n) {
			if !enter(e) {
				ends = append(ends, End{e, compare.Through(often[n], e.Frequency())})
			}
		}
	}
	return ends
}

// PathsTo returns a shortest path to each of the sites that Ends finds below the call
// first. A path starts with first, and the shortest paths come first.
func (s *Search) PathsTo(sites []*program.Site, first *Edge, enter func(*Edge) bool) (paths [][]*Edge) {
	found := map[*program.Site]bool{}
	pathTo := map[*Node][]*Edge{first.To: {first}}
	for queue := []*Node{first.To}; len(queue) > 0; queue = queue[1:] {
		path := slices.Clip(pathTo[queue[0]])
		for _, e := range s.Bad(queue[0]) {
			if enter(e) {
				if pathTo[e.To] == nil {
					pathTo[e.To] = append(path, e)
					queue = append(queue, e.To)
				}
			} else if slices.Contains(sites, e.Site) && !found[e.Site] {
				found[e.Site] = true
				paths = append(paths, append(path, e))
			}
		}
	}
	return paths
}
