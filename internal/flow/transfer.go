package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file has the effect of each instruction on the values and the state.

// valueOf returns an SSA value as it is in a state: stale if its buffer has grown since it was computed.
func (a *analysis) valueOf(v ssa.Value, s *state) *value {
	w := a.w
	var computed *value
	switch v := v.(type) {
	case *ssa.Const:
		return w.zero()
	case *ssa.Global:
		return pointerTo(w.rootOf(step{kind: globalRoot, pos: v.Pos()}))
	case *ssa.Function:
		return &value{}
	case *ssa.Parameter:
		computed = w.onEntry(w.argument(slices.Index(a.f.code.Params, v)))
	case *ssa.FreeVar:
		computed = w.onEntry(w.child(w.argument(closureArgument), slotOf(a.f.code, slices.Index(a.f.code.FreeVars, v))))
	default:
		computed = a.registers[v]
	}
	if computed == nil || !isTracked(v.Type()) {
		return w.unknown()
	}
	for _, g := range s.grown {
		if g.rank > a.f.rankOf(v) {
			computed = w.staled(computed, g.buffer)
			if a.mayBeSliceOf(v.Type(), g.base) {
				computed = w.staledAsAlias(computed, g.base)
			}
		}
	}
	return computed
}

// slotOf is the step to a free variable of a closure, or to the receiver of a method value.
func slotOf(code *ssa.Function, i int) step {
	return step{kind: slot, pos: code.Pos(), number: int64(i)}
}

func resultSlot(i int) step { return step{kind: slot, number: int64(i)} }

// runBlock reports whether the end of the block is reached.
func (a *analysis) runBlock(b *ssa.BasicBlock, s *state) bool {
	for _, instr := range b.Instrs {
		a.w.effort++
		if a.f.recovers() == surely && mayFail(instr) {
			a.leaveByPanic(instr, *s)
		}
		switch instr := instr.(type) {
		case *ssa.Store:
			if a.in.tracks(instr.Val.Type()) {
				a.store(instr, s)
			}
		case *ssa.MapUpdate:
			a.updateMap(instr, s)
		case *ssa.Call:
			a.calleePanics = false
			results := a.call(instr, a.f.rank[instr], s)
			if results == nil {
				return false
			}
			if a.calleePanics && a.in.given.mode&recovered != 0 {
				a.leaveByPanic(instr, *s)
			}
			a.registers[instr] = results
			if instr.Call.Signature().Results().Len() == 1 {
				a.registers[instr] = a.w.project(results, resultSlot(0))
			}
		case *ssa.Go:
			a.perhaps(s, func(s *state) { a.call(instr, a.f.rank[instr], s) })
		case *ssa.Defer:
			a.deferCall(instr, s)
		case *ssa.RunDefers:
			a.runDefers(instr, s)
		case *ssa.Panic:
			if a.in.given.mode&recovered != 0 {
				a.leaveByPanic(instr, *s)
			}
		case *ssa.Return:
			a.leave(instr.Results, s)
		case *ssa.Phi:
			// It is set on the edges into the block.
		case ssa.Value:
			if isTracked(instr.Type()) {
				a.registers[instr] = a.compute(instr, s)
			}
		}
	}
	return true
}

func (a *analysis) leave(results []ssa.Value, s *state) {
	tuple := &value{}
	for i, result := range results {
		tuple.parts = append(tuple.parts, part{resultSlot(i), a.valueOf(result, s)})
	}
	copied := *s
	a.exits = append(a.exits, exit{&copied, tuple})
}

// leaveByPanic adds the exit that a panic at an instruction leads to, where that may be recovered.
func (a *analysis) leaveByPanic(at ssa.Instruction, s state) {
	a.runDefers(at, &s)
	// The caller gets no results, unless this function stops the panic.
	results := &value{}
	if a.f.recovers() == surely {
		results = a.w.unknown()
	} else {
		a.panics = true
	}
	a.exits = append(a.exits, exit{&s, results})
}

// mayFail reports whether an instruction has a check that can panic.
func mayFail(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.BinOp:
		_, byConstant := instr.Y.(*ssa.Const)
		return (instr.Op == token.QUO || instr.Op == token.REM) && !byConstant && hasInfo(instr.Type(), types.IsInteger)
	case *ssa.IndexAddr:
		_, isConstant := instr.Index.(*ssa.Const)
		return !isConstant || is[*types.Slice](instr.X.Type())
	case *ssa.TypeAssert:
		return !instr.CommaOk
	case *ssa.Index, *ssa.SliceToArrayPointer:
		return true
	}
	return false
}

// perhaps merges a state with what it would be after something that need not happen. It reports whether that changed it.
func (a *analysis) perhaps(s *state, happen func(*state)) bool {
	after := *s
	happen(&after)
	merged, changed := a.w.merge(s, &after)
	*s = *merged
	return changed
}

