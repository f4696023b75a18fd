package flow

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"
)

// A summary is what a call of an instance does to memory that its caller can see.
type summary struct {
	exit
	// bases are what it grows or borrows, and leaves to its caller to keep.
	bases []*term
	// bits has, for each of those, the growths of it.
	bits [][]int
	// objects are those that it made or borrowed, and that its caller can reach.
	objects []*term
	// size counts its atoms.
	size int
}

// summaries finds the instances that call each other, by Tarjan's algorithm.
type summaries struct {
	unfinished []*buffers
	// earliest is the first of those whose summary the current run has used.
	earliest int
}

func (in *Instance) summary() *summary { return in.analysed().summary }

// analysed returns the buffers of in. Within a recursion, its summary may be nil or may still change.
func (in *Instance) analysed() *buffers {
	w := &in.summaries
	if b := in.buffers; b != nil {
		if b.order > 0 {
			w.earliest = min(w.earliest, b.order)
		}
		return b
	}
	b := &buffers{Instance: in, order: len(w.unfinished) + 1}
	in.buffers, w.unfinished = b, append(w.unfinished, b)
	outer := w.earliest
	w.earliest = b.order + 1
	if b.run(); w.earliest < b.order {
		w.earliest = min(outer, w.earliest)
		return b
	}
	// Each round carries an effect one more time around the recursion.
	const rounds = 3
	for round := 0; round < rounds && w.earliest == b.order; round++ {
		for _, member := range slices.Backward(w.unfinished[b.order-1:]) {
			if member.stable {
				member.run()
			}
		}
		w.earliest = b.order
	}
	first := b.order - 1
	for _, member := range w.unfinished[first:] {
		member.order = 0
	}
	w.unfinished, w.earliest = w.unfinished[:first], outer
	return b
}

func (b *buffers) summarise(exits []exit) *summary {
	s := &summary{}
	for i, e := range exits {
		if i == 0 {
			s.exit = exit{e.clone(), slices.Clone(e.results)}
			continue
		}
		s.absorb(e.state)
		for j := range s.results {
			s.results[j] = b.join(s.results[j], e.results[j])
		}
	}
	if s.state != nil {
		cells := map[*term]*value{}
		for _, address := range s.visibleCells() {
			cells[address] = s.cells[address]
			for part := range s.cells[address].parts {
				s.size += len(part.atoms)
			}
		}
		s.objects, s.cells = s.visible(), cells
	}
	return s
}

// export lists the growths that the caller has a say in.
func (b *buffers) export(s *summary) {
	for _, g := range b.all {
		for _, base := range g.bases {
			if root := base.root(); g.lost != Kept || root.kind == pooled && !slices.Contains(s.objects, root) || base.kind == pooled && !slices.Contains(s.owed, root) {
				continue
			}
			i := slices.Index(s.bases, base.term)
			if i < 0 {
				i, s.bases, s.bits = len(s.bases), append(s.bases, base.term), append(s.bits, nil)
			}
			s.bits[i] = append(s.bits[i], g.bit)
		}
	}
}

// apply runs a call, and returns its results.
func (r *runner) apply(call *Call, args []*value) (results []*value) {
	count := 0
	if syntax, ok := call.syntax.(*ast.CallExpr); ok {
		count = r.resultCount(syntax)
	}
	before := r.state
	var after *state
	for _, callee := range call.Callees() {
		one := &runner{r.buffers, before}
		if len(call.Callees()) > 1 {
			one.state = before.clone()
		}
		operands := args
		if callee.bound && (call.isLoop() || r.receiver(call.fun()) == nil) {
			operands = append([]*value{r.unknown()}, args...)
		}
		values := one.applyCallee(call, callee, operands)
		if after == nil {
			after, results = one.state, values
			continue
		}
		after.absorb(one.state)
		for i := range min(len(results), len(values)) {
			results[i] = r.join(results[i], values[i])
		}
	}
	if after != nil {
		*r.state = *after
	}
	for len(results) < count {
		results = append(results, r.unknown())
	}
	return results
}

