package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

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
	if p.types == nil {
		p.types = []string{}
		for _, name := range slices.Sorted(maps.Keys(p.index)) {
			if slices.ContainsFunc(p.index[name], (*chunk).mayDeclareTypes) && p.typeSpec(name) != nil {
				p.types = append(p.types, name)
			}
		}
	}
	for _, name := range p.types {
		if impl, ok := p.Implementation(name, home, method); ok {
			found = append(found, impl)
		}
	}
	return found
}

func (c *chunk) mayDeclareTypes() bool { return c.start == 0 || c.file.src[c.start] == 't' }

func (p *Package) typeSpec(name string) *ast.TypeSpec {
	if d := p.lookup(name); d != nil {
		if group, ok := d.syntax.(*ast.GenDecl); ok && group.Tok == token.TYPE {
			return group.Specs[0].(*ast.TypeSpec)
		}
	}
	return nil
}

// Implementation returns the method that one of p's types, or a pointer to it, has
// for "T.M" in home, if it implements T.
func (p *Package) Implementation(name string, home *Package, method string) (impl Implementation, ok bool) {
	owner, method, _ := strings.Cut(method, ".")
	spec := p.typeSpec(name)
	if spec == nil || spec.Assign.IsValid() || home.typeSpec(owner) == nil || p.lookup(name+"."+method) == nil && !mayEmbed(spec.Type) {
		return impl, false
	}
	// Both go in one slice, so that their types compare.
	s := newSlice(p.lookup(name))
	s.selects(anyTypeParam)
	s.include(home.lookup(owner))
	s.include(s.decl)
	concrete, abstract := s.checkPackage(p).Scope().Lookup(name), s.checkPackage(home).Scope().Lookup(owner)
	if concrete == nil || abstract == nil || types.IsInterface(concrete.Type()) || !types.IsInterface(abstract.Type()) {
		return impl, false
	}
	generic := spec.TypeParams != nil || home.typeSpec(owner).TypeParams != nil
	for wanted := range abstract.Type().Underlying().(*types.Interface).Methods() {
		obj, _, _ := types.LookupFieldOrMethod(concrete.Type(), true, wanted.Pkg(), wanted.Name())
		has, ok := obj.(*types.Func)
		if !ok || !fits(has.Signature(), wanted.Signature(), generic) {
			return impl, false
		}
		if wanted.Name() == method {
			impl = Implementation{Name{p.LinkPath, name}, nameOf(has), isAbstract(has), is[*types.Signature](has.Signature().Recv().Type())}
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

// fits errs toward yes where the types have parameters.
func fits(a, b *types.Signature, generic bool) bool {
	return types.Identical(a, b) || generic && a.Params().Len() == b.Params().Len() && a.Results().Len() == b.Results().Len()
}
