package policy

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A risk is how bad a call is for noalloc.
type risk int

const (
	safe risk = iota
	// unknown is a call that cannot be followed.
	unknown
	allocates
)

// An edge is a call that noalloc has to account for.
type edge struct {
	call
	from *node
	// to is nil where the callee's code is not read; risk then says what it is.
	to   *node
	risk risk
}

// A label is what a search knows of a node.
type label struct {
	edges []*edge
	risk  risk
	// worst is the first call on the way to the risk.
	worst *edge
	// weight is that of a call to it, once it is needed.
	weight weight
}

// A search finds allocation under one trust list.
type search struct {
	j      *judge
	trust  []Glob
	from   string
	labels map[*node]*label
}

// edgesOf returns n's calls, but for the harmless, the trusted, and those on the way to a panic.
func (s *search) edgesOf(n *node) []*edge {
	var edges []*edge
	for _, c := range s.calls(n) {
		role := sym.RoleOf(c.Callee)
		if role == sym.Harmless || role.Panics() || s.trusts(c) {
			continue
		}
		e := &edge{call: c, from: n, risk: unknown}
		if role.Allocating() {
			e.risk = allocates
		} else if c.Callee != "" && (role == sym.Ordinary || n.unit.LinkPath == "runtime") {
			e.to = s.j.nodeOf(n.unit, c.Callee)
		}
		// Assembly names data too, and the runtime's innards.
		if e.to == nil && e.risk == unknown && (n.assembly || s.isUnjudged(n.unit, c.Callee)) || s.j.isDoomed(n, c.Step) {
			continue
		}
		edges = append(edges, e)
	}
	return edges
}

func (s *search) calls(n *node) []call {
	var calls []call
	for _, ref := range n.refs {
		calls = append(calls, call{Call: facts.Call{Callee: ref, Step: -1}, code: n.code})
	}
	// A variable that shares a call allocates at its own line too, as far as directives go.
	for _, e := range n.code.Escapes {
		if i := slices.IndexFunc(n.code.Calls, func(c facts.Call) bool { return e.Shared && c.PC == e.PC }); i >= 0 {
			calls = append(calls, call{Call: n.code.Calls[i], code: n.code})
			calls[len(calls)-1].Site = e.Site
		}
	}
	return appendCalls(calls, n.code, s.j.declOf(n))
}

func (s *search) trusts(c call) bool {
	return matchCallee(s.trust, c.Callee, s.from) ||
		slices.ContainsFunc(c.Callees(), func(f facts.Frame) bool { return matchCallee(s.trust, f.Func, s.from) })
}

// isUnjudged reports whether a callee was built with -cover or the like, which is let through.
func (s *search) isUnjudged(from *unit, callee string) bool {
	pkg, _ := sym.Split(callee)
	home := s.j.load(s.j.lookup(from, pkg))
	return home != nil && home.Unjudged != "" && !s.j.build.Whole
}

func (s *search) riskOf(e *edge) risk {
	if e.to == nil {
		return e.risk
	}
	return s.labels[e.to].risk
}

// label works out the risk of n and all that it reaches. Recursion needs no
// care: risks only rise, so a few rounds settle them.
func (s *search) label(n *node) *label {
	var found []*node
	s.explore(n, &found)
	for changed := true; changed; {
		changed = false
		for _, n := range found {
			l := s.labels[n]
			for _, e := range l.edges {
				if risk := s.riskOf(e); risk > l.risk && !s.excused(e) {
					l.risk, l.worst, changed = risk, e, true
				}
			}
		}
	}
	// Mark the allows that the loop above had no need to consult.
	for _, n := range found {
		l := s.labels[n]
		l.edges = slices.DeleteFunc(l.edges, func(e *edge) bool { return s.riskOf(e) == safe || s.excused(e) })
	}
	return s.labels[n]
}

func (s *search) excused(e *edge) bool {
	allowed := func(site facts.Site) bool {
		return s.j.excused(e.from.unit, s.j.declOf(e.from), CheckNamed(noalloc), site)
	}
	if !strings.HasPrefix(e.Callee, "runtime.moveSlice") {
		return allowed(e.Site)
	}
	// It moves what was appended in a buffer on the stack, and stands wherever the slice is handed on.
	appends := slices.DeleteFunc(slices.Clone(e.code.Calls), func(c facts.Call) bool { return !strings.HasPrefix(c.Callee, "runtime.growslice") })
	return allowed(e.Site) || len(appends) > 0 && !slices.ContainsFunc(appends, func(c facts.Call) bool { return !s.trusts(call{Call: c}) && !allowed(c.Site) })
}

