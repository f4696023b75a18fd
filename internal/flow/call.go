package flow

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A Call is a call in an instance, or a loop's call of its iterator.
type Call struct {
	in    *Instance
	instr ssa.CallInstruction

	// The rest is worked out on first use.
	callees []Value
	results map[int][]Value
	entered map[string]*Instance
	// sizing is set while the sizes of the arguments are worked out. In a loop, they can depend on the result.
	sizing bool
}

// call returns the Call for an instruction. It is nil for a built-in function, and for what is no call.
func (in *Instance) call(instr ssa.Instruction) *Call {
	call, ok := instr.(ssa.CallInstruction)
	if !ok {
		return nil
	}
	if _, isBuiltin := call.Common().Value.(*ssa.Builtin); !isBuiltin && in.calls[instr] == nil {
		in.calls[instr] = &Call{in: in, instr: call}
	}
	return in.calls[instr]
}

// Deferred reports whether c is that of a defer statement.
func (c *Call) Deferred() bool {
	_, ok := c.instr.(*ssa.Defer)
	return ok
}

// RunsLater reports whether c is that of a defer or go statement.
func (c *Call) RunsLater() bool { return c.instr.Value() == nil }

// MayHideFailure reports whether c can return an error that is not passed on.
func (c *Call) MayHideFailure() bool {
	return endsInError(c.instr.Common().Signature()) && !c.isPassedOn()
}

// Static reports whether c names the function that it runs. go/ssa also sees through
// "f = g; f()", but the compiler may not, so this goes by how the call is written.
func (c *Call) Static() bool {
	obj, written := calleeObject(c.instr.Common()), c.in.Func.lines.written[c.instr.Common().Pos()]
	if obj == nil || isAbstract(obj) {
		return false
	}
	return written == nil || lastName(written.Fun) == obj.Name()
}

// lastName returns the F of "F", "x.F" and "F[T]".
func lastName(e ast.Expr) string {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	case *ast.IndexExpr:
		return lastName(e.X)
	case *ast.IndexListExpr:
		return lastName(e.X)
	}
	return ""
}

// Callees returns what c may call. There are none if that is always nil.
func (c *Call) Callees() []Value {
	if c.callees != nil {
		return c.callees
	}
	c.callees = unknownValue // A variable can be assigned the result of calling it.
	var callees []Value
	if call := c.instr.Common(); call.IsInvoke() {
		callees = c.in.methodsOf(call.Value, call.Method)
	} else {
		callees = c.in.valuesOf(call.Value)
	}
	c.callees = append([]Value{}, callable(callees)...)
	return c.callees
}

func callable(values []Value) []Value {
	return slices.DeleteFunc(slices.Clone(values), func(v Value) bool { return v.Kind == null })
}

// Callbacks returns the functions that c passes.
func (c *Call) Callbacks() (values []Value) {
	for _, arg := range c.instr.Common().Args {
		if is[*types.Signature](arg.Type()) {
			values = union(values, callable(c.in.valuesOf(arg)))
		}
	}
	return values
}

// PassedFuncs returns the Callbacks, and the functions that c passes inside other values:
// in a struct or slice that is put together for it, or as the methods of a type in an interface.
//
//	run(Options{OnDone: finish})
//	sort.Sort(byName(s))
func (c *Call) PassedFuncs() (values []Value) {
	seen := map[ssa.Value]bool{}
	for work := slices.Clone(c.instr.Common().Args); len(work) > 0; work = work[1:] {
		switch v := work[0]; {
		case seen[v]:
			continue
		case is[*types.Signature](v.Type()):
			values = union(values, callable(c.in.valuesOf(v)))
		case types.IsInterface(v.Type()):
			values = union(values, c.in.ownMethodsIn(v))
		}
		seen[work[0]] = true
		work = append(work, contentsOf(work[0])...)
	}
	return values
}

// contentsOf returns what the function itself has put in v, or in the variable that v is or points to.
func contentsOf(v ssa.Value) (contents []ssa.Value) {
	switch v := v.(type) {
	case *ssa.MakeInterface, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.Slice, *ssa.UnOp:
		return []ssa.Value{*v.(ssa.Instruction).Operands(nil)[0]}
	case *ssa.Phi:
		return v.Edges
	case *ssa.Call:
		if name, args := builtinCall(v); name == "append" {
			return args
		}
	case *ssa.Alloc, *ssa.MakeSlice, *ssa.MakeMap, *ssa.FieldAddr, *ssa.IndexAddr:
		for _, use := range referrers(v) {
			switch use := use.(type) {
			case *ssa.Store:
				contents = append(contents, use.Val)
			case *ssa.MapUpdate:
				contents = append(contents, use.Value)
			case *ssa.FieldAddr, *ssa.IndexAddr:
				contents = append(contents, use.(ssa.Value))
			}
		}
	}
	return contents
}

// argumentsFor returns the value that each of a callee's parameters is given, receiver
// first. The receiver is nil where it is not an operand of the call as it stands.
func (c *Call) argumentsFor(callee Value) []ssa.Value {
	call := c.instr.Common()
	args := slices.Clone(call.Args)
	switch {
	case call.IsInvoke():
		args = slices.Insert(args, 0, call.Value)
	case callee.bound:
		args = slices.Insert(args, 0, nil)
	}
	if callee.adapted {
		args[0] = nil
	}
	return args
}