func (r *runner) applyCallee(call *Call, callee Value, args []*value) []*value {
	if callee.Kind == Function && WarmsUp(callee) && len(args) > 0 {
		return r.warmUp(call, callee.Names[0], args)
	}
	if callee.Kind == Function && (callee.Names[0] == bufferRoom || callee.Names[0] == bufferWrite) && len(args) > 0 {
		buf := r.member(place{addresses: targets(args[0])}, "buf")
		if callee.Names[0] == bufferRoom {
			return []*value{r.read(buf)}
		}
		if written := args[len(args)-1]; slices.EqualFunc(written.atoms, r.read(buf).atoms, func(a, b atom) bool { return a.term == b.term && a.flaws == 0 }) {
			r.storeAny(buf.addresses, written)
		}
	}
	if callee.decl != nil && callee.decl.file.pkg.Std && (callee.decl.file.pkg.isOpaque() || !r.mayKeep(call)) {
		return nil
	}
	in := r.enter(call, callee)
	if in == nil || in.body == nil {
		return r.appendLike(call, args, callee.Kind == Interface)
	}
	b := in.analysed()
	if b.summary == nil {
		return r.appendLike(call, args, false)
	}
	if !b.stable || b.summary.size > largestSummary {
		r.forget(args)
		return nil
	}
	r.followed[followed{call.syntax, in}] = true
	return r.applySummary(call.syntax, b.summary, args)
}

// A caller gives up on a summary with more atoms than this, as each call would copy them all.
const largestSummary = 300

// forget makes unknown all that a callee could have changed through its arguments.
func (r *runner) forget(args []*value) {
	for _, arg := range args {
		for part := range arg.parts {
			for _, address := range targets(part) {
				for other := range r.cells {
					if other.isBelow(address) {
						r.cells[other] = r.unknown()
					}
				}
				r.store(address, r.unknown())
			}
		}
	}
}

// mayKeep reports whether a call is given something that it could change, or returns something that it could have grown.
func (r *runner) mayKeep(call *Call) bool {
	syntax, ok := call.syntax.(*ast.CallExpr)
	if !ok || call.Callbacks() != nil {
		return true
	}
	results := []types.Type{r.typeOf(syntax)}
	if tuple, ok := results[0].(*types.Tuple); ok {
		results = nil
		for v := range tuple.Variables() {
			results = append(results, v.Type())
		}
	}
	return slices.ContainsFunc(results, holdsBuffers) || slices.ContainsFunc(r.arguments(syntax), func(arg ast.Expr) bool {
		if typ, ok := core(r.typeOf(arg)).(*types.Slice); ok {
			return holdsBuffers(typ.Elem())
		}
		return holdsBuffers(r.typeOf(arg))
	})
}

// appendLike stands in for a callee that cannot be read. A result that is a slice
// descends from the first argument of its type, as with append.
func (r *runner) appendLike(call *Call, args []*value, grows bool) (results []*value) {
	signature, ok := core(r.typeOf(call.fun())).(*types.Signature)
	if !ok || len(args) < signature.Params().Len() {
		return nil
	}
	params := slices.Collect(signature.Params().Variables())
	for result := range signature.Results().Variables() {
		v := r.unknown()
		if i := slices.IndexFunc(params, func(p *types.Var) bool { return p != nil && types.Identical(p.Type(), result.Type()) }); i >= 0 && is[*types.Slice](result.Type()) {
			if v, params[i] = args[len(args)-len(params)+i], nil; grows {
				r.grow(growthKey{call.syntax, r.term(term{kind: argument, number: i})}, v)
			}
		}
		results = append(results, v)
	}
	return results
}

