package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A valueNumbering finds the SSA values of a function that are sure to be equal.
// go/ssa does not merge repeated expressions, so each e.buf here is a value of its own:
//
//	if cap(e.buf) < n {
//		grown := make([]byte, len(e.buf), 2*cap(e.buf)+n)
type valueNumbering struct {
	canonical map[ssa.Value]ssa.Value
	// first has the first value that was seen to compute each expression.
	first map[expression]ssa.Value
	// linear holds the results of linearOf.
	linear map[term]linear
}

type expression struct {
	op    token.Token
	x, y  ssa.Value
	field int
	text  string
}

// canonical returns one value for all those that are sure to equal v.
func (f *Func) canonical(v ssa.Value) ssa.Value {
	n := &f.numbering
	if n.canonical == nil {
		*n = valueNumbering{map[ssa.Value]ssa.Value{}, map[expression]ssa.Value{}, map[term]linear{}}
	}
	if n.canonical[v] != nil {
		return n.canonical[v]
	}
	found := v
	if e, ok := f.expressionOf(v); ok {
		if n.first[e] == nil {
			n.first[e] = v
		}
		found = n.first[e]
	} else if address := loadedFrom(v); address != nil {
		if earlier := f.contentBefore(v.(ssa.Instruction), address); earlier != nil {
			found = earlier
		}
	}
	n.canonical[v] = found
	return found
}

// expressionOf describes a value that depends on nothing but its operands.
func (f *Func) expressionOf(v ssa.Value) (e expression, ok bool) {
	switch v := v.(type) {
	case *ssa.Const:
		return expression{text: v.String()}, true
	case *ssa.BinOp:
		return expression{op: v.Op, x: f.canonical(v.X), y: f.canonical(v.Y)}, true
	case *ssa.FieldAddr:
		return expression{op: token.PERIOD, x: f.canonical(v.X), field: v.Field}, true
	case *ssa.IndexAddr:
		return expression{op: token.LBRACK, x: f.canonical(v.X), y: f.canonical(v.Index)}, true
	case *ssa.Convert:
		return expression{x: f.canonical(v.X), text: v.Type().String()}, hasInfo(v.Type(), types.IsInteger)
	}
	if name, args := builtinCall(v); (name == "len" || name == "cap") && is[*types.Slice](args[0].Type()) {
		return expression{x: f.canonical(args[0]), text: name}, true
	}
	return e, false
}

// loadedFrom returns the address from which v is loaded, or nil.
func loadedFrom(v ssa.Value) ssa.Value {
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
		return load.X
	}
	return nil
}

// contentBefore returns the canonical value that an address holds just before an
// instruction, or nil. It looks back for a load or store, as far as the last merge of paths.
func (f *Func) contentBefore(at ssa.Instruction, address ssa.Value) ssa.Value {
	b := at.Block()
	if f.rank[at] == 0 {
		return nil // It is in the block that runs after a recovered panic.
	}
	address = f.canonical(address)
	const furthest = 200
	i := f.rank[at] - f.start(b)
	for range furthest {
		if i == 0 {
			if len(b.Preds) != 1 {
				return nil
			}
			b = b.Preds[0]
			i = len(b.Instrs)
		}
		i--
		switch instr := b.Instrs[i].(type) {
		case *ssa.UnOp:
			if instr.Op == token.MUL && f.canonical(instr.X) == address {
				return f.canonical(instr)
			}
		case *ssa.Store:
			if f.canonical(instr.Addr) == address {
				return f.canonical(instr.Val)
			}
		}
		if f.mayWrite(b.Instrs[i], address) {
			return nil
		}
	}
	return nil
}

// mayWrite reports whether an instruction can change what is at an address.
func (f *Func) mayWrite(instr ssa.Instruction, address ssa.Value) bool {
	v := f.variableAt(address)
	switch instr := instr.(type) {
	case *ssa.Alloc:
		return instr == address
	case *ssa.Store:
		if other := f.variableAt(instr.Addr); v != nil || other != nil {
			return v == other
		}
		return mayOverlap(instr.Addr, address)
	case *ssa.RunDefers:
		return v == nil || v.writtenByDefer || v.writtenByCall
	case *ssa.Call:
		switch name, _ := builtinCall(instr); name {
		case "":
			return v == nil || v.writtenByCall
		case "append", "copy", "clear":
			return v == nil && mayBeInElement(address)
		}
	}
	return false
}

