package flow

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A Mode says which calls of a function are in question.
type Mode uint8

// The modes.
const (
	// Every is every call.
	Every Mode = 0
	// Warm is a call that finds its pools filled, and Unfailing one that returns no error.
	Warm, Unfailing Mode = 1, 2
	Successful           = Warm | Unfailing
)

// An Instance is a function with what is fixed for one or more of its calls.
type Instance struct {
	*Func
	given
	// depth is its nesting.
	depth int

	// The rest is worked out on first use.
	live     []bool
	calls    map[ast.Node]*Call
	returned map[int][]Value
	buffers  *buffers
	contexts map[string]*Context
}

// given is what tells the instances of a function apart.
type given struct {
	mode Mode
	// succeeds says that callers pass this call's error up to the function being judged.
	succeeds bool
	// args has the values that each parameter may have, where they are known.
	args [][]Value
	// typeArgs are spelt as in symbols.
	typeArgs []string
	// maker made the literal, and has its free variables.
	maker *Instance
}

func (g given) key() string {
	var key strings.Builder
	fmt.Fprintf(&key, "%d %t %q %p", g.mode, g.succeeds, g.typeArgs, g.maker)
	for _, values := range g.args {
		key.WriteByte(';')
		for _, v := range values {
			key.WriteString(v.key())
		}
	}
	return key.String()
}

// nesting is the length of the longest chain of literals that leads to g. Recursion can add to it for ever.
func (g given) nesting() (n int) {
	if g.maker != nil {
		n = g.maker.depth + 1
	}
	for _, v := range slices.Concat(g.args...) {
		if v.maker != nil {
			n = max(n, v.maker.depth+1)
		}
	}
	return n
}

func (f *Func) instance(g given) *Instance {
	g.succeeds = g.mode&Unfailing != 0 && (g.succeeds || !f.canFail)
	key := g.key()
	if f.instances[key] == nil {
		if f.instances == nil {
			f.instances = map[string]*Instance{}
		}
		f.instances[key] = &Instance{Func: f, given: g, depth: g.nesting(), calls: map[ast.Node]*Call{}, returned: map[int][]Value{}}
	}
	return f.instances[key]
}

// IsGiven reports whether in was given a function or a type by its callers.
func (in *Instance) IsGiven() bool { return in.typeArgs != nil || in.maker != nil || in.HasCallbacks() }

// HasCallbacks reports whether in, or the function that made it, was given a function.
func (in *Instance) HasCallbacks() bool {
	return in.maker != nil && in.maker.HasCallbacks() || slices.ContainsFunc(slices.Concat(in.args...), func(v Value) bool {
		return v.Kind == Function || v.Kind == Method || v.Kind == Literal || v.Kind == Named
	})
}

// supplied returns arguments that mark the func parameters as judged at the callers.
func (f *Func) supplied() [][]Value {
	args := make([][]Value, len(f.params))
	for i, param := range f.params {
		if param != nil && is[*types.Signature](param.Type()) {
			args[i] = []Value{{Kind: Supplied, Names: []Name{{Local: param.Name()}}}}
		}
	}
	return args
}

// reached returns which nodes can run.
func (in *Instance) reached() []bool {
	if in.live != nil {
		return in.live
	}
	g := in.flow()
	// While this is worked out, a function that returns its own result sees all of itself.
	in.live = slices.Repeat([]bool{true}, len(g.nodes))
	live := make([]bool, len(g.nodes))
	for work := []*node{g.nodes[0]}; len(work) > 0; work = work[1:] {
		if n := work[0]; !live[n.index] && (!in.succeeds || !in.canFail || !in.errorPaths().cold[n.index]) {
			live[n.index] = true
			for edge, next := range n.next {
				if in.takes(n, edge) {
					work = append(work, next)
				}
			}
		}
	}
	in.live = live
	return live
}

// takes reports whether a test can have the outcome that leads to n.next[edge].
func (in *Instance) takes(n *node, edge int) bool {
	if n.test == nil {
		return true
	}
	if missed, ok := in.poolMiss(n); ok && in.mode&Warm != 0 {
		return edge != missed
	}
	outcome := in.constantOf(n.test)
	return outcome == nil || outcome.Kind() != constant.Bool || constant.BoolVal(outcome) == (edge == 0)
}