// warmUp runs a method that warmsUp lists.
func (r *runner) warmUp(call *Call, method Name, args []*value) []*value {
	p := place{addresses: targets(args[0])}
	if name := warmsUp[method]; name != "" {
		p = r.member(p, name)
	}
	v := r.read(p)
	r.grow(growthKey{site: call.syntax}, v)
	r.storeAny(p.addresses, v)
	var pool *term
	if len(p.addresses) == 1 && p.addresses[0].kind == global {
		pool = p.addresses[0]
	}
	switch method {
	case poolGet:
		object := r.term(term{kind: pooled, site: call.syntax, pool: pool})
		if g := r.borrow(growthKey{call.syntax, object}, object); r.isNeverRefilled(r.receiver(call.fun())) {
			g.lost = NotPutBack
		}
		return []*value{valueOf(object)}
	case poolPut:
		// To fill another pool leaves the object's own one empty.
		r.settle(slices.DeleteFunc(slices.Clone(targets(args[len(args)-1])), func(object *term) bool {
			return pool != nil && object.pool != nil && object.pool != pool
		})...)
	}
	return nil
}

// A translation puts a callee's terms into those of its caller.
type translation struct {
	*summary
	caller *runner
	// entry is the caller's state at the call.
	entry *state
	site  ast.Node
	args  []*value
	// grown has the caller's side of each base.
	grown   []*value
	growths []*growth
	known   map[*term]*value
}

func (r *runner) applySummary(site ast.Node, s *summary, args []*value) (results []*value) {
	t := &translation{summary: s, caller: r, entry: r.clone(), site: site, args: args, known: map[*term]*value{}}
	r.effort += s.size * (1 + len(s.bases)/8)
	for _, base := range s.bases {
		v := t.term(base)
		if t.grown = append(t.grown, v); base.kind == pooled {
			t.growths = append(t.growths, r.borrow(growthKey{site, base}, v.atoms[0].term))
		} else {
			t.growths = append(t.growths, r.grow(growthKey{site, base}, v))
		}
	}
	if s.state == nil {
		return nil // It never returns.
	}
	// Two addresses can be fields of one object here, so the order must not depend on the map's.
	addresses := slices.SortedFunc(maps.Keys(s.cells), func(a, b *term) int { return a.id - b.id })
	for _, address := range addresses {
		r.storeAny(targets(t.term(address)), t.value(s.cells[address]))
	}
	for _, object := range s.settled {
		if object.root().kind != pooled && !s.isOwn(object) {
			r.settle(targets(t.term(object))...)
		}
	}
	for _, v := range s.results {
		results = append(results, t.value(v))
	}
	return results
}

func (t *translation) term(from *term) *value {
	if t.known[from] == nil {
		t.known[from] = t.translate(from)
		t.caller.effort += len(t.known[from].atoms)
	}
	return t.known[from]
}

func (t *translation) translate(from *term) *value {
	r := t.caller
	switch {
	case from.kind == argument && from.number < len(t.args):
		return t.args[from.number]
	case from.kind == argument:
		return r.unknown()
	case from.of == nil && (from.kind == pooled || t.state != nil && t.isOwn(from)):
		const mostObjects = 8
		if i := slices.Index(t.objects, from); i < mostObjects {
			made := term{kind: fresh, site: t.site, number: i + 1}
			if from.kind == pooled {
				made.kind, made.pool = pooled, from.pool
			}
			return valueOf(r.term(made))
		}
		return r.unknown()
	case from.of == nil:
		return valueOf(from)
	}
	switch of := t.term(from.of); from.kind {
	case content:
		return t.entry.loadAny(targets(of))
	case field:
		return r.project(of, from.name)
	case element:
		return valueOf(r.elements(of)...)
	default:
		return valueOf(targets(of)...).mapAtoms(func(a atom) atom { return atom{r.derive(from.kind, a.term, from.name), 0, noBits} })
	}
}

func (t *translation) value(from *value) *value {
	var v *value
	for _, a := range from.atoms {
		one := t.term(a.term).withFlaw(a.flaws)
		for i, base := range t.bases {
			// Another name for the same buffer has missed the growth too.
			if base.kind != pooled && (!a.contains(base) || slices.ContainsFunc(t.bits[i], func(bit int) bool { return a.stale.Bit(bit) == 1 })) {
				one = one.missing(t.grown[i].atoms, t.growths[i].bit)
			}
		}
		v = t.caller.join(v, one)
	}
	if v == nil {
		v = &value{}
	}
	for _, name := range slices.Sorted(maps.Keys(from.fields)) {
		v = v.with(name, t.value(from.fields[name]))
	}
	return v
}
