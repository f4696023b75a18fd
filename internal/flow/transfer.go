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
			if mayHoldSlice(v.Type()) {
				computed = w.staledAsAlias(computed, a.in.typeKey(v.Type()), g.base)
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
		if a.f.recovers() == surely && a.f.mayFail(instr) {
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
	case *ssa.SliceToArrayPointer:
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
		if mayHoldSlice(v.Type()) && slices.ContainsFunc(a.w.refsAt(s, g.buffer.parent).refs, isStale) {
			loaded = a.w.staledAsAlias(loaded, a.in.typeKey(v.Type()), g.base)
		}
	}
	return loaded
}

func mayHoldSlice(typ types.Type) bool { return is[*types.Slice](typ) || is[*types.Struct](typ) }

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
		return tested.withoutFlaws(shortened)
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
	if a.in.guardOf(v.X) != nil && madeSlice(v.X) == v {
		return sliced // This is how go/ssa writes a make of a constant size.
	}
	differs := func(e linear) bool { return !e.isZero() }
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
