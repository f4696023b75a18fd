package flow

import (
	"go/types"
	"slices"

	"github.com/gcgate/gcgate/internal/decl"
	"golang.org/x/tools/go/ssa"
)

// This file applies a call to the caller's state.

// call returns the results of a call in slots, or nil if it never returns. rank says when it runs.
func (a *analysis) call(instr ssa.CallInstruction, rank int, s *state) (results *value) {
	if builtin, ok := instr.Common().Value.(*ssa.Builtin); ok {
		return firstOf(a.builtin(instr, builtin.Name(), s), true)
	}
	c := a.in.call(instr)
	var after *state
	for _, callee := range c.Callees() {
		own := *s
		if returned := a.callOne(c, callee, rank, &own); returned != nil {
			results = a.w.join(results, returned)
			after, _ = a.w.merge(after, &own)
		}
	}
	if after != nil {
		*s = *after
	}
	return results
}

// followed returns the instance of a callee whose code the analysis of buffers reads, or nil.
func (c *Call) followed(callee Value) *Instance {
	if c.in.given.mode&alone != 0 || isBuiltIntoAnalysis(callee) || c.isOpaque(callee) {
		return nil
	}
	if instance := c.enter(callee); instance != nil && instance.Func.blocks != nil {
		return instance
	}
	return nil
}

// isOpaque reports whether a function of the standard library can have no bearing on its
// caller's buffers but through its results. It has no name for them, so it must be given them.
func (c *Call) isOpaque(callee Value) bool {
	if !c.in.Func.world.isStd(callee.object) {
		return false
	}
	if hasOpaqueMemory(decl.FuncName(callee.object)) || c.NeverAllocates(callee) && !c.returnsSlice() {
		return true
	}
	signature := callee.object.Signature()
	for result := range signature.Results().Variables() {
		if isTracked(result.Type()) && !isError(result.Type()) {
			return false
		}
	}
	canLeadToBuffer := func(typ types.Type) bool {
		return isTracked(typ) && !isError(typ) && (!is[*types.Slice](typ) || isTracked(elementType(typ)))
	}
	for param := range signature.Params().Variables() {
		if canLeadToBuffer(param.Type()) {
			return false
		}
	}
	return signature.Recv() == nil || !canLeadToBuffer(signature.Recv().Type())
}

func (c *Call) returnsSlice() bool {
	results := c.instr.Common().Signature().Results()
	return results.Len() > 0 && is[*types.Slice](results.At(0).Type())
}

// A callback is a function that is passed to code which is not read.
type callback struct {
	arg      ssa.Value
	callee   Value
	instance *Instance
}

func (c *Call) followedCallbacks() (callbacks []callback) {
	for _, arg := range c.instr.Common().Args {
		if !is[*types.Signature](arg.Type()) {
			continue
		}
		for _, callee := range c.in.valuesOf(arg) {
			if instance := callee.calledByAnyone(c.in.given.mode); instance != nil && instance.Func.blocks != nil {
				callbacks = append(callbacks, callback{arg, callee, instance})
			}
		}
	}
	return callbacks
}

// calledByAnyone returns the instance of v of whose caller nothing is known, or nil if it has no source.
func (v Value) calledByAnyone(mode Mode) *Instance {
	if v.Func() == nil {
		return nil
	}
	return v.Func().instance(given{mode: mode, typeArgs: v.typeArgs, maker: v.maker})
}

func (a *analysis) callOne(c *Call, callee Value, rank int, s *state) *value {
	var args []*value
	for _, arg := range c.argumentsFor(callee) {
		if arg == nil {
			args = append(args, a.w.unknown())
		} else {
			args = append(args, a.valueOf(arg, s))
		}
	}
	closure := a.valueOf(c.instr.Common().Value, s)
	if callee.bound && callee.object != nil {
		args[0] = a.w.project(closure, step{kind: slot, pos: callee.object.Pos()})
	}
	if isBuiltIntoAnalysis(callee) {
		return a.callStd(c, callee, args, rank, s)
	}
	a.writeBackRoom(callee, args, s)
	instance := c.followed(callee)
	if instance == nil || instance.buffers.summary.gaveUp && instance.Func.Package().Std {
		return a.callUnread(c, callee, args, rank, s)
	}
	return a.apply(c.instr, instance, args, closure, rank, s)
}

