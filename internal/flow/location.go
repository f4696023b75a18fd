package flow

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// A location is a piece of memory, named by how it was reached when the function was
// entered. In a method with the receiver e, the array behind e.buf is
//
//	argument 0 → target → field buf → target
//
// Equal locations are one pointer.
type location struct {
	step
	// parent is nil for a root.
	parent, root *location
	id, depth    int
	// hops counts the pointers on the way to it.
	hops int
	// target and general hold the results of targetOf and generalise.
	target, general *location
}

type locationKey struct {
	step
	parent *location
}

// A step leads from a location to the next, or is a root.
type step struct {
	kind stepKind
	// pos is the declaration of a field or package's variable, or of the closure that has a slot.
	pos token.Pos
	// number is that of an argument or slot, or a constant index.
	number int64
	// origin is what made an object, or the index that chose an element.
	origin *origin
}

type stepKind uint8

const (
	// unknownRoot is memory that could be anywhere.
	unknownRoot stepKind = iota
	// nilRoot is what nil points to. returnedRoot is that too, in a place whose object has gone back to its pool.
	nilRoot
	returnedRoot
	// argumentRoot holds a parameter as it was passed. The closure itself has the number closureArgument.
	argumentRoot
	globalRoot
	// localRoot was allocated in this call, and pooledRoot taken from a sync.Pool.
	localRoot
	pooledRoot

	// target is what its parent, a pointer, slice or map, pointed to on entry. As a
	// value, the target of a struct stands for all that the struct held.
	target
	field
	element
	// slot is a free variable of a closure, or one of several results.
	slot
)

const closureArgument = -1

// An origin tells apart objects, or elements, by the instruction that made or chose them.
// For those of a callee it is the call, with the callee's own origin inside.
type origin struct {
	at    ssa.Node
	inner *origin
}

func (w *World) originAt(at ssa.Node, inner *origin) *origin {
	const deepest = 4 // Recursion would nest them for ever.
	depth := 0
	for o := inner; o != nil; o = o.inner {
		depth++
	}
	if depth >= deepest {
		inner = nil
	}
	key := origin{at, inner}
	if w.origins[key] == nil {
		w.origins[key] = &key
	}
	return w.origins[key]
}

// anyOrigin stands for whichever element or pooled object, where identity no longer matters.
func (w *World) anyOrigin() *origin { return w.originAt(nil, nil) }

func (w *World) intern(parent *location, s step) *location {
	key := locationKey{s, parent}
	if l := w.locations[key]; l != nil {
		return l
	}
	l := &location{step: s, parent: parent, id: w.nextID()}
	l.root = l
	if parent != nil {
		l.root, l.depth = parent.root, parent.depth+1
		l.hops = parent.hops
	}
	if s.kind == target {
		l.hops++
	}
	w.locations[key] = l
	return l
}

func (w *World) rootOf(s step) *location { return w.intern(nil, s) }

func (w *World) argument(number int) *location {
	return w.rootOf(step{kind: argumentRoot, number: int64(number)})
}

// child returns the location that a step leads to. A walk along a linked list would make
// ever longer ones, so the third use of a field leads back to the second. All the elements
// of a local array are one location.
func (w *World) child(parent *location, s step) *location {
	if s.kind == element && parent.isLocal() {
		s = step{kind: element, origin: w.anyOrigin()}
	}
	if s.kind == field {
		var second *location
		for l := parent; l != nil; l = l.parent {
			if l.step == s && second != nil {
				return second
			} else if l.step == s {
				second = l
			}
		}
	}
	const deepest = 24
	if parent.depth >= deepest {
		parent = w.rootOf(step{})
	}
	return w.intern(parent, s)
}

func (w *World) descend(from *location, path []step) *location {
	for _, s := range path {
		from = w.child(from, s)
	}
	return from
}

func (w *World) targetOf(holder *location) *location {
	if holder.target == nil {
		holder.target = w.child(holder, step{kind: target})
	}
	return holder.target
}

// isInElement reports whether l is an element, or a part of one.
func (l *location) isInElement() bool {
	for ; l.isPart(); l = l.parent {
		if l.kind == element {
			return true
		}
	}
	return false
}

func (l *location) isNil() bool { return l.kind == nilRoot || l.kind == returnedRoot }

func (l *location) isLocal() bool { return l.root.kind == localRoot }

func (l *location) isUnknown() bool { return l.root.kind == unknownRoot }

// isPart reports whether l lies within its parent, and not behind a pointer in it.
func (l *location) isPart() bool { return l.kind == field || l.kind == element || l.kind == slot }

// whole returns the variable or object of which l is a part.
func (l *location) whole() *location {
	for l.isPart() {
		l = l.parent
	}
	return l
}

