package flow

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/gcgate/gcgate/internal/decl"
	"github.com/gcgate/gcgate/internal/source"
)

// A Func is a declared function, a function literal, or the body of a loop over an
// iterator, of which the compiler and go/ssa both make a closure.
type Func struct {
	// Name is that of the declaration in which it is written.
	Name decl.Name

	id    int
	world *World
	decl  *decl.Decl
	code  *ssa.Function
	// outer is the function in which it is written, if any, and inner are those written in it.
	outer *Func
	inner []*Func
	// first and last are its lines. They are zero for the initialiser of a variable.
	first, last source.Pos

	// blocks are those that the entry can reach, in reverse postorder: but for the
	// edges that close loops, each comes after all its predecessors.
	blocks []*ssa.BasicBlock
	// rank numbers the instructions in that order, from 1.
	rank   map[ssa.Instruction]int
	defers []*ssa.Defer
	lines  lineTable

	// The rest is worked out on first use.
	innerByLine map[int][]*Func
	numbering   valueNumbering
	variables   map[ssa.Value]*variable
	failures    [2]*failures
	recovery    recovery
	conditions  map[*ssa.BasicBlock]*condition
	paramUses   []uses
	instances   map[string]*Instance
}

func (w *World) newFunc(d *decl.Decl, code *ssa.Function, outer *Func) *Func {
	f := &Func{id: w.nextID(), world: w, decl: d, code: code, outer: outer, rank: map[ssa.Instruction]int{}}
	w.funcs[code] = f
	f.Name = decl.Name{Package: d.Package.LinkPath, Local: d.Names[0]}
	if outer != nil {
		f.Name = outer.Name
	} else if obj, ok := code.Object().(*types.Func); ok {
		f.Name = decl.FuncName(obj)
	}
	if syntax := code.Syntax(); syntax != nil {
		f.first, f.last = w.line(syntax.Pos()), w.line(syntax.End()-1)
	}
	f.blocks = reversePostorder(code)
	f.lines = newLineTable(f)
	for _, b := range f.blocks {
		for _, instr := range b.Instrs {
			f.rank[instr] = len(f.rank) + 1
			if deferred, ok := instr.(*ssa.Defer); ok {
				f.defers = append(f.defers, deferred)
			}
		}
	}
	for _, inner := range code.AnonFuncs {
		f.inner = append(f.inner, w.newFunc(d, inner, f))
	}
	return f
}

func reversePostorder(code *ssa.Function) (order []*ssa.BasicBlock) {
	if len(code.Blocks) == 0 {
		return nil
	}
	seen := make([]bool, len(code.Blocks))
	var visit func(b *ssa.BasicBlock)
	visit = func(b *ssa.BasicBlock) {
		seen[b.Index] = true
		// Visiting the last successor first keeps the order close to that of the source.
		for _, next := range slices.Backward(b.Succs) {
			if !seen[next.Index] {
				visit(next)
			}
		}
		order = append(order, b)
	}
	visit(code.Blocks[0])
	slices.Reverse(order)
	return order
}

// start returns the rank of a block's first instruction.
func (f *Func) start(b *ssa.BasicBlock) int { return f.rank[b.Instrs[0]] }

// rankOf returns the rank of the instruction that defines v, or 0 for a parameter or constant.
func (f *Func) rankOf(v ssa.Value) int {
	if instr, ok := v.(ssa.Instruction); ok {
		return f.rank[instr]
	}
	return 0
}

// closesLoop reports whether an edge leads back to a block that is not after it.
func (f *Func) closesLoop(from, to *ssa.BasicBlock) bool { return f.start(to) <= f.start(from) }

// Start returns the first line of f.
func (f *Func) Start() source.Pos { return f.first }

// Holds reports whether a line is one of f's.
func (f *Func) Holds(at source.Pos) bool {
	return at.File == f.first.File && f.first.Line <= at.Line && at.Line <= f.last.Line
}

// IsLiteral reports whether f is a function literal.
func (f *Func) IsLiteral() bool {
	_, ok := f.code.Syntax().(*ast.FuncLit)
	return ok
}

func (f *Func) isLoopBody() bool {
	_, ok := f.code.Syntax().(*ast.RangeStmt)
	return ok
}

// TypeParams returns how many type parameters f has, those of its receiver included.
func (f *Func) TypeParams() int { return len(f.typeParams()) }

func (f *Func) typeParams() []*types.TypeParam {
	for f.outer != nil {
		f = f.outer
	}
	signature := f.code.Signature
	return slices.AppendSeq(slices.Collect(signature.RecvTypeParams().TypeParams()), signature.TypeParams().TypeParams())
}

// Package returns the package in which f is written.
func (f *Func) Package() *decl.Package { return f.decl.Package }

