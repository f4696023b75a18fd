package flow

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A Kind is how much is known of a func value.
type Kind uint8

// The kinds.
const (
	// Unknown has no name that a policy could use.
	Unknown Kind = iota
	// Function is a declared function or method.
	Function
	// Method is the method of a type argument, which a generic's dictionary holds.
	Method
	Literal
	// LoopBody is the body of a range-over-func loop.
	LoopBody
	// Supplied is a parameter of the function in question.
	Supplied
	// Interface is a method of an interface.
	Interface
	// Named is what a field or variable holds, or what a function returned.
	Named
	// Once is a function of sync.OnceFunc or the like, in a variable of a package.
	Once

	null
	fixedValue
)

// A Value is something that may be called, or an argument that is known.
type Value struct {
	Kind Kind
	// Names are those by which a policy can name it, the best first.
	Names []Name
	// Symbol is what a call of a Method runs.
	Symbol string

	decl     *decl
	literal  *Func
	maker    *Instance
	typeArgs []string
	// bound marks a method value, which has its receiver already.
	bound    bool
	constant constant.Value
}

// Func returns the source of a function, method or literal, or nil.
func (v Value) Func() *Func {
	if v.decl != nil {
		if funcs := v.decl.check().funcs; funcs != nil {
			return funcs[0]
		}
	}
	return v.literal
}

// IsGeneric reports whether v is an instance of a generic function, or is written in one.
func (v Value) IsGeneric() bool { return v.typeArgs != nil }

func (v Value) key() string {
	if v.constant != nil {
		return v.constant.ExactString()
	}
	return fmt.Sprintf("(%d %q %q %p %p %p %q %t)", v.Kind, v.Names, v.Symbol, v.decl, v.literal, v.maker, v.typeArgs, v.bound)
}

// Literals nest, and type arguments grow, only so far. Recursion knows no such bounds.
const deepestLiteral, longestTypeArgs = 8, 1000

var unknownValue = []Value{{}}

// valuesOf returns the functions that e may be.
func (in *Instance) valuesOf(e ast.Expr) []Value {
	return in.valuesFrom(source{expr: e}, map[*variable]bool{})
}

// valuesFrom passes over the variables in seen, whose values are counted already.
func (in *Instance) valuesFrom(s source, seen map[*variable]bool) []Value {
	switch {
	case s.zero || in.isNil(s.expr):
		return []Value{{Kind: null}}
	case s.element:
		return in.heldBy(s.expr)
	}
	if obj := in.funcObject(s.expr); obj != nil {
		return []Value{in.function(s.expr, obj)}
	}
	switch e := ast.Unparen(s.expr).(type) {
	case *ast.FuncLit:
		if in.depth < deepestLiteral {
			return []Value{{Kind: Literal, Names: []Name{in.Name}, literal: in.bySyntax[e], maker: in, typeArgs: in.typeArgs}}
		}
	case *ast.CallExpr:
		if in.isConversion(e) {
			return in.valuesFrom(source{expr: e.Args[0]}, seen)
		}
		return in.resultsOf(in.call(e), s.result)
	default:
		if v := in.local(e); v != nil {
			return in.valuesIn(v, seen)
		}
		return in.heldBy(e)
	}
	return unknownValue
}

func (in *Instance) valuesIn(v *variable, seen map[*variable]bool) (values []Value) {
	if v.exposed {
		return unknownValue
	}
	if seen[v] {
		return nil
	}
	if seen[v] = true; v.param >= 0 {
		if values = in.argument(v); values == nil {
			return unknownValue
		}
	}
	for _, s := range v.sources {
		assigner := in.running(s.in)
		if assigner == nil {
			return unknownValue
		}
		values = union(values, assigner.valuesFrom(s, seen))
	}
	return values
}

func union(a, b []Value) []Value {
	for _, v := range b {
		if key := v.key(); !slices.ContainsFunc(a, func(other Value) bool { return other.key() == key }) {
			a = append(slices.Clip(a), v)
		}
	}
	return a
}

