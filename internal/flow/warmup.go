package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file finds the branches that stop being taken once they have been taken often enough.

// A guard is the test that makes a make part of a slice's growth:
//
//	if cap(e.buf) < n {
//		e.buf = make([]byte, n)
//	}
type guard struct {
	// slice is what was found too small.
	slice ssa.Value
	kind  baseKind
	// block has the make.
	block *ssa.BasicBlock
}

// guardOf returns the guard of a make of a slice, or nil. The new slice must be sure to
// end the shortage, or the same test could find it too small in every call.
func (in *Instance) guardOf(v ssa.Value) *guard {
	made := madeSlice(v)
	if made == nil {
		return nil
	}
	g, known := in.guards[v]
	if known {
		return g
	}
	at := v.(ssa.Instruction).Block()
	const furthest = 16
	for b, n := at, 0; b != nil && g == nil && n < furthest; b, n = b.Idom(), n+1 {
		g = in.guardOn(b, made, at)
	}
	if in.guards == nil {
		in.guards = map[ssa.Value]*guard{}
	}
	in.guards[v] = g
	return g
}

// madeSlice returns the slice that v allocates if that is a make. go/ssa writes one of
// a constant size as an array that it then slices.
func madeSlice(v ssa.Value) ssa.Value {
	switch v := v.(type) {
	case *ssa.MakeSlice:
		return v
	case *ssa.Alloc:
		if v.Comment == "makeslice" {
			return referrers(v)[0].(ssa.Value)
		}
	}
	return nil
}

// guardOn returns a guard if every edge into b finds the same slice too small, as with "b == nil || cap(b) < n".
func (in *Instance) guardOn(b *ssa.BasicBlock, made ssa.Value, at *ssa.BasicBlock) (found *guard) {
	for _, pred := range b.Preds {
		slice, kind := in.shortageOn(edge{pred, b}, made, at)
		if slice == nil || found != nil && found.slice != slice {
			return nil
		}
		if found == nil {
			found = &guard{slice: slice, block: at}
		}
		found.kind = max(found.kind, kind)
	}
	return found
}

// shortageOn returns the slice that an edge finds too small, if made is large enough to end that.
func (in *Instance) shortageOn(e edge, made ssa.Value, at *ssa.BasicBlock) (ssa.Value, baseKind) {
	f := in.Func
	isLike := func(slice ssa.Value) bool { return types.Identical(core(slice.Type()), core(made.Type())) }
	if tested, isNil := nilTest(e.from); tested != nil && e.to == isNil && isLike(tested) {
		return f.canonical(tested), byCapacity
	}
	for _, fact := range f.factsOn(e) {
		for _, t := range fact.terms {
			// A fact that also has the capacity is about that: cap(b) - len(b) < n.
			if t.kind == itself || t.weight != -1 || !isLike(t.value) || t.kind == length && fact.weightOf(term{capacity, t.value}) != 0 {
				continue
			}
			old, size := single(t.term), f.linearOf(t.kind, made)
			need := fact.plus(old).plus(number(1))
			doubles := func() bool {
				return in.proves(size.minus(old).plus(number(-1)), at, fact) && in.proves(size.minus(f.linearOf(length, t.value).times(2)), at, fact)
			}
			if !in.proves(size.minus(need), at, fact) && !doubles() {
				continue
			}
			if t.kind == length {
				return t.value, byLength
			}
			return t.value, byCapacity
		}
	}
	return nil, 0
}

// A lazyInit is a branch that fills a place which it has found to be nil:
//
//	if e.stats == nil {
//		e.stats = new(Stats)
//	}
type lazyInit struct {
	// branch is its first block, or nil if there is no such branch.
	branch  *ssa.BasicBlock
	address ssa.Value
	kind    baseKind
}

// lazyInitAfter returns the lazy initialisation that the test at the end of b guards.
func (in *Instance) lazyInitAfter(b *ssa.BasicBlock) lazyInit {
	tested, isNil := nilTest(b)
	if tested == nil || loadedFrom(tested) == nil || len(isNil.Preds) != 1 || isError(tested.Type()) || !in.takes(edge{b, isNil}) {
		return lazyInit{}
	}
	if lazy, known := in.lazy[b]; known {
		return lazy
	}
	lazy := lazyInit{isNil, in.Func.canonical(loadedFrom(tested)), takenOnce}
	// Every path out of the branch must pass a store of something new.
	seen := map[*ssa.BasicBlock]bool{}
	for work := []*ssa.BasicBlock{isNil}; len(work) > 0 && lazy.branch != nil; work = work[1:] {
		next := work[0]
		if seen[next] {
			continue
		}
		seen[next] = true
		_, returns := lastInstr(next).(*ssa.Return)
		stored := in.lastStoreIn(next, lazy.address)
		switch {
		case !isNil.Dominates(next), stored == nil && returns:
			lazy.branch = nil
		case stored == nil:
			work = append(work, slices.DeleteFunc(slices.Clone(next.Succs), func(to *ssa.BasicBlock) bool { return !in.takes(edge{next, to}) })...)
		default:
			kind, isNew := in.newObject(stored, map[ssa.Value]bool{})
			lazy.kind = min(lazy.kind, kind)
			if !isNew {
				lazy.branch = nil
			}
		}
	}
	if in.lazy == nil {
		in.lazy = map[*ssa.BasicBlock]lazyInit{}
	}
	in.lazy[b] = lazy
	return lazy
}

