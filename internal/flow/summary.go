package flow

import (
	"cmp"
	"go/token"
	"slices"
)

// A summary is what a call does to memory, in terms of the callee's own locations.
type summary struct {
	// gaveUp says that nothing is known: the function was too large, its recursion
	// did not settle, or it has a defer in the body of a range-over-func loop.
	gaveUp bool
	// panics says that it may end in a panic that a caller recovers.
	panics bool
	// results has a slot for each result. It is nil if the function never returns.
	results *value
	bases   []exportedBase
	// indexOf finds each of the analysis's bases in that list.
	indexOf map[base]int
	// exit is the state at all returns together.
	exit *state
	// writes are the changes that a caller can see, outermost first.
	writes []write
	// strays are the changes to memory that a caller cannot name. They matter only as aliases.
	strays []write
	// callees are those with strays of their own, or below them.
	callees  []callAt
	tooLarge []token.Pos
}

// An exportedBase is something that a function has grown, and whose fate is up to its callers.
type exportedBase struct {
	base
	// inPlace says that it is back where it was, so that there is no write for it.
	inPlace bool
	// loan is set if it is still on loan.
	loan loan
	// unreturned is the verdict if the caller keeps no more than what is returned.
	unreturned Reason
}

// A write is a store, or the sum of all those to one place.
type write struct {
	at    *location
	value *value
}

type callAt struct {
	callee *Instance
	pos    token.Pos
}

// hasStrays reports whether a caller has to look at s for aliases.
func (s *summary) hasStrays() bool { return s.gaveUp || s.strays != nil || s.callees != nil }

func (s *summary) equals(other *summary) bool {
	sameWrite := func(a, b write) bool { return a.at == b.at && a.value.equals(b.value) }
	return s.results.equals(other.results) && slices.Equal(s.bases, other.bases) && slices.EqualFunc(s.writes, other.writes, sameWrite) &&
		s.hasStrays() == other.hasStrays() && s.panics == other.panics && (s.exit == nil || slices.Equal(s.exit.releases, other.exit.releases))
}

// A summary has to stay small, since it is applied at every call. Beyond these limits a write
// counts as a stray, a result or new object is unknown, and a base is not shown to be kept. A function can have one more base
// for each of its instructions.
const (
	mostWrites, deepestWrite = 24, 3
	mostBases, deepestBase   = 48, 6
	largestResult            = 48
)

func (a *analysis) summarise() *summary {
	w := a.w
	s := &summary{indexOf: map[base]int{}, strays: a.strays, callees: a.callees, tooLarge: a.tooLarge, panics: a.panics}
	for _, e := range a.exits {
		s.exit, _ = w.merge(s.exit, e.state)
		s.results = w.join(s.results, e.results)
	}
	if s.exit == nil {
		// What a function that never returns has grown is of no use to anyone.
		for _, g := range a.order {
			g.loss = g.loss.or(notShown)
		}
		return s
	}
	for _, result := range s.results.parts {
		if result.value.size() > largestResult {
			s.results = w.withPart(s.results, []step{result.step}, w.unknown())
		}
	}
	visible := a.visibleObjects(s)
	a.exportWrites(s, visible)
	places := map[exportedBase]int{}
	for _, g := range a.order {
		for _, b := range g.bases {
			if _, done := s.indexOf[b]; done {
				continue
			}
			exported := a.export(b, s, visible)
			if _, known := places[exported]; !known {
				if len(s.bases) >= mostBases+len(a.f.rank) || b.buffer.hops > deepestBase {
					g.loss = g.loss.or(notShown)
					continue
				}
				places[exported] = len(s.bases)
				s.bases = append(s.bases, exported)
			}
			s.indexOf[b] = places[exported]
		}
	}
	return s
}

// visibleObjects returns the local and pooled objects that the caller can reach.
func (a *analysis) visibleObjects(s *summary) map[*location]bool {
	from := []*value{s.results}
	for _, c := range s.exit.cells {
		if kind := c.at.root.kind; kind != localRoot && kind != pooledRoot {
			from = append(from, &value{refs: c.refs})
		}
	}
	return s.exit.reachable(from...)
}

