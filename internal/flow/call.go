package flow

import (
	"go/ast"
	"go/types"
	"slices"
)

// A Call is a call in an instance, or a loop's call of its iterator.
type Call struct {
	in *Instance
	// syntax is an *ast.CallExpr or *ast.RangeStmt.
	syntax  ast.Node
	callees []Value
	results map[int][]Value
	// Reached is set by CallsAt.
	Reached bool
}

func (in *Instance) call(syntax ast.Node) *Call {
	if in.calls[syntax] == nil {
		in.calls[syntax] = &Call{in: in, syntax: syntax}
	}
	return in.calls[syntax]
}

// isCall tells a call from a conversion, a built-in function and a loop over something else.
func (t *typed) isCall(syntax ast.Node) bool {
	switch syntax := syntax.(type) {
	case *ast.CallExpr:
		return !t.isConversion(syntax) && t.builtin(syntax) == ""
	case *ast.RangeStmt:
		return is[*types.Signature](t.typeOf(syntax.X)) || t.typeOf(syntax.X) == types.Typ[types.Invalid]
	}
	return false
}

func (c *Call) isLoop() bool {
	_, ok := c.syntax.(*ast.RangeStmt)
	return ok
}

func (c *Call) fun() ast.Expr {
	if loop, ok := c.syntax.(*ast.RangeStmt); ok {
		return loop.X
	}
	return c.syntax.(*ast.CallExpr).Fun
}

// Deferred reports whether c is that of a defer statement.
func (c *Call) Deferred() bool {
	return slices.ContainsFunc(c.in.flow().defers, func(stmt *ast.DeferStmt) bool { return stmt.Call == c.syntax })
}

// MayHideFailure reports whether c can return an error that is not passed on.
func (c *Call) MayHideFailure() bool {
	signature, ok := core(c.in.typeOf(c.fun())).(*types.Signature)
	return !ok || signature.Results().Len() > 0 && isError(signature.Results().At(signature.Results().Len()-1).Type()) && !c.in.passesOn(c)
}

// Static reports whether c names the function that it runs.
func (c *Call) Static() bool {
	obj := c.in.funcObject(c.fun())
	return obj != nil && !isAbstract(obj)
}

// Callees returns what c may call. There are none if that is always nil.
func (c *Call) Callees() []Value {
	if c.callees == nil {
		c.callees = unknownValue // A variable can be assigned the result of calling it.
		c.callees = append([]Value{}, callable(c.in.valuesOf(c.fun()))...)
	}
	return c.callees
}

func callable(values []Value) []Value {
	return slices.DeleteFunc(slices.Clone(values), func(v Value) bool { return v.Kind == null })
}

// Callbacks returns the functions that c passes.
func (c *Call) Callbacks() (values []Value) {
	if call, ok := c.syntax.(*ast.CallExpr); ok {
		for _, arg := range call.Args {
			if is[*types.Signature](c.in.typeOf(arg)) {
				values = union(values, callable(c.in.valuesOf(arg)))
			}
		}
	}
	return values
}

// argumentsFor returns the expression that each of a callee's parameters is
// given, receiver first. It has nil where there is no single one.
func (c *Call) argumentsFor(callee Value) []ast.Expr {
	args := []ast.Expr{nil}
	if call, ok := c.syntax.(*ast.CallExpr); ok {
		args = c.in.arguments(call)
	}
	if callee.bound && (c.isLoop() || c.in.receiver(c.fun()) == nil) {
		return append([]ast.Expr{nil}, args...)
	}
	return args
}

// receiver returns the x of a method value x.M, or nil.
func (t *typed) receiver(fun ast.Expr) ast.Expr {
	if selector, ok := withoutTypeArgs(fun).(*ast.SelectorExpr); ok && t.isMethodValue(selector) {
		return selector.X
	}
	return nil
}

func (t *typed) arguments(call *ast.CallExpr) (args []ast.Expr) {
	if x := t.receiver(call.Fun); x != nil {
		args = append(args, x)
	}
	signature, ok := core(t.typeOf(call.Fun)).(*types.Signature)
	for i, arg := range call.Args {
		if !ok || is[*types.Tuple](t.typeOf(arg)) || signature.Variadic() && i >= signature.Params().Len()-1 && !call.Ellipsis.IsValid() {
			break
		}
		args = append(args, arg)
	}
	return args
}

// Reaches reports whether any code on a line can run.
func (in *Instance) Reaches(at Line) bool {
	nodes := in.flow().at(at)
	// The parameters that escape are allocated on the first line.
	return nodes == nil || at == in.line(in.syntax.Pos()) || slices.ContainsFunc(nodes, func(n *node) bool { return in.reached()[n.index] })
}

// CallsAt returns the calls that wanted accepts, and that the compiler may have placed on a line.
func (in *Instance) CallsAt(at Line, wanted func(*Call) bool) []*Call {
	var near, exact []*Call
	for _, n := range in.flow().at(at) {
		n.inspect(func(syntax ast.Node) {
			if call := in.call; in.isCall(syntax) && wanted(call(syntax)) {
				call(syntax).Reached = in.reached()[n.index]
				if near = append(near, call(syntax)); in.opensAt(syntax, at) || n.deferred() == syntax {
					exact = append(exact, call(syntax))
				}
			}
		})
	}
	if exact != nil {
		return exact
	}
	return near
}

func (in *Instance) opensAt(syntax ast.Node, at Line) bool {
	call, ok := syntax.(*ast.CallExpr)
	return !ok || in.line(call.Lparen) == at
}

func (in *Instance) inspectLive(visit func(ast.Node)) {
	for i, live := range in.reached() {
		if live {
			in.flow().nodes[i].inspect(visit)
		}
	}
}

// ConvertsAtMost reports whether each conversion to a string on a line is of a
// slice of an array with at most size bytes, and there is one.
func (f *Func) ConvertsAtMost(size int64, at Line) bool {
	var small, other bool
	for _, n := range f.flow().at(at) {
		n.inspect(func(syntax ast.Node) {
			if call, ok := syntax.(*ast.CallExpr); ok && len(call.Args) == 1 && (f.isConversion(call) && !isBasic(f.typeOf(call.Args[0])) || f.TypeOf(call.Fun) == nil) {
				array, ok := core(f.typeOf(withoutSlicing(call.Args[0]))).(*types.Array)
				small, other = true, other || !ok || array.Len() > size || array.Len() < 0 || f.sized
			}
		})
	}
	return small && !other
}
