package flow

import (
	"go/ast"
	"go/token"
	"slices"
	"sort"

	"golang.org/x/tools/go/ssa"

	"github.com/gcgate/gcgate/internal/source"
)

// A lineTable leads from a line of machine code to the SSA that it may have come from.
//
// The compiler can give an instruction any line of its statement, so a line stands
// for all the statements that touch it. Both lines here lead to both calls:
//
//	x = f(a,
//		g(b))
type lineTable struct {
	byLine map[int][]*statement
	// written has the syntax of each call, by its opening parenthesis.
	written map[token.Pos]*ast.CallExpr
}

// A statement is a simple statement, or an expression in the header of another one.
type statement struct {
	start, end   token.Pos
	isExpression bool
	blocks       []*ssa.BasicBlock
	instrs       []ssa.Instruction
}

// onlyCompares reports whether s is a comparison of what it loads.
func (s *statement) onlyCompares() bool {
	if len(s.instrs) == 0 || !s.isExpression {
		return false
	}
	return !slices.ContainsFunc(s.instrs, func(instr ssa.Instruction) bool {
		switch instr := instr.(type) {
		case *ssa.FieldAddr, *ssa.IndexAddr:
			return false
		case *ssa.UnOp:
			return instr.Op != token.MUL
		case *ssa.BinOp:
			return !isComparison(instr.Op)
		}
		return true
	})
}

// newLineTable also removes the ssa.DebugRefs from f. They are there to give each
// expression a position, which a conversion to an interface does not otherwise have.
func newLineTable(f *Func) lineTable {
	t := lineTable{byLine: map[int][]*statement{}, written: map[token.Pos]*ast.CallExpr{}}
	statements := t.statementsOf(f.code.Syntax())
	for _, b := range f.code.Blocks {
		for _, instr := range b.Instrs {
			at := positionOf(instr)
			if !at.IsValid() {
				continue
			}
			s := &statement{start: at, end: at + 1}
			i := sort.Search(len(statements), func(i int) bool { return at < statements[i].end })
			if i < len(statements) && statements[i].start <= at {
				s = statements[i]
			}
			if s.blocks == nil {
				for line, last := f.world.line(s.start).Line, f.world.line(s.end-1).Line; line <= last; line++ {
					t.byLine[line] = append(t.byLine[line], s)
				}
			}
			if len(s.blocks) == 0 || s.blocks[len(s.blocks)-1] != b {
				s.blocks = append(s.blocks, b)
			}
			if !isDebugRef(instr) {
				s.instrs = append(s.instrs, instr)
			}
		}
		b.Instrs = slices.DeleteFunc(b.Instrs, isDebugRef)
	}
	return t
}

func isDebugRef(instr ssa.Instruction) bool {
	_, ok := instr.(*ssa.DebugRef)
	return ok
}

// referrers returns the instructions that use v.
func referrers(v ssa.Value) []ssa.Instruction {
	list := v.Referrers()
	if list == nil {
		return nil
	}
	*list = slices.DeleteFunc(*list, isDebugRef)
	return *list
}

// positionOf returns where an instruction does its work, if anywhere.
func positionOf(instr ssa.Instruction) token.Pos {
	switch instr := instr.(type) {
	case *ssa.Phi:
		return token.NoPos // Its position is that of the variable's declaration.
	case *ssa.Call:
		// The call of an iterator is not written, and is placed at its loop.
		if !instr.Pos().IsValid() && len(instr.Call.Args) == 1 {
			if body, ok := instr.Call.Args[0].(*ssa.MakeClosure); ok {
				return body.Fn.Pos()
			}
		}
	}
	return instr.Pos()
}

// statementsOf returns those of a function in source order, without those of the literals in it.
func (t *lineTable) statementsOf(function ast.Node) (list []*statement) {
	if function == nil {
		return nil
	}
	ast.Inspect(function, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return n == function
		case *ast.CallExpr:
			t.written[n.Lparen] = n
		}
		var start, end token.Pos
		switch n := n.(type) {
		case *ast.RangeStmt:
			start, end = n.For, n.X.End()
		case *ast.AssignStmt, *ast.ExprStmt, *ast.ReturnStmt, *ast.ValueSpec, *ast.IncDecStmt, *ast.SendStmt, *ast.GoStmt, *ast.DeferStmt, ast.Expr:
			start, end = n.Pos(), n.End()
		default:
			return true
		}
		if len(list) == 0 || list[len(list)-1].end <= start {
			_, isExpression := n.(ast.Expr)
			list = append(list, &statement{start: start, end: end, isExpression: isExpression})
		}
		return true
	})
	return list
}

// statementsAt returns the statements that touch a line of f.
func (f *Func) statementsAt(at source.Pos) []*statement {
	if at.File != f.first.File {
		return nil
	}
	return f.lines.byLine[at.Line]
}

// instrsAt returns the instructions that wanted accepts and that the compiler may have
// placed on a line. If some are on that very line, it leaves out the rest of their statements.
func (f *Func) instrsAt(at source.Pos, wanted func(ssa.Instruction) bool) []ssa.Instruction {
	var near, exact []ssa.Instruction
	for _, s := range f.statementsAt(at) {
		for _, instr := range s.instrs {
			if !wanted(instr) {
				continue
			}
			near = append(near, instr)
			call, isCall := instr.(ssa.CallInstruction)
			if f.world.line(positionOf(instr)).Line == at.Line || isCall && f.world.line(call.Common().Pos()).Line == at.Line {
				exact = append(exact, instr)
			}
		}
	}
	if exact != nil {
		return exact
	}
	return near
}
