package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file follows the objects that are taken from a sync.Pool, and the maps that are
// stored in. Both are loans: a call stays warm only if it puts the object back in the
// same pool, or clears the map.

// takeFromPool returns the result of a pool's Get.
func (a *analysis) takeFromPool(call ssa.CallInstruction, pools []*location, s *state) *value {
	object := a.w.rootOf(step{kind: pooledRoot, origin: a.w.originAt(call.(ssa.Node), nil)})
	g := a.growthAt(growthKey{entry: entry{call: call}})
	// The pool itself has to last, too.
	a.growInPlace(g, pools, base{kind: madeOnce}, 0, s)
	a.borrow(g, object, pools, s)
	return pointerTo(object)
}

func (a *analysis) borrow(g *growth, object *location, pools []*location, s *state) {
	g.add(base{buffer: object, kind: borrowed})
	if s.isOnLoan(object) {
		// The object from an earlier turn of a loop is still out.
		g.loss = g.loss.or(a.f.lossOf(NotPutBack, ref{}))
	}
	s.forget(object)
	s.releases = slices.DeleteFunc(slices.Clone(s.releases), func(r release) bool { return r.object == object })
	s.loans = append(slices.Clip(s.loans), loan{object, a.w.poolAmong(pools)})
}

// poolAmong returns the pool that a pointer points to. The pools in one array, as for
// classes of sizes, count as one. Of several others it returns a pool that is unknown.
func (w *World) poolAmong(pools []*location) *location {
	if len(pools) != 1 {
		return w.rootOf(step{})
	}
	return w.generalise(pools[0])
}

// putBack ends the loan of the object that v is. If v may be one of several, or a nil in its place, it ends none.
func (a *analysis) putBack(v *value, pool *location, tooLarge token.Pos, s *state) {
	isDiscarded := func(r ref) bool { return r.flaws&discarded != 0 }
	if objects := v.targets(); len(objects) == 1 && !slices.ContainsFunc(v.refs, isDiscarded) {
		a.release(release{loan{objects[0], pool}, tooLarge}, s)
	}
}

func (a *analysis) release(r release, s *state) {
	if r.object.isUnknown() || r.object.isLocal() {
		return
	}
	ends := func(l loan) bool {
		return l.object == r.object && (r.pool == nil || r.pool == l.pool && !l.pool.isUnknown())
	}
	if slices.ContainsFunc(s.loans, ends) {
		s.loans = slices.DeleteFunc(slices.Clone(s.loans), ends)
		if r.tooLarge.IsValid() && !slices.Contains(a.tooLarge, r.tooLarge) {
			a.tooLarge = append(a.tooLarge, r.tooLarge)
		}
	}
	if _, known := s.releaseOf(r.object); !known {
		s.releases = append(slices.Clip(s.releases), r)
	}
}

// releaseLater ends now the loans that a deferred call is sure to end. By the time that it
// runs, the state would no longer tell that the object was taken only on paths that defer it:
//
//	if big {
//		b := pool.Get().(*T)
//		defer pool.Put(b)
//	}
func (a *analysis) releaseLater(deferred *ssa.Defer, s *state) {
	// A closure puts back what its variable holds at the end, which is the same only if that is never assigned to again.
	if closure, ok := deferred.Call.Value.(*ssa.MakeClosure); ok {
		isReassigned := func(binding ssa.Value) bool {
			v := a.f.variableAt(binding)
			return a.w.funcs[closure.Fn.(*ssa.Function)] != nil && is[*types.Pointer](pointee(binding.Type())) && (v == nil || len(v.stores) > 1)
		}
		if slices.ContainsFunc(closure.Bindings, isReassigned) {
			return
		}
	}
	if len(s.loans) == 0 {
		return
	}
	after := *s
	if a.call(deferred, a.f.rank[deferred], &after) != nil {
		s.loans = slices.DeleteFunc(slices.Clone(s.loans), func(l loan) bool { return l.pool != nil && !slices.Contains(after.loans, l) })
	}
}

// holdsReleased reports whether the object in a location has gone back to its pool.
func (a *analysis) holdsReleased(l *location, s *state) bool {
	if len(s.releases) == 0 {
		return false
	}
	held := a.w.refsAt(s, l).targets()
	if len(held) != 1 {
		return false
	}
	r, released := s.releaseOf(held[0])
	return released && (r.pool != nil || r.tooLarge.IsValid())
}

// releaseOn ends the loans that a test shows to need no Put: the object is nil, or too large to keep.
func (a *analysis) releaseOn(e edge, s *state) {
	if tested, isNil := nilTest(e.from); tested != nil && e.to == isNil && !is[*types.Map](tested.Type()) && !is[*types.Slice](tested.Type()) {
		// After a failed assertion, the pool's object is of another type, and is lost.
		_, isAssertion := tested.(*ssa.Extract)
		if !isError(tested.Type()) && (!isAssertion || !isFromPool(tested)) {
			a.putBack(a.valueOf(tested, s), nil, token.NoPos, s)
		}
		return
	}
	for _, fact := range a.f.factsOn(e) {
		if object := tooLarge(fact); object != nil {
			a.putBack(a.valueOf(object, s), nil, lastInstr(e.from).(*ssa.If).Cond.Pos(), s)
		}
	}
}

