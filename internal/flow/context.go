package flow

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/gcgate/gcgate/internal/source"
)

// A Context is an instance with what its callers do with the memory that it grows.
// Equal contexts are one pointer.
type Context struct {
	in *Instance
	// losses has the verdict on each base of the instance's summary. Only a Warm mode has any.
	losses []Loss

	// The rest is worked out on first use.
	entered map[entry]*Context
	bodies  map[*Func][]*Context
}

func (in *Instance) isWarm() bool { return in.given.mode&Warm != 0 && in.Func.blocks != nil }

func (in *Instance) context(losses []Loss) *Context {
	var key []byte
	for i, loss := range losses {
		if loss != kept {
			key = fmt.Append(key, i, loss.Reason, loss.At)
			if loss.In != nil {
				key = append(key, loss.In.LinkPath...)
			}
		}
	}
	if in.contexts[string(key)] == nil {
		if in.contexts == nil {
			in.contexts = map[string]*Context{}
		}
		in.contexts[string(key)] = &Context{in: in, losses: losses, entered: map[entry]*Context{}}
	}
	return in.contexts[string(key)]
}

// withCarefulCaller returns the context in which in is the function being judged.
func (in *Instance) withCarefulCaller() *Context {
	if in.root == nil && in.isWarm() {
		in.root = in.context(in.verdicts())
	} else if in.root == nil {
		in.root = in.context(nil)
	}
	return in.root
}

// withUnknownCaller returns the context in which nothing is known of what in is given.
func (in *Instance) withUnknownCaller() *Context {
	losses := slices.Clone(in.withCarefulCaller().losses)
	for i := range losses {
		if b := in.buffers.summary.bases[i]; b.buffer.root.kind == argumentRoot || b.loan.object != nil {
			losses[i] = losses[i].or(notShown)
		}
	}
	return in.context(losses)
}

// Root returns f as the function being judged. typeArgs are spelt as in symbols, and may be missing.
func (f *Func) Root(mode Mode, typeArgs []string) *Context {
	return f.instance(given{mode: mode, succeeds: f.returnsError(), args: f.suppliedArgs(), typeArgs: typeArgs}).withCarefulCaller()
}

// Anywhere returns f as called by code of which nothing is known.
func (f *Func) Anywhere(mode Mode) *Context { return f.instance(given{mode: mode}).withUnknownCaller() }

// Func returns the function of which c is a context.
func (c *Context) Func() *Func { return c.in.Func }

// IsGiven reports whether c was given a function or a type by its callers.
func (c *Context) IsGiven() bool {
	return c.in.given.typeArgs != nil || c.in.given.maker != nil || c.in.isGiven(func(v Value) bool { return v.Kind == typed }) || c.HasCallbacks()
}

// HasCallbacks reports whether c, or the function that made it, was given a function.
func (c *Context) HasCallbacks() bool {
	return c.in.isGiven(func(v Value) bool {
		return v.Kind == Function || v.Kind == Method || v.Kind == Literal || v.Kind == Named
	})
}

// Enter returns the context in which a call of c runs callee, or nil if that has no source.
func (c *Context) Enter(call *Call, callee Value) *Context { return c.enter(call, call.enter(callee)) }

func (c *Context) enter(call *Call, callee *Instance) *Context {
	if callee == nil {
		return nil
	}
	e := entry{call.instr, callee}
	if c.entered[e] != nil {
		return c.entered[e]
	}
	if !c.in.isWarm() || !c.in.analysed().entered[e] {
		c.entered[e] = callee.withUnknownCaller()
		return c.entered[e]
	}
	losses := make([]Loss, len(callee.analysed().summary.bases))
	for i := range losses {
		losses[i] = c.lossOf(c.in.buffers.growths[growthKey{e, i}])
	}
	c.entered[e] = callee.context(losses)
	return c.entered[e]
}

// lossOf returns what becomes of a growth in c. It may be nil, for one that the analysis did not reach.
func (c *Context) lossOf(g *growth) Loss {
	if g == nil {
		return notShown
	}
	loss := g.loss
	for _, b := range g.bases {
		if i, exported := c.in.buffers.summary.indexOf[b]; exported {
			loss = loss.or(c.losses[i])
		}
	}
	return loss
}

// runs reports whether a block can run in c.
func (c *Context) runs(b *ssa.BasicBlock) bool {
	if !c.in.reaches(b) {
		return false
	}
	if !c.in.isWarm() {
		return true
	}
	g := c.in.analysed().warmUps[b]
	return g == nil || c.lossOf(g).Reason != Kept
}

// Reaches reports whether any code on a line can run.
func (c *Context) Reaches(at source.Pos) bool {
	statements := c.in.Func.statementsAt(at)
	if len(statements) == 0 || at.SameLine(c.in.Func.first) && !c.in.alwaysFails() {
		return true // The parameters that escape are allocated on the first line.
	}
	return slices.ContainsFunc(statements, func(s *statement) bool { return slices.ContainsFunc(s.blocks, c.runs) })
}

