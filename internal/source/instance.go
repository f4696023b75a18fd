package source

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

// Instance returns an expression that instantiates the generic function f of p, such
// as "(*Map[int, int]).Get". It fails where it cannot be sure to meet a constraint.
func (p *Package) Instance(f *Func) (string, bool) {
	decl, ok := f.Syntax.(*ast.FuncDecl)
	// The parser of Go 1.26 drops the type parameters of a method.
	if !ok || decl.Type.TypeParams == nil && decl.Type.Params.Opening > decl.Name.End()+1 {
		return "", false
	}
	own, ok := p.typeArgs(decl.Type.TypeParams)
	typeName, _, isMethod := strings.Cut(sym.PlainName(f.Name), ".")
	if !isMethod || !ok {
		return decl.Name.Name + own, ok
	}
	spec := p.typeSpec(typeName)
	if spec == nil {
		return "", false
	}
	args, ok := p.typeArgs(spec.TypeParams)
	return "(*" + typeName + args + ")." + decl.Name.Name + own, ok
}

func (p *Package) typeSpec(name string) *ast.TypeSpec {
	for _, f := range p.Files {
		src, _ := f.Read()
		if !bytes.Contains(src, []byte(name)) {
			continue
		}
		tree, _ := parser.ParseFile(token.NewFileSet(), "", src, parser.SkipObjectResolution|parser.AllErrors)
		for _, decl := range tree.Decls {
			for i := 0; isTypeDecl(decl) && i < len(decl.(*ast.GenDecl).Specs); i++ {
				if spec := decl.(*ast.GenDecl).Specs[i].(*ast.TypeSpec); spec.Name.Name == name {
					return spec
				}
			}
		}
	}
	return nil
}

func isTypeDecl(decl ast.Decl) bool {
	d, ok := decl.(*ast.GenDecl)
	return ok && d.Tok == token.TYPE
}

// typeArgs returns arguments for a list of type parameters, in brackets.
func (p *Package) typeArgs(params *ast.FieldList) (string, bool) {
	if params == nil {
		return "", true
	}
	c := chooser{p, map[string]ast.Expr{}, 0}
	for _, field := range params.List {
		for _, name := range field.Names {
			c.constraints[name.Name] = field.Type
		}
	}
	var args []string
	for _, field := range params.List {
		args = append(args, slices.Repeat([]string{c.meeting(field.Type)}, len(field.Names))...)
	}
	return "[" + strings.Join(args, ", ") + "]", !slices.Contains(args, "")
}

// A chooser picks types by syntax alone. Its methods return "" where they cannot.
type chooser struct {
	pkg         *Package
	constraints map[string]ast.Expr
	// depth ends the search where a constraint mentions its own parameter.
	depth int
}

// meeting returns a type that meets a constraint.
func (c chooser) meeting(constraint ast.Expr) string {
	if c.depth++; c.depth > 10 {
		return ""
	}
	switch e := ast.Unparen(constraint).(type) {
	case *ast.BinaryExpr:
		return c.meeting(e.X)
	case *ast.UnaryExpr:
		return c.spell(e.X)
	case *ast.SelectorExpr:
		if from, _ := e.X.(*ast.Ident); from != nil && (from.Name == "cmp" || from.Name == "constraints") {
			return map[string]string{"Ordered": "int", "Integer": "int", "Signed": "int", "Unsigned": "uint", "Float": "float64"}[e.Sel.Name]
		}
		return ""
	case *ast.InterfaceType:
		if list := e.Methods.List; len(list) == 0 {
			return "int"
		} else if len(list) == 1 && list[0].Names == nil {
			return c.meeting(list[0].Type)
		}
		return ""
	case *ast.Ident:
		spec := c.pkg.typeSpec(e.Name)
		switch {
		case spec == nil && (e.Name == "any" || e.Name == "comparable"):
			return "int"
		case spec == nil || hasOnlyMethods(spec.Type):
			return e.Name
		}
		if _, isInterface := spec.Type.(*ast.InterfaceType); isInterface || spec.Assign.IsValid() {
			return chooser{pkg: c.pkg, depth: c.depth}.meeting(spec.Type)
		}
		return ""
	}
	return c.spell(constraint)
}

// hasOnlyMethods reports whether e is an interface that is a type, and so meets itself.
func hasOnlyMethods(e ast.Expr) bool {
	typ, ok := e.(*ast.InterfaceType)
	return ok && !slices.ContainsFunc(typ.Methods.List, func(f *ast.Field) bool { return f.Names == nil })
}

// spell writes a type, with a choice in place of each type parameter.
func (c chooser) spell(typ ast.Expr) string {
	before := func(prefix string, element ast.Expr) string {
		if text := c.spell(element); text != "" {
			return prefix + text
		}
		return ""
	}
	switch e := ast.Unparen(typ).(type) {
	case *ast.Ident:
		if constraint := c.constraints[e.Name]; constraint != nil {
			return c.meeting(constraint)
		}
		return e.Name
	case *ast.StarExpr:
		return before("*", e.X)
	case *ast.ArrayType:
		if e.Len == nil {
			return before("[]", e.Elt)
		}
	case *ast.MapType:
		if key := c.spell(e.Key); key != "" {
			return before("map["+key+"]", e.Value)
		}
	}
	return ""
}