func (a *analysis) exportWrites(s *summary, visible map[*location]bool) {
	var writes []write
	for _, c := range s.exit.cells {
		if c.at.isLocal() && !visible[c.at.root] || c.at.isPart() && a.hasCellAround(s.exit, c.at.parent) {
			continue
		}
		change := write{c.at, a.w.load(s.exit, c.at)}
		if change.value.is(a.w.targetOf(c.at)) {
			continue
		}
		if c.at.root.kind == pooledRoot && !visible[c.at.root] {
			s.strays = append(s.strays, a.w.inAnyPooled(change))
		} else {
			writes = append(writes, change)
		}
	}
	slices.SortStableFunc(writes, func(x, y write) int { return cmp.Compare(x.at.depth, y.at.depth) })
	locals := 0
	unknown := map[*location]bool{}
	for _, change := range writes {
		switch {
		case change.at.isLocal() && locals+change.value.size() <= mostWrites:
			locals += change.value.size()
			s.writes = append(s.writes, change)
		case change.at.isLocal():
			// The caller must not take the rest of the object for zero.
			unknown[change.at.root] = true
		case len(s.writes) < mostWrites+locals && change.at.hops <= deepestWrite && change.value.size() <= mostWrites:
			s.writes = append(s.writes, change)
		default:
			s.strays = append(s.strays, change)
		}
	}
	if len(unknown) == 0 {
		return
	}
	forget := func(r ref) ref {
		if unknown[r.to.root] {
			r.to = a.w.rootOf(step{})
		}
		return r
	}
	s.results = s.results.mapRefs(forget)
	s.writes = slices.DeleteFunc(s.writes, func(change write) bool { return unknown[change.at.root] })
	for i := range s.writes {
		s.writes[i].value = s.writes[i].value.mapRefs(forget)
	}
}

// inAnyPooled renames the pooled object of a write that only leaves a buffer stale, as export
// does for the buffer. A real store is found by its field or type, under any name.
func (w *World) inAnyPooled(change write) write {
	if change.typ() != "" {
		return change
	}
	object := w.rootOf(step{kind: pooledRoot, origin: w.anyOrigin()})
	return write{w.reroot(change.at, object), change.value.mapRefs(func(r ref) ref {
		if r.to.root == change.at.root {
			r.to = w.reroot(r.to, object)
		}
		return r
	})}
}

// hasCellAround reports whether a location, or what it is a part of, has a cell.
func (a *analysis) hasCellAround(s *state, l *location) bool {
	for {
		if _, found := s.find(l); found {
			return true
		} else if !l.isPart() {
			return false
		}
		l = l.parent
	}
}

// export says what has become of a base at the end of the function.
func (a *analysis) export(b base, s *summary, visible map[*location]bool) exportedBase {
	w := a.w
	e := exportedBase{base: b, unreturned: Kept}
	if i := slices.IndexFunc(s.exit.loans, func(l loan) bool { return l.object == b.buffer }); i >= 0 && (b.kind == borrowed || b.kind == filled) {
		e.loan = s.exit.loans[i]
	}
	switch {
	case b.kind == borrowed:
		if slices.ContainsFunc(a.exits, func(x exit) bool { return x.state.isOnLoan(b.buffer) && !x.state.reachable(x.results)[b.buffer] }) {
			e.unreturned = NotPutBack
		}
		if e.loan.object == nil {
			e.buffer = w.rootOf(step{kind: pooledRoot, origin: w.anyOrigin()})
		}
		return e
	case b.kind == filled:
		if e.loan.object != nil {
			e.unreturned = NotCleared
			return e
		}
		e.inPlace = true
	case b.buffer.parent.isPassedByValue():
		if slices.ContainsFunc(a.exits, func(x exit) bool { return x.state.hasGrown(b.buffer) && !x.returns(b) }) {
			e.unreturned = Dropped
		}
	default:
		held := w.load(s.exit, b.buffer.parent)
		e.inPlace = len(held.refs) == 1 && held.refs[0].to == b.buffer && held.refs[0].flaws&^shortened == 0
	}
	// Which element or pooled object it was no longer matters, and forgetting that keeps summaries small.
	if e.inPlace {
		e.buffer = w.generalise(e.buffer)
	}
	if root := e.buffer.root; root.kind == pooledRoot && !visible[root] {
		e.buffer = w.reroot(e.buffer, w.rootOf(step{kind: pooledRoot, origin: w.anyOrigin()}))
	}
	return e
}

// returns reports whether a result, or an object that a result points to, holds all of a grown buffer.
func (x exit) returns(b base) bool {
	holds := func(refs []ref) bool {
		return slices.ContainsFunc(refs, func(r ref) bool { return r.to == b.buffer }) &&
			!slices.ContainsFunc(refs, func(r ref) bool { return r.whyNotKept(b.kind) != Kept || r.flaws&stale != 0 })
	}
	for v := range x.results.all {
		if holds(v.refs) {
			return true
		}
	}
	objects := x.state.reachable(x.results)
	return slices.ContainsFunc(x.state.cells, func(c cell) bool { return objects[c.at.root] && holds(c.refs) })
}