// MayAllocate is Reaches for an allocation. It passes over the statements that only load and
// compare, as the condition does in "if p == nil { p = new(T) }".
func (c *Context) MayAllocate(at source.Pos) bool {
	statements := c.in.Func.statementsAt(at)
	return len(statements) == 0 || at.SameLine(c.in.Func.first) || slices.ContainsFunc(statements, func(s *statement) bool {
		return !s.onlyCompares() && slices.ContainsFunc(s.blocks, c.runs)
	})
}

// Runs reports whether a call can run.
func (c *Context) Runs(call *Call) bool { return c.runs(call.instr.Block()) }

// CallsAt returns the calls that wanted accepts, and that the compiler may have placed on a line.
func (c *Context) CallsAt(at source.Pos, wanted func(*Call) bool) (calls []*Call) {
	for _, instr := range c.in.Func.instrsAt(at, func(instr ssa.Instruction) bool { return c.in.call(instr) != nil && wanted(c.in.call(instr)) }) {
		calls = append(calls, c.in.call(instr))
	}
	return calls
}

// Closures returns the contexts of the literals and loop bodies on a line, at any depth, if
// c can make them. Each is taken as a function being judged, with a careful caller.
func (c *Context) Closures(at source.Pos) (closures []*Context) {
	for _, inner := range c.in.Func.innerAt(at) {
		if !c.Reaches(inner.first) || c.in.given.mode&Warm != 0 && inner.runsOnce() {
			continue
		}
		g := given{mode: c.in.given.mode, succeeds: inner.returnsError(), args: inner.suppliedArgs(), typeArgs: c.in.given.typeArgs, maker: c.in}
		contexts := []*Context{inner.instance(g).withCarefulCaller()}
		if inner.isLoopBody() {
			contexts = c.bodiesOf(inner)
		}
		for _, closure := range contexts {
			closures = append(append(closures, closure), closure.Closures(at)...)
		}
	}
	return closures
}

// IsLoopBody reports whether c is of the body of a range-over-func loop.
func (c *Context) IsLoopBody() bool { return c.in.Func.isLoopBody() }

// runsOnce reports whether f is a literal that is only passed to a sync.Once.
func (f *Func) runsOnce() bool {
	var literal ssa.Value = f.code
	if closure := f.closure(); closure != nil {
		literal = closure
	}
	uses := referrers(literal)
	if len(uses) != 1 {
		return false
	}
	call, ok := uses[0].(*ssa.Call)
	return ok && calleeName(&call.Call) == onceDo
}

// LoopBodies returns the contexts in which the iterators of c's loops on a line run their bodies.
func (c *Context) LoopBodies(at source.Pos) (bodies []*Context) {
	for _, inner := range c.in.Func.innerAt(at) {
		if inner.isLoopBody() {
			bodies = append(bodies, c.bodiesOf(inner)...)
		}
	}
	return bodies
}

func (c *Context) bodiesOf(body *Func) []*Context {
	if c.bodies[body] == nil {
		if c.bodies == nil {
			c.bodies = map[*Func][]*Context{}
		}
		// The only use of a loop's body is to be passed to the iterator.
		call := c.in.call(referrers(body.closure())[0])
		c.bodies[body] = c.Callback(call, Value{Kind: LoopBody, closure: body, maker: c.in, typeArgs: c.in.given.typeArgs})
	}
	return c.bodies[body]
}

// Callback returns the contexts in which a function that a call passes is run. It follows
// the function from call to call, to wherever it is called or leaves the code that is read.
func (c *Context) Callback(call *Call, callback Value) (found []*Context) {
	if callback.Func() == nil {
		return []*Context{nil}
	}
	var carries func(Value) bool
	carries = func(v Value) bool {
		return v.Func() == callback.Func() && v.maker == callback.maker || v.maker != nil && v.maker != c.in && v.maker.isGiven(carries)
	}
	var work []*Context
	if c.in.isWarm() {
		work = c.calleesWith(call, carries)
	}
	for seen := map[*Context]bool{}; len(work) > 0; work = work[1:] {
		next := work[0]
		if seen[next] {
			continue
		}
		seen[next] = true
		if next.in.Func == callback.Func() && next.in.given.maker == callback.maker {
			found = append(found, next)
			continue
		}
		for instr := range next.in.Func.instrs {
			if inner := next.in.call(instr); inner != nil {
				work = append(work, next.calleesWith(inner, carries)...)
			}
		}
	}
	if found == nil {
		found = append(found, callback.calledByAnyone(c.in.given.mode).withUnknownCaller())
	}
	return found
}

