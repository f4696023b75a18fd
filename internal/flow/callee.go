package flow

import (
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/gcgate/gcgate/internal/decl"
)

// A Kind is how much is known of a func value.
type Kind uint8

// The kinds.
const (
	// Unknown has no name that a policy could use.
	Unknown Kind = iota
	// Function is a declared function or method.
	Function
	// Method is that of a type which is known to stand behind an interface or type parameter.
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
	// typed is not a function, but an interface that holds a value of the type Symbol.
	typed
)

// A Value is something that may be called.
type Value struct {
	Kind Kind
	// Names are those by which a policy can name it, the best first.
	Names []decl.Name
	// Symbol is what a call of a Method runs.
	Symbol string

	world *World
	// object is a declared function, and closure a literal or the body of a loop.
	object   *types.Func
	closure  *Func
	maker    *Instance
	typeArgs []string
	// bound marks a method value, which has its receiver already.
	bound bool
	// adapted marks a method that is reached through a wrapper, which passes another receiver on.
	adapted bool
}

// Func returns the source of a function, method or closure, or nil.
func (v Value) Func() *Func {
	if v.object != nil {
		return v.world.funcOf(v.object)
	}
	return v.closure
}

// IsGeneric reports whether v is an instance of a generic function, or is written in one.
func (v Value) IsGeneric() bool { return v.typeArgs != nil }

func (v Value) key() string {
	closure, maker := 0, 0
	if v.closure != nil {
		closure, maker = v.closure.id, v.maker.id
	}
	return fmt.Sprintf("(%d %q %q %d %d %q %t %t)", v.Kind, v.Names, v.Symbol, closure, maker, v.typeArgs, v.bound, v.adapted)
}

var (
	unknownValue = []Value{{}}
	nilValue     = []Value{{Kind: null}}
)

func isUnknown(v Value) bool { return v.Kind == Unknown }

func supplied(param string) Value { return Value{Kind: Supplied, Names: []decl.Name{{Local: param}}} }

func union(a, b []Value) []Value {
	for _, v := range b {
		key := v.key()
		if !slices.ContainsFunc(a, func(other Value) bool { return other.key() == key }) {
			a = append(slices.Clip(a), v)
		}
	}
	return a
}

// valuesOf returns the functions that a func value may be, or the types that an interface may hold.
func (in *Instance) valuesOf(v ssa.Value) []Value { return in.trace(v, map[ssa.Value]bool{}) }

// trace follows a value back to where it was made. It passes over the values in seen,
// which have been counted already.
func (in *Instance) trace(v ssa.Value, seen map[ssa.Value]bool) (values []Value) {
	if seen[v] {
		return nil
	}
	seen[v] = true
	switch v := v.(type) {
	case *ssa.Const:
		return nilValue
	case *ssa.Function:
		return []Value{in.function(v)}
	case *ssa.MakeClosure:
		callee := in.function(v.Fn.(*ssa.Function))
		callee.bound = callee.closure == nil
		return []Value{callee}
	case *ssa.MakeInterface:
		return []Value{in.holding(v.X.Type())}
	case *ssa.ChangeType:
		if isTypeParam(v.X.Type()) && types.IsInterface(v.Type()) && !isTypeParam(v.Type()) {
			return []Value{in.holding(v.X.Type())}
		}
		return in.trace(v.X, seen)
	case *ssa.ChangeInterface:
		return in.trace(v.X, seen)
	case *ssa.Parameter:
		if values = in.argumentFor(v).values; values != nil {
			return values
		}
		return unknownValue
	case *ssa.Phi:
		for _, incoming := range v.Edges {
			values = union(values, in.trace(incoming, seen))
		}
		return values
	}
	if assertion := assertionOf(v); assertion != nil && types.IsInterface(assertion.AssertedType) && !isTypeParam(assertion.AssertedType) {
		return union(in.trace(assertion.X, seen), nilValue)
	}
	if call, index := resultOf(v); call != nil && in.call(call) != nil && calleeName(&call.Call).Package != "sync/atomic" {
		return in.call(call).resultValues(index)
	}
	if variable := in.Func.variableAt(loadedFrom(v)); variable != nil && variable.deferred == nil {
		return in.valuesIn(variable, seen)
	}
	if !is[*types.Signature](v.Type()) {
		return unknownValue
	}
	return []Value{in.heldBy(v)}
}

// assertionOf returns the type assertion whose result v is, or nil.
func assertionOf(v ssa.Value) *ssa.TypeAssert {
	if extract, ok := v.(*ssa.Extract); ok && extract.Index == 0 {
		v = extract.Tuple
	}
	assertion, _ := v.(*ssa.TypeAssert)
	return assertion
}

// valuesIn returns all that is ever assigned to a captured variable.
func (in *Instance) valuesIn(v *variable, seen map[ssa.Value]bool) (values []Value) {
	if !v.isInitialised() {
		values = nilValue
	}
	for _, store := range v.stores {
		assigner := in.running(store.Parent())
		if assigner == nil {
			return unknownValue
		}
		values = union(values, assigner.trace(store.Val, seen))
	}
	return values
}

