package flow

import (
	"cmp"
	"go/token"
	"slices"
	"strings"
)

// A state is what is known of memory at one point of a function. Its slices are never
// changed in place, so a copy of the struct is a copy of the state.
type state struct {
	// cells has the locations that may hold something else than on entry, in the order of their ids.
	// A cell for a struct speaks for the fields that have none.
	cells []cell
	// grown has the buffers that may have grown, in the order of their ids.
	grown []grown
	// loans are the objects that may be out of their pool, and the maps that may have been filled.
	loans []loan
	// releases are the objects that are sure to have been put back, and the maps that are sure to have been cleared.
	releases []release
}

type cell struct {
	at   *location
	refs []ref
}

// holdsCopy reports whether all that c holds has come from other places.
func (c cell) holdsCopy() bool {
	return !slices.ContainsFunc(c.refs, func(r ref) bool { return r.to.kind == target && r.to.parent == c.at })
}

// A grown says that the SSA values with a lower rank were computed before a buffer last grew.
type grown struct {
	base
	rank int
}

// A loan is an object that has to go back to a pool. With no pool, it is a map that has to be cleared.
type loan struct{ object, pool *location }

// A release ends a loan. It has no pool where any will do.
type release struct {
	loan
	// tooLarge is the test after which the object is dropped on purpose, on some path.
	tooLarge token.Pos
}

func (s *state) find(l *location) (int, bool) {
	return slices.BinarySearchFunc(s.cells, l, func(c cell, l *location) int { return c.at.id - l.id })
}

// refsAt returns what a location holds, apart from the cells within it.
func (w *World) refsAt(s *state, l *location) *value {
	if i, found := s.find(l); found {
		return &value{refs: s.cells[i].refs}
	}
	return w.inherited(s, l)
}

// inherited returns what a location holds if it has no cell.
func (w *World) inherited(s *state, l *location) *value {
	switch {
	case l.isPart():
		return w.project(w.refsAt(s, l.parent), l.step)
	case l.kind == localRoot:
		return w.zero()
	}
	return w.onEntry(l)
}

func (w *World) load(s *state, l *location) *value {
	v := w.refsAt(s, l)
	w.effort += len(s.cells) / 16
	for _, c := range s.cells {
		if c.at.depth <= l.depth || c.at.root != l.root {
			continue
		}
		if path, ok := c.at.pathFrom(l); ok {
			// A struct comes before its fields, since its location was made first.
			v = w.withPart(v, path, &value{refs: c.refs})
		}
	}
	return v
}

// loadFrom returns what any of targets holds, or unknown if there are none.
func (w *World) loadFrom(s *state, targets []*location) (v *value) {
	for _, l := range targets {
		v = w.join(v, w.load(s, l))
	}
	return cmp.Or(v, w.unknown())
}

// store makes a location, which must be known, hold v. It then holds nothing else, unless it
// stands for all the elements of a local array.
func (w *World) store(s *state, l *location, v *value) {
	if l.isLocal() && l.isInElement() {
		v = w.join(v, w.load(s, l))
	}
	s.cells = slices.DeleteFunc(slices.Clone(s.cells), func(c cell) bool {
		if c.at.root != l.root {
			return false
		}
		_, within := c.at.pathFrom(l)
		return within
	})
	w.insert(s, l, v)
}

func (w *World) insert(s *state, l *location, v *value) {
	// A cell that says nothing new would only slow down every later step.
	if own := (&value{refs: v.refs}); !own.equals(w.inherited(s, l)) || l.isLocal() {
		i, found := s.find(l)
		if found { // A long path has led back to a location.
			s.cells[i].refs = w.join(&value{refs: s.cells[i].refs}, own).refs
		} else {
			s.cells = slices.Insert(s.cells, i, cell{l, v.refs})
		}
	}
	for _, p := range v.parts {
		inner := w.child(l, p.step)
		if inner.isLocal() && inner.kind == element {
			p.value = w.join(p.value, w.refsAt(s, inner))
		}
		if !inner.isUnknown() {
			w.insert(s, inner, p.value)
		}
	}
}