// mayOverlap reports whether two addresses can have bytes in common, by their types and fields.
func mayOverlap(a, b ssa.Value) bool {
	x, y := pointee(a.Type()), pointee(b.Type())
	isComposite := func(t types.Type) bool { return is[*types.Struct](t) || is[*types.Array](t) || isTypeParam(t) }
	if isComposite(x) || isComposite(y) {
		return true
	}
	first, _ := fieldOf(a)
	second, _ := fieldOf(b)
	return types.Identical(x.Underlying(), y.Underlying()) && (first == nil || second == nil || first.Name() == second.Name())
}

// mayBeInElement reports whether an address is written as part of an element of a slice or array.
func mayBeInElement(address ssa.Value) bool {
	for {
		switch a := address.(type) {
		case *ssa.FieldAddr:
			address = a.X
		case *ssa.IndexAddr:
			return true
		default:
			return false
		}
	}
}

// A variable is a local one that go/ssa keeps in memory, and of which every use is
// known. That is one that a literal captures, or a result of a function that defers.
type variable struct {
	alloc  *ssa.Alloc
	stores []*ssa.Store
	loads  []ssa.Value
	// deferred are the defer statements that are given its address, as in "defer wrap(&err)".
	deferred []*ssa.Defer
	// writtenByDefer marks one that a deferred call may assign to, and writtenByCall any other call.
	writtenByDefer, writtenByCall bool
}

// variableAt returns the variable that an ssa.Alloc or ssa.FreeVar is the address of.
// It is nil for other addresses, and for a variable whose address is used in other ways.
func (f *Func) variableAt(address ssa.Value) *variable {
	v, known := f.variables[address]
	if known {
		return v
	}
	switch address := address.(type) {
	case *ssa.FreeVar:
		if closure := f.closure(); closure != nil {
			v = f.outer.variableAt(closure.Bindings[slices.Index(f.code.FreeVars, address)])
		}
	case *ssa.Alloc:
		v = &variable{alloc: address}
		if !v.addUses(f, address, false) {
			v = nil
		}
	default:
		return nil
	}
	if f.variables == nil {
		f.variables = map[ssa.Value]*variable{}
	}
	f.variables[address] = v
	return v
}

// addUses records the uses of the variable's address in f, and reports whether all are known.
func (v *variable) addUses(f *Func, address ssa.Value, deferred bool) bool {
	for _, use := range referrers(address) {
		switch use := use.(type) {
		case *ssa.UnOp:
			v.loads = append(v.loads, use)
		case *ssa.Store:
			if use.Val == address {
				return false
			}
			v.stores = append(v.stores, use)
			if use.Parent() != v.alloc.Parent() {
				v.writtenByDefer = v.writtenByDefer || deferred
				v.writtenByCall = v.writtenByCall || !deferred
			}
		case *ssa.MakeClosure:
			inner := f.world.funcs[use.Fn.(*ssa.Function)]
			if inner == nil { // It is the receiver of a method value.
				return false
			}
			isDeferred := f.code == v.alloc.Parent() && inner.isDeferred()
			if !v.addUses(inner, inner.code.FreeVars[slices.Index(use.Bindings, address)], isDeferred) {
				return false
			}
		case *ssa.Defer:
			if f.code != v.alloc.Parent() || !isError(pointee(address.Type())) {
				return false
			}
			v.deferred, v.writtenByDefer = append(v.deferred, use), true
		default:
			return false
		}
	}
	return true
}

// isInitialised reports whether the variable is assigned to before anything can read it.
func (v *variable) isInitialised() bool {
	store, ok := referrers(v.alloc)[0].(*ssa.Store)
	return ok && store.Block() == v.alloc.Block()
}

// closure returns the instruction that makes f, if it is a closure that captures anything.
func (f *Func) closure() *ssa.MakeClosure {
	for _, use := range referrers(f.code) {
		if closure, ok := use.(*ssa.MakeClosure); ok {
			return closure
		}
	}
	return nil
}

// isDeferred reports whether f is a literal that is only ever called by a defer statement.
func (f *Func) isDeferred() bool {
	closure := f.closure()
	return closure != nil && !slices.ContainsFunc(referrers(closure), func(use ssa.Instruction) bool {
		deferred, ok := use.(*ssa.Defer)
		return !ok || deferred.Call.Value != closure
	})
}