// heldBy names a function after the field or package's variable that holds it, in
// a slice or map or by itself.
func (t *typed) heldBy(e ast.Expr) []Value {
	switch e := t.definition(e).(type) {
	case *ast.IndexExpr:
		return t.heldBy(e.X)
	case *ast.SliceExpr:
		return t.heldBy(e.X)
	case *ast.StarExpr:
		return t.heldBy(e.X)
	case *ast.TypeAssertExpr:
		return t.heldBy(e.X)
	case *ast.CallExpr:
		// This is how a function is read from a sync/atomic value.
		if method, ok := e.Fun.(*ast.SelectorExpr); ok && t.calleeName(e).Package == "sync/atomic" {
			return t.heldBy(method.X)
		}
	case *ast.Ident, *ast.SelectorExpr:
		switch obj, _ := t.objectOf(e).(*types.Var); {
		case obj == nil:
		case obj.IsField():
			return []Value{{Kind: Named, Names: t.memberNames(e, obj)}}
		case obj.Kind() == types.PackageVar:
			v := Value{Kind: Named, Names: []Name{{obj.Pkg().Path(), obj.Name()}}}
			if value, in := t.initialValue(obj); value != nil {
				if call, ok := value.(*ast.CallExpr); ok && slices.Contains(onceMakers, in.calleeName(call)) {
					v.Kind = Once
				}
			}
			return []Value{v}
		}
	}
	return unknownValue
}

