package check

import (
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

// A tree is all that some functions call, for one check under one trust list.
// Its nodes are shared by those functions, and made as they are first reached.
type tree struct {
	j *judge
	question
	// from is the package in which trust may give a bare name.
	from  string
	trust []policy.Glob
	nodes map[visit]*node
	// quiet and direct have what is known of some code without its source.
	quiet, direct *reach
	trails        map[string]*trail
}

// A question is what a check asks of a tree.
type question struct {
	check *Check
	mode  flow.Mode
	// ofAllocation says that code which cannot allocate is of no interest.
	ofAllocation bool
	// inLoops says that it matters whether a caller calls in a loop.
	inLoops bool
}

type treeKey struct {
	question
	trust, from string
}

// A visit is a function, with what its caller fixes.
type visit struct {
	code *program.Code
	program.Reading
	// recovered says that a caller may stop a panic, and looped that one calls in a loop.
	recovered, looped bool
	// via is set where the code is given functions, or types, of other packages.
	via *trail
}

// A trail is the packages that may hold a callback's code.
type trail struct{ packages []*program.Package }

// A node is a visit with the calls that it makes.
type node struct {
	visit
	edges []*edge
	// trusted has the names that were taken on trust here.
	trusted []string
	read    bool
}

func (n *node) hasCallbacks() bool { return n.Context != nil && n.Context.HasCallbacks() }

// An edge is a call of other code, or of an allocator, or one that cannot be followed.
type edge struct {
	*program.Site
	// stop ends the route by which the site is reached.
	stop *program.Stop
	// to is the callee, if its code is read. repeated says that one run of the site can call it many times.
	to       *node
	repeated bool
	// loss is why an allocation is garbage, where that is the question.
	loss flow.Loss
	// doubt is set where there is no telling what is called.
	doubt *doubt
}

func (e *edge) allocates() bool { return e.to == nil && e.doubt == nil }

func (e *edge) frequency() program.Frequency {
	if e.repeated {
		return compare.Through(e.Frequency(), program.Loop)
	}
	return e.Frequency()
}

func (s *subject) tree(q question) *tree {
	q.check, q.inLoops = s.check, s.rule.InLoops && s.check.OnStatements
	return s.j.treeFor(q, s.j.calleeGlobs(s.rule.Trust, s.home), s.home.LinkPath)
}

func (j *judge) treeFor(q question, trust []policy.Glob, from string) *tree {
	key := treeKey{question: q}
	if len(trust) > 0 {
		key.trust, key.from = fmt.Sprintf("%q", trust), from
	}
	if j.trees[key] == nil {
		t := &tree{j: j, question: q, from: key.from, trust: trust, nodes: map[visit]*node{}, trails: map[string]*trail{}}
		t.quiet = newReach(t, func(site *program.Site) bool { return site.Kind != program.Call })
		t.direct = newReach(t, func(site *program.Site) bool { return site.Kind == program.Dynamic })
		j.trees[key] = t
	}
	return j.trees[key]
}

// roots returns the nodes of a function, and of those of its closures that it need not call itself.
func (t *tree) roots(codes []*program.Code) (roots []*node) {
	main := codes[0]
	if !slices.ContainsFunc(codes, func(c *program.Code) bool { return !t.needsNoSource(c, false) }) {
		for _, c := range codes {
			roots = append(roots, t.node(visit{code: c, Reading: program.Reading{Blind: true}, looped: c.Repeats()}))
		}
		return roots
	}
	for _, context := range main.Roots(t.mode) {
		roots = append(roots, t.node(visit{code: main, Reading: program.Reading{Context: context}}))
		for _, c := range codes[1:] {
			for _, inner := range c.ContextsIn(context) {
				roots = append(roots, t.node(visit{code: c, Reading: program.Reading{Context: inner}, looped: c.Repeats(), recovered: main.Recovers()}))
			}
		}
	}
	return roots
}

func (t *tree) needsNoSource(c *program.Code, recovered bool) bool {
	if t.ofAllocation {
		return !t.quiet.finds(c, recovered)
	}
	return !t.direct.finds(c, recovered)
}

func (t *tree) node(v visit) *node {
	if v.Mode, v.looped = t.mode, v.looped && t.inLoops; t.needsNoSource(v.code, v.recovered) {
		v.Context, v.Blind = nil, true
	}
	if v.Context == nil || !v.Context.IsGiven() {
		v.via = nil
	}
	if t.nodes[v] == nil {
		t.nodes[v] = &node{visit: v}
	}
	return t.nodes[v]
}

// through returns n's trail with its own package.
func (t *tree) through(n *node) *trail {
	var packages []*program.Package
	if n.via != nil {
		packages = n.via.packages
	}
	if !slices.Contains(packages, n.code.Package) {
		packages = append(slices.Clip(packages), n.code.Package)
	}
	var key string
	for _, p := range packages {
		key += p.ID + "\n"
	}
	if t.trails[key] == nil {
		t.trails[key] = &trail{packages}
	}
	return t.trails[key]
}

// edgesOf returns n's calls, but for the harmless, the trusted, and those that are not in question.
func (t *tree) edgesOf(n *node) []*edge {
	if n.read || t.ofAllocation && n.Blind {
		return n.edges
	}
	n.read = true
	if !n.code.Understood() {
		n.edges = append(n.edges, &edge{Site: n.code.AsSite(n.code.Pos), doubt: &doubt{what: "has code that was not understood", hint: "upgrade gcgate"}})
	}
	r := &reader{tree: t, node: n, reading: n.Reading, recovers: n.recovered || n.code.Recovers()}
	if n.Context != nil && n.code.SurelyRecovers() {
		r.reading.Context = n.Context.Recovered()
	}
	for _, site := range slices.Concat(n.code.Sites(), n.code.Bodies()) {
		if t.follows(site, n.recovered) {
			for _, stop := range r.reading.Routes(site) {
				r.add(site, stop)
			}
		}
	}
	// Report an append, not the later move of its result, where the compiler has left its call.
	if t.mode&flow.Warm != 0 && slices.ContainsFunc(n.edges, func(e *edge) bool { return e.Role == sym.Grows && !isMove(e.Site) }) {
		n.edges = slices.DeleteFunc(n.edges, func(e *edge) bool { return isMove(e.Site) })
	}
	return n.edges
}

// follows reports whether a site is a call that the tree has to account for.
func (t *tree) follows(site *program.Site, recovered bool) bool {
	if !site.IsCall() || site.Role == sym.Harmless || site.Kind == program.Alloc && !t.ofAllocation || t.ofAllocation && sym.NeverAllocates(site.Callee) {
		return false
	}
	// The standard library's assembly calls into the innards of the runtime.
	if c := site.Code; c.Assembly && c.Package.Std && site.Kind != program.Alloc && target(site) == nil {
		return false
	}
	return recovered || !site.Doomed()
}

// target returns the code that a site calls, unless that is known by table or out of view.
func target(site *program.Site) *program.Code {
	if site.Kind == program.Call && (site.Role == sym.Ordinary || site.Code.Package.LinkPath == "runtime") {
		return site.Target()
	}
	return nil
}

func (t *tree) trusts(symbol string) bool { return matchCallee(t.trust, symbol, t.from) }

// A reach finds, from machine code alone, whether some code leads to a kind of site.
type reach struct {
	*tree
	wanted func(*program.Site) bool
	marks  map[reachKey]*mark
	// open has the marks that wait for the end of a recursion, as in Tarjan's algorithm.
	open []*mark
}

type reachKey struct {
	code      *program.Code
	recovered bool
}

type mark struct {
	found bool
	// depth is its place in open, from 1, or else 0.
	depth int
}

func newReach(t *tree, wanted func(*program.Site) bool) *reach {
	return &reach{tree: t, wanted: wanted, marks: map[reachKey]*mark{}}
}

// finds counts a callee that is trusted or out of view as found, since only source can decide it.
func (r *reach) finds(c *program.Code, recovered bool) bool {
	m, _ := r.visit(c, recovered)
	return m.found
}

func (r *reach) visit(c *program.Code, recovered bool) (m *mark, low int) {
	key := reachKey{c, recovered}
	if m = r.marks[key]; m != nil {
		return m, m.depth
	}
	m = &mark{found: !c.Understood(), depth: len(r.open) + 1}
	r.marks[key], r.open, low = m, append(r.open, m), m.depth
	sites := slices.DeleteFunc(slices.Concat(c.Sites(), c.Bodies()), func(site *program.Site) bool { return m.found || !r.follows(site, recovered) })
	m.found = m.found || slices.ContainsFunc(sites, func(site *program.Site) bool { return r.wanted(site) || target(site) == nil || r.trusts(site.Callee) })
	for i := 0; i < len(sites) && !m.found; i++ {
		callee, depth := r.visit(target(sites[i]), recovered || c.Recovers())
		if m.found = callee.found; depth > 0 {
			low = min(low, depth)
		}
	}
	// All that is open after m reaches m, or one of its callers.
	if m.found || low == m.depth {
		first := m.depth - 1
		for _, member := range r.open[first:] {
			member.found, member.depth = m.found, 0
		}
		r.open, low = r.open[:first], 0
	}
	return m, low
}
