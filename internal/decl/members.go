package decl

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// A Name is that of a function, method, type, field or variable.
type Name struct {
	// Package is the path that symbols have.
	Package string
	// Local is "F", "T.M", "(*T).M", "T.field" or "variable".
	Local string
}

func (n Name) String() string { return n.Package + "." + n.Local }

// FuncName returns the name of a function or method, spelt as in its symbol.
func FuncName(obj *types.Func) Name {
	name := Name{Local: obj.Name()}
	if obj.Pkg() != nil {
		name.Package = obj.Pkg().Path()
	}
	if recv := obj.Signature().Recv(); recv != nil {
		typ, pointer := TypeName(recv.Type())
		if pointer {
			typ.Local = "(*" + typ.Local + ")"
		}
		name.Local = typ.Local + "." + obj.Name()
	}
	return name
}

// TypeName returns the name of T or *T, which is empty if T has none.
func TypeName(typ types.Type) (name Name, pointer bool) {
	if p, ok := types.Unalias(typ).(*types.Pointer); ok {
		typ, pointer = p.Elem(), true
	}
	if named, ok := types.Unalias(typ).(*types.Named); ok {
		name.Local = named.Obj().Name()
		if named.Obj().Pkg() != nil {
			name.Package = named.Obj().Pkg().Path()
		}
	}
	return name, pointer
}

// A Member is a field or method that can be selected from a type.
type Member struct {
	// Name is "T.x" or "(*T).x", where T is the type that declares it. That is another
	// type where the member is promoted from an embedded field.
	Name Name
	// Object is a *types.Var for a field, and a *types.Func for a method.
	Object types.Object
	// Promoted marks the member of an embedded field.
	Promoted bool
}

// IsFunc reports whether m has code: it is neither a field nor the method of an interface.
func (m Member) IsFunc() bool {
	method, ok := m.Object.(*types.Func)
	return ok && !types.IsInterface(method.Signature().Recv().Type())
}

// Member returns what x.name selects, where x is a variable of p's type typ.
// It has no Object if there is no such member.
func (p *Package) Member(typ, name string) (Member, error) {
	members, err := p.members(typ, []string{name})
	return members[name], err
}

// Members returns all that can be selected from a variable of p's type typ, through
// aliases and embedded fields. With an error, it returns what could be worked out.
func (p *Package) Members(typ string) (map[string]Member, error) {
	return p.members(typ, p.memberNames(typ))
}

// memberNames returns at least the names that can be selected from a type.
func (p *Package) memberNames(typ string) (names []string) {
	// With nothing selected, a subset has little but the type, and those that it embeds or stands for.
	s := newSubset(nil)
	s.include(p.Decl(typ))
	for _, d := range s.types {
		for key := range d.Package.index {
			if strings.HasPrefix(key, ".") && d.Package.Decl(d.Names[0]+key) != nil {
				names = append(names, key[1:])
			}
		}
		if members := membersOf(d.typeSpec().Type); members != nil {
			for _, member := range members.List {
				for _, name := range member.Names {
					names = append(names, name.Name)
				}
			}
		}
	}
	names = append(names, "Error")
	slices.Sort(names)
	return slices.Compact(names)
}

func (p *Package) members(typ string, names []string) (map[string]Member, error) {
	if p.TypeSpec(typ) == nil {
		return nil, p.Err()
	}
	s := newSubset(nil)
	s.include(p.Decl(typ))
	for _, name := range names {
		s.selects(name)
	}
	checked := s.check(p)
	obj := checked.Package.Scope().Lookup(typ)
	if obj == nil {
		return nil, checked.Err
	}
	members := map[string]Member{}
	for _, name := range names {
		// An unexported name belongs to the package that declares it.
		for _, pkg := range checked.packages {
			found, path, _ := types.LookupFieldOrMethod(obj.Type(), true, pkg, name)
			if found != nil {
				members[name] = Member{p.World.MemberName(found), found, len(path) > 1}
				break
			}
		}
	}
	return members, checked.Err
}

