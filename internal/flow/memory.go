package flow

import (
	"go/ast"
	"go/types"
	"maps"
	"math/big"
	"slices"
)

// A term names a value by where it was when the function was entered, or by where
// the function made it. Equal terms are one pointer.
type term struct {
	kind termKind
	of   *term
	// name is that of a field or package's variable, and number tells apart arguments, and what one call made.
	name   string
	number int
	local  *types.Var
	site   ast.Node
	// pool is the variable that a pooled object came from, if that is known.
	pool *term
	// id gives terms an order. It is 0 in the key by which one is found.
	id int
}

type termKind uint8

const (
	unknown termKind = iota
	zero
	argument
	// global and local are the addresses of variables.
	global
	local
	// fresh was allocated at site, and pooled taken from a sync.Pool there.
	fresh
	pooled

	// content is what the address held on entry.
	content
	field
	fieldAddress
	// element is the address of every element of a slice or map.
	element
	// view is a slice of the array at an address.
	view
)

// anyElement is the field that stands for every element of an array.
const anyElement = "[]"

func (w *World) term(t term) *term {
	if w.terms[t] == nil {
		made := t
		made.id, w.terms[t] = len(w.terms), &made
	}
	return w.terms[t]
}

// derive returns a term that is built on another. A walk along a linked list comes back to a term that it had.
func (w *World) derive(kind termKind, of *term, name string) *term {
	if of.kind == unknown || of.kind == zero {
		return of
	}
	const longest, repeats = 24, 2
	t, length := term{kind: kind, of: of, name: name}, 0
	var same []*term
	for part := of; part != nil; part, length = part.of, length+1 {
		if kind == field && part.kind == field && part.name == name {
			same = append(same, part)
		}
	}
	if len(same) >= repeats {
		return same[0]
	}
	if length > longest {
		t = term{}
	}
	return w.term(t)
}

func (t *term) root() *term {
	for t.of != nil {
		t = t.of
	}
	return t
}

// contains reports whether part is t, or is a field of it at any depth.
func (t *term) contains(part *term) bool {
	for part != t && part.kind == field {
		part = part.of
	}
	return part == t
}

// isBelow reports whether t is reached through outer.
func (t *term) isBelow(outer *term) bool {
	for t != nil && t != outer {
		t = t.of
	}
	return t != nil
}

// object returns the address of the whole of which t addresses a field.
func (t *term) object() *term {
	for t.kind == fieldAddress {
		t = t.of
	}
	return t
}

// home returns the address at which t was on entry, or nil if it was passed by value.
func (w *World) home(t *term) *term {
	switch t.kind {
	case content:
		return t.of
	case field:
		if outer := w.home(t.of); outer != nil {
			return w.term(term{kind: fieldAddress, of: outer, name: t.name})
		}
	}
	return nil
}

// An atom is one thing that a value may be: a term, or a slice of it, perhaps grown.
type atom struct {
	*term
	flaws flaw
	// stale has a bit for each growth of the term that this copy has missed.
	stale *big.Int
}

type flaw uint8

const (
	// clipped has lost capacity, at its start or its end.
	clipped flaw = 1 << iota
	// overwritten has lost the buffers that its elements held.
	overwritten
)

var noBits = new(big.Int)

func withBit(bits *big.Int, i int) *big.Int { return new(big.Int).SetBit(bits, i, 1) }

func eitherBits(a, b *big.Int) *big.Int {
	if a == b || b.Sign() == 0 {
		return a
	}
	return new(big.Int).Or(a, b)
}

// A value is what a slice, pointer or struct may be. It is never changed.
type value struct {
	atoms []atom
	// fields has those of a struct that differ from its atoms' own.
	fields map[string]*value
}

func valueOf(terms ...*term) *value {
	v := &value{}
	for _, t := range terms {
		v.atoms = addAtom(v.atoms, atom{t, 0, noBits})
	}
	return v
}

func addAtom(atoms []atom, a atom) []atom {
	if i := slices.IndexFunc(atoms, func(b atom) bool { return b.term == a.term }); i >= 0 {
		atoms[i].flaws, atoms[i].stale = atoms[i].flaws|a.flaws, eitherBits(atoms[i].stale, a.stale)
		return atoms
	}
	return append(atoms, a)
}

