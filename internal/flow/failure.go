package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// failures are the parts of a function that lead only to the return of an error.
//
// They come from a backward dataflow analysis. At each point it knows the errors that
// make the function fail from there on, if any one of them is not nil:
//
//	n, err := parse(s)   // {}: parse's error is passed on, since it is in the set below
//	if err != nil {      // {err}
//		log(err)         // {err}, and err is known not to be nil: the edge here is cold
//		return 0, err
//	}
//	return n, nil        // {}
type failures struct {
	// cold marks the edges after which every path that returns gives an error.
	cold map[edge]bool
	// passedOn has the calls whose failure makes the function fail.
	passedOn map[ssa.Instruction]bool
	// nilArgs has the arguments of each call that are nil unless the function fails.
	nilArgs map[ssa.Instruction][]ssa.Value
	// entry is when the function fails, in terms of its parameters.
	entry failsIf
	// keptByDefers says that no deferred call can turn an error into success.
	keptByDefers bool
}

type edge struct{ from, to *ssa.BasicBlock }

// A failsIf says when a function is sure to fail: always, or if any of some errors is
// not nil. An error is a value, a call for its last result, or the address of a variable.
type failsIf struct {
	always bool
	errors []ssa.Value
}

func (c failsIf) has(v ssa.Value) bool { return c.always || slices.Contains(c.errors, v) }

func (c failsIf) or(d failsIf) failsIf {
	if c.always || d.always {
		return failsIf{always: true}
	}
	for _, v := range d.errors {
		if !c.has(v) {
			c.errors = append(slices.Clip(c.errors), v)
		}
	}
	return c
}

func (c failsIf) and(d failsIf) failsIf {
	if c.always {
		return d
	}
	return c.without(func(v ssa.Value) bool { return !d.has(v) })
}

func (c failsIf) without(drop func(ssa.Value) bool) failsIf {
	if slices.ContainsFunc(c.errors, drop) {
		c.errors = slices.DeleteFunc(slices.Clone(c.errors), drop)
	}
	return c
}

func ifNotNil(v ssa.Value) failsIf { return failsIf{errors: []ssa.Value{v}} }

// A failureAnalysis works out the failures of one function.
type failureAnalysis struct {
	f *Func
	// panicsFail says that nothing can recover, so that a panic is as good as an error.
	panicsFail bool
	// atStart has the set at the start of each block, after its phis.
	atStart []failsIf
	// errorAddress is the result of f.errorAddress.
	errorAddress ssa.Value
	result       *failures
	// recording is set for the last pass, once the sets are final.
	recording bool
}

// errorPaths returns f's failures. With recovered set, a caller may stop a panic.
func (f *Func) errorPaths(recovered bool) *failures {
	variant := 0
	if recovered || f.recovers() != never {
		variant = 1
	}
	if f.failures[variant] != nil {
		return f.failures[variant]
	}
	// While this is worked out, a recursive call is taken to succeed.
	result := &failures{cold: map[edge]bool{}, passedOn: map[ssa.Instruction]bool{}, nilArgs: map[ssa.Instruction][]ssa.Value{}}
	f.failures[variant] = result
	if f.blocks == nil || f.recovers() == surely {
		return result
	}
	a := &failureAnalysis{f: f, panicsFail: variant == 0, errorAddress: f.errorAddress(), result: result}
	result.keptByDefers = a.defersKeepError()
	a.atStart = slices.Repeat([]failsIf{{always: true}}, len(f.code.Blocks))
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(f.blocks) {
			before := a.atStart[b.Index]
			after := before.and(a.through(b))
			a.atStart[b.Index] = after
			changed = changed || before.always != after.always || len(before.errors) != len(after.errors)
		}
	}
	a.record()
	return result
}

