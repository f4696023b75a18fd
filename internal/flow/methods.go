package flow

import (
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/gcgate/gcgate/internal/decl"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// This file follows concrete types through interfaces and type parameters.
//
// Each declaration is type-checked by itself, so a type cannot be passed from one
// function to the next as a types.Type. It is passed as text, spelt as in symbols,
// which is also how an object file gives the type arguments of an instance.

// unknownType stands for a type, or part of one, that is not known.
const unknownType = "?"

// typeText spells a type, which is exact for all those that can have methods.
func (in *Instance) typeText(typ types.Type) string {
	switch typ := types.Unalias(typ).(type) {
	case *types.TypeParam:
		const longest = 1000 // Recursion can make type arguments grow.
		args := in.given.typeArgs
		if i := slices.Index(in.Func.typeParams(), typ); 0 <= i && i < len(args) && len(args[i]) < longest {
			return args[i]
		}
	case *types.Pointer:
		return "*" + in.typeText(typ.Elem())
	case *types.Slice:
		return "[]" + in.typeText(typ.Elem())
	case *types.Basic:
		if typ.Kind() != types.UnsafePointer {
			return types.Typ[typ.Kind()].Name()
		}
	case *types.Named:
		name, _ := decl.TypeName(typ)
		if name.Package == "" {
			return name.Local
		}
		if typ.Obj().Parent() != typ.Obj().Pkg().Scope() {
			break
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

// A namedType is a declared type, or a pointer to one.
type namedType struct {
	home    *decl.Package
	name    string
	pointer bool
	// text has the type arguments too, and no star.
	text string
}

// namedType finds the declaration of a type that is spelt as in symbols.
func (in *Instance) namedType(text string) (t namedType, ok bool) {
	t.text, t.pointer = strings.CutPrefix(text, "*")
	linkPath, name := sym.Split(t.text)
	if linkPath == "" || strings.HasPrefix(t.text, "[") {
		return t, false
	}
	t.home, t.name = in.Func.Package().Lookup(linkPath), name
	return t, t.home != nil && t.home.TypeSpec(name) != nil
}

// holding returns the value of an interface that was made from a value of a type.
func (in *Instance) holding(typ types.Type) Value {
	text := in.typeText(typ)
	if strings.Contains(text, unknownType) || isTypeParam(typ) && in.mayBeInterface(text) {
		return Value{}
	}
	return Value{Kind: typed, Symbol: text}
}

// mayBeInterface reports whether a type argument may be an interface, and so hold another type in turn.
func (in *Instance) mayBeInterface(text string) bool {
	if strings.HasPrefix(text, "*") || strings.HasPrefix(text, "[") {
		return false
	}
	if basic := types.Universe.Lookup(text); basic != nil {
		return types.IsInterface(basic.Type())
	}
	t, ok := in.namedType(text)
	if !ok {
		return true
	}
	switch underlying := t.home.TypeSpec(t.name).Type.(type) {
	case *ast.StructType, *ast.ArrayType, *ast.MapType, *ast.FuncType, *ast.ChanType, *ast.StarExpr:
		return false
	case *ast.Ident:
		return t.home.TypeSpec(underlying.Name) != nil || in.mayBeInterface(underlying.Name)
	}
	return true
}

// methodsOf returns what a call of an interface's or type parameter's method runs.
func (in *Instance) methodsOf(receiver ssa.Value, method *types.Func) (methods []Value) {
	abstract := Value{Kind: Interface, Names: in.Func.world.memberNames(method, receiver)}
	if isTypeParam(receiver.Type()) {
		return in.methodOf(in.typeText(receiver.Type()), method.Name(), abstract)
	}
	for _, v := range in.valuesOf(receiver) {
		switch v.Kind {
		case typed:
			methods = union(methods, in.methodOf(v.Symbol, method.Name(), abstract))
		case null:
			methods = union(methods, nilValue)
		default:
			return []Value{abstract}
		}
	}
	return methods
}

// ownMethodsIn returns the methods that can be called through an interface, if it is
// known to hold a type that is not of the standard library.
func (in *Instance) ownMethodsIn(v ssa.Value) (methods []Value) {
	iface, isNamed := in.namedType(in.typeText(v.Type()))
	if !isNamed {
		return nil
	}
	for _, held := range in.valuesOf(v) {
		if t, ok := in.namedType(held.Symbol); held.Kind != typed || !ok || t.home.Std {
			continue
		}
		members, err := iface.home.Members(iface.name)
		if err != nil {
			return unknownValue
		}
		for _, name := range slices.Sorted(maps.Keys(members)) {
			abstract := Value{Kind: Interface, Names: []decl.Name{members[name].Name}}
			methods = union(methods, in.methodOf(held.Symbol, name, abstract))
		}
	}
	return methods
}

// methodOf returns a method of a type. abstract is the method of the interface or constraint.
func (in *Instance) methodOf(text, method string, abstract Value) []Value {
	t, ok := in.namedType(text)
	if !ok {
		return []Value{abstract}
	}
	names := append([]decl.Name{{Package: t.home.LinkPath, Local: t.name + "." + method}}, abstract.Names...)
	if _, isInterface := t.home.TypeSpec(t.name).Type.(*ast.InterfaceType); isInterface {
		return []Value{{Kind: Interface, Names: names}}
	}
	member := in.Func.world.method(t, method)
	if member.Object == nil || !member.IsFunc() {
		return []Value{abstract}
	}
	obj := member.Object.(*types.Func)
	_, wantsPointer := decl.TypeName(obj.Signature().Recv().Type())
	v := Value{Kind: Method, Names: names, world: in.Func.world, object: obj, adapted: member.Promoted || wantsPointer != t.pointer}
	if !member.Promoted {
		v.typeArgs = sym.SplitTypeArgs(t.text)
	}
	receiver := t.name + sym.TypeArgs(t.text)
	if t.pointer {
		receiver = "(*" + receiver + ")"
	}
	v.Symbol = sym.Join(t.home.LinkPath, receiver+"."+method)
	return []Value{v}
}

// method looks up a member of a type. It has no Object if there is none, or if that is not known.
func (w *World) method(t namedType, name string) decl.Member {
	key := decl.Name{Package: t.home.LinkPath, Local: t.name + "." + name}
	member, known := w.methods[key]
	if !known {
		if found, err := t.home.Member(t.name, name); err == nil {
			member = found
		}
		w.methods[key] = member
	}
	return member
}

// assertionHolds returns the ok of "v, ok := x.(T)" if the types that x may hold decide it, or else nil.
func (in *Instance) assertionHolds(assertion *ssa.TypeAssert) (outcome constant.Value) {
	if _, isCall := assertion.X.(*ssa.Call); isCall || isError(assertion.X.Type()) && !in.isNil(assertion.X) {
		return nil // Reading callees for this would seldom pay.
	}
	for _, v := range in.valuesOf(assertion.X) {
		holds, known := in.hasType(v, assertion.AssertedType)
		if !known || outcome != nil && constant.BoolVal(outcome) != holds {
			return nil
		}
		outcome = constant.MakeBool(holds)
	}
	return outcome
}

// hasType reports whether what an interface holds is of a type, or implements it.
func (in *Instance) hasType(v Value, asserted types.Type) (has, known bool) {
	if v.Kind != typed {
		return false, v.Kind == null
	}
	text := in.typeText(asserted)
	// Type arguments can be spelt in several ways.
	if strings.Contains(text, unknownType) || strings.Contains(strings.ReplaceAll(text, "[]", ""), "[") {
		return false, false
	}
	if !types.IsInterface(asserted) || isTypeParam(asserted) && !in.mayBeInterface(text) {
		return v.Symbol == text, true
	}
	// With a pointer, every method of the type counts. The interfaces that code asks
	// for, such as io.StringWriter, have one method.
	t, isNamed := in.namedType(v.Symbol)
	wanted, isDeclared := in.namedType(text)
	if !isNamed || !isDeclared || !t.pointer || t.text != sym.StripTypeArgs(t.text) {
		return false, false
	}
	methods, err := wanted.home.Members(wanted.name)
	if err != nil || len(methods) != 1 {
		return false, false
	}
	for name := range methods {
		_, has = t.home.Implementation(t.name, wanted.home, wanted.name+"."+name)
	}
	return has, true
}
