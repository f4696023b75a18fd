package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file has the effect of a store on the state.

// stored returns v as it is in memory after a store at pos.
func (a *analysis) stored(v *value, pos token.Pos, typ types.Type) *value {
	info := &storeInfo{pos, pos, a.in.typeKey(typ)}
	return v.mapRefs(func(r ref) ref {
		r.store = info
		return r
	})
}

func (a *analysis) store(instr *ssa.Store, s *state) {
	// To fill in a new, larger slice is part of its growth.
	if element, ok := addressBase(instr.Addr).(*ssa.IndexAddr); ok && a.in.guardOf(element.X) != nil {
		return
	}
	v := a.stored(a.valueOf(instr.Val, s), instr.Pos(), instr.Val.Type())
	targets := a.valueOf(instr.Addr, s).targets()
	if len(targets) == 1 && !targets[0].isLocal() && a.isFromSibling(v, targets[0]) && !permutes(instr.Block()) {
		v = v.withFlaws(moved)
	}
	if len(targets) < 2 || !a.comesFrom(instr.Val, a.f.canonical(instr.Addr), map[ssa.Value]bool{}) {
		a.storeTo(targets, v, s)
		return
	}
	// In "p.buf = append(p.buf, x)", whichever object p is gets its own buffer back.
	for _, l := range targets {
		own := &value{refs: slices.DeleteFunc(slices.Clone(v.refs), func(r ref) bool {
			return r.to.kind == target && r.to.parent != l && slices.Contains(targets, r.to.parent)
		})}
		a.storeTo([]*location{l}, own, s)
	}
}

// isFromSibling reports whether v comes from the same place as l in another element.
func (a *analysis) isFromSibling(v *value, l *location) bool {
	return slices.ContainsFunc(v.refs, func(r ref) bool {
		return r.to.kind == target && r.to.parent != l && a.w.generalise(r.to.parent) == a.w.generalise(l)
	})
}

// permutes reports whether a block overwrites an element and then stores one that it had
// saved. That is taken for a swap or rotation, which loses no element's buffer:
//
//	removed := s[i]
//	copy(s[i:], s[i+1:])
//	s[len(s)-1] = removed
func permutes(b *ssa.BasicBlock) bool {
	firstWrite := slices.IndexFunc(b.Instrs, func(instr ssa.Instruction) bool {
		if call, ok := instr.(*ssa.Call); ok {
			name, _ := builtinCall(call)
			return name == "copy"
		}
		store, ok := instr.(*ssa.Store)
		return ok && mayBeInElement(store.Addr) && loadedFrom(store.Val) != nil
	})
	return firstWrite >= 0 && slices.ContainsFunc(b.Instrs[firstWrite+1:], func(instr ssa.Instruction) bool {
		store, ok := instr.(*ssa.Store)
		if !ok || !mayBeInElement(store.Addr) || loadedFrom(store.Val) == nil {
			return false
		}
		_, fromVariable := loadedFrom(store.Val).(*ssa.Alloc)
		return fromVariable || slices.Index(b.Instrs, store.Val.(ssa.Instruction)) < firstWrite
	})
}

// comesFrom reports whether a slice was loaded from an address, and then only sliced, appended to and passed through calls.
func (a *analysis) comesFrom(v, address ssa.Value, seen map[ssa.Value]bool) bool {
	if seen[v] || !is[*types.Slice](v.Type()) {
		return seen[v]
	}
	seen[v] = true
	from := func(earlier ssa.Value) bool { return a.comesFrom(earlier, address, seen) }
	if guard := a.in.guardOf(v); guard != nil {
		return from(guard.slice)
	}
	switch v := v.(type) {
	case *ssa.Slice:
		return a.in.guardOf(v.X) != nil && from(a.in.guardOf(v.X).slice) || from(v.X)
	case *ssa.Phi:
		// Around a loop that computes the address, it would come from the address of an earlier turn.
		return a.f.rankOf(addressBase(address)) < a.f.start(v.Block()) && !slices.ContainsFunc(v.Edges, func(e ssa.Value) bool { return !from(e) })
	}
	if call, _ := resultOf(v); call != nil {
		if name, args := builtinCall(call); name == "append" {
			return from(args[0])
		}
		alike := slices.DeleteFunc(slices.Clone(call.Call.Args), func(arg ssa.Value) bool { return !types.Identical(arg.Type(), v.Type()) })
		return len(alike) == 1 && from(alike[0])
	}
	return loadedFrom(v) != nil && a.f.canonical(loadedFrom(v)) == address
}

// addressBase returns the pointer p of the address &p.x.y.
func addressBase(address ssa.Value) ssa.Value {
	for {
		selection, ok := address.(*ssa.FieldAddr)
		if !ok {
			return address
		}
		address = selection.X
	}
}

// storeTo stores through a pointer. If that may point to several places, each may also keep what it had.
func (a *analysis) storeTo(targets []*location, v *value, s *state) {
	for _, l := range targets {
		if l.isUnknown() {
			a.strays = append(a.strays, write{l, v})
			a.storeToAnyLocal(write{l, v}, s)
			continue
		}
		next := v
		if len(v.refs) == 1 && v.refs[0].to.kind == nilRoot && a.holdsReleased(l, s) {
			next = &value{refs: []ref{{to: a.w.rootOf(step{kind: returnedRoot}), store: v.refs[0].store}}}
		}
		if len(v.refs) == 1 && v.refs[0].to.kind == nilRoot && slices.ContainsFunc(a.w.refsAt(s, l).targets(), s.isOnLoan) {
			next = v.withFlaws(discarded)
		}
		if len(targets) > 1 {
			next = a.w.join(next, a.w.load(s, l))
		}
		a.w.store(s, l, next)
	}
}

// storeToAnyLocal applies a store through an unknown pointer to the local variables that it may point to.
func (a *analysis) storeToAnyLocal(stray write, s *state) {
	for _, c := range s.cells {
		if stray.at.isPart() || c.at.kind != localRoot || (write{c.at, &value{refs: c.refs}}).typ() != stray.typ() {
			continue
		}
		if alloc, ok := c.at.origin.at.(*ssa.Alloc); ok && alloc.Heap && a.f.variableAt(alloc) == nil {
			a.w.store(s, c.at, a.w.join(a.w.load(s, c.at), stray.value))
		}
	}
}

// overwrite records that the elements of a slice or map may be replaced by v.
func (a *analysis) overwrite(container ssa.Value, v *value, at ssa.CallInstruction, s *state) {
	elements := a.elementsOf(a.valueOf(container, s), nil, at.(ssa.Node))
	a.storeTo(elements.targets(), a.stored(v, at.Pos(), elementType(container.Type())), s)
}