// record fills in the result. The way to a panic is left out, since machine code shows it better.
func (a *failureAnalysis) record() {
	a.recording = true
	returns := a.f.reaching(func(b *ssa.BasicBlock) bool {
		_, ok := lastInstr(b).(*ssa.Return)
		return ok
	})
	// known has the errors that the tests on the way to each block have found not to be nil.
	known := make([][]ssa.Value, len(a.f.code.Blocks))
	for _, b := range a.f.blocks {
		a.through(b)
		if len(b.Preds) == 1 {
			known[b.Index] = a.knownOn(edge{b.Preds[0], b}, known[b.Preds[0].Index])
		} else if b.Idom() != nil {
			known[b.Index] = known[b.Idom().Index]
		}
		for _, next := range b.Succs {
			e := edge{b, next}
			fails := a.onEdge(e)
			isEnough := func(err ssa.Value) bool { return a.hasAt(fails, err, lastInstr(b)) }
			if returns[next.Index] && (fails.always || slices.ContainsFunc(a.knownOn(e, known[b.Index]), isEnough)) {
				a.result.cold[e] = true
			}
		}
	}
	if returns[0] {
		a.result.entry = a.atStart[0]
	}
}

// reaching returns, by index, the blocks from which one that goal accepts can be reached.
func (f *Func) reaching(goal func(*ssa.BasicBlock) bool) []bool {
	reached := make([]bool, len(f.code.Blocks))
	work := slices.DeleteFunc(slices.Clone(f.blocks), func(b *ssa.BasicBlock) bool { return !goal(b) })
	for ; len(work) > 0; work = work[1:] {
		if b := work[0]; !reached[b.Index] {
			reached[b.Index] = true
			work = append(work, b.Preds...)
		}
	}
	return reached
}

func (a *failureAnalysis) knownOn(e edge, before []ssa.Value) []ssa.Value {
	if err, notNil, _ := a.errorTest(e.from); err != nil && e.to == notNil {
		return append(slices.Clip(before), err)
	}
	return before
}

// hasAt reports whether err is in the set before an instruction, itself or in a variable.
func (a *failureAnalysis) hasAt(fails failsIf, err ssa.Value, at ssa.Instruction) bool {
	return fails.has(err) || slices.ContainsFunc(fails.errors, func(address ssa.Value) bool {
		if !a.isVariable(address) {
			return false
		}
		content := a.f.contentBefore(at, address)
		return content != nil && a.key(content) == err
	})
}

func (a *failureAnalysis) isVariable(address ssa.Value) bool {
	return address == a.errorAddress || a.f.variableAt(address) != nil
}

// key returns the form in which an error stands in a set.
func (a *failureAnalysis) key(err ssa.Value) ssa.Value {
	err = a.f.canonical(err)
	if call, index := resultOf(err); call != nil && index == call.Call.Signature().Results().Len()-1 {
		return call
	}
	return err
}

// onEdge returns the set at the end of a block, for the paths that take an edge.
func (a *failureAnalysis) onEdge(e edge) failsIf {
	// A server's main loop does its work, though only an error can end it.
	if a.f.closesLoop(e.from, e.to) && !isCounted(e) {
		return failsIf{}
	}
	isPhi := func(v ssa.Value) bool {
		phi, ok := v.(*ssa.Phi)
		return ok && phi.Block() == e.to
	}
	after := a.atStart[e.to.Index]
	fails := after.without(isPhi)
	for _, v := range after.errors {
		if isPhi(v) {
			fails = fails.or(a.notNilIf(v.(*ssa.Phi).Edges[slices.Index(e.to.Preds, e.from)]))
		}
	}
	return fails
}

// isCounted reports whether the loop that an edge closes ranges over a map or string,
// or steps a counter that it also compares.
func isCounted(e edge) bool {
	isCompared := func(v ssa.Value) bool {
		return slices.ContainsFunc(referrers(v), func(use ssa.Instruction) bool {
			compare, ok := use.(*ssa.BinOp)
			return ok && compare.Op.Precedence() == token.LSS.Precedence() && (use.Block() == e.to || use.Block() == e.from)
		})
	}
	for _, instr := range e.to.Instrs {
		switch instr := instr.(type) {
		case *ssa.Next:
			return true
		case *ssa.Phi:
			next, ok := instr.Edges[slices.Index(e.to.Preds, e.from)].(*ssa.BinOp)
			if ok && next.X == instr && hasInfo(instr.Type(), types.IsInteger) && (isCompared(instr) || isCompared(next)) {
				return true
			}
		}
	}
	return false
}