// pathFrom returns the steps by which l is a part of outer. It reports whether l is such a part, or outer itself.
func (l *location) pathFrom(outer *location) (path []step, ok bool) {
	at := l
	for at.depth > outer.depth && at.isPart() {
		at = at.parent
	}
	if at != outer {
		return nil, false
	}
	path = make([]step, l.depth-outer.depth)
	for at = l; at != outer; at = at.parent {
		path[at.depth-outer.depth-1] = at.step
	}
	return path, true
}

// isPassedByValue reports whether l is a parameter or a part of one, which the caller has no way to see again.
func (l *location) isPassedByValue() bool { return l.whole().kind == argumentRoot }

// generalise returns l with any index in place of each one that is not constant.
func (w *World) generalise(l *location) *location {
	if l.parent == nil {
		return l
	}
	if l.general == nil {
		s := l.step
		if s.origin != nil {
			s.origin = w.anyOrigin()
		}
		l.general = w.child(w.generalise(l.parent), s)
	}
	return l.general
}

// reroot returns l below another root.
func (w *World) reroot(l, root *location) *location {
	if l.parent == nil {
		return root
	}
	return w.child(w.reroot(l.parent, root), l.step)
}

// fieldInfo describes a field in terms that hold in every declaration.
type fieldInfo struct {
	name string
	// typ and owner are the keys of its type and of its struct.
	typ, owner string
}

func (w *World) fieldStep(v ssa.Value) step {
	selected, from := fieldOf(v)
	if _, known := w.fields[selected.Pos()]; !known {
		owner := from.Type()
		if _, isAddress := v.(*ssa.FieldAddr); isAddress {
			owner = pointee(owner)
		}
		w.fields[selected.Pos()] = fieldInfo{selected.Name(), typeKey(selected.Type()), typeKey(owner)}
	}
	return step{kind: field, pos: selected.Pos()}
}

// anyType is the key of a type parameter.
const anyType = "?"

// typeKey is equal for types whose values could be in the same place. Types of
// two declarations cannot be compared, but the positions of their fields can.
func typeKey(typ types.Type) string {
	prefix := ""
	for range 4 { // A pointer or slice can have itself as its element.
		if isTypeParam(typ) {
			return anyType
		}
		switch t := typ.Underlying().(type) {
		case *types.Pointer:
			prefix, typ = prefix+"*", t.Elem()
		case *types.Slice:
			prefix, typ = prefix+"[]", t.Elem()
		case *types.Array:
			prefix, typ = prefix+"[n]", t.Elem()
		case *types.Map:
			prefix, typ = prefix+"map", t.Elem()
		case *types.Basic:
			return prefix + types.Typ[t.Kind()].Name()
		case *types.Struct:
			if t.NumFields() > 0 {
				return fmt.Sprint(prefix, "struct", t.Field(0).Pos())
			}
			return prefix + "struct"
		default:
			return fmt.Sprintf("%s%T", prefix, t)
		}
	}
	return prefix
}

// typeKey is the function of that name, but takes what in knows of its type arguments into account.
func (in *Instance) typeKey(typ types.Type) string {
	key := typeKey(typ)
	if key != anyType {
		return key
	}
	text := in.typeText(typ)
	name := strings.TrimLeft(text, "*[]")
	if obj, ok := types.Universe.Lookup(name).(*types.TypeName); ok && is[*types.Basic](obj.Type()) {
		return text
	}
	if t, ok := in.namedType(name); ok {
		if s, ok := t.home.TypeSpec(t.name).Type.(*ast.StructType); ok && s.Fields.NumFields() > 0 && s.Fields.List[0].Names != nil {
			return fmt.Sprint(strings.TrimSuffix(text, name), "struct", s.Fields.List[0].Pos())
		}
	}
	return anyType
}

// tracks is isTracked, but takes what in knows of its type arguments into account.
func (in *Instance) tracks(typ types.Type) bool {
	if isTypeParam(typ) {
		_, isBasic := types.Universe.Lookup(in.typeKey(typ)).(*types.TypeName)
		return !isBasic
	}
	return isTracked(typ)
}

// isTracked reports whether a value of a type can be, or lead to, memory that is kept.
func isTracked(typ types.Type) bool {
	if isTypeParam(typ) {
		return true
	}
	switch t := typ.Underlying().(type) {
	case *types.Basic:
		return false
	case *types.Array:
		return isTracked(t.Elem())
	case *types.Tuple:
		return t.Len() > 0
	}
	return true
}

// elementType returns the type of the elements of a slice or map, or an invalid one.
func elementType(typ types.Type) types.Type {
	switch t := core(typ).(type) {
	case *types.Slice:
		return t.Elem()
	case *types.Map:
		return t.Elem()
	}
	return types.Typ[types.Invalid]
}