// callUnread applies a call whose code is not read. A call through an interface or
// func value passes only under trust or a contract, so it is taken to keep to the
// rules: it drops no buffer, and returns a slice that it is given as append does.
func (a *analysis) callUnread(c *Call, callee Value, args []*value, rank int, s *state) *value {
	w, call := a.w, c.instr.Common()
	if c.mayResetArguments(callee) {
		for i, arg := range c.argumentsFor(callee) {
			if arg != nil && isTracked(arg.Type()) && !is[*types.Signature](arg.Type()) && !is[*types.Slice](arg.Type()) {
				a.storeTo(args[i].targets(), a.stored(w.unknown(), c.instr.Pos(), pointee(arg.Type())), s)
			}
		}
	}
	results := w.unknown()
	given := slices.Clone(call.Args)
	for i := range call.Signature().Results().Len() {
		typ := call.Signature().Results().At(i).Type()
		j := slices.IndexFunc(given, func(arg ssa.Value) bool { return types.Identical(arg.Type(), typ) })
		if j < 0 || !is[*types.Slice](typ) {
			continue
		}
		slice := a.valueOf(given[j], s)
		given = slices.Delete(given, j, j+1)
		// A contract is a promise to a caller that keeps what it gets back.
		if callee.Kind == Interface {
			a.grow(c.instr, slice, byCapacity, a.in.typeKey(typ), s)
		}
		results = w.withPart(results, []step{resultSlot(i)}, slice)
	}
	for _, cb := range c.followedCallbacks() {
		const mostTurns = 8
		for range mostTurns {
			closure, args := a.valueOf(cb.arg, s), slices.Repeat([]*value{w.unknown()}, len(cb.instance.Func.code.Params))
			if cb.callee.bound {
				args[0] = w.project(closure, step{kind: slot, pos: cb.callee.object.Pos()})
			}
			if !a.perhaps(s, func(s *state) { a.apply(c.instr, cb.instance, args, closure, rank, s) }) {
				break
			}
		}
	}
	return results
}

// mayResetArguments reports whether a callee can change what it is given in ways that source does not show.
func (c *Call) mayResetArguments(callee Value) bool {
	if callee.object == nil || c.in.given.mode&alone != 0 {
		return false
	}
	return callee.Names[0] == reflectValueOf || !c.in.Func.world.isStd(callee.object)
}

// apply applies the summary of a callee.
func (a *analysis) apply(call ssa.CallInstruction, callee *Instance, args []*value, closure *value, rank int, s *state) *value {
	w, sum := a.w, callee.buffers.summary
	a.result.entered[entry{call, callee}] = true
	if sum.hasStrays() {
		a.callees = append(a.callees, callAt{callee, positionOf(call)})
	}
	if sum.gaveUp {
		return w.unknown()
	}
	if sum.results == nil {
		return nil
	}
	a.calleePanics = a.calleePanics || sum.panics
	for _, pos := range sum.tooLarge {
		if !slices.Contains(a.tooLarge, pos) {
			a.tooLarge = append(a.tooLarge, pos)
		}
	}
	before := *s
	t := &translation{w: w, call: call, args: args, closure: closure, before: &before, stores: map[*storeInfo]*storeInfo{}, onEntry: map[*location]*value{}}
	for i, b := range sum.bases {
		if b.kind == borrowed && b.loan.object != nil {
			a.borrow(a.growthAt(growthKey{entry{call, callee}, i}), t.addresses(b.buffer)[0], t.addresses(b.loan.pool), s)
		}
	}
	for i, b := range sum.bases {
		a.applyBase(a.growthAt(growthKey{entry{call, callee}, i}), b, t, rank, s)
	}
	for _, change := range sum.writes {
		if change.at.isLocal() {
			s.forget(t.addresses(change.at.root)[0])
		}
	}
	for _, r := range sum.exit.releases {
		if r.object.root.kind == pooledRoot {
			continue
		}
		if r.pool != nil {
			r.pool = w.poolAmong(t.addresses(r.pool))
		}
		a.putBack(t.value(pointerTo(r.object)), r.pool, r.tooLarge, s)
	}
	for _, change := range sum.writes {
		a.applyWrite(change, t, s)
	}
	return t.value(sum.results)
}

