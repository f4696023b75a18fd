package flow

import (
	"go/token"
	"slices"
)

// A value is what a pointer, slice, map, struct or closure may be. An interface is the
// value that it holds. A value is never changed, and nil stands for no value at all.
type value struct {
	// refs are the locations that it may point to.
	refs []ref
	// parts are the fields, elements and slots that are known apart from refs.
	parts []part
}

type part struct {
	step  step
	value *value
}

// A ref is one thing that a value may point to.
type ref struct {
	to    *location
	flaws flaws
	// store last put it in memory, if anything has. It is only for messages and for finding aliases.
	store *storeInfo
}

// flaws are the ways in which a slice is less than the buffer that it came from.
type flaws uint8

const (
	// stale marks a copy that was taken before the buffer grew.
	stale flaws = 1 << iota
	// clipped has lost capacity, as with b[1:] and b[:n:n].
	clipped
	// shortened has lost length.
	shortened
	// moved is an element that has been copied over another one, whose buffer is then lost.
	moved
	// discarded is a nil that has taken the place of an object.
	discarded
)

// storeInfo describes a store.
type storeInfo struct {
	// at is the store itself, and via the statement of the present function that leads to it.
	at, via token.Pos
	// typ is the key of the type that is stored.
	typ string
}

func pointerTo(l *location) *value { return &value{refs: []ref{{to: l}}} }

func (w *World) unknown() *value { return pointerTo(w.rootOf(step{})) }

func (w *World) zero() *value { return pointerTo(w.rootOf(step{kind: nilRoot})) }

// onEntry returns what a location held when the function was entered.
func (w *World) onEntry(l *location) *value { return pointerTo(w.targetOf(l)) }

// targets returns what a pointer may point to, apart from nil.
func (v *value) targets() (targets []*location) {
	for _, r := range v.refs {
		if !r.to.isNil() {
			targets = append(targets, r.to)
		}
	}
	return targets
}

// is reports whether v is a pointer to l, with no flaw.
func (v *value) is(l *location) bool {
	return len(v.refs) == 1 && len(v.parts) == 0 && v.refs[0].to == l && v.refs[0].flaws == 0
}

func (v *value) equals(other *value) bool {
	if v == nil || other == nil || v == other {
		return v == other
	}
	return slices.EqualFunc(v.refs, other.refs, func(a, b ref) bool { return a.to == b.to && a.flaws == b.flaws }) &&
		slices.EqualFunc(v.parts, other.parts, func(a, b part) bool { return a.step == b.step && a.value.equals(b.value) })
}

// mapRefs returns v with a change made to each of its refs, and to those of its parts.
func (v *value) mapRefs(change func(ref) ref) *value {
	changed := &value{refs: make([]ref, len(v.refs))}
	for i, r := range v.refs {
		changed.refs[i] = change(r)
	}
	for _, p := range v.parts {
		changed.parts = append(changed.parts, part{p.step, p.value.mapRefs(change)})
	}
	return changed
}

func (v *value) withFlaws(more flaws) *value {
	if more == 0 {
		return v
	}
	return v.mapRefs(func(r ref) ref {
		r.flaws |= more
		return r
	})
}

func (v *value) withoutFlaws(fewer flaws) *value {
	return v.mapRefs(func(r ref) ref {
		r.flaws &^= fewer
		return r
	})
}

// all yields v and its parts at any depth.
func (v *value) all(yield func(*value) bool) {
	for work := []*value{v}; len(work) > 0 && yield(work[0]); work = work[1:] {
		for _, p := range work[0].parts {
			work = append(work, p.value)
		}
	}
}

func (v *value) size() (n int) {
	for range v.all {
		n++
	}
	return n
}

func (v *value) indexOf(s step) int {
	return slices.IndexFunc(v.parts, func(p part) bool { return p.step == s })
}

// project returns a field, element or slot of v, or a part of that in turn.
func (w *World) project(v *value, path ...step) *value {
	for _, s := range path {
		if i := v.indexOf(s); i >= 0 {
			v = v.parts[i].value
			continue
		}
		projected := &value{}
		for _, r := range v.refs {
			switch {
			case r.to.kind == target:
				r.to = w.targetOf(w.child(r.to.parent, s))
			case !r.to.isNil():
				r.to = w.rootOf(step{})
			}
			projected.refs = w.addRef(projected.refs, r)
		}
		// The element may be known under another index.
		for _, p := range v.parts {
			if s.kind == element && p.step.kind == element && (s.origin != nil || p.step.origin != nil) {
				projected = w.join(projected, p.value)
			}
		}
		v = projected
	}
	return v
}

