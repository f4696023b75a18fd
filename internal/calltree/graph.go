// Package calltree follows calls. It has the one graph, and the searches over it, that
// every check of a whole call tree uses.
//
// A check describes what it looks for in a Query. The package itself knows of no
// particular effect, and has no wording: its results are edges, which the check explains.
//
// # The graph
//
// The graph is made of machine code, so a call that the compiler removed is not in it, and
// one that the compiler added is. A Node is the code of one symbol. An Edge is one of:
//
//   - a call of another node;
//   - a call of something that the query seeks, at which the walk ends;
//   - an unknown call, with the reason why it cannot be followed.
//
// Machine code does not say what a call through a register runs. Source often does:
//
//	func each(s []int, f func(int)) { for _, x := range s { f(x) } }
//	func Sum(s []int) (n int)       { each(s, func(x int) { n += x }); return }
//
// Called from Sum, f is the literal. So a node also has a context, which holds what its
// caller has fixed, and the same code can be several nodes. Working out contexts means
// checking types, which is slow. A first pass over machine code alone (see reach) finds the
// code below which there is nothing of interest, and no source is read for that.
//
// Nodes are made when they are first reached, and are shared by all the functions that are
// judged with one query. The work is thus in proportion to the code that is reached.
//
// # The searches
//
// A Search finds every edge that leads to something sought or unknown, with a shortest way
// there. A Budget adds up a cost along the worst path. Both leave out a site that an allow
// excuses. Neither sees trusted code, nor code that can only end in a panic: the graph has
// no edge for those.
package calltree