// memberNames names a field or interface method by the declaration that it is
// in, and then by the type that e selects it from.
func (t *typed) memberNames(e ast.Expr, obj types.Object) (names []Name) {
	if d := t.declAt(obj.Pos()); d != nil {
		names = []Name{{d.file.pkg.LinkPath, d.names[0] + "." + obj.Name()}}
	}
	if selector, ok := ast.Unparen(e).(*ast.SelectorExpr); ok {
		if name, _ := namedType(t.typeOf(selector.X)); name.Local != "" {
			if name.Local += "." + obj.Name(); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// resultsOf returns the functions that a call may have as one of its results.
func (in *Instance) resultsOf(call *Call, result int) (values []Value) {
	if known, ok := call.results[result]; ok {
		return known
	}
	if call.results == nil {
		call.results = map[int][]Value{}
	}
	call.results[result] = unknownValue // It may be given its own result, as in f = wrap(f).
	defer func() { call.results[result] = values }()
	for _, callee := range call.Callees() {
		returned := unknownValue
		if instance := in.enter(call, callee); instance != nil {
			returned = instance.returns(result)
		}
		for _, v := range returned {
			if v.Kind == Unknown && callee.Names != nil && callee.Kind != Literal {
				v = Value{Kind: Named, Names: callee.Names}
				if callee.Kind == Supplied {
					v.Kind = Supplied
				}
			}
			values = union(values, []Value{v})
		}
	}
	return values
}

func (in *Instance) returns(result int) []Value {
	if values, ok := in.returned[result]; ok {
		return values
	}
	if in.returned[result] = unknownValue; in.body == nil {
		return unknownValue
	}
	var values []Value
	for i, live := range in.reached() {
		switch stmt := in.flow().nodes[i].returns(); {
		case stmt == nil || !live:
		case len(stmt.Results) == len(in.results) && (in.results[result] == nil || in.flow().defers == nil):
			values = union(values, in.valuesOf(stmt.Results[result]))
		default:
			values = union(values, unknownValue)
		}
	}
	in.returned[result] = values
	return values
}

// funcObject returns the declared function or method that e names, or nil.
func (t *typed) funcObject(e ast.Expr) *types.Func {
	obj, _ := t.objectOf(withoutTypeArgs(e)).(*types.Func)
	return obj
}

func withoutTypeArgs(e ast.Expr) ast.Expr {
	switch e := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		return ast.Unparen(e.X)
	case *ast.IndexListExpr:
		return ast.Unparen(e.X)
	default:
		return e
	}
}

func isAbstract(obj *types.Func) bool {
	recv := obj.Signature().Recv()
	return recv != nil && types.IsInterface(recv.Type())
}

// staticCallee returns the function that a call names, unless that is an interface's method.
func (t *typed) staticCallee(call *ast.CallExpr) *types.Func {
	if obj := t.funcObject(call.Fun); obj != nil && !isAbstract(obj) {
		return obj
	}
	return nil
}

func (t *typed) calleeName(call *ast.CallExpr) Name {
	if obj := t.staticCallee(call); obj != nil {
		return nameOf(obj)
	}
	return Name{}
}

// function returns the value of e, which names obj.
func (in *Instance) function(e ast.Expr, obj *types.Func) Value {
	v := Value{Kind: Function, Names: []Name{nameOf(obj)}, decl: in.declAt(obj.Pos())}
	ident, _ := withoutTypeArgs(e).(*ast.Ident)
	selector, _ := withoutTypeArgs(e).(*ast.SelectorExpr)
	if selector != nil {
		ident, v.bound = selector.Sel, in.isMethodValue(selector)
	}
	if isAbstract(obj) {
		v = Value{Kind: Interface, Names: in.memberNames(e, obj), bound: v.bound}
		if param, ok := types.Unalias(in.typeOf(selector.X)).(*types.TypeParam); ok {
			return in.methodOf(in.typeText(param), obj.Name(), v)
		}
		return v
	}
	var typeArgs []types.Type
	if recv := obj.Signature().Recv(); recv != nil {
		typ := types.Unalias(recv.Type())
		if pointer, ok := typ.(*types.Pointer); ok {
			typ = types.Unalias(pointer.Elem())
		}
		if named, ok := typ.(*types.Named); ok {
			typeArgs = slices.Collect(named.TypeArgs().Types())
		}
	}
	for _, typ := range slices.AppendSeq(typeArgs, in.Instances[ident].TypeArgs.Types()) {
		v.typeArgs = append(v.typeArgs, in.typeText(typ))
	}
	return v
}

func (t *typed) isMethodValue(e *ast.SelectorExpr) bool {
	return t.Selections[e] != nil && t.Selections[e].Kind() == types.MethodVal
}

// unknownType stands for a type argument that is not known.
const unknownType = "?"

// typeText spells a type as symbols do, which is exact for those that can have methods.
func (in *Instance) typeText(typ types.Type) string {
	switch typ := types.Unalias(typ).(type) {
	case *types.TypeParam:
		if i := slices.Index(in.typeParams(), typ); i >= 0 && i < len(in.typeArgs) && len(in.typeArgs[i]) < longestTypeArgs {
			return in.typeArgs[i]
		}
		return unknownType
	case *types.Pointer:
		return "*" + in.typeText(typ.Elem())
	case *types.Slice:
		return "[]" + in.typeText(typ.Elem())
	case *types.Basic:
		return types.Typ[typ.Kind()].Name()
	case *types.Named:
		name, _ := namedType(typ)
		if name.Package == "" {
			return name.Local
		}
		if typ.Obj().Parent() != typ.Obj().Pkg().Scope() {
			return unknownType
		}
		var args []string
		for arg := range typ.TypeArgs().Types() {
			args = append(args, in.typeText(arg))
		}
		if args != nil {
			name.Local += "[" + strings.Join(args, ",") + "]"
		}
		return sym.Join(name.Package, name.Local)
	}
	return unknownType
}

func (t *typed) typeParams() []*types.TypeParam {
	if decl, ok := t.syntax.(*ast.FuncDecl); ok {
		if obj, ok := t.Defs[decl.Name].(*types.Func); ok {
			return slices.AppendSeq(slices.Collect(obj.Signature().RecvTypeParams().TypeParams()), obj.Signature().TypeParams().TypeParams())
		}
	}
	return nil
}

// methodOf returns the method of a type that is spelt as in symbols. abstract is that of the constraint.
func (in *Instance) methodOf(typ, method string, abstract Value) Value {
	typ, pointer := strings.CutPrefix(typ, "*")
	linkPath, name := sym.Split(typ)
	home := in.Package().Lookup(linkPath)
	if home == nil || home.typeSpec(name) == nil {
		return abstract
	}
	names := append([]Name{{linkPath, name + "." + method}}, abstract.Names...)
	if _, ok := home.typeSpec(name).Type.(*ast.InterfaceType); ok {
		return Value{Kind: Interface, Names: names, bound: abstract.bound}
	}
	v := Value{Kind: Method, Names: names, bound: abstract.bound, decl: home.lookup(name + "." + method), typeArgs: sym.SplitTypeArgs(typ)}
	if name += sym.TypeArgs(typ); pointer {
		name = "(*" + name + ")"
	}
	v.Symbol = sym.Join(linkPath, name+"."+method)
	return v
}