// innerAt returns the literals and loop bodies directly in f that hold a line.
func (f *Func) innerAt(at source.Pos) []*Func {
	if f.innerByLine == nil {
		f.innerByLine = map[int][]*Func{}
		for _, inner := range f.inner {
			for line := inner.first.Line; line <= inner.last.Line; line++ {
				f.innerByLine[line] = append(f.innerByLine[line], inner)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(f.innerByLine[at.Line]), func(inner *Func) bool { return !inner.Holds(at) })
}

// funcAt implements World.FuncAt for one declaration.
func (f *Func) funcAt(at source.Pos, literal bool) *Func {
	var found *Func
	if f.Holds(at) {
		found = f
	}
	for current := f; literal || found == nil; {
		inner := current.innerAt(at)
		if len(inner) > 1 {
			return nil
		} else if len(inner) == 0 {
			break
		}
		current = inner[0]
		if current.IsLiteral() {
			found = current
		}
	}
	return found
}

// funcOf returns the code of a function or method. It is nil if there is no source that can be read.
func (w *World) funcOf(obj *types.Func) *Func {
	d := w.decls.DeclAt(obj.Pos())
	if d == nil {
		return nil
	}
	if _, isFunc := d.Syntax.(*ast.FuncDecl); !isFunc {
		return nil
	}
	f, _ := w.build(d) // FuncAt reports the error, to whoever meets the function's machine code.
	return f
}

// calleeName returns the name of the declared function that a call runs, or of the
// interface's method that it invokes.
func calleeName(call *ssa.CallCommon) decl.Name {
	if call.IsInvoke() {
		return decl.FuncName(call.Method)
	}
	if obj := calleeObject(call); obj != nil {
		return decl.FuncName(obj)
	}
	return decl.Name{}
}

func calleeObject(call *ssa.CallCommon) *types.Func {
	if fn, ok := call.Value.(*ssa.Function); ok {
		obj, _ := fn.Object().(*types.Func)
		return obj
	}
	return nil
}

// staticCallee returns the function or literal that a call is written to run, or nil.
func (w *World) staticCallee(call *ssa.CallCommon) *Func {
	if obj := calleeObject(call); obj != nil {
		return w.funcOf(obj)
	}
	return w.funcs[call.StaticCallee()]
}

// builtinCall returns the name and arguments of the built-in function of which v is the result.
func builtinCall(v ssa.Value) (name string, args []ssa.Value) {
	if call, ok := v.(*ssa.Call); ok {
		if builtin, ok := call.Call.Value.(*ssa.Builtin); ok {
			return builtin.Name(), call.Call.Args
		}
	}
	return "", nil
}

// resultOf returns the call of which v is a result, and which one it is.
func resultOf(v ssa.Value) (call *ssa.Call, index int) {
	if extract, ok := v.(*ssa.Extract); ok {
		v, index = extract.Tuple, extract.Index
	}
	call, _ = v.(*ssa.Call)
	return call, index
}

func lastInstr(b *ssa.BasicBlock) ssa.Instruction { return b.Instrs[len(b.Instrs)-1] }

// core returns the underlying type, and for a type parameter that of the first type in its constraint.
func core(typ types.Type) types.Type {
	if param, ok := types.Unalias(typ).(*types.TypeParam); ok {
		if constraint, ok := param.Underlying().(*types.Interface); ok {
			for embedded := range constraint.EmbeddedTypes() {
				if union, ok := embedded.(*types.Union); ok {
					embedded = union.Term(0).Type()
				}
				return embedded.Underlying()
			}
		}
	}
	return typ.Underlying()
}

func is[T types.Type](typ types.Type) bool {
	_, ok := core(typ).(T)
	return ok
}

func isTypeParam(typ types.Type) bool {
	_, ok := types.Unalias(typ).(*types.TypeParam)
	return ok
}

func isError(typ types.Type) bool { return types.Identical(typ, types.Universe.Lookup("error").Type()) }

func hasInfo(typ types.Type, info types.BasicInfo) bool {
	basic, ok := typ.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

// pointee returns the type that a pointer points to.
func pointee(typ types.Type) types.Type {
	if pointer, ok := core(typ).(*types.Pointer); ok {
		return pointer.Elem()
	}
	return types.Typ[types.Invalid]
}

// fieldOf returns the field that an ssa.Field or ssa.FieldAddr selects, and from what.
func fieldOf(v ssa.Value) (field *types.Var, from ssa.Value) {
	switch v := v.(type) {
	case *ssa.Field:
		return core(v.X.Type()).(*types.Struct).Field(v.Field), v.X
	case *ssa.FieldAddr:
		return core(pointee(v.X.Type())).(*types.Struct).Field(v.Field), v.X
	}
	return nil, nil
}
