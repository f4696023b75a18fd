package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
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
	*program.Site
	// to is nil where the callee's code is not read; risk then says what it is.
	to   *program.Code
	risk risk
}

// A label is what a search knows of some code.
type label struct {
	edges []*edge
	risk  risk
	// worst is the first call on the way to the risk.
	worst *edge
	// causes are those of a call to it, once they are needed.
	causes []cause
}

// A search finds allocation under one trust list.
type search struct {
	j     *judge
	check *Check
	trust []policy.Glob
	// from is the package in which trust may give a bare name.
	from   string
	labels map[*program.Code]*label
}

type searchKey struct {
	check       *Check
	trust, from string
}

func (j *judge) searchFor(check *Check, r *policy.Rule, from *program.Package) *search {
	key := searchKey{check: check}
	if len(r.Trust) > 0 {
		key.trust, key.from = fmt.Sprintf("%q", r.Trust), from.LinkPath
	}
	if j.searches[key] == nil {
		j.searches[key] = &search{j, check, r.Trust, key.from, map[*program.Code]*label{}}
	}
	return j.searches[key]
}

// edgesOf returns c's calls, but for the harmless, the trusted, and those on the way to a panic.
func (s *search) edgesOf(c *program.Code) (edges []*edge) {
	for _, site := range c.Sites() {
		if !site.IsCall() || site.Role == sym.Harmless || s.trusts(site) {
			continue
		}
		e := &edge{Site: site, risk: unknown}
		if site.Kind == program.Alloc {
			e.risk = allocates
		} else if site.Role == sym.Ordinary || c.Package.LinkPath == "runtime" {
			e.to = site.Target()
		}
		// The standard library's assembly calls into the innards of the runtime.
		if c.Assembly && c.Package.Std && e.to == nil && e.risk == unknown || site.Doomed() {
			continue
		}
		edges = append(edges, e)
	}
	return edges
}

func (s *search) trusts(site *program.Site) bool {
	return len(s.trust) > 0 && (matchCallee(s.trust, site.Callee, s.from) ||
		slices.ContainsFunc(site.Callees(), func(f program.Frame) bool { return matchCallee(s.trust, f.Symbol, s.from) }))
}

func (s *search) riskOf(e *edge) risk {
	if e.to == nil {
		return e.risk
	}
	return s.labels[e.to].risk
}

// label works out the risk of c and all that it reaches. Recursion needs no
// care: risks only rise, so a few rounds settle them.
func (s *search) label(c *program.Code) *label {
	var found []*label
	s.explore(c, &found)
	for changed := true; changed; {
		changed = false
		for _, l := range found {
			for _, e := range l.edges {
				if risk := s.riskOf(e); risk > l.risk && !s.excused(e.Site) {
					l.risk, l.worst, changed = risk, e, true
				}
			}
		}
	}
	// Mark the allows that the loop above had no need to consult.
	for _, l := range found {
		l.edges = slices.DeleteFunc(l.edges, func(e *edge) bool { return s.riskOf(e) == safe || s.excused(e.Site) })
	}
	return s.labels[c]
}

func (s *search) excused(site *program.Site) bool {
	if s.j.placeAllocation(site, s.check, s.trust) && s.j.excused(s.check, site) {
		return true
	}
	if !strings.HasPrefix(site.Callee, "runtime.moveSlice") {
		return false
	}
	// It moves what was appended in a buffer on the stack, and stands wherever the slice is handed on.
	appends := slices.DeleteFunc(slices.Clone(site.Code.Sites()), func(other *program.Site) bool { return !strings.HasPrefix(other.Callee, "runtime.growslice") })
	return len(appends) > 0 && !slices.ContainsFunc(appends, func(other *program.Site) bool { return !s.trusts(other) && !s.j.excused(s.check, other) })
}

// explore appends the labels that are new to the search, callees first.
func (s *search) explore(c *program.Code, found *[]*label) {
	if s.labels[c] != nil {
		return
	}
	l := &label{edges: s.edgesOf(c)}
	if s.labels[c] = l; !c.Understood() {
		l.risk = unknown
	}
	for _, e := range l.edges {
		if e.to != nil {
			s.explore(e.to, found)
		}
	}
	*found = append(*found, l)
}

// causesOf returns the risks that a call leads to, so that a baseline does not excuse
// a new one beside an old one. A call into other people's code counts as one.
func (s *search) causesOf(first *edge) []cause {
	isOpen := func(e *edge) bool { return e.to != nil && (e.to.Package.Main || s.j.isConcerned(e.to.Package)) }
	if !isOpen(first) {
		return nil
	}
	top := s.labels[first.to]
	if top.causes != nil {
		return top.causes
	}
	// Frequencies only rise, so recursion ends.
	often, order := map[*label]program.Frequency{top: program.Always}, []*label{top}
	for work := []*label{top}; len(work) > 0; work = work[1:] {
		for _, e := range work[0].edges {
			if !isOpen(e) {
				continue
			}
			callee, frequency := s.labels[e.to], compare.Through(often[work[0]], e.Frequency())
			before, seen := often[callee]
			if !seen {
				order = append(order, callee)
			}
			if !seen || frequency > before {
				often[callee], work = frequency, append(work, callee)
			}
		}
	}
	for _, l := range order {
		for _, e := range l.edges {
			if !isOpen(e) {
				top.causes = append(top.causes, cause{e.Site, compare.Through(often[l], e.Frequency()), s.riskOf(e) != allocates})
			}
		}
	}
	return top.causes
}