// function returns the value of a declared function, a method or a closure.
func (in *Instance) function(code *ssa.Function) Value {
	w := in.Func.world
	if closure := w.funcs[code]; closure != nil && closure.outer != nil {
		const deepest = 10
		if in.nesting >= deepest {
			return Value{}
		}
		v := Value{Kind: Literal, Names: []decl.Name{closure.Name}, closure: closure, maker: in, typeArgs: in.given.typeArgs}
		if closure.isLoopBody() {
			v.Kind = LoopBody
		}
		return v
	}
	obj, ok := code.Object().(*types.Func)
	if !ok {
		return Value{}
	}
	if isAbstract(obj) {
		return Value{Kind: Interface, Names: []decl.Name{w.decls.MemberName(obj)}}
	}
	v := Value{Kind: Function, Names: []decl.Name{decl.FuncName(obj)}, world: w, object: obj}
	typeArgs := code.TypeArgs()
	if receiver := obj.Signature().Recv(); receiver != nil && code.Signature.Recv() == nil {
		// It is a method value or expression, which has only the method's own type arguments.
		typeArgs = slices.Concat(typeArgsOf(receiver.Type()), typeArgs)
		v.adapted = len(code.FreeVars) == 0 && !types.Identical(code.Signature.Params().At(0).Type(), receiver.Type())
	}
	for _, typ := range typeArgs {
		v.typeArgs = append(v.typeArgs, in.typeText(typ))
	}
	return v
}

func typeArgsOf(receiver types.Type) []types.Type {
	if pointer, ok := types.Unalias(receiver).(*types.Pointer); ok {
		receiver = pointer.Elem()
	}
	if named, ok := types.Unalias(receiver).(*types.Named); ok {
		return slices.Collect(named.TypeArgs().Types())
	}
	return nil
}

func isAbstract(obj *types.Func) bool {
	receiver := obj.Signature().Recv()
	return receiver != nil && types.IsInterface(receiver.Type())
}

// heldBy names a function after the field or package's variable that holds it, in a
// slice or map or by itself.
func (in *Instance) heldBy(v ssa.Value) Value {
	w := in.Func.world
	switch v := v.(type) {
	case *ssa.Field, *ssa.FieldAddr:
		field, from := fieldOf(v)
		return Value{Kind: Named, Names: w.memberNames(field, from)}
	case *ssa.Global:
		held := Value{Kind: Named, Names: []decl.Name{{Package: v.Pkg.Pkg.Path(), Local: v.Name()}}}
		value, initialiser := w.initialValue(v)
		if call, ok := value.(*ssa.Call); ok && slices.Contains(onceMakers, calleeName(&call.Call)) && !isAssigned(initialiser.Package(), v.Name()) {
			held.Kind = Once
		}
		return held
	case *ssa.Call:
		// This is how a function is read from a value of sync/atomic.
		if calleeName(&v.Call).Package == "sync/atomic" && len(v.Call.Args) > 0 {
			return in.heldBy(v.Call.Args[0])
		}
	case *ssa.UnOp:
		if owner, value := in.onlyValue(v); owner != nil {
			return owner.heldBy(value)
		} else if address := loadedFrom(v); address != nil {
			return in.heldBy(address)
		}
	case *ssa.IndexAddr, *ssa.Index, *ssa.Lookup, *ssa.Slice, *ssa.TypeAssert, *ssa.Extract, *ssa.Next, *ssa.Range, *ssa.ChangeType:
		// The first operand of each is what it takes a part of.
		return in.heldBy(*v.(ssa.Instruction).Operands(nil)[0])
	}
	return Value{}
}

// memberNames names a field or an interface's method by the declaration that it is in, and
// then by the types that it is selected from: that of the value, and those that embed it.
func (w *World) memberNames(member types.Object, from ssa.Value) []decl.Name {
	names := []decl.Name{w.decls.MemberName(member)}
	for from != nil {
		if name, _ := decl.TypeName(from.Type()); name.Local != "" {
			name.Local += "." + member.Name()
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		if address := loadedFrom(from); address != nil {
			from = address
		}
		field, outer := fieldOf(from)
		if field == nil || !field.Embedded() {
			break
		}
		from = outer
	}
	return names
}

// resultValues is valuesOf for one of a call's results.
func (c *Call) resultValues(index int) (values []Value) {
	if known, ok := c.results[index]; ok {
		return known
	}
	if c.results == nil {
		c.results = map[int][]Value{}
	}
	c.results[index] = unknownValue // It may be given its own result, as in f = wrap(f).
	isFunc := is[*types.Signature](c.instr.Common().Signature().Results().At(index).Type())
	for _, callee := range c.Callees() {
		returned := unknownValue
		if instance := c.enter(callee); instance != nil {
			returned = instance.returnedValues(index)
		}
		for _, v := range returned {
			// Trust in a function covers the closures that it returns.
			if v.Kind == Unknown && isFunc && callee.Names != nil && callee.closure == nil {
				v = Value{Kind: Named, Names: callee.Names}
				if callee.Kind == Supplied {
					v.Kind = Supplied
				}
			}
			values = union(values, []Value{v})
		}
	}
	if values == nil {
		values = unknownValue
	}
	c.results[index] = values
	return values
}

func (in *Instance) returnedValues(index int) []Value {
	if values, ok := in.returned[index]; ok {
		return values
	}
	// A function that recovers can return whatever its results hold at the time.
	if in.Func.blocks == nil || in.Func.recovers() == surely {
		return unknownValue
	}
	if in.returned == nil {
		in.returned = map[int][]Value{}
	}
	in.returned[index] = unknownValue
	var values []Value
	for _, ret := range in.returns() {
		values = union(values, in.valuesOf(in.Func.canonical(ret.Results[index])))
	}
	in.returned[index] = values
	return values
}