// markGrown makes every copy of a buffer stale: those in memory now, and those in SSA values when they are next used.
func (w *World) markGrown(s *state, b base, rank int) {
	buffer := b.buffer
	for _, c := range s.cells {
		if typ := (write{c.at, &value{refs: c.refs}}).typ(); c.holdsCopy() && (typ == b.typ || strings.HasPrefix(typ, "struct")) {
			before := w.load(s, c.at)
			if after := w.staledAsAlias(before, typ, b); after != before {
				w.store(s, c.at, after)
			}
		}
		mayHold := func(r ref) bool { return r.to.kind == target && r.to.root == buffer.root && r.to.depth <= buffer.depth }
		if !slices.ContainsFunc(c.refs, mayHold) {
			continue
		}
		before := w.load(s, c.at)
		if after := w.staled(before, buffer); after != before {
			w.store(s, c.at, after)
		}
	}
	if home := buffer.parent; !home.isPassedByValue() {
		w.store(s, home, w.staled(w.load(s, home), buffer))
	}
	i, found := slices.BinarySearchFunc(s.grown, buffer, func(g grown, l *location) int { return g.buffer.id - l.id })
	s.grown = slices.Clone(s.grown)
	if !found {
		s.grown = slices.Insert(s.grown, i, grown{base: b})
	}
	s.grown[i].rank = rank
}

func (s *state) hasGrown(buffer *location) bool {
	return slices.ContainsFunc(s.grown, func(g grown) bool { return g.buffer == buffer })
}

func (s *state) releaseOf(object *location) (release, bool) {
	if i := slices.IndexFunc(s.releases, func(r release) bool { return r.object == object }); i >= 0 {
		return s.releases[i], true
	}
	return release{}, false
}

func (s *state) isOnLoan(object *location) bool {
	return slices.ContainsFunc(s.loans, func(l loan) bool { return l.object == object })
}

// merge returns what is known where two paths meet, and whether that is less than a knew. a may be nil.
func (w *World) merge(a, b *state) (merged *state, changed bool) {
	if a == nil {
		copied := *b
		return &copied, true
	}
	w.effort += len(a.cells)
	merged = &state{loans: a.loans}
	for _, pair := range pairUp(a.cells, b.cells, func(c cell) int { return c.at.id }) {
		at := cmp.Or(pair[0], pair[1]).at
		before := w.refsAt(a, at)
		after := w.join(before, w.refsAt(b, at))
		merged.cells = append(merged.cells, cell{at, after.refs})
		changed = changed || after != before
	}
	for _, pair := range pairUp(a.grown, b.grown, func(g grown) int { return g.buffer.id }) {
		if pair[0] == nil || pair[1] != nil && pair[1].rank > pair[0].rank {
			merged.grown, changed = append(merged.grown, *pair[1]), true
		} else {
			merged.grown = append(merged.grown, *pair[0])
		}
	}
	for _, l := range b.loans {
		if !slices.Contains(merged.loans, l) {
			merged.loans, changed = append(slices.Clip(merged.loans), l), true
		}
	}
	for _, r := range a.releases {
		other, found := b.releaseOf(r.object)
		if !found || r.pool != nil && other.pool != nil && r.pool != other.pool {
			changed = true
			continue
		}
		both := release{loan{r.object, cmp.Or(r.pool, other.pool)}, cmp.Or(r.tooLarge, other.tooLarge)}
		merged.releases, changed = append(merged.releases, both), changed || both != r
	}
	return merged, changed
}

// pairUp lines up two lists that are sorted by id. An item that one list lacks is paired with nil.
func pairUp[T any](a, b []T, id func(T) int) (pairs [][2]*T) {
	for len(a) > 0 || len(b) > 0 {
		var pair [2]*T
		takeA := len(b) == 0 || len(a) > 0 && id(a[0]) <= id(b[0])
		takeB := len(a) == 0 || len(b) > 0 && id(b[0]) <= id(a[0])
		if takeA {
			pair[0], a = &a[0], a[1:]
		}
		if takeB {
			pair[1], b = &b[0], b[1:]
		}
		pairs = append(pairs, pair)
	}
	return pairs
}

// reachable returns the local and pooled objects to which some values lead.
func (s *state) reachable(from ...*value) map[*location]bool {
	objects := map[*location]bool{}
	var work []ref
	for _, v := range from {
		for inner := range v.all {
			work = append(work, inner.refs...)
		}
	}
	for ; len(work) > 0; work = work[1:] {
		// A pointer that was read from a pooled object does not lead back to that.
		object := work[0].to.whole()
		if objects[object] || object.kind != localRoot && object.kind != pooledRoot {
			continue
		}
		objects[object] = true
		for _, c := range s.cells {
			if c.at.root == object {
				work = append(work, c.refs...)
			}
		}
	}
	return objects
}
