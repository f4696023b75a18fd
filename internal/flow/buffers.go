package flow

import (
	"bytes"
	"go/ast"
	"go/types"
	"math/big"
	"slices"
)

// buffers is what an instance does with memory that it, or a callee, grows.
//
// Each slice is known by the term that it descends from. A growth marks every
// other copy of that term as stale. The growth is kept if, at each return, the
// place that the term came from holds a copy that is not stale.
type buffers struct {
	*Instance
	growths map[growthKey]*growth
	bySite  map[ast.Node][]*growth
	// all is in the order of their bits.
	all []*growth
	// followed has the callees whose summaries were applied.
	followed map[followed]bool
	// evaluated has the latest value of each call.
	evaluated map[ast.Expr]*value
	// log has each growth as it ran, for the values that are in no variable meanwhile.
	log []logged
	// effort counts the work of a run, which a large recursive program could make endless.
	effort int
	// stable says that the states stopped changing, so that the rest can be relied on.
	stable  bool
	summary *summary
	// order is its place among the instances whose summaries may still change, from 1.
	order int
}

type logged struct {
	grown []atom
	bit   int
}

type followed struct {
	site   ast.Node
	callee *Instance
}

// A growthKey has a base where site is a call, and the growth is the callee's of that.
type growthKey struct {
	site ast.Node
	base *term
}

// A growth is an allocation that is garbage unless it is kept. To take an object from a pool is one too.
type growth struct {
	bit int
	// lost is set where no caller could make up for it.
	lost  Loss
	bases []base
	// behindTest marks a make that runs only when some buffer is too small.
	behindTest bool
}

// A base is something that may have been grown.
type base struct {
	*term
	// loss is the verdict if the caller does no more than reuse what it passed and what is returned.
	loss Loss
}

// An exit is the state at a return.
type exit struct {
	*state
	results []*value
}

// run works out the growths and the summary anew.
func (b *buffers) run() {
	g := b.flow()
	b.growths, b.bySite, b.all, b.followed = map[growthKey]*growth{}, map[ast.Node][]*growth{}, nil, map[followed]bool{}
	b.evaluated = map[ast.Expr]*value{}
	start := &state{Func: b.Func, cells: map[*term]*value{}, grown: noBits, deferred: noBits, skipped: new(big.Int).Not(noBits)}
	for i, param := range b.params {
		if param != nil && holdsBuffers(param.Type()) {
			start.store(b.address(param), valueOf(b.term(term{kind: argument, number: i})))
		}
	}
	// Only the nodes at which paths meet keep their state from one round to the next.
	states := map[*node]*state{g.nodes[0]: start}
	var exits []exit
	for b.stable, b.effort = false, 0; !b.stable; {
		if b.isExhausted() {
			b.summary = new(summary)
			return
		}
		for _, growth := range b.all {
			growth.lost, growth.bases = Kept, nil
		}
		exits, b.stable = b.round(states)
	}
	b.summary = b.summarise(exits)
	for _, growth := range b.all {
		b.judge(growth, exits)
	}
	b.export(b.summary)
}

func (b *buffers) isExhausted() bool { return b.effort > 20_000+100*len(b.flow().nodes) }

// round runs each node once, and reports whether the way back to a loop's head brought nothing new.
func (b *buffers) round(states map[*node]*state) (exits []exit, settled bool) {
	settled = true
	for _, n := range b.flow().nodes {
		s := states[n]
		if s == nil {
			continue
		}
		if b.effort++; b.isExhausted() {
			return nil, false
		}
		if len(n.prev) == 1 {
			delete(states, n)
		} else {
			s = s.clone()
		}
		r := &runner{b, s}
		b.log = nil
		if stmt := n.returns(); stmt != nil {
			exits = append(exits, exit{s, r.leave(stmt)})
		} else {
			r.step(n)
		}
		for edge, next := range n.next {
			if !b.reached()[next.index] || !b.takes(n, edge) {
				continue
			}
			if r.state = s; edge < len(n.next)-1 {
				r.state = s.clone()
			}
			if r.learn(n.test, edge); states[next] == nil {
				states[next] = r.state
			} else if states[next].absorb(r.state) && next.index <= n.index {
				settled = false
			}
		}
	}
	return exits, settled
}

