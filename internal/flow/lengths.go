package flow

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file has what is known of lengths and capacities: of single values, of the
// arguments that a caller passes, and of the slices that a callee returns.

// factsAbout returns what follows for a term from its type and from how its value was made.
func (p *prover) factsAbout(t term, known []linear) (facts []linear) {
	in, f, e := p.in, p.in.Func, single(t)
	atLeast := func(other linear) { facts = append(facts, e.minus(other)) }
	atMost := func(other linear) { facts = append(facts, other.minus(e)) }
	if t.kind == itself {
		p.boundInteger(t.value, known, atLeast, atMost)
		return facts
	}
	if param, ok := t.value.(*ssa.Parameter); ok && in.argumentFor(param).size != nil {
		s := in.argumentFor(param).size
		if s.maxLength >= 0 && t.kind == length {
			atMost(number(s.maxLength))
		}
		if is[*types.Slice](param.Type()) {
			size := single(term{capacity, param})
			facts = append(facts, size.minus(single(term{length, param})).minus(number(s.room)), size.minus(number(s.capacity)))
		}
	}
	if name, args := builtinCall(t.value); name == "append" && t.kind == capacity {
		atLeast(f.linearOf(capacity, args[0]))
	} else if call, index := resultOf(t.value); call != nil && name == "" {
		for _, arg := range call.Call.Args {
			if !is[*types.Slice](arg.Type()) || !types.Identical(arg.Type(), t.value.Type()) {
				continue
			}
			bounds := in.call(call).resultBounds(index, arg)
			if bounds.keepsCapacity && t.kind == capacity {
				atLeast(f.linearOf(capacity, arg))
			}
			if bounds.hasLimit && t.kind == length {
				atMost(f.linearOf(length, arg).plus(number(bounds.adds)))
			}
		}
	}
	if t.kind == capacity {
		atLeast(f.linearOf(length, t.value))
		return facts
	}
	atLeast(number(0))
	if is[*types.Slice](t.value.Type()) && !isTypeParam(t.value.Type()) {
		atMost(f.linearOf(capacity, t.value))
	}
	return facts
}

// boundInteger states the bounds of an integer that is no sum of others.
func (p *prover) boundInteger(v ssa.Value, known []linear, atLeast, atMost func(linear)) {
	f := p.in.Func
	if value := p.in.constantOf(v); value != nil && value.Kind() == constant.Int {
		if n, exact := constant.Int64Val(value); exact && abs(n) <= largest {
			atLeast(number(n))
			atMost(number(n))
		}
	}
	if basic, ok := v.Type().Underlying().(*types.Basic); ok && basic.Info()&types.IsUnsigned != 0 {
		atLeast(number(0))
		if size := f.world.decls.Sizeof(basic); size <= 2 {
			atMost(number(1<<(8*size) - 1))
		}
	}
	name, args := builtinCall(v)
	if name == "len" || name == "copy" {
		atLeast(number(0))
	}
	for _, arg := range args {
		switch name {
		case "max":
			atLeast(f.linearOf(itself, arg))
		case "min":
			atMost(f.linearOf(itself, arg))
		case "copy":
			atMost(f.linearOf(length, arg))
		}
	}
	op, ok := v.(*ssa.BinOp)
	if !ok {
		return
	}
	n, isConst := smallConst(op.Y)
	if op.Op == token.SHR && isConst && n < 32 {
		n = 1 << n
	} else if !isConst || n <= 0 || op.Op == token.SHR {
		return
	}
	x, result := f.linearOf(itself, op.X), single(term{itself, v})
	switch op.Op {
	case token.AND:
		atLeast(number(0))
		atMost(number(n))
	case token.AND_NOT:
		atLeast(x.minus(number(n)))
		atMost(x)
	case token.REM:
		atMost(number(n - 1))
	case token.QUO, token.SHR:
		// The quotient times n is between x-(n-1) and x. Each side has the quotient in it once more.
		if n <= 1<<12 && p.bound(x, known, 0) >= 0 {
			atMost(x.minus(result.times(n - 1)))
			atLeast(x.minus(number(n - 1)).minus(result.times(n - 1)))
		}
	}
}

// A size is what a caller knows of a slice or string that it passes.
type size struct {
	// room and capacity are lower bounds, and maxLength is an upper one or -1.
	room, capacity, maxLength int64
	// calls counts those that it has been passed through. It ends a recursion that fills a buffer.
	calls int
}

// addSizes tells a callee the sizes of its arguments, if one of them has a fixed amount of room:
//
//	var sum [32]byte
//	h.Sum(sum[:0])
func (c *Call) addSizes(given []argument, args []ssa.Value) {
	in, f := c.in, c.in.Func
	c.sizing = true
	defer func() { c.sizing = false }()
	const mostCalls = 6
	calls := 1
	for _, arg := range in.given.args {
		if arg.size != nil {
			calls = arg.size.calls + 1
		}
	}
	hasRoom := func(arg ssa.Value) bool {
		return arg != nil && is[*types.Slice](arg.Type()) && in.mayHaveRoom(arg, map[ssa.Value]bool{}) && c.roomIn(arg) > 0
	}
	if calls > mostCalls || !slices.ContainsFunc(args, hasRoom) {
		return
	}
	facts := f.factsAt(c.instr.Block())
	for i, arg := range args {
		if arg == nil || !is[*types.Slice](arg.Type()) && !hasInfo(arg.Type(), types.IsString) {
			continue
		}
		s := &size{maxLength: -1, calls: calls}
		if negated := in.lowerBound(f.linearOf(length, arg).times(-1), facts, 0); negated != noBound {
			s.maxLength = max(-negated, 0)
		}
		if hasRoom(arg) {
			s.room, s.capacity = c.roomIn(arg), max(in.lowerBound(f.linearOf(capacity, arg), facts, largest), 0)
		}
		given[i].size = s
	}
}