import (
	"slices"

	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// A Query says what a check looks for in a call tree.
type Query struct {
	// Seeks reports whether a call of symbol is what the check looks for. The walk ends
	// there. If Seeks is nil, the check is about every function that is reached.
	Seeks func(symbol string) bool
	// Ignores reports whether a callee is known to be of no interest, so that its code need
	// not be read. It may be nil.
	Ignores func(symbol string) bool
	// Exemptions, if set, rule on single calls by what source shows of them.
	Exemptions Exemptions
	// Mode says which runs of a function are in question. The zero value is all of them.
	Mode flow.Mode

	// ReadsAll has the source of every function read, to leave out the paths that constant
	// arguments rule out. A query that seeks something does that as far as it matters. Any
	// other can save time by asking for it only once a first answer is bad.
	ReadsAll bool

	// InLoops limits the check to what runs in a loop, at any level of the tree.
	InLoops bool
	// Trusts reports whether the policy takes a function on trust. It is nil if it takes none.
	Trusts func(symbol string) bool
	// Allows reports whether an allow excuses a site. It is asked only about a site that
	// would otherwise count, so that it can note which allows are in use.
	Allows func(*program.Site) bool
}

// A Graph is all that some functions call, as one query sees it.
type Graph struct {
	// Trusted has the symbols that have been taken on trust so far, and Supplied has the
	// func parameters that have been left to callers.
	Trusted  map[string]bool
	Supplied map[Parameter]bool

	query  Query
	nodes  map[nodeKey]*Node
	reach  *reach
	trails map[trailKey]*trail
}

// A Parameter is a func parameter of a function that is being judged.
type Parameter struct {
	Name string
	// Func is the symbol of that function, and CalledIn the link path of the code that calls the parameter.
	Func, CalledIn string
}

// New returns a graph with no nodes yet.
func New(q Query) *Graph {
	g := &Graph{
		Trusted: map[string]bool{}, Supplied: map[Parameter]bool{},
		query: q, nodes: map[nodeKey]*Node{}, trails: map[trailKey]*trail{},
	}
	g.reach = newReach(g)
	return g
}

// A Node is some code, with what its caller fixes.
type Node struct {
	nodeKey
	edges []*Edge
	// read says that edges has been filled in.
	read bool
}

type nodeKey struct {
	Code *program.Code
	// Looped says that a caller calls it in a loop. It is set only for a query of loops.
	Looped bool

	// context may be nil. noSource says that none is needed.
	context  *flow.Context
	noSource bool
	// recovered says that a caller may stop a panic, so that the way to a panic counts too.
	recovered bool
	// via is set where the code is given functions, or types, of other packages.
	via *trail
}

// HasCallbacks reports whether n is given a function by its caller.
func (n *Node) HasCallbacks() bool { return n.context != nil && n.context.HasCallbacks() }

// MayRecover reports whether a panic below n may be stopped, by n or by a caller.
func (n *Node) MayRecover() bool { return n.recovered || n.Code.Recovers() }

// node returns the node for a key. It first clears what makes no difference, so that
// as many callers as possible share the node.
func (g *Graph) node(key nodeKey) *Node {
	key.Looped = key.Looped && g.query.InLoops
	if !g.reach.needsSource(key.Code, key.recovered) {
		key.context, key.noSource = nil, true
	}
	if key.context == nil || !key.context.IsGiven() {
		key.via = nil
	}
	if g.nodes[key] == nil {
		g.nodes[key] = &Node{nodeKey: key}
	}
	return g.nodes[key]
}

// NeedsSource reports whether there is anything below a function's code that machine code alone does not decide.
func (g *Graph) NeedsSource(codes []*program.Code) bool {
	return slices.ContainsFunc(codes, func(c *program.Code) bool { return g.reach.needsSource(c, false) })
}

// Roots returns the nodes at which the tree of a function starts. codes has its code, and
// then that of its closures, which count whether or not it calls them itself. Generic code
// has roots for each instance that shares it.
func (g *Graph) Roots(codes []*program.Code) (roots []*Node) {
	if !g.NeedsSource(codes) {
		for _, c := range codes {
			roots = append(roots, g.node(nodeKey{Code: c, Looped: g.query.InLoops && c.Repeats()}))
		}
		return roots
	}
	main := codes[0]
	for _, context := range main.Roots(g.query.Mode) {
		roots = append(roots, g.node(nodeKey{Code: main, context: context}))
		for _, c := range codes[1:] {
			for _, inner := range c.ContextsIn(context) {
				roots = append(roots, g.node(nodeKey{Code: c, context: inner, Looped: g.query.InLoops && c.Repeats(), recovered: main.Recovers()}))
			}
		}
	}
	return roots
}

// A trail lists the packages through which a callback has been passed. Its code can be in
// any of them, since inlining and generics copy code into the package that uses it.
// Equal trails are the same pointer, so that a nodeKey can hold one.
type trail struct{ packages []*program.Package }

type trailKey struct {
	before *trail
	last   *program.Package
}

// trailThrough returns n's trail with n's own package added.
func (g *Graph) trailThrough(n *Node) *trail {
	var before []*program.Package
	if n.via != nil {
		before = n.via.packages
	}
	if slices.Contains(before, n.Code.Package) {
		return n.via
	}
	key := trailKey{n.via, n.Code.Package}
	if g.trails[key] == nil {
		g.trails[key] = &trail{append(slices.Clip(before), n.Code.Package)}
	}
	return g.trails[key]
}

// seeks reports whether a site calls what the query looks for.
func (g *Graph) seeks(site *program.Site) bool {
	return g.query.Seeks != nil && g.query.Seeks(site.Callee)
}

func (g *Graph) trusts(symbol string) bool { return g.query.Trusts != nil && g.query.Trusts(symbol) }

// follows reports whether a site is a call that the graph has to account for.
func (g *Graph) follows(site *program.Site, recovered bool) bool {
	if !site.IsCall() || g.query.Ignores != nil && g.query.Ignores(site.Callee) {
		return false
	}
	if !g.seeks(site) {
		// Package sym knows what these functions of the runtime do, and it is nothing else.
		if site.Role != sym.Ordinary && site.Role != sym.UnknownRuntime {
			return false
		}
		// The standard library's assembly calls into the innards of the runtime.
		if site.Code.Assembly && site.Code.Package.Std && target(site) == nil {
			return false
		}
	}
	return recovered || !site.EndsInPanic()
}

// target returns the code that a site calls, or nil. The runtime's code is read only when
// the runtime itself is judged.
func target(site *program.Site) *program.Code {
	if site.Kind == program.Call && (site.Role == sym.Ordinary || site.Code.Package.LinkPath == sym.Runtime) {
		return site.Target()
	}
	return nil
}