// withPart returns v with another value at the end of a path.
func (w *World) withPart(v *value, path []step, inner *value) *value {
	if len(path) == 0 {
		return inner
	}
	changed := &value{v.refs, slices.Clone(v.parts)}
	p := part{path[0], w.withPart(w.project(v, path[0]), path[1:], inner)}
	if i := v.indexOf(p.step); i >= 0 {
		changed.parts[i] = p
	} else {
		changed.parts = append(changed.parts, p)
	}
	return changed
}

// addRef may change the slice that it is given.
func (w *World) addRef(refs []ref, r ref) []ref {
	const most = 8
	w.effort++
	i := slices.IndexFunc(refs, func(other ref) bool { return other.to == r.to })
	if i < 0 && len(refs) >= most && !r.to.isUnknown() || i < 0 && len(refs) > most && r.to.kind != unknownRoot {
		r.to = w.rootOf(step{})
		return w.addRef(refs, r)
	}
	if i < 0 {
		return append(refs, r)
	}
	// Of two stores, the one that brings a flaw is the one to point out.
	if refs[i].store == nil || r.store != nil && r.flaws&^refs[i].flaws != 0 {
		refs[i].store = r.store
	}
	refs[i].flaws |= r.flaws
	return refs
}

// join returns a value that is a or b. It returns a itself if b adds nothing.
func (w *World) join(a, b *value) *value {
	if a == nil {
		return b
	}
	if b == nil || a == b {
		return a
	}
	joined := &value{refs: slices.Clone(a.refs)}
	for _, r := range b.refs {
		joined.refs = w.addRef(joined.refs, r)
	}
	for _, p := range a.parts {
		joined.parts = append(joined.parts, part{p.step, w.join(p.value, w.project(b, p.step))})
	}
	for _, p := range b.parts {
		if a.indexOf(p.step) < 0 {
			joined.parts = append(joined.parts, part{p.step, w.join(w.project(a, p.step), p.value)})
		}
	}
	if joined.equals(a) {
		return a
	}
	return joined
}

// staledAsAlias returns v with its slices marked as stale if they come from a place that may
// be the one which holds a grown buffer. typ is the key of v's type: a slice's, or that of a
// struct around one. Only a value that is in no such place itself can be stale.
func (w *World) staledAsAlias(v *value, typ string, grown base) *value {
	home := w.placeOf(grown.buffer.parent, grown.typ)
	for inner := home.location; inner.kind == field; inner = inner.parent {
		if w.fields[inner.pos].owner != typ {
			continue
		}
		path, _ := home.pathFrom(inner.parent)
		before := w.project(v, path...)
		if after := w.staledAsAlias(before, grown.typ, grown); after != before {
			return w.withPart(v, path, after)
		}
		return v
	}
	if typ != grown.typ && typ != anyType && grown.typ != anyType {
		return v
	}
	mayBeCopy := func(r ref) bool {
		return r.to.kind == target && r.to != grown.buffer && r.flaws&stale == 0 && w.mayAlias(w.placeOf(r.to.parent, grown.typ), home)
	}
	if !grown.kind.isSlice() || !slices.ContainsFunc(v.refs, mayBeCopy) {
		return v
	}
	marked := &value{slices.Clone(v.refs), v.parts}
	for i, r := range v.refs {
		if mayBeCopy(r) {
			marked.refs[i].flaws |= stale
		}
	}
	return marked
}

// staled returns v with its copies of a buffer marked as stale. It returns v itself if it has none.
// A copy of a whole struct has a copy of each buffer in it.
func (w *World) staled(v *value, buffer *location) *value {
	marked := v
	for i, r := range v.refs {
		if r.to.kind != target {
			continue
		}
		path, holds := buffer.parent.pathFrom(r.to.parent)
		switch {
		case holds && len(path) == 0 && r.flaws&stale == 0:
			marked = &value{slices.Clone(marked.refs), marked.parts}
			marked.refs[i].flaws |= stale
		case holds && len(path) > 0 && marked.indexOf(path[0]) < 0:
			marked = w.withPart(marked, path[:1], w.project(marked, path[0]))
		}
	}
	for _, p := range marked.parts {
		if inner := w.staled(p.value, buffer); inner != p.value {
			marked = w.withPart(marked, []step{p.step}, inner)
		}
	}
	return marked
}