// roomIn returns how many elements can at least be appended to an argument of c in place.
func (c *Call) roomIn(arg ssa.Value) int64 {
	f := c.in.Func
	room := f.linearOf(capacity, arg).minus(f.linearOf(length, arg))
	return max(c.in.lowerBound(room, f.factsAt(c.instr.Block()), largest), 0)
}

// mayHaveRoom reports whether a slice descends from an array, a make, or a parameter with
// known room. That is quicker than a proof, and most slices do not.
func (in *Instance) mayHaveRoom(v ssa.Value, seen map[ssa.Value]bool) bool {
	v = in.Func.canonical(v)
	if seen[v] {
		return false
	}
	seen[v] = true
	mayHave := func(from ssa.Value) bool { return is[*types.Slice](from.Type()) && in.mayHaveRoom(from, seen) }
	switch v := v.(type) {
	case *ssa.MakeSlice:
		return true
	case *ssa.Slice:
		return is[*types.Pointer](v.X.Type()) || mayHave(v.X)
	case *ssa.Parameter:
		return in.argumentFor(v).size != nil
	case *ssa.ChangeType:
		return mayHave(v.X)
	case *ssa.Phi:
		return slices.ContainsFunc(v.Edges, mayHave)
	}
	name, args := builtinCall(v)
	if name == "append" {
		return mayHave(args[0])
	}
	call, _ := resultOf(v)
	return call != nil && slices.ContainsFunc(call.Call.Args, mayHave)
}

// sizesRuleOut reports whether the sizes that a caller has passed keep an edge from being taken.
func (in *Instance) sizesRuleOut(e edge) bool {
	if !slices.ContainsFunc(in.given.args, func(arg argument) bool { return arg.size != nil }) {
		return false
	}
	return slices.ContainsFunc(in.Func.factsOn(e), func(fact linear) bool {
		isSize := func(t weighted) bool { return t.kind != itself }
		return slices.ContainsFunc(fact.terms, isSize) && in.proves(fact.times(-1).plus(number(-1)), e.from)
	})
}

// resultBounds relate a slice that a function returns to one that it was given.
type resultBounds struct {
	// keepsCapacity says that the result has at least as much.
	keepsCapacity bool
	// hasLimit says that the result is at most adds elements longer.
	hasLimit bool
	adds     int64
}

type resultAndParam struct{ result, param int }

func (c *Call) resultBounds(result int, arg ssa.Value) resultBounds {
	callees := c.Callees()
	if len(callees) != 1 || c.sizing {
		return resultBounds{}
	}
	if dst, most := c.appendsAtMost(); dst == arg {
		return resultBounds{keepsCapacity: true, hasLimit: true, adds: most}
	}
	callee, args := c.enter(callees[0]), c.argumentsFor(callees[0])
	if callee == nil || callee.Func.blocks == nil || callee.Func.recovers() != never || len(args) != len(callee.Func.code.Params) {
		return resultBounds{}
	}
	return callee.resultBounds(resultAndParam{result, slices.Index(args, arg)})
}

func (in *Instance) resultBounds(key resultAndParam) resultBounds {
	if bounds, known := in.bounds[key]; known {
		return bounds
	}
	if in.bounds == nil {
		in.bounds = map[resultAndParam]resultBounds{}
	}
	in.bounds[key] = resultBounds{} // Nothing is known of a recursive call.
	f, param := in.Func, in.Func.code.Params[key.param]
	bounds := resultBounds{keepsCapacity: true, hasLimit: true}
	for _, ret := range in.returns() {
		result, b := ret.Results[key.result], ret.Block()
		bounds.keepsCapacity = bounds.keepsCapacity && in.proves(f.linearOf(capacity, result).minus(f.linearOf(capacity, param)), b)
		if bounds.hasLimit {
			removes := in.lowerBound(f.linearOf(length, param).minus(f.linearOf(length, result)), f.factsAt(b), 0)
			bounds.hasLimit = removes >= -largest
			bounds.adds = max(bounds.adds, -max(removes, -largest))
		}
	}
	in.bounds[key] = bounds
	return bounds
}

// roomAfter returns how much room an append leaves, if it does not grow its slice.
func (f *Func) roomAfter(call *ssa.Call) linear {
	return f.linearOf(capacity, call.Call.Args[0]).minus(f.linearOf(length, call))
}

// fits reports whether an append never needs more room than its slice has.
func (in *Instance) fits(call *ssa.Call) bool {
	f, args := in.Func, call.Call.Args
	return in.provesRoom(f.roomAfter(call), call.Block(), slices.Concat(f.factsOfSlicing(args[0]), f.factsOfSlicing(args[len(args)-1]))...)
}

// mustGrow reports whether an append runs only when its slice is full.
func (in *Instance) mustGrow(call *ssa.Call) bool {
	f := in.Func
	testsCapacity := func(fact linear) bool {
		return slices.ContainsFunc(fact.terms, func(t weighted) bool { return t.kind == capacity })
	}
	return slices.ContainsFunc(f.factsAt(call.Block()), testsCapacity) && in.proves(f.roomAfter(call).times(-1).plus(number(-1)), call.Block())
}