// mapAtoms returns the value that has change(a) for each atom of v.
func (v *value) mapAtoms(change func(atom) atom) *value {
	changed := &value{fields: v.fields}
	for _, a := range v.atoms {
		changed.atoms = addAtom(changed.atoms, change(a))
	}
	return changed
}

func (v *value) withFlaw(f flaw) *value {
	return v.mapAtoms(func(a atom) atom { return atom{a.term, a.flaws | f, a.stale} })
}

// rewrite applies change to the atoms of v and of its fields. It returns v if they stay the same.
func (v *value) rewrite(change func([]atom) []atom) *value {
	changed := &value{change(v.atoms), v.fields}
	same := slices.Equal(changed.atoms, v.atoms)
	for name, f := range v.fields {
		if g := f.rewrite(change); g != f {
			changed, same = changed.with(name, g), false
		}
	}
	if same {
		return v
	}
	return changed
}

// parts yields v and its explicit fields at any depth.
func (v *value) parts(yield func(*value) bool) {
	for work := []*value{v}; len(work) > 0 && yield(work[0]); work = work[1:] {
		work = slices.AppendSeq(work, maps.Values(work[0].fields))
	}
}

func (v *value) with(name string, f *value) *value {
	fields := map[string]*value{name: f}
	for other, g := range v.fields {
		if other != name {
			fields[other] = g
		}
	}
	return &value{v.atoms, fields}
}

// missing returns v with its copies of the grown terms marked as having missed a growth.
func (v *value) missing(grown []atom, bit int) *value {
	return v.rewrite(func(atoms []atom) []atom {
		for i, a := range atoms {
			if a.stale.Bit(bit) == 0 && slices.ContainsFunc(grown, func(g atom) bool { return g.kind > zero && a.contains(g.term) }) {
				atoms = slices.Clone(atoms)
				atoms[i].stale = withBit(a.stale, bit)
			}
		}
		return atoms
	})
}

func (w *World) project(v *value, name string) *value {
	if f := v.fields[name]; f != nil {
		return f
	}
	return (&value{atoms: v.atoms}).mapAtoms(func(a atom) atom { return atom{w.derive(field, a.term, name), a.flaws, a.stale} })
}

// join returns what is a or b. Either may be nil, for nothing. It returns a itself if b adds nothing.
func (w *World) join(a, b *value) *value {
	if a == nil || a == b {
		return b
	}
	if b == nil {
		return a
	}
	const mostAtoms = 8
	joined := &value{slices.Clone(a.atoms), a.fields}
	for _, x := range b.atoms {
		if len(joined.atoms) >= mostAtoms && !slices.ContainsFunc(joined.atoms, func(y atom) bool { return x.term == y.term }) {
			x.term = w.term(term{})
		}
		joined.atoms = addAtom(joined.atoms, x)
	}
	same := slices.EqualFunc(joined.atoms, a.atoms, func(x, y atom) bool { return x.flaws == y.flaws && x.stale.Cmp(y.stale) == 0 })
	for _, fields := range []map[string]*value{a.fields, b.fields} {
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if f := w.join(w.project(a, name), w.project(b, name)); f != a.fields[name] {
				joined, same = joined.with(name, f), false
			}
		}
	}
	if same {
		return a
	}
	return joined
}

// A state is what is known at one point of a function.
type state struct {
	*Func
	// cells has what may have changed since entry, by the address of the whole object.
	cells map[*term]*value
	// grown has a bit for each growth that may have happened.
	grown *big.Int
	// owed has the objects that may be out of their pool, and settled those that need not be put back.
	owed, settled []*term
	// short has the buffers that a test has found too small.
	short []shortage
	// deferred has a bit for each defer statement that may have run, and skipped for each that may not.
	deferred, skipped *big.Int
}

func (s *state) clone() *state {
	c := *s
	c.cells = maps.Clone(s.cells)
	return &c
}