func (a *analysis) applyBase(g *growth, b exportedBase, t *translation, rank int, s *state) {
	switch {
	case b.kind == borrowed:
		if b.loan.object == nil {
			return // It is back in its pool.
		}
	case b.kind == filled && !b.inPlace:
		a.fill(g, t.value(pointerTo(b.buffer)), b.typ, s)
	case b.inPlace && b.buffer.parent.isPassedByValue():
		a.addBases(g, t.value(pointerTo(b.buffer)), b.kind, b.typ)
	case b.inPlace:
		a.growInPlace(g, t.addresses(b.buffer.parent), b.base, rank, s)
		t.addGrown(b, t.held(b.buffer.parent).targets())
	default:
		buffers := a.addBases(g, t.held(b.buffer.parent), b.kind, b.typ)
		for _, buffer := range buffers {
			a.w.markGrown(s, base{buffer, b.kind, b.typ}, rank)
		}
		t.addGrown(b, buffers)
	}
}

func (a *analysis) applyWrite(change write, t *translation, s *state) {
	targets := t.addresses(change.at)
	// Two of the callee's names may be one place, and the order of its stores is not known.
	if slices.ContainsFunc(targets, t.hasWritten) {
		a.storeTo(targets, a.w.join(t.value(change.value), a.w.loadFrom(s, targets)), s)
		return
	}
	t.written = append(t.written, targets...)
	onlyItself := len(change.value.parts) == 0 && len(change.value.refs) == 1 && change.value.refs[0].to == a.w.targetOf(change.at)
	if len(targets) < 2 || !onlyItself {
		a.storeTo(targets, t.value(change.value), s)
		return
	}
	// As with "p.buf = p.buf[:0]", each place that p may be gets its own buffer back.
	for _, l := range targets {
		a.storeTo([]*location{l}, t.inherit(a.w.load(t.before, l), change.value.refs[0]), s)
	}
}

// A translation turns the locations and values of a callee into those of one call.
type translation struct {
	w       *World
	call    ssa.CallInstruction
	args    []*value
	closure *value
	// before is the caller's state when the callee is entered.
	before  *state
	grown   []grownAs
	written []*location
	stores  map[*storeInfo]*storeInfo
	// onEntry holds the results of held.
	onEntry map[*location]*value
}

// A grownAs is a buffer of the caller's that the callee has grown under one name.
type grownAs struct {
	inCallee *location
	inCaller base
}

func (t *translation) addGrown(b exportedBase, buffers []*location) {
	for _, buffer := range buffers {
		if b.kind != filled && b.typ != "" && buffer.kind == target {
			t.grown = append(t.grown, grownAs{b.buffer, base{buffer, b.kind, b.typ}})
		}
	}
}

// hasWritten reports whether an earlier write of this call overlaps a location.
func (t *translation) hasWritten(l *location) bool {
	return !l.isUnknown() && slices.ContainsFunc(t.written, func(other *location) bool {
		_, inside := l.pathFrom(other)
		_, around := other.pathFrom(l)
		return inside || around
	})
}

