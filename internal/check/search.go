package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// A search finds the faults in a tree, and the shortest way to them.
type search struct {
	*tree
	// own returns a node's faults apart from its edges. It may be nil.
	own func(*node) []*fault
	// doubtsOnly passes over allocators.
	doubtsOnly bool
	labels     map[*node]*label
}

// A fault is a site that a check objects to, or a call that leads to one.
type fault struct {
	*edge
	// said is the message of the check that a deep rule ran there, if any.
	said *problem
}

// A label is what a search knows of a node.
type label struct {
	faults []*fault
	status finding.Status
	// worst starts a shortest way to a fault of that status.
	worst *fault
	// cause is the end of that way, once it is needed.
	cause   *fault
	callers []link
	// These are worked out when a finding first needs them.
	account *account
	causes  []cause
}

type link struct {
	from *label
	*fault
}

func (s *search) statusOf(f *fault) finding.Status {
	switch {
	case f.to != nil:
		return s.labels[f.to].status
	case f.doubt != nil || f.said != nil && f.said.status == finding.Unproven:
		return finding.Unproven
	}
	return finding.Violated
}

// label works out the faults of n and of all that it reaches.
func (s *search) label(n *node) *label {
	var found []*label
	s.explore(n, &found)
	for _, status := range []finding.Status{finding.Violated, finding.Unproven} {
		var work []*label
		raise := func(l *label, f *fault) {
			if l.status == "" && s.statusOf(f) == status && !s.excused(f) {
				l.status, l.worst, work = status, f, append(work, l)
			}
		}
		for _, calls := range []bool{false, true} {
			for _, l := range found {
				for _, f := range l.faults {
					if calls == (f.to != nil) {
						raise(l, f)
					}
				}
			}
		}
		for ; len(work) > 0; work = work[1:] {
			for _, caller := range work[0].callers {
				raise(caller.from, caller.fault)
			}
		}
	}
	// This also marks the allows that the loops above had no need to consult.
	for _, l := range found {
		l.faults, l.callers = slices.DeleteFunc(l.faults, func(f *fault) bool { return s.statusOf(f) == "" || s.excused(f) }), nil
	}
	return s.labels[n]
}

// explore appends the labels that are new to the search, callees first.
func (s *search) explore(n *node, found *[]*label) {
	if s.labels[n] != nil {
		return
	}
	l := new(label)
	if s.labels[n] = l; s.own != nil {
		l.faults = s.own(n)
	}
	for _, e := range s.edgesOf(n) {
		if f := (&fault{edge: e}); e.to != nil {
			s.explore(e.to, found)
			l.faults, s.labels[e.to].callers = append(l.faults, f), append(s.labels[e.to].callers, link{l, f})
		} else if (!s.doubtsOnly || e.doubt != nil) && (!s.inLoops || n.looped || e.repeated || mayRepeat(e.Site)) {
			l.faults = append(l.faults, f)
		}
	}
	s.j.noteTrust(n)
	*found = append(*found, l)
}

func (s *search) excused(f *fault) bool { return f.said == nil && s.tree.excused(f.Site) }

func (t *tree) excused(site *program.Site) bool {
	// What may allocate may make garbage.
	if t.check.Name == nogarbage && t.excusedFrom(Named(noalloc), site) {
		return true
	}
	return t.excusedFrom(t.check, site)
}

func (t *tree) excusedFrom(check *Check, site *program.Site) bool {
	if t.j.placeAllocation(site, check, t.trust) && t.j.excused(check, site) {
		return true
	}
	if !isMove(site) {
		return false
	}
	appends := slices.DeleteFunc(slices.Clone(site.Code.Sites()), func(other *program.Site) bool { return !strings.HasPrefix(other.Callee, "runtime.growslice") })
	return len(appends) > 0 && !slices.ContainsFunc(appends, func(other *program.Site) bool {
		return !t.trusts(other.Callee) && !slices.ContainsFunc(other.Callees(), func(f program.Frame) bool { return t.trusts(f.Symbol) }) && !t.j.excused(check, other)
	})
}

func (j *judge) noteTrust(n *node) {
	for _, name := range n.trusted {
		if !strings.HasPrefix(name, suppliedMark) {
			name = sym.ShortName(name, "")
		}
		if i, known := slices.BinarySearch(j.result.Trusted, name); !known {
			j.result.Trusted = slices.Insert(j.result.Trusted, i, name)
		}
	}
}

// searchKey tells apart the searches of one tree. term spells the argument of a check that has one.
type searchKey struct {
	*tree
	term string
}

func (s *subject) search(q question, own func(*tree, *node) []*fault) *search {
	key := searchKey{s.tree(q), fmt.Sprintf("%d %q %q", s.Limit, s.Globs, s.Regexps)}
	if own != nil {
		key.term += fmt.Sprintf("%s %p", s.pkg.ID, s.rule)
	}
	if s.j.searches[key] == nil {
		made := &search{tree: key.tree, labels: map[*node]*label{}}
		if s.j.searches[key] = made; own != nil {
			made.own = func(n *node) []*fault { return own(key.tree, n) }
		}
	}
	return s.j.searches[key]
}

// eachFault visits the faults of the subject's own code.
func (s *subject) eachFault(search *search, visit func(*fault)) {
	visited := map[*node]bool{}
	for work := search.roots(s.codes()); len(work) > 0; work = work[1:] {
		if visited[work[0]] {
			continue
		}
		visited[work[0]] = true
		for _, f := range search.label(work[0]).faults {
			// Where the whole function is judged, a fault in its own closure is
			// reported there, and one in itself need not be reported twice.
			own, other := s.ownCodeBelow(search, f, map[*node]bool{})
			if work = append(work, own...); other {
				visit(f)
			}
		}
	}
}

// ownCodeBelow returns the subject's own code that a fault leads to, directly or
// as a callback, and whether it leads to a fault anywhere else.
func (s *subject) ownCodeBelow(search *search, f *fault, seen map[*node]bool) (own []*node, other bool) {
	switch {
	case f.to == nil || s.span != nil:
		return nil, true
	case slices.Contains(s.codes(), f.to.code):
		return []*node{f.to}, false
	case !f.to.hasCallbacks():
		return nil, true
	case seen[f.to]:
		return nil, false
	}
	seen[f.to] = true
	for _, below := range search.labels[f.to].faults {
		nodes, elsewhere := s.ownCodeBelow(search, below, seen)
		own, other = append(own, nodes...), other || elsewhere
	}
	return own, other
}

// reportFaults reports those that are not in the check's own words: it has reported them itself.
func (s *subject) reportFaults(search *search) {
	type key struct {
		*program.Site
		message string
	}
	seen := map[key]bool{}
	s.eachFault(search, func(f *fault) {
		if f.said == nil {
			if p := s.explain(search, f); !seen[key{f.Site, p.message}] {
				seen[key{f.Site, p.message}], p.repeats = true, true
				s.atSite(f.Site, p)
			}
		}
	})
}