// explore appends the nodes that are new to the search, callees first.
func (s *search) explore(n *node, found *[]*node) {
	if s.labels[n] != nil {
		return
	}
	l := &label{edges: s.edgesOf(n)}
	s.labels[n] = l
	if _, ok := firstGap(n.unit, n.code, facts.GapListing); ok {
		l.risk = unknown
	}
	for _, e := range l.edges {
		if e.to != nil {
			s.explore(e.to, found)
		}
	}
	*found = append(*found, n)
}

// weigh counts the risks that a call leads to, so that a baseline does not excuse
// a new one beside an old one. A call into other people's code counts as one.
func (s *search) weigh(first *edge) (w weight) {
	if first.to != nil && s.labels[first.to].weight != w {
		return s.labels[first.to].weight
	}
	seen := map[*node]bool{}
	for work := []*edge{first}; len(work) > 0; work = work[1:] {
		switch e := work[0]; {
		case e.to != nil && s.j.countsCallsOf(e.to.unit):
			if !seen[e.to] {
				seen[e.to], work = true, append(work, s.labels[e.to].edges...)
			}
		case s.riskOf(e) == allocates:
			w.violated++
		default:
			w.unproven++
		}
	}
	if first.to != nil {
		s.labels[first.to].weight = w
	}
	return w
}

func (j *judge) countsCallsOf(u *unit) bool { return u.Main || j.isConcerned(u) }

func judgeNoAlloc(s *subject) {
	search := s.j.searchFor(s.rule, s.linkPath)
	for code := range s.fn.Code() {
		n := s.j.symbolsOf(s.unit)[code.Symbol]
		if n.code != code {
			n = &node{unit: s.unit, holder: s.fn, code: code}
		}
		for _, e := range search.label(n).edges {
			// Where the whole function is judged, a risk in its own closure is
			// reported there, and one in itself need not be reported twice.
			if e.to == nil || e.to.holder != s.fn || s.span != nil || s.rule.InLoops && !s.isRepeated(e.to.code) {
				s.atSite(e.Site, s.allocation(search, e))
			}
		}
	}
}

func judgeAssembly(s *subject) {
	search := s.j.searchFor(s.rule, s.linkPath)
	for _, e := range search.label(s.j.assemblyNamed(s.unit, s.decl.Name)).edges {
		s.atDecl(s.allocation(search, e))
	}
}

// allocation follows a risky call down to its cause.
func (s *subject) allocation(search *search, first *edge) problem {
	p := problem{weight: search.weigh(first)}
	chain, last := "", first
	for e := first; e != nil; e = search.labels[e.to].worst {
		last = e
		for _, frame := range e.Callees() {
			chain += " -> " + s.short(frame.Func)
		}
		if e != first {
			home, _ := sym.Split(e.from.holder.Symbol)
			p.notes = append(p.notes, Note{s.j.locate(e.from.unit, home, e.Pos), s.short(e.from.code.Symbol) + " " + s.describe(e.call)})
			p.notes = append(p.notes, s.j.inlineNotes(e.from.unit, e.Site)...)
		}
		if e.Callee != "" {
			chain += " -> " + s.short(e.Callee)
		}
		if e.to == nil {
			break
		}
	}
	if search.riskOf(first) == allocates {
		p.message = s.fn.Name + " can allocate: " + s.fn.Name + chain
		return p
	}
	p.status, p.message = Unproven, "cannot prove that "+s.fn.Name+" does not allocate: "+s.fn.Name+chain
	p.hint = "if you know that it does not allocate, say so with trust or //gcgate:allow noalloc"
	switch {
	case last.to != nil:
		p.message += ", whose listing was not understood"
		p.hint = "upgrade gcgate"
	case last.Callee == "":
		p.message += " " + s.describe(last.call)
		p.hint = "call a concrete type; " + p.hint
	case sym.RoleOf(last.Callee) == sym.UnknownRuntime:
		p.message += ", a runtime function that gcgate does not know"
	default:
		p.message += ", whose code gcgate cannot see"
	}
	return p
}