// addresses returns what a location of the callee may be.
func (t *translation) addresses(l *location) []*location {
	w, s := t.w, l.step
	if s.origin != nil && s.origin != w.anyOrigin() {
		s.origin = w.originAt(t.call.(ssa.Node), s.origin)
	}
	switch {
	case l.kind == argumentRoot:
		return []*location{w.rootOf(step{})}
	case l.parent == nil:
		return []*location{w.rootOf(s)}
	case l.kind == target:
		return t.held(l.parent).targets()
	}
	outer := &value{}
	if l.parent.kind == target {
		outer = t.held(l.parent.parent)
	} else {
		for _, address := range t.addresses(l.parent) {
			outer.refs = append(outer.refs, ref{to: address})
		}
	}
	return w.addressesIn(outer, func(r ref) step {
		if s.kind == element && s.origin == nil && r.flaws&clipped != 0 {
			return step{kind: element, origin: w.originAt(t.call.(ssa.Node), nil)}
		}
		return s
	}).targets()
}

// held returns what a location of the callee held when it was entered.
func (t *translation) held(l *location) *value {
	if t.onEntry[l] == nil {
		t.onEntry[l] = t.findHeld(l)
	}
	return t.onEntry[l]
}

func (t *translation) findHeld(l *location) *value {
	switch {
	case l.kind == argumentRoot && l.number == closureArgument:
		return t.closure
	case l.kind == argumentRoot && int(l.number) < len(t.args):
		return t.args[l.number]
	case l.kind == argumentRoot:
		return t.w.unknown()
	case l.isPassedByValue():
		return t.w.project(t.held(l.parent), l.step)
	case l.root.kind == pooledRoot:
		// An object from an earlier turn of a loop may have the same name.
		return t.w.loadFrom(new(state), t.addresses(l))
	}
	return t.w.loadFrom(t.before, t.addresses(l))
}

func (t *translation) value(v *value) *value {
	var translated *value
	// If the callee yields either something that it was given or nil, the nil may have replaced a pooled object.
	wasGiven := slices.ContainsFunc(v.refs, func(r ref) bool { return r.to.kind == target })
	for _, r := range v.refs {
		if wasGiven && r.to.kind == nilRoot {
			r.flaws |= discarded
		}
		one := &value{}
		if r.to.kind == target {
			one = t.staleUnderOtherNames(t.held(r.to.parent), r.to)
		} else {
			for _, address := range t.addresses(r.to) {
				one.refs = t.w.addRef(one.refs, ref{to: address})
			}
		}
		translated = t.w.join(translated, t.inherit(one, r))
	}
	if translated == nil {
		translated = &value{}
	}
	for _, p := range v.parts {
		translated = t.w.withPart(translated, []step{p.step}, t.value(p.value))
	}
	return translated
}

// staleUnderOtherNames marks a buffer that the callee had as l, and has grown as something else.
func (t *translation) staleUnderOtherNames(v *value, l *location) *value {
	general := t.w.generalise(l)
	for _, g := range t.grown {
		if _, same := t.w.generalise(g.inCallee).parent.pathFrom(general.parent); same {
			continue
		}
		v = t.w.staled(v, g.inCaller.buffer)
		// A slice that was passed is older than whatever the callee has grown in memory.
		if l.parent.isPassedByValue() && !g.inCallee.parent.isPassedByValue() {
			v = t.w.staledAsAlias(v, g.inCaller.typ, g.inCaller)
		}
	}
	return v
}

// inherit gives v the flaws of the callee's ref that it stands for, and its store.
func (t *translation) inherit(v *value, from ref) *value {
	if from.store != nil && t.stores[from.store] == nil {
		t.stores[from.store] = &storeInfo{from.store.at, positionOf(t.call), from.store.typ}
	}
	return v.mapRefs(func(r ref) ref {
		r.flaws |= from.flaws
		if from.store != nil {
			r.store = t.stores[from.store]
		}
		return r
	})
}