// calleesWith returns the contexts of what a call runs that is, or is passed, a function that wanted accepts.
func (c *Context) calleesWith(call *Call, wanted func(Value) bool) (callees []*Context) {
	passed := slices.DeleteFunc(call.Callbacks(), func(v Value) bool { return !wanted(v) })
	if len(passed) == 0 && call.Static() || !c.in.reaches(call.instr.Block()) {
		return nil
	}
	for _, callee := range call.Callees() {
		if instance := call.followed(callee); instance == nil {
			for _, callback := range passed {
				callees = append(callees, c.enter(call, callback.calledByAnyone(c.in.given.mode)))
			}
		} else if len(passed) > 0 || wanted(callee) {
			callees = append(callees, c.enter(call, instance))
		}
	}
	return callees
}

// An Operation is a kind of allocation that can be part of a buffer's growth.
type Operation uint8

// The operations.
const (
	Append Operation = iota
	MakeSlice
	// MapStore is a store in a map whose keys and elements are known to be small, and AnyMapStore one in any map.
	MapStore
	AnyMapStore
)

func (op Operation) matches(instr ssa.Instruction) bool {
	v, _ := instr.(ssa.Value)
	switch op {
	case Append:
		name, _ := builtinCall(v)
		return name == "append"
	case MakeSlice:
		return madeSlice(v) != nil
	}
	_, ok := instr.(*ssa.MapUpdate)
	return ok
}

// LossOf returns what becomes of the memory that an operation allocates on a line.
func (c *Context) LossOf(op Operation, at source.Pos) Loss {
	instrs := c.in.Func.instrsAt(at, op.matches)
	if instrs == nil {
		return Loss{Reason: NotGrowth}
	}
	loss := kept
	for _, instr := range instrs {
		loss = loss.or(c.lossOfInstr(op, instr))
	}
	return loss
}

func (c *Context) lossOfInstr(op Operation, instr ssa.Instruction) Loss {
	if !c.runs(instr.Block()) {
		return kept
	}
	loss := Loss{Reason: NotGrowth}
	if c.in.isWarm() && (op != MakeSlice || c.in.guardOf(instr.(ssa.Value)) != nil) {
		buffers := c.in.analysed()
		// What a lazy initialisation allocates is lost with what that initialises.
		loss = c.lossOf(cmp.Or(buffers.growths[growthKey{entry: entry{call: instr}}], buffers.warmUps[instr.Block()]))
	}
	if store, ok := instr.(*ssa.MapUpdate); ok && op == AnyMapStore {
		w := c.in.Func.world
		return loss.or(w.lossOfEntry(store.Key.Type())).or(w.lossOfEntry(store.Value.Type()))
	}
	if loss.Reason != Kept && op == Append && c.in.fits(instr.(*ssa.Call)) {
		return kept
	}
	return loss
}

// LossOfMove returns the worst loss among the appends whose result may leave the stack
// on a line: those of c, and of the functions that it calls there.
func (c *Context) LossOfMove(at source.Pos) Loss {
	loss := c.worstAppend()
	for _, call := range c.CallsAt(at, c.Runs) {
		for _, callee := range call.Callees() {
			if inner := c.Enter(call, callee); inner != nil {
				loss = loss.or(inner.worstAppend())
			}
		}
	}
	return loss
}

func (c *Context) worstAppend() Loss {
	loss := kept
	for instr := range c.in.Func.instrs {
		if Append.matches(instr) {
			loss = loss.or(c.lossOfInstr(Append, instr))
		}
	}
	return loss
}

// LossAt returns what becomes of the memory that a call may grow: that of a callee that
// WarmsUp, or the slices that a callee with no source is given and returns.
func (c *Context) LossAt(call *Call) Loss {
	buffers := c.in.analysed()
	if g := buffers.growths[growthKey{entry: entry{call: call.instr}}]; g != nil || buffers.summary.gaveUp {
		return c.lossOf(g)
	}
	// The analysis does not enter a lazy initialisation. What that takes from a pool is lost with it.
	if g := buffers.warmUps[call.instr.Block()]; g != nil {
		return c.lossOf(g)
	}
	return kept
}

// ConvertsAtMost reports whether there is a conversion of bytes to a string on a line, and each has at most size bytes.
func (c *Context) ConvertsAtMost(size int64, at source.Pos) bool {
	in := c.in
	var converted []*ssa.Convert
	for _, s := range in.Func.statementsAt(at) {
		for _, instr := range s.instrs {
			switch v := instr.(type) {
			case *ssa.MultiConvert:
				return false
			case *ssa.Convert:
				if hasInfo(v.Type(), types.IsString) && !hasInfo(v.X.Type(), types.IsInteger) {
					converted = append(converted, v)
				}
			}
		}
	}
	return converted != nil && !slices.ContainsFunc(converted, func(v *ssa.Convert) bool {
		// A rune can take four bytes, and is not followed.
		return !isBytesOrString(v.X.Type()) || !in.proves(number(size).minus(in.Func.linearOf(length, v.X)), v.Block(), in.Func.factsOfSlicing(v.X)...)
	})
}