// isOwn reports whether t is, or is within, something that this call of the function made.
func (f *Func) isOwn(t *term) bool {
	root := t.root()
	return root.kind == fresh || root.kind == local && f.syntax.Pos() <= root.local.Pos() && root.local.Pos() < f.syntax.End()
}

func (s *state) load(address *term) *value {
	switch {
	case address.kind == fieldAddress:
		return s.project(s.load(address.of), address.name)
	case s.cells[address] != nil:
		return s.cells[address]
	case s.isOwn(address):
		return valueOf(s.term(term{kind: zero}))
	}
	return valueOf(s.derive(content, address, ""))
}

func (s *state) loadAny(addresses []*term) *value {
	v := &value{}
	for i, address := range addresses {
		if i == 0 {
			v = s.load(address)
		} else {
			v = s.join(v, s.load(address))
		}
	}
	return v
}

func (s *state) store(address *term, v *value) {
	if address.kind == fieldAddress {
		s.store(address.of, s.load(address.of).with(address.name, v))
	} else if address.kind != unknown {
		s.cells[address] = v
	}
}

// storeAny stores through a pointer that is one of several. What was read through
// it belongs to the same one, so each is given only its own part of v.
func (s *state) storeAny(addresses []*term, v *value) {
	for _, address := range addresses {
		s.store(address, v.rewrite(func(atoms []atom) []atom {
			own := slices.DeleteFunc(slices.Clone(atoms), func(a atom) bool {
				home := s.home(a.term)
				return home != nil && home.object() != address.object() &&
					slices.ContainsFunc(addresses, func(other *term) bool { return other.object() == home.object() })
			})
			if len(own) == 0 {
				return atoms
			}
			return own
		}))
	}
}

// targets returns the addresses that a pointer may be.
func targets(v *value) (addresses []*term) {
	for _, a := range v.atoms {
		if a.kind != zero {
			addresses = append(addresses, a.term)
		}
	}
	return addresses
}

// elements returns the addresses of the elements of a slice or map.
func (w *World) elements(v *value) (addresses []*term) {
	for _, a := range v.atoms {
		switch {
		case a.flaws&overwritten != 0 || a.kind == zero:
			addresses = append(addresses, w.term(term{}))
		case a.kind == view:
			addresses = append(addresses, w.derive(fieldAddress, a.of, anyElement))
		default:
			addresses = append(addresses, w.derive(element, a.term, ""))
		}
	}
	return addresses
}

// absorb makes s what is known where its path meets that of other, and reports whether that changed it.
func (s *state) absorb(other *state) (changed bool) {
	for _, cells := range []map[*term]*value{s.cells, other.cells} {
		for _, address := range slices.SortedFunc(maps.Keys(cells), func(a, b *term) int { return a.id - b.id }) {
			if v := s.join(s.load(address), other.load(address)); v != s.cells[address] {
				s.cells[address], changed = v, true
			}
		}
	}
	for _, pair := range [][2]**big.Int{{&s.grown, &other.grown}, {&s.deferred, &other.deferred}, {&s.skipped, &other.skipped}} {
		either := eitherBits(*pair[0], *pair[1])
		*pair[0], changed = either, changed || either.Cmp(*pair[0]) != 0
	}
	before := [3]int{len(s.owed), len(s.settled), len(s.short)}
	s.owed = addTerms(s.owed, other.owed...)
	s.settled = slices.DeleteFunc(slices.Clone(s.settled), func(t *term) bool { return !slices.Contains(other.settled, t) })
	s.short = sharedShortages(s.short, other.short)
	return changed || before != [3]int{len(s.owed), len(s.settled), len(s.short)}
}

func addTerms(list []*term, terms ...*term) []*term {
	for _, t := range terms {
		if !slices.Contains(list, t) {
			list = append(slices.Clip(list), t)
		}
	}
	return list
}

// settle records that the objects are back in their pool, or are not meant to go there.
func (s *state) settle(objects ...*term) {
	s.settled = addTerms(s.settled, objects...)
	s.owed = slices.DeleteFunc(slices.Clone(s.owed), func(t *term) bool { return slices.Contains(objects, t) })
}