// compute returns the value of an instruction that has no effect but for allocating.
func (a *analysis) compute(v ssa.Value, s *state) *value {
	w := a.w
	switch v := v.(type) {
	case *ssa.Alloc, *ssa.MakeSlice, *ssa.MakeMap, *ssa.MakeChan:
		return a.allocate(v, s)
	case *ssa.UnOp:
		if v.Op == token.MUL {
			return a.load(v, s)
		}
	case *ssa.FieldAddr:
		return w.addressesIn(a.valueOf(v.X, s), func(ref) step { return w.fieldStep(v) })
	case *ssa.IndexAddr:
		return a.elementsOf(a.valueOf(v.X, s), v.Index, v)
	case *ssa.Field:
		return w.project(a.valueOf(v.X, s), w.fieldStep(v))
	case *ssa.Index:
		if n, ok := smallConst(v.Index); ok {
			return w.project(a.valueOf(v.X, s), step{kind: element, number: n})
		}
	case *ssa.Lookup:
		found := w.loadFrom(s, a.elementsOf(a.valueOf(v.X, s), v.Index, v).targets())
		return firstOf(found, v.CommaOk)
	case *ssa.Next:
		if !v.IsString {
			found := w.loadFrom(s, a.elementsOf(a.valueOf(v.Iter.(*ssa.Range).X, s), v, v).targets())
			return w.withPart(w.unknown(), []step{resultSlot(2)}, found)
		}
	case *ssa.Slice:
		return a.slice(v, s)
	case *ssa.MakeClosure:
		closure := &value{}
		for i, binding := range v.Bindings {
			closure.parts = append(closure.parts, part{slotOf(v.Fn.(*ssa.Function), i), a.valueOf(binding, s)})
		}
		return closure
	case *ssa.Extract:
		return w.project(a.valueOf(v.Tuple, s), resultSlot(v.Index))
	case *ssa.TypeAssert:
		return firstOf(a.valueOf(v.X, s), v.CommaOk)
	case *ssa.MakeInterface:
		return a.valueOf(v.X, s)
	case *ssa.ChangeInterface:
		return a.valueOf(v.X, s)
	case *ssa.ChangeType:
		// The fields of another struct type are other fields here, though they are the same memory.
		if from, to := a.in.typeKey(v.X.Type()), a.in.typeKey(v.Type()); from == to || from == anyType || to == anyType {
			return a.valueOf(v.X, s)
		}
	case *ssa.MultiConvert:
		if is[*types.Slice](v.X.Type()) && is[*types.Slice](v.Type()) {
			return a.valueOf(v.X, s)
		}
	case *ssa.Convert:
		if is[*types.Slice](v.Type()) {
			return a.allocate(v, s)
		}
	}
	return w.unknown()
}

// load returns what a pointer points to. While a grown buffer is not back in its place, that
// place holds a stale copy, and so does any other that may be the same memory.
func (a *analysis) load(v *ssa.UnOp, s *state) *value {
	loaded := a.w.loadFrom(s, a.valueOf(v.X, s).targets())
	isStale := func(r ref) bool { return r.flaws&stale != 0 }
	for _, g := range s.grown {
		if a.mayBeSliceOf(v.Type(), g.base) && slices.ContainsFunc(a.w.refsAt(s, g.buffer.parent).refs, isStale) {
			loaded = a.w.staledAsAlias(loaded, g.base)
		}
	}
	return loaded
}

// mayBeSliceOf reports whether a value of a type could be a copy of a buffer.
func (a *analysis) mayBeSliceOf(typ types.Type, b base) bool {
	if !is[*types.Slice](typ) {
		return false
	}
	key := a.in.typeKey(typ)
	return key == b.typ || key == anyType || b.typ == anyType
}

// firstOf returns v, or with commaOk the pair of which it is the first.
func firstOf(v *value, commaOk bool) *value {
	if commaOk {
		return &value{parts: []part{{resultSlot(0), v}}}
	}
	return v
}

func (a *analysis) allocate(v ssa.Value, s *state) *value {
	if guard := a.in.guardOf(v); guard != nil {
		// To all purposes this is the slice that was found too small, grown.
		tested := a.valueOf(guard.slice, s)
		a.result.warmUps[guard.block] = a.grow(v.(ssa.Instruction), tested, guard.kind, a.in.typeKey(guard.slice.Type()), s)
		return tested.mapRefs(func(r ref) ref {
			r.flaws &^= shortened
			return r
		})
	}
	object := a.w.rootOf(step{kind: localRoot, origin: a.w.originAt(v.(ssa.Node), nil)})
	s.forget(object)
	return pointerTo(object)
}

// forget removes the cells of an object, of which a new one is made.
func (s *state) forget(object *location) {
	if inObject := func(c cell) bool { return c.at.root == object }; slices.ContainsFunc(s.cells, inObject) {
		s.cells = slices.DeleteFunc(slices.Clone(s.cells), inObject)
	}
}

