package flow

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// paths are the blocks and edges of an instance that can run.
type paths struct {
	// blocks is by index. It is nil while it is worked out, and then everything can run.
	blocks []bool
	edges  map[edge]bool
}

func (in *Instance) reaches(b *ssa.BasicBlock) bool {
	p := in.findPaths()
	return p.blocks == nil || p.blocks[b.Index]
}

func (in *Instance) takes(e edge) bool {
	p := in.findPaths()
	return p.blocks == nil || p.edges[e]
}

func (in *Instance) findPaths() *paths {
	if in.paths != nil {
		return in.paths
	}
	in.paths = new(paths)
	f := in.Func
	found := paths{make([]bool, len(f.code.Blocks)), map[edge]bool{}}
	var work []*ssa.BasicBlock
	if f.blocks != nil && !in.alwaysFails() {
		work = append(work, f.blocks[0])
	}
	for ; len(work) > 0; work = work[1:] {
		b := work[0]
		if found.blocks[b.Index] {
			continue
		}
		found.blocks[b.Index] = true
		for _, next := range in.successors(b) {
			if !blockEndsTest(next) && (!in.given.succeeds || !in.errorPaths().cold[edge{b, next}]) {
				found.edges[edge{b, next}] = true
				work = append(work, next)
			}
		}
	}
	*in.paths = found
	return in.paths
}

func (in *Instance) alwaysFails() bool {
	return in.given.succeeds && in.Func.returnsError() && in.errorPaths().entry.always
}

// blockEndsTest reports whether a block calls a method such as t.Fatal, which ends its path as a panic does.
func blockEndsTest(b *ssa.BasicBlock) bool {
	return slices.ContainsFunc(b.Instrs, func(instr ssa.Instruction) bool {
		call, ok := instr.(*ssa.Call)
		return ok && endsTest(&call.Call)
	})
}

// successors returns the blocks that can follow b, as far as its own test shows.
func (in *Instance) successors(b *ssa.BasicBlock) []*ssa.BasicBlock {
	branch, ok := lastInstr(b).(*ssa.If)
	if !ok {
		return b.Succs
	}
	if missed := poolMiss(b); missed != nil && in.given.mode&Warm != 0 && replacesObject(missed) {
		return []*ssa.BasicBlock{otherSuccessor(b, missed)}
	}
	if outcome := in.constantOf(branch.Cond); outcome != nil && constant.BoolVal(outcome) {
		return b.Succs[:1]
	} else if outcome != nil {
		return b.Succs[1:]
	}
	return slices.DeleteFunc(slices.Clone(b.Succs), func(next *ssa.BasicBlock) bool { return in.sizesRuleOut(edge{b, next}) })
}

// constantOf returns the integer, string or truth value that v always has, or nil.
// It does no arithmetic, so that a recursive function has few instances.
func (in *Instance) constantOf(v ssa.Value) constant.Value {
	if !hasInfo(v.Type(), types.IsInteger|types.IsBoolean|types.IsString) {
		return nil
	}
	switch v := v.(type) {
	case *ssa.Const:
		return v.Value
	case *ssa.Parameter:
		return in.argumentFor(v).constant
	case *ssa.ChangeType:
		return in.constantOf(v.X)
	case *ssa.UnOp:
		if v.Op == token.NOT {
			if x := in.constantOf(v.X); x != nil {
				return constant.UnaryOp(token.NOT, x, 0)
			}
		} else if owner, value := in.onlyValue(v); owner != nil {
			return owner.constantOf(value)
		}
	case *ssa.BinOp:
		if isComparison(v.Op) {
			return in.compare(v)
		}
	case *ssa.Extract:
		if assertion, ok := v.Tuple.(*ssa.TypeAssert); ok && v.Index == 1 {
			return in.assertionHolds(assertion)
		}
	}
	return nil
}

// onlyValue returns what a load gives if it is of a captured variable that is never
// assigned to again, and the instance in which that was computed.
func (in *Instance) onlyValue(load ssa.Value) (*Instance, ssa.Value) {
	v := in.Func.variableAt(loadedFrom(load))
	if v == nil || len(v.stores) != 1 || v.deferred != nil || !v.isInitialised() {
		return nil, nil
	}
	return in.running(v.alloc.Parent()), v.stores[0].Val
}

func (in *Instance) compare(v *ssa.BinOp) constant.Value {
	if isNilConst(v.Y) && in.isNil(v.X) || isNilConst(v.X) && in.isNil(v.Y) {
		return constant.MakeBool(v.Op == token.EQL)
	}
	x, y := in.constantOf(v.X), in.constantOf(v.Y)
	if x == nil || y == nil || x.Kind() != y.Kind() {
		return nil
	}
	return constant.MakeBool(constant.Compare(x, v.Op, y))
}

// isNil reports whether v is always nil.
func (in *Instance) isNil(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Const:
		return v.IsNil()
	case *ssa.Parameter:
		values := in.argumentFor(v).values
		return len(values) == 1 && values[0].Kind == null
	case *ssa.ChangeType:
		return in.isNil(v.X)
	case *ssa.ChangeInterface:
		return in.isNil(v.X)
	}
	owner, value := in.onlyValue(v)
	return owner != nil && owner.isNil(value)
}

// returns returns the return statements that can run.
func (in *Instance) returns() (list []*ssa.Return) {
	for _, b := range in.Func.blocks {
		if ret, ok := lastInstr(b).(*ssa.Return); ok && in.reaches(b) {
			list = append(list, ret)
		}
	}
	return list
}