// through returns the set at the start of a block, from those of its successors.
func (a *failureAnalysis) through(b *ssa.BasicBlock) failsIf {
	fails := a.atEnd(b)
	for _, instr := range slices.Backward(b.Instrs) {
		switch instr := instr.(type) {
		case *ssa.Phi:
			return fails
		case *ssa.UnOp:
			if address := loadedFrom(instr); address != nil && fails.has(instr) && a.isVariable(address) {
				fails = fails.or(ifNotNil(address))
			}
		case *ssa.Store:
			if !fails.always && fails.has(instr.Addr) {
				fails = fails.without(func(v ssa.Value) bool { return v == instr.Addr }).or(a.notNilIf(instr.Val))
			}
		case *ssa.Call:
			fails = a.throughCall(instr, fails)
		case *ssa.RunDefers:
			if !a.result.keptByDefers {
				fails = fails.without(a.isVariable)
			}
		}
		// Above its definition, a value is the one from an earlier turn of a loop.
		if defined, ok := instr.(ssa.Value); ok {
			fails = fails.without(func(v ssa.Value) bool { return v == defined })
		}
	}
	return fails
}

func (a *failureAnalysis) atEnd(b *ssa.BasicBlock) failsIf {
	switch last := lastInstr(b).(type) {
	case *ssa.Panic:
		return failsIf{always: a.panicsFail}
	case *ssa.Return:
		if a.f.returnsError() {
			return a.notNilIf(last.Results[len(last.Results)-1])
		}
		if a.errorAddress != nil && (!a.f.isLoopBody() || a.f.leavesFunction(last)) {
			return ifNotNil(a.errorAddress)
		}
		return failsIf{}
	}
	fails := failsIf{always: true}
	for _, next := range b.Succs {
		fails = fails.and(a.onEdge(edge{b, next}))
	}
	// If the branch for an error fails, then only the other branch is in question.
	if err, notNil, exact := a.errorTest(b); err != nil && a.hasAt(a.onEdge(edge{b, notNil}), err, lastInstr(b)) {
		fails = a.onEdge(edge{b, otherSuccessor(b, notNil)})
		if exact {
			fails = fails.or(a.notNilIf(err))
		}
	}
	return fails
}

func otherSuccessor(b, one *ssa.BasicBlock) *ssa.BasicBlock {
	if b.Succs[0] == one {
		return b.Succs[1]
	}
	return b.Succs[0]
}

func (a *failureAnalysis) throughCall(call *ssa.Call, after failsIf) failsIf {
	if name, _ := builtinCall(call); name != "" {
		return after
	}
	if endsTest(&call.Call) {
		return failsIf{always: true}
	}
	fails := after.without(func(v ssa.Value) bool {
		variable := a.f.variableAt(v)
		return variable != nil && variable.writtenByCall
	})
	errorArgs := slices.DeleteFunc(slices.Clone(call.Call.Args), func(arg ssa.Value) bool { return !isError(arg.Type()) })
	// A callee that returns no error, as with must(f()), can fail only by a panic.
	if a.panicsFail && len(errorArgs) > 0 && !endsInError(call.Call.Signature()) {
		fails = fails.or(failsIf{errors: a.failsWith(&call.Call).errors})
	}
	if a.recording {
		a.result.passedOn[call] = after.has(call)
		for _, arg := range errorArgs {
			if !fails.always && a.hasAt(fails, a.key(arg), call) {
				a.result.nilArgs[call] = append(a.result.nilArgs[call], arg)
			}
		}
	}
	return fails
}