func (a *analysis) slice(v *ssa.Slice, s *state) *value {
	sliced := a.valueOf(v.X, s)
	if a.in.guardOf(v.X) != nil {
		return sliced // This is how go/ssa writes a make of a constant size.
	}
	differs := func(e linear) bool { return e.constant != 0 || len(e.terms) > 0 }
	var more flaws
	if differs(a.f.linearOf(capacity, v).minus(a.f.linearOf(capacity, v.X))) || v.Low != nil && differs(a.f.linearOf(itself, v.Low)) {
		more |= clipped
	}
	if differs(a.f.linearOf(length, v).minus(a.f.linearOf(length, v.X))) {
		more |= shortened
	}
	return sliced.withFlaws(more)
}

// addressesIn returns the address of a part of whatever a pointer points to.
func (w *World) addressesIn(pointer *value, stepFor func(ref) step) *value {
	addresses := &value{}
	for _, r := range pointer.refs {
		if !r.to.isNil() {
			addresses.refs = w.addRef(addresses.refs, ref{to: w.child(r.to, stepFor(r))})
		}
	}
	return addresses
}

// elementsOf returns the address of an element of a slice, array or map. Indexes that
// are sure to be equal give the same location, and any others different ones.
func (a *analysis) elementsOf(container *value, index ssa.Value, at ssa.Node) *value {
	return a.w.addressesIn(container, func(r ref) step {
		if index == nil || r.flaws&clipped != 0 { // The slice may start further in than its array.
			return step{kind: element, origin: a.w.originAt(at, nil)}
		}
		if n, ok := smallConst(index); ok {
			return step{kind: element, number: n}
		}
		return step{kind: element, origin: a.w.originAt(a.f.canonical(index).(ssa.Node), nil)}
	})
}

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

// permutes reports whether a block writes to elements twice, as a swap or rotation does:
//
//	removed := s[i]
//	copy(s[i:], s[i+1:])
//	s[len(s)-1] = removed
func permutes(b *ssa.BasicBlock) bool {
	stores, copies := 0, 0
	for _, instr := range b.Instrs {
		switch instr := instr.(type) {
		case *ssa.Store:
			if mayBeInElement(instr.Addr) && loadedFrom(instr.Val) != nil {
				stores++
			}
		case *ssa.Call:
			if name, _ := builtinCall(instr); name == "copy" {
				copies++
			}
		}
	}
	return stores > 0 && stores+copies > 1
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
		i := slices.IndexFunc(call.Call.Args, func(arg ssa.Value) bool { return types.Identical(arg.Type(), v.Type()) })
		return i >= 0 && from(call.Call.Args[i])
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

// builtin returns the result of a built-in function.
func (a *analysis) builtin(instr ssa.CallInstruction, name string, s *state) *value {
	args := instr.Common().Args
	holdsBuffers := len(args) > 0 && a.in.tracks(elementType(args[0].Type()))
	switch name {
	case "append":
		call := instr.(*ssa.Call)
		slice := a.valueOf(args[0], s)
		mustGrow := a.in.mustGrow(call)
		// The room that is appended to may have elements from an earlier call, with buffers of their own.
		if holdsBuffers && !mustGrow && len(args) > 1 {
			a.overwrite(args[0], a.copiedElements(args[1], call, s), call, s)
		}
		g := a.grow(call, slice, byCapacity, a.in.typeKey(call.Type()), s)
		if mustGrow {
			a.result.warmUps[call.Block()] = g
		}
		return slice
	case "copy":
		if holdsBuffers {
			a.overwrite(args[0], a.copiedElements(args[1], instr, s), instr, s)
		}
	case "clear", "delete":
		if holdsBuffers {
			a.overwrite(args[0], a.w.zero(), instr, s)
		}
		if cleared := a.valueOf(args[0], s).targets(); name == "clear" && len(cleared) == 1 && is[*types.Map](args[0].Type()) {
			a.release(release{loan: loan{object: cleared[0]}}, s)
		}
	}
	return a.w.unknown()
}

// copiedElements returns what append or copy puts in the elements of a slice.
func (a *analysis) copiedElements(from ssa.Value, at ssa.CallInstruction, s *state) *value {
	copied := a.w.loadFrom(s, a.elementsOf(a.valueOf(from, s), nil, at.(ssa.Node)).targets())
	if permutes(at.Block()) {
		return copied
	}
	return copied.withFlaws(moved)
}

// deferCall handles a defer statement. The call itself runs in runDefers.
func (a *analysis) deferCall(instr *ssa.Defer, s *state) {
	if a.f.isLoopBody() {
		a.gaveUp = true // It runs when the function around the loop returns, which is not followed.
	}
	a.releaseLater(instr, s)
}

func (a *analysis) runDefers(at ssa.Instruction, s *state) {
	for _, deferred := range slices.Backward(a.f.defers) {
		run := func(s *state) { a.call(deferred, a.f.rank[at], s) }
		switch b := deferred.Block(); {
		case !a.in.reaches(b):
			continue
		case b == at.Block() && a.f.rank[deferred] > a.f.rank[at]:
			continue
		case b.Dominates(at.Block()):
			run(s)
		case a.f.reaching(func(other *ssa.BasicBlock) bool { return other == at.Block() })[b.Index]:
			a.perhaps(s, run)
		}
	}
}