func (in *Instance) lastStoreIn(b *ssa.BasicBlock, address ssa.Value) (stored ssa.Value) {
	for _, instr := range b.Instrs {
		if store, ok := instr.(*ssa.Store); ok && in.Func.canonical(store.Addr) == address {
			stored = store.Val
		}
	}
	return stored
}

// newObject reports whether v is sure not to be nil, since it was just made or taken from a pool, and which.
func (in *Instance) newObject(v ssa.Value, seen map[ssa.Value]bool) (kind baseKind, isNew bool) {
	v = in.Func.canonical(v)
	if seen[v] {
		return 0, false
	}
	seen[v] = true
	defer delete(seen, v)
	if isFromPool(v) {
		// An empty pool gives nil, which an assertion or a test has to stop.
		_, isAsserted := v.(*ssa.TypeAssert)
		return takenOnce, isAsserted || in.testsForEmptyPool()
	}
	switch v := v.(type) {
	case *ssa.Alloc, *ssa.MakeMap, *ssa.MakeChan, *ssa.MakeSlice, *ssa.MakeClosure:
		return madeOnce, true
	case *ssa.Slice:
		return in.newObject(v.X, seen)
	case *ssa.MakeInterface:
		return in.newObject(v.X, seen)
	case *ssa.ChangeType:
		return in.newObject(v.X, seen)
	}
	if owner, value := in.onlyValue(v); owner != nil {
		return owner.newObject(value, seen)
	}
	type source struct {
		in    *Instance
		value ssa.Value
	}
	var sources []source
	if phi, ok := v.(*ssa.Phi); ok {
		for i, pred := range phi.Block().Preds {
			if in.takes(edge{pred, phi.Block()}) {
				sources = append(sources, source{in, phi.Edges[i]})
			}
		}
	} else if call, index := resultOf(v); call != nil && in.call(call) != nil {
		for _, callee := range in.call(call).Callees() {
			instance := in.call(call).enter(callee)
			if instance == nil || instance.Func.blocks == nil || instance.Func.recovers() == surely {
				return 0, false
			}
			for _, ret := range instance.returns() {
				sources = append(sources, source{instance, ret.Results[index]})
			}
		}
	}
	kind = takenOnce
	for _, from := range sources {
		one, isNew := from.in.newObject(from.value, seen)
		if !isNew {
			return 0, false
		}
		kind = min(kind, one)
	}
	return kind, sources != nil
}

func (in *Instance) testsForEmptyPool() bool {
	return slices.ContainsFunc(in.Func.blocks, func(b *ssa.BasicBlock) bool { return len(b.Succs) == 2 && poolMiss(b) != nil })
}

// skipLazyInit records the lazy initialisation after b as a growth, and returns its
// branch, which a warm call does not take. It returns nil if there is none.
func (a *analysis) skipLazyInit(b *ssa.BasicBlock, s *state) *ssa.BasicBlock {
	lazy := a.in.lazyInitAfter(b)
	if lazy.branch == nil {
		return nil
	}
	tested, _ := nilTest(b)
	homes := a.valueOf(loadedFrom(tested), s).targets()
	if len(homes) == 0 || slices.ContainsFunc(a.w.loadFrom(s, homes).refs, func(r ref) bool { return r.whyNotKept(lazy.kind) != Kept }) {
		return nil
	}
	g := a.growthAt(growthKey{entry: entry{call: lastInstr(b)}})
	a.growInPlace(g, homes, base{kind: lazy.kind, typ: a.in.typeKey(tested.Type())}, 0, s)
	for work := []*ssa.BasicBlock{lazy.branch}; len(work) > 0; work = work[1:] {
		a.result.warmUps[work[0]] = g
		work = append(work, work[0].Dominees()...)
	}
	return lazy.branch
}