// MemberName names a field or method after the declaration that holds it.
func (w *World) MemberName(obj types.Object) Name {
	method, isMethod := obj.(*types.Func)
	d := w.DeclAt(obj.Pos())
	if isMethod && (d == nil || !types.IsInterface(method.Signature().Recv().Type())) {
		return FuncName(method)
	}
	if d == nil {
		return Name{Local: obj.Name()}
	}
	return Name{d.Package.LinkPath, d.Names[0] + "." + obj.Name()}
}

// An Implementation is the method that a type has for one of an interface.
type Implementation struct {
	// Method is that of an embedded type where the Type has none of its own.
	Type, Method Name
	// Abstract marks the method of an embedded interface.
	Abstract bool
	// OfFunc marks a method whose receiver is a function.
	OfFunc bool
}

// Implementations returns those of p's types for the method "T.M" of an interface in home.
func (p *Package) Implementations(home *Package, method string) (found []Implementation) {
	p.load()
	mayDeclareTypes := func(c *chunk) bool { return c.start == 0 || c.file.src[c.start] == 't' }
	for _, name := range slices.Sorted(maps.Keys(p.index)) {
		if !slices.ContainsFunc(p.index[name], mayDeclareTypes) {
			continue
		}
		if impl, ok := p.Implementation(name, home, method); ok {
			found = append(found, impl)
		}
	}
	return found
}

// Implementation returns the method that one of p's types, or a pointer to it, has for
// "T.M" in home, if it implements T. Where types are generic or cannot be checked, as
// under cgo, methods with the right names and numbers of parameters are taken to do so.
func (p *Package) Implementation(name string, home *Package, method string) (impl Implementation, ok bool) {
	owner, method, _ := strings.Cut(method, ".")
	spec := p.TypeSpec(name)
	if spec == nil || spec.Assign.IsValid() || home.TypeSpec(owner) == nil || p.Decl(name+"."+method) == nil && !mayEmbed(spec.Type) {
		return impl, false
	}
	// Both go in one subset, so that their types compare.
	s := newSubset(nil)
	s.include(home.Decl(owner))
	s.include(p.Decl(name))
	for _, member := range home.memberNames(owner) {
		s.selects(member)
	}
	checked := s.check(p, home)
	i := slices.IndexFunc(checked.packages, func(pkg *types.Package) bool { return pkg.Path() == home.LinkPath })
	concrete, abstract := checked.Package.Scope().Lookup(name), checked.packages[i].Scope().Lookup(owner)
	if concrete == nil || abstract == nil || types.IsInterface(concrete.Type()) || !types.IsInterface(abstract.Type()) {
		return impl, false
	}
	inexact := checked.Err != nil || spec.TypeParams != nil || home.TypeSpec(owner).TypeParams != nil
	for wanted := range abstract.Type().Underlying().(*types.Interface).Methods() {
		obj, _, _ := types.LookupFieldOrMethod(concrete.Type(), true, wanted.Pkg(), wanted.Name())
		has, ok := obj.(*types.Func)
		if !ok || !signaturesMatch(has.Signature(), wanted.Signature(), inexact) {
			return Implementation{}, false
		}
		if wanted.Name() == method {
			receiver := has.Signature().Recv().Type()
			_, ofFunc := receiver.Underlying().(*types.Signature)
			impl = Implementation{Name{p.LinkPath, name}, FuncName(has), types.IsInterface(receiver), ofFunc}
		}
	}
	return impl, impl.Method.Local != ""
}

func mayEmbed(typ ast.Expr) bool {
	switch typ := ast.Unparen(typ).(type) {
	case *ast.StructType:
		return slices.ContainsFunc(typ.Fields.List, func(f *ast.Field) bool { return f.Names == nil })
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr, *ast.IndexListExpr:
		return true
	}
	return false
}

func signaturesMatch(a, b *types.Signature, inexact bool) bool {
	return types.Identical(a, b) || inexact && a.Params().Len() == b.Params().Len() && a.Results().Len() == b.Results().Len()
}