// poolMiss returns the edge that a test takes if the sync.Pool's Get before it found nothing.
func (f *Func) poolMiss(n *node) (edge int, ok bool) {
	tested, result := n.test, 1
	edge = 1
	if e, nilEdge := f.nilTest(n.test); e != nil {
		tested, result, edge = e, 0, nilEdge
	}
	v := f.local(tested)
	if v == nil || v.exposed || v.shared {
		return 0, false
	}
	for len(n.prev) == 1 {
		n = n.prev[0]
		for _, a := range f.assignedAt(n) {
			if f.local(a.target) == v {
				got := ast.Unparen(a.expr)
				if assertion, ok := got.(*ast.TypeAssertExpr); ok {
					got = ast.Unparen(assertion.X)
				}
				call, ok := got.(*ast.CallExpr)
				return edge, ok && a.result == result && f.calleeName(call) == poolGet
			}
		}
	}
	return 0, false
}

// nilTest returns what a test compares with nil, and the edge on which that is nil.
func (t *typed) nilTest(test ast.Expr) (e ast.Expr, edge int) {
	compare, ok := test.(*ast.BinaryExpr)
	if !ok {
		return nil, 0
	}
	if compare.Op == token.NEQ {
		edge = 1
	}
	switch {
	case t.isNil(compare.Y):
		return compare.X, edge
	case t.isNil(compare.X):
		return compare.Y, edge
	}
	return nil, 0
}

// constantOf returns the integer, string or truth value that e always has, or nil.
// It does no arithmetic, so that a function has few instances.
func (in *Instance) constantOf(e ast.Expr) constant.Value {
	if value := in.Types[e].Value; value != nil {
		if basic, ok := in.typeOf(e).Underlying().(*types.Basic); ok && basic.Info()&(types.IsInteger|types.IsBoolean|types.IsString) != 0 && !in.sized {
			return value
		}
		return nil
	}
	switch e := in.definition(e).(type) {
	case *ast.Ident:
		if v := in.local(e); v != nil && v.fixed() && v.param >= 0 {
			if values := in.argument(v); len(values) == 1 {
				return values[0].constant
			}
		}
	case *ast.UnaryExpr:
		if x := in.constantOf(e.X); x != nil && e.Op == token.NOT {
			return constant.UnaryOp(token.NOT, x, 0)
		}
	case *ast.BinaryExpr:
		if f, edge := in.nilTest(e); f != nil && is[*types.Signature](in.typeOf(f)) {
			if values := in.valuesOf(f); !slices.ContainsFunc(values, func(v Value) bool { return v.Kind != null }) {
				return constant.MakeBool(edge == 0)
			}
		} else if e.Op.Precedence() == token.EQL.Precedence() {
			if x, y := in.constantOf(e.X), in.constantOf(e.Y); x != nil && y != nil && x.Kind() == y.Kind() {
				return constant.MakeBool(constant.Compare(x, e.Op, y))
			}
		}
	}
	return nil
}

// running returns the instance of f that in is, or is a literal of, or nil.
func (in *Instance) running(f *Func) *Instance {
	for in != nil && in.Func != f {
		in = in.maker
	}
	return in
}

// argument returns the values that a parameter starts with, or nil.
func (in *Instance) argument(v *variable) []Value {
	if owner := in.running(v.owner); owner != nil && v.param < len(owner.args) {
		return owner.args[v.param]
	}
	return nil
}

// enter returns the instance that a call of callee runs, or nil if it has no source.
func (in *Instance) enter(call *Call, callee Value) *Instance {
	f := callee.Func()
	if f == nil {
		return nil
	}
	g := given{mode: in.mode, succeeds: in.passesOn(call), args: make([][]Value, len(f.params)), typeArgs: callee.typeArgs, maker: callee.maker}
	for i, arg := range call.argumentsFor(callee) {
		if i >= len(f.params) || f.params[i] == nil {
			continue
		}
		v, typ := f.vars[f.params[i]], f.params[i].Type()
		switch {
		case call.isLoop() && i == len(f.params)-1:
			g.args[i] = []Value{{Kind: LoopBody}}
		case arg == nil:
		case is[*types.Signature](typ):
			g.args[i] = in.valuesOf(arg)
		case !v.fixed() || !isBasic(typ):
		default:
			// Strings are too many to follow further than where they are compared.
			if value := in.constantOf(arg); value != nil && (v.compared || v.passed && value.Kind() != constant.String) {
				g.args[i] = []Value{{Kind: fixedValue, constant: value}}
			}
		}
	}
	return f.instance(g)
}

func isBasic(typ types.Type) bool {
	_, ok := typ.Underlying().(*types.Basic)
	return ok
}

func (in *Instance) passesOn(call *Call) bool {
	syntax, ok := call.syntax.(*ast.CallExpr)
	return ok && in.succeeds && in.errorPaths().passedOn[syntax]
}
