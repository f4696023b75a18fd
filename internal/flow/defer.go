package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file has the effect of deferred calls on the state, and of the panics that they recover.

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
func (f *Func) mayFail(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.BinOp:
		_, byConstant := instr.Y.(*ssa.Const)
		return (instr.Op == token.QUO || instr.Op == token.REM) && !byConstant && hasInfo(instr.Type(), types.IsInteger)
	case *ssa.IndexAddr:
		_, isConstant := instr.Index.(*ssa.Const)
		return !isConstant || is[*types.Slice](instr.X.Type())
	case *ssa.TypeAssert:
		return !instr.CommaOk
	case *ssa.Slice:
		return instr.Low != nil || instr.Max != nil || instr.High != nil && !f.linearOf(itself, instr.High).isZero()
	case *ssa.FieldAddr:
		return f.canonical(instr) == instr && mayBeNil(instr.X) // Only the first check of a pointer can fail.
	case *ssa.UnOp:
		return instr.Op == token.MUL && mayBeNil(instr.X)
	case *ssa.Store:
		return mayBeNil(instr.Addr)
	case *ssa.Call:
		name, _ := builtinCall(instr)
		return name == "" || name == "close"
	case *ssa.Index, *ssa.SliceToArrayPointer, *ssa.MapUpdate, *ssa.Send:
		return true
	}
	return false
}

func mayBeNil(pointer ssa.Value) bool {
	switch pointer.(type) {
	case *ssa.Alloc, *ssa.Global, *ssa.FreeVar, *ssa.FieldAddr, *ssa.IndexAddr:
		return false
	}
	return true
}
