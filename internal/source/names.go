package source

import (
	"go/ast"
	"go/token"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

// This file lists the names that a file declares and mentions. It goes by syntax
// alone, so it also serves the files that the build leaves out, which have no types.

// Values returns the variables of f, and the fields and interface methods of its types as "T.M".
func (f *Parsed) Values() (names []string) {
	for spec := range f.specs {
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				names = append(names, name.Name)
			}
		case *ast.TypeSpec:
			for _, field := range fieldsOf(spec.Type) {
				for _, name := range field.Names {
					names = append(names, spec.Name.Name+"."+name.Name)
				}
			}
		}
	}
	return names
}

// specs yields what f declares, but for functions and constants.
func (f *Parsed) specs(yield func(ast.Spec) bool) {
	for _, decl := range f.syntax.Decls {
		if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok != token.CONST {
			for _, spec := range decl.Specs {
				if !yield(spec) {
					return
				}
			}
		}
	}
}

func fieldsOf(typ ast.Expr) []*ast.Field {
	switch typ := ast.Unparen(typ).(type) {
	case *ast.StructType:
		return typ.Fields.List
	case *ast.InterfaceType:
		return typ.Methods.List
	}
	return nil
}

// Imports reports whether f imports the package with a path.
func (f *Parsed) Imports(path string) bool {
	return slices.ContainsFunc(f.syntax.Imports, func(spec *ast.ImportSpec) bool { return importPath(spec) == path })
}

// A Name is a function, type or member, with the import path of its package.
type Name struct{ Package, Name string }

// Mentions yields something for each declaration of f that has the identifier name
// inside it: the generic function or type that it is part of, or else "". So it shows
// whether generic code is used from ordinary code, or only from other generic code.
func (f *Parsed) Mentions(name string) iter.Seq[string] {
	var owners []string
	for _, decl := range f.syntax.Decls {
		if decl, ok := decl.(*ast.FuncDecl); ok && mentions(decl, name, decl.Name) {
			if declared, generic := funcName(decl); generic {
				owners = append(owners, sym.Owner(declared))
			} else {
				owners = append(owners, "")
			}
		}
	}
	for spec := range f.specs {
		typ, isType := spec.(*ast.TypeSpec)
		switch generic := isType && typ.TypeParams != nil; {
		case generic && mentions(typ, name, typ.Name):
			owners = append(owners, typ.Name.Name)
		case !generic && mentions(spec, name, nil):
			owners = append(owners, "")
		}
	}
	return slices.Values(owners)
}

// mentions reports whether n has an identifier name, other than the one that it declares.
func mentions(n ast.Node, name string, declared *ast.Ident) bool {
	for inner := range ast.Preorder(n) {
		if ident, ok := inner.(*ast.Ident); ok && ident != declared && ident.Name == name {
			return true
		}
	}
	return false
}

// An ImportedCall is a call that is written as "pkg.F(...)".
type ImportedCall struct {
	Callee Name
	Pos
}

// CallsInto returns f's calls of the functions of some packages, whose names must end
// their paths. It leaves out those that have only literals as arguments, which the
// compiler works out itself.
//
// It is asked about every function that is inlined into a judged one, so it reads the
// file's imports and does not check types.
func (f *Func) CallsInto(importPaths []string) (calls []ImportedCall) {
	byName := map[string]string{}
	for _, spec := range f.file.parsed.syntax.Imports {
		switch imported := importPath(spec); {
		case !slices.Contains(importPaths, imported):
			continue
		case spec.Name != nil:
			byName[spec.Name.Name] = imported
		default:
			byName[path.Base(imported)] = imported
		}
	}
	isComputed := func(arg ast.Expr) bool {
		_, literal := arg.(*ast.BasicLit)
		return !literal
	}
	for n := range ast.Preorder(f.Syntax) {
		call, ok := n.(*ast.CallExpr)
		if !ok || !slices.ContainsFunc(call.Args, isComputed) {
			continue
		}
		var callee Name
		switch fun := ast.Unparen(call.Fun).(type) {
		case *ast.Ident:
			callee = Name{byName["."], fun.Name}
		case *ast.SelectorExpr:
			if pkg, ok := fun.X.(*ast.Ident); ok {
				callee = Name{byName[pkg.Name], fun.Sel.Name}
			}
		}
		if callee.Package != "" {
			calls = append(calls, ImportedCall{callee, f.file.pos(call.Lparen)})
		}
	}
	return calls
}

func importPath(spec *ast.ImportSpec) string { return strings.Trim(spec.Path.Value, "\"`") }