// errorTest returns the error that the test at the end of b shows not to be nil, and in
// which successor. If the test is exact, the error is nil in the other one.
func (a *failureAnalysis) errorTest(b *ssa.BasicBlock) (err ssa.Value, notNil *ssa.BasicBlock, exact bool) {
	branch, ok := lastInstr(b).(*ssa.If)
	if !ok || b.Succs[0] == b.Succs[1] {
		return nil, nil, false
	}
	if tested, isNil := nilTest(b); tested != nil && isError(tested.Type()) {
		return a.key(tested), otherSuccessor(b, isNil), true
	}
	if compare, equal := equalityTest(b); compare != nil && isError(compare.X.Type()) {
		if a.notNilIf(compare.Y).always {
			return a.key(compare.X), equal, false
		} else if a.notNilIf(compare.X).always {
			return a.key(compare.Y), equal, false
		}
	}
	if extract, ok := branch.Cond.(*ssa.Extract); ok {
		if assertion, ok := extract.Tuple.(*ssa.TypeAssert); ok && extract.Index == 1 && isError(assertion.X.Type()) {
			return a.key(assertion.X), b.Succs[0], false
		}
	}
	if call, _ := resultOf(branch.Cond); call != nil {
		name, args := calleeName(&call.Call), call.Call.Args
		if name == errorsAs || name == errorsAsType || name == errorsIs && a.notNilIf(args[1]).always {
			return a.key(args[0]), b.Succs[0], false
		}
	}
	return nil, nil, false
}

// equalityTest returns the == or != at the end of b, and the successor in which its operands are equal.
func equalityTest(b *ssa.BasicBlock) (compare *ssa.BinOp, equal *ssa.BasicBlock) {
	if branch, ok := lastInstr(b).(*ssa.If); ok {
		if compare, ok := branch.Cond.(*ssa.BinOp); ok && compare.Op == token.EQL {
			return compare, b.Succs[0]
		} else if ok && compare.Op == token.NEQ {
			return compare, b.Succs[1]
		}
	}
	return nil, nil
}

// nilTest returns what the end of b compares with nil, and the successor in which that is nil.
func nilTest(b *ssa.BasicBlock) (tested ssa.Value, isNil *ssa.BasicBlock) {
	switch compare, equal := equalityTest(b); {
	case compare != nil && isNilConst(compare.Y):
		return compare.X, equal
	case compare != nil && isNilConst(compare.X):
		return compare.Y, equal
	}
	return nil, nil
}

func isNilConst(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.IsNil()
}

// notNilIf returns when an error is sure not to be nil.
func (a *failureAnalysis) notNilIf(err ssa.Value) failsIf {
	switch err := a.key(err).(type) {
	case *ssa.Const:
		return failsIf{}
	case *ssa.MakeInterface:
		// An interface that holds even a nil pointer is not nil.
		return failsIf{always: !isTypeParam(err.X.Type())}
	case *ssa.ChangeInterface:
		return a.notNilIf(err.X)
	case *ssa.ChangeType:
		return a.notNilIf(err.X)
	case *ssa.Call:
		if endsInError(err.Call.Signature()) {
			return ifNotNil(err).or(a.failsWith(&err.Call))
		}
		return ifNotNil(err)
	default:
		if global, ok := loadedFrom(err).(*ssa.Global); ok && a.f.world.isSentinel(global) {
			return failsIf{always: true}
		}
		return ifNotNil(err)
	}
}

// failsWith returns when a call is sure to fail, in terms of the caller's values.
func (a *failureAnalysis) failsWith(call *ssa.CallCommon) (fails failsIf) {
	switch calleeName(call) {
	case errorsNew, fmtErrorf:
		return failsIf{always: true}
	case errorsJoin:
		for _, arg := range variadicArgs(call.Args[0]) {
			fails = fails.or(a.notNilIf(arg))
		}
		return fails
	}
	callee := a.f.world.staticCallee(call)
	if callee == nil || len(callee.code.Params) != len(call.Args) {
		return fails
	}
	entry := callee.errorPaths(!a.panicsFail).entry
	fails.always = entry.always
	for i, param := range callee.code.Params {
		if types.IsInterface(param.Type()) && slices.Contains(entry.errors, ssa.Value(param)) {
			fails = fails.or(a.notNilIf(call.Args[i]))
		}
	}
	return fails
}

// variadicArgs returns the values that the compiler puts in a slice for a variadic call.
func variadicArgs(list ssa.Value) (args []ssa.Value) {
	slice, ok := list.(*ssa.Slice)
	if !ok {
		return nil
	}
	array, ok := slice.X.(*ssa.Alloc)
	if !ok || array.Comment != "varargs" {
		return nil
	}
	for _, use := range referrers(array) {
		if element, ok := use.(*ssa.IndexAddr); ok {
			args = append(args, referrers(element)[0].(*ssa.Store).Val)
		}
	}
	return args
}
