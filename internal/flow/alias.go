package flow

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// This file decides whether two locations may be the same memory.
//
// Nothing is known of how a function's arguments and the package's variables point to
// each other, so this goes by fields and types. If e is a parameter, then after
//
//	e.buf = append(e.buf, p...)
//	Default.buf = nil
//
// the buffer may be gone: both are the field buf of some object, and e may be &Default.

// A place is a location with the key of its type, if that is known.
type place struct {
	*location
	typ string
}

func (w *World) placeOf(l *location, typ string) place {
	if l.kind == field {
		typ = w.fields[l.pos].typ
	}
	return place{l, typ}
}

func (w *World) mayAlias(a, b place) bool {
	switch {
	case a.location == b.location:
		return true
	case a.isLocal() || b.isLocal() || a.isPassedByValue() || b.isPassedByValue():
		return false
	case isAnywhere(b.location) && !isAnywhere(a.location):
		return w.mayAlias(b, a)
	case isAnywhere(a.location):
		sameType := a.typ != "" && b.typ != "" && (a.typ == b.typ || a.typ == anyType || b.typ == anyType)
		return sameType && !w.isHeldBy(b, a.typ) && (a.isUnknown() || w.mayBePointedTo(b))
	case a.kind == field && b.kind == field:
		// A conversion between struct types leads to fields that only have the same name.
		x, y := w.fields[a.pos], w.fields[b.pos]
		if a.pos != b.pos {
			return (a.isUnknown() || b.isUnknown()) && x.name == y.name && x.typ == y.typ
		}
		return w.mayBeSameObject(a.parent, b.parent)
	case a.kind == element && b.kind == element:
		if a.origin == nil && b.origin == nil && a.number != b.number {
			return false
		}
		return w.mayBeSameContainer(a, b)
	}
	return false
}

// isHeldBy reports whether p has the type of a parameter of a generic struct, and so cannot
// be such a struct itself. The elements of s.items, for a Stack[T], are not of type Stack[T].
func (w *World) isHeldBy(p place, owner string) bool {
	l := p.location
	for l.parent != nil && l.kind != field {
		l = l.parent
	}
	return p.typ == anyType && l.kind == field && w.fields[l.pos].owner == owner && strings.HasSuffix(w.fields[l.pos].typ, anyType)
}

// isAnywhere reports whether l is just what some pointer points to.
func isAnywhere(l *location) bool {
	return l.kind == target || l.kind == pooledRoot || l.kind == unknownRoot
}

// mayBeSameObject is for two structs of one type. They differ only if their names show it.
func (w *World) mayBeSameObject(a, b *location) bool {
	switch {
	case a == b || isAnywhere(a) || isAnywhere(b):
		return true
	case a.kind == element && b.kind == element:
		return w.mayAlias(place{a, anyType}, place{b, anyType})
	case a.kind == field && b.kind == field && a.pos == b.pos:
		return w.mayBeSameObject(a.parent, b.parent)
	}
	return false
}

// mayBeSameContainer is for two elements. The slices in two different fields are taken to have different arrays.
func (w *World) mayBeSameContainer(a, b place) bool {
	holder := func(l *location) *location {
		if l.parent.kind == target {
			return l.parent.parent
		}
		return l.parent
	}
	x, y := holder(a.location), holder(b.location)
	hasName := func(l *location) bool { return l.kind == field || l.kind == globalRoot || l.kind == element }
	switch {
	case x == y:
		return true
	case !hasName(x) || !hasName(y):
		return a.typ == b.typ || a.typ == anyType || b.typ == anyType
	case x.kind == element && y.kind == element:
		return w.mayBeSameContainer(place{x, anyType}, place{y, anyType})
	}
	return w.mayAlias(place{x, ""}, place{y, ""})
}

// mayBePointedTo reports whether a pointer can lead to a place. For a field or variable that
// is not a struct, that takes an & in its package or, if it is exported, in any.
func (w *World) mayBePointedTo(p place) bool {
	if p.kind != field && p.kind != globalRoot || strings.HasPrefix(p.typ, "struct") {
		return true
	}
	taken, known := w.addressTaken[p.pos]
	if known {
		return taken
	}
	d := w.decls.DeclAt(p.pos)
	names := d.Names
	if p.kind == field {
		names = []string{w.fields[p.pos].name}
	}
	taken = slices.ContainsFunc(names, func(name string) bool {
		return token.IsExported(name) || anySyntax(d.Package, name, func(n ast.Node) bool { return takesAddress(n, name) })
	})
	w.addressTaken[p.pos] = taken
	return taken
}

// takesAddress reports whether n is "&x.name", or "x.name.M", where M may have a pointer receiver.
func takesAddress(n ast.Node, name string) bool {
	switch n := n.(type) {
	case *ast.UnaryExpr:
		return n.Op == token.AND && selectedName(n.X) == name
	case *ast.SelectorExpr:
		return selectedName(n.X) == name
	}
	return false
}

func selectedName(e ast.Expr) string {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	}
	return ""
}