// tooLarge returns the pointer to an object that a fact finds too large to be worth keeping, or nil:
//
//	if cap(e.buf) > 1<<16 { return }
//	if b.Cap() > p.limit { return }
//
// That is a length or capacity above a constant of 512 or more, or a capacity above a variable that is no length.
func tooLarge(fact linear) ssa.Value {
	const smallestLimit = 512
	for _, t := range fact.terms {
		measured, kind := t.value, t.kind
		if call, ok := t.value.(*ssa.Call); ok && t.kind == itself && len(call.Call.Args) == 1 && calleeObject(&call.Call) != nil {
			measured, kind = call.Call.Args[0], map[string]measure{"Len": length, "Cap": capacity}[calleeObject(&call.Call).Name()]
		} else if address := loadedFrom(t.value); address != nil {
			measured = address
		}
		if t.weight <= 0 || kind == itself || !is[*types.Pointer](measured.Type()) {
			continue
		}
		hasConstantLimit := len(fact.terms) == 1 && -fact.constant >= smallestLimit
		hasVariableLimit := len(fact.terms) == 2 && kind == capacity && fact.constant < 0 &&
			!slices.ContainsFunc(fact.terms, func(other weighted) bool { return other.kind == length })
		if hasConstantLimit || hasVariableLimit {
			return addressBase(measured)
		}
	}
	return nil
}

func (a *analysis) updateMap(instr *ssa.MapUpdate, s *state) {
	m := a.valueOf(instr.Map, s)
	a.fill(a.growthAt(growthKey{entry: entry{call: instr}}), m, a.in.typeKey(instr.Map.Type()), s)
	if a.in.tracks(instr.Value.Type()) {
		elements := a.elementsOf(m, instr.Key, instr)
		a.storeTo(elements.targets(), a.stored(a.valueOf(instr.Value, s), instr.Pos(), instr.Value.Type()), s)
	}
}

// lossOfEntry returns what becomes of a map's key or element of a type. A large one
// is not in the map's own memory: each store of a new key allocates it.
func (w *World) lossOfEntry(typ types.Type) Loss {
	const largestInPlace = 128 // as MapMaxKeyBytes and MapMaxElemBytes in internal/abi
	size, known := w.decls.SizeIfKnown(typ)
	if !known {
		return notShown
	}
	if size > largestInPlace {
		return Loss{Reason: NotGrowth}
	}
	return kept
}

// fill records a store in a map. The map has to stay, and to be cleared before or after.
func (a *analysis) fill(g *growth, m *value, typ string, s *state) {
	for _, object := range a.addBases(g, m, filled, typ) {
		if _, cleared := s.releaseOf(object); !cleared && !s.isOnLoan(object) {
			s.loans = append(slices.Clip(s.loans), loan{object: object})
		}
	}
}

// poolMiss returns the successor that b takes if a sync.Pool was empty, or nil:
//
//	if v := pool.Get(); v == nil { ... }
//	if b, ok := pool.Get().(*T); !ok { ... }
func poolMiss(b *ssa.BasicBlock) *ssa.BasicBlock {
	tested, missed := nilTest(b)
	if found, ok := lastInstr(b).(*ssa.If).Cond.(*ssa.Extract); ok && found.Index == 1 {
		tested, missed = found, b.Succs[1]
	}
	if tested != nil && isFromPool(tested) {
		return missed
	}
	return nil
}

// replacesObject reports whether the branch for an empty pool comes up with an object to use
// in place of the pool's. Only then can the pool be filled, so that the branch stops being taken.
func replacesObject(missed *ssa.BasicBlock) bool {
	isObject := func(v ssa.Value) bool {
		computed, ok := v.(ssa.Instruction)
		return ok && isTracked(v.Type()) && missed.Dominates(computed.Block())
	}
	for work := []*ssa.BasicBlock{missed}; len(work) > 0; work = append(work[1:], work[0].Dominees()...) {
		for _, instr := range work[0].Instrs {
			switch instr := instr.(type) {
			case *ssa.Return:
				if slices.ContainsFunc(instr.Results, isObject) {
					return true
				}
			case *ssa.Store:
				if _, isGlobal := instr.Addr.(*ssa.Global); !isGlobal && isObject(instr.Val) {
					return true
				}
			case ssa.Value:
				if isObject(instr) && slices.ContainsFunc(referrers(instr), func(use ssa.Instruction) bool { return isPhiOutside(use, missed) }) {
					return true
				}
			}
		}
	}
	return false
}

func isPhiOutside(instr ssa.Instruction, branch *ssa.BasicBlock) bool {
	_, isPhi := instr.(*ssa.Phi)
	return isPhi && !branch.Dominates(instr.Block())
}

// isFromPool reports whether v is what a sync.Pool gave, perhaps after a type assertion.
func isFromPool(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Extract:
		return isFromPool(v.Tuple)
	case *ssa.TypeAssert:
		return isFromPool(v.X)
	case *ssa.Call:
		return calleeName(&v.Call) == poolGet
	}
	return false
}