func (b *buffers) growth(key growthKey) *growth {
	if b.growths[key] == nil {
		b.growths[key] = &growth{bit: len(b.all)}
		b.all, b.bySite[key.site] = append(b.all, b.growths[key]), append(b.bySite[key.site], b.growths[key])
	}
	return b.growths[key]
}

// grow records a growth of v, and makes the copies of it in the state stale.
func (r *runner) grow(key growthKey, v *value) *growth {
	g := r.growth(key)
	r.grown, r.log = withBit(r.grown, g.bit), append(r.log, logged{v.atoms, g.bit})
	for _, a := range v.atoms {
		if loss := r.startsFrom(a); loss != Kept {
			g.lost = max(g.lost, loss)
			continue
		}
		if g.add(a.term); r.home(a.term) != nil {
			object := r.home(a.term).object()
			r.store(object, r.load(object))
		}
	}
	for address, held := range r.cells {
		r.cells[address] = held.missing(v.atoms, g.bit)
	}
	return g
}

// since returns v as it is after the growths from a place in the log on.
func (r *runner) since(mark int, v *value) *value {
	for _, l := range r.log[mark:] {
		v = v.missing(l.grown, l.bit)
	}
	return v
}

func (g *growth) add(t *term) {
	if !slices.ContainsFunc(g.bases, func(b base) bool { return b.term == t }) {
		g.bases = append(g.bases, base{term: t})
	}
}

// startsFrom returns why a cannot be memory that an earlier call has kept, if so.
func (f *Func) startsFrom(a atom) Loss {
	switch {
	case a.kind == zero:
		return FromNil
	case a.kind == view:
		return FromLocal
	case f.isOwn(a.term):
		return FromFresh
	case a.kind != argument && a.kind != content && a.kind != field:
		return FromUnknown
	case a.flaws&clipped != 0:
		return FromClipped
	}
	return Kept
}

// borrow records that an object is out of its pool.
func (r *runner) borrow(key growthKey, object *term) *growth {
	g := r.growth(key)
	if g.add(object); slices.Contains(r.owed, object) {
		g.lost = NotPutBack
	}
	r.owed = addTerms(r.owed, object)
	return g
}

// isNeverRefilled reports whether e is a pool that only its package can name, and that this only takes from.
func (t *typed) isNeverRefilled(e ast.Expr) bool {
	obj, ok := t.objectOf(e).(*types.Var)
	if !ok || obj.Kind() != types.PackageVar || obj.Exported() {
		return false
	}
	// One more mention than those in "pool.Get" is the declaration.
	others := 0
	for _, f := range t.file.pkg.files {
		if bytes.Contains(f.src, []byte(obj.Name())) {
			var last [2]string
			for word := range (&skimmer{src: f.src, inside: true}).words {
				if last[1] == obj.Name() && word.text != "." || last == [2]string{obj.Name(), "."} && word.text != "Get" && word.text != "New" {
					others++
				}
				last = [2]string{last[1], word.text}
			}
		}
	}
	return others <= 1
}

// keepsAll reports whether a careful caller is enough for every growth that is not lost already.
func (b *buffers) keepsAll() bool {
	return !slices.ContainsFunc(b.all, func(g *growth) bool {
		return g.lost == Kept && slices.ContainsFunc(g.bases, func(base base) bool { return base.loss != Kept })
	})
}

func (b *buffers) judge(g *growth, exits []exit) {
	for i := range g.bases {
		base := &g.bases[i]
		for _, e := range exits {
			loss, handedOn := e.lossOf(g, base.term)
			if base.loss = max(base.loss, loss); loss != Kept && !handedOn {
				g.lost = max(g.lost, loss)
			}
		}
	}
}

// lossOf returns what has become of a growth of t, and whether the caller could still keep it.
func (e exit) lossOf(g *growth, t *term) (loss Loss, handedOn bool) {
	if t.kind == pooled {
		if slices.Contains(e.owed, t) && !slices.Contains(e.visible(), t) {
			return NotPutBack, false
		}
		return Kept, true
	}
	holds := func(v *value) bool {
		for part := range v.parts {
			if slices.ContainsFunc(part.atoms, func(a atom) bool { return a.term == t }) && !slices.ContainsFunc(part.atoms, func(a atom) bool {
				return e.startsFrom(a) != Kept || a.stale.Bit(g.bit) == 1
			}) {
				return true
			}
		}
		return false
	}
	returned := e.grown.Bit(g.bit) == 0 || slices.ContainsFunc(e.results, holds)
	handedOn = returned
	for _, object := range e.visibleCells() {
		handedOn = handedOn || holds(e.cells[object])
	}
	home := e.home(t)
	if home == nil {
		if returned {
			return Kept, true
		}
		return Dropped, handedOn
	}
	for _, a := range e.load(home).atoms {
		switch {
		case a.term == t && a.stale.Bit(g.bit) == 1:
			return Dropped, handedOn
		case a.kind == unknown:
			return FromUnknown, handedOn
		case e.startsFrom(a) != Kept || a.term != t && !e.isSwapped(a.term, holds):
			return Replaced, handedOn
		}
	}
	// The objects on the way to it must stay too.
	for outer, isPointer := home, true; outer != nil; outer, isPointer = outer.of, outer.kind != field {
		if place := e.home(outer); place != nil && isPointer {
			if slices.ContainsFunc(e.load(place).atoms, func(a atom) bool { return a.kind == zero || e.isOwn(a.term) || a.flaws&overwritten != 0 }) {
				return Replaced, true
			}
		}
	}
	return Kept, true
}

// isSwapped reports whether the place that other came from now holds the grown buffer.
func (e exit) isSwapped(other *term, holds func(*value) bool) bool {
	return e.home(other) != nil && holds(e.load(e.home(other)))
}

// visible returns the objects that this call made or borrowed, and that its caller can reach.
func (e exit) visible() (objects []*term) {
	visit := func(v *value) {
		for part := range v.parts {
			for _, a := range part.atoms {
				if root := a.root(); (e.isOwn(root) || root.kind == pooled) && a.kind != content && a.kind != field {
					objects = addTerms(objects, root)
				}
			}
		}
	}
	for _, v := range e.results {
		visit(v)
	}
	for before := -1; before != len(objects); {
		before = len(objects)
		for address, v := range e.cells {
			if root := address.root(); !e.isOwn(root) && root.kind != pooled || slices.Contains(objects, root) {
				visit(v)
			}
		}
	}
	slices.SortFunc(objects, func(a, b *term) int { return a.id - b.id })
	return objects
}

// visibleCells returns the addresses of the cells that outlive the call.
func (e exit) visibleCells() (addresses []*term) {
	objects := e.visible()
	for address := range e.cells {
		if root := address.root(); !e.isOwn(root) && root.kind != pooled || slices.Contains(objects, root) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// holdsBuffers reports whether a value of a type can be, or lead to, a slice.
// What an interface with methods holds is not followed.
func holdsBuffers(typ types.Type) bool {
	switch u := core(typ).(type) {
	case *types.Basic:
		return u.Kind() == types.Invalid || u.Kind() == types.UntypedNil
	case *types.Array:
		return holdsBuffers(u.Elem())
	case *types.Signature, *types.Chan:
		return false
	case *types.Interface:
		_, isParam := types.Unalias(typ).(*types.TypeParam)
		return u.NumMethods() == 0 || isParam
	case *types.Struct:
		return u.NumFields() > 0
	}
	return true
}
