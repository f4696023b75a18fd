package source

import (
	"bytes"
	"go/ast"
	"go/build/constraint"
	"go/token"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

// This file follows names from one package to another, without type checking.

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

// importsAs returns the import paths that name can stand for in f. A package's
// name need not be in its path, so there can be several.
func (f *Parsed) importsAs(name string) []string {
	var likely, others []string
	for _, spec := range f.syntax.Imports {
		switch path, _ := strconv.Unquote(spec.Path.Value); {
		case spec.Name == nil && strings.Contains(path, name), spec.Name != nil && spec.Name.Name == name:
			likely = append(likely, path)
		case spec.Name == nil && name != ".":
			others = append(others, path)
		}
	}
	if likely != nil {
		return likely
	}
	return others
}

// Imports reports whether f imports the package importPath.
func (f *Parsed) Imports(importPath string) bool {
	return slices.ContainsFunc(f.syntax.Imports, func(spec *ast.ImportSpec) bool { return strings.Trim(spec.Path.Value, "\"`") == importPath })
}

// Mentions yields something for each declaration of f that has the identifier name
// inside it: the generic function or type that it is part of, or else "".
func (f *Parsed) Mentions(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		mentions := func(n ast.Node, declared *ast.Ident) bool {
			for inner := range ast.Preorder(n) {
				if ident, ok := inner.(*ast.Ident); ok && ident != declared && ident.Name == name {
					return true
				}
			}
			return false
		}
		for _, decl := range f.syntax.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && mentions(decl, decl.Name) {
				owner, generic := funcName(decl)
				if owner, _, _ = strings.Cut(sym.PlainName(owner), "."); !generic {
					owner = ""
				}
				if !yield(owner) {
					return
				}
			}
		}
		for spec := range f.specs {
			owner, declared := "", (*ast.Ident)(nil)
			if spec, ok := spec.(*ast.TypeSpec); ok && spec.TypeParams != nil {
				owner, declared = spec.Name.Name, spec.Name
			}
			if mentions(spec, declared) && !yield(owner) {
				return
			}
		}
	}
}

// A Name is a function, type or member, with the import path of its package.
type Name struct{ Package, Name string }

// Files yields the files of the package importPath whose text wanted accepts.
type Files func(importPath string, wanted func(src []byte) bool) iter.Seq[*Parsed]

// A Member is a method or field of a type, as "T.M" of the type that declares it.
type Member struct {
	Name
	// IsFunc is false for a field, and for the method of an interface.
	IsFunc bool
}

// A lead is a type that is reached through an alias or an embedded field.
type lead struct {
	Name
	// noMethods marks the U of "type T U", which keeps its own methods.
	noMethods bool
}

// Members returns by name what can be selected from a type, through aliases and embedded fields.
func (files Files) Members(typ Name) map[string]Member {
	members, seen := map[string]Member{}, map[lead]bool{}
	// A member hides those that are embedded more deeply.
	for level := []lead{{Name: typ}}; len(level) > 0; {
		var embedded []lead
		for ; len(level) > 0; level = level[1:] {
			if t := level[0]; !seen[t] {
				seen[t] = true
				same, below := files.addMembers(t, members)
				level, embedded = append(level, same...), append(embedded, below...)
			}
		}
		level = embedded
	}
	return members
}

// addMembers adds what t declares. It returns the types that t stands for, and those that it embeds.
func (files Files) addMembers(t lead, members map[string]Member) (same, embedded []lead) {
	add := func(member, declared string, isFunc bool) {
		if _, hidden := members[member]; !hidden {
			members[member] = Member{Name{t.Package, declared}, isFunc}
		}
	}
	own := t.Name.Name
	for f := range files(t.Package, func(src []byte) bool { return mayNameType(src, own) }) {
		for _, fn := range f.Funcs {
			for _, name := range []string{fn.Name, fn.Alias} {
				if method, ok := strings.CutPrefix(sym.PlainName(name), own+"."); ok && !t.noMethods {
					add(method, sym.PlainName(fn.Name), true)
				}
			}
		}
		for spec := range f.specs {
			spec, ok := spec.(*ast.TypeSpec)
			if !ok || spec.Name.Name != own {
				continue
			}
			same = append(same, f.leads(spec.Type, t.Package, t.noMethods || !spec.Assign.IsValid())...)
			for _, field := range fieldsOf(spec.Type) {
				for _, name := range field.Names {
					add(name.Name, own+"."+name.Name, false)
				}
				if field.Names == nil {
					embedded = append(embedded, f.leads(field.Type, t.Package, false)...)
				}
			}
		}
	}
	return same, embedded
}

// leads returns the named types that an expression in f, of the package home, can mean.
func (f *Parsed) leads(typ ast.Expr, home string, noMethods bool) (leads []lead) {
	var paths []string
	var name string
	switch typ, _, _ = bareType(typ); typ := typ.(type) {
	case *ast.Ident:
		paths, name = append(f.importsAs("."), home), typ.Name
	case *ast.SelectorExpr:
		if pkg, ok := typ.X.(*ast.Ident); ok {
			paths, name = f.importsAs(pkg.Name), typ.Sel.Name
		}
	}
	for _, path := range paths {
		leads = append(leads, lead{Name{path, name}, noMethods})
	}
	return leads
}

// mayNameType passes over a file that has name only as a package, or inside other words.
func mayNameType(src []byte, name string) bool {
	for found := name != ""; found; {
		if _, src, found = bytes.Cut(src, []byte(name)); len(src) > 0 && strings.IndexByte(" \t[)=/,", src[0]) >= 0 {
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

// CallsInto returns f's calls of the functions of some packages, whose names must
// end their paths. It leaves out those that have only literals as arguments.
func (f *Func) CallsInto(importPaths []string) (calls []ImportedCall) {
	t, paths := f.tree(), map[string]string{}
	for _, spec := range t.syntax.Imports {
		if path, _ := strconv.Unquote(spec.Path.Value); slices.Contains(importPaths, path) && spec.Name != nil {
			paths[spec.Name.Name] = path
		} else if slices.Contains(importPaths, path) {
			paths[path[strings.LastIndexByte(path, '/')+1:]] = path
		}
	}
	for n := range ast.Preorder(f.Syntax) {
		call, ok := n.(*ast.CallExpr)
		if !ok || !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { _, literal := arg.(*ast.BasicLit); return !literal }) {
			continue
		}
		switch fun := ast.Unparen(call.Fun).(type) {
		case *ast.Ident:
			if path := paths["."]; path != "" {
				calls = append(calls, ImportedCall{Name{path, fun.Name}, t.pos(call.Lparen)})
			}
		case *ast.SelectorExpr:
			if pkg, ok := fun.X.(*ast.Ident); ok && paths[pkg.Name] != "" {
				calls = append(calls, ImportedCall{Name{paths[pkg.Name], fun.Sel.Name}, t.pos(call.Lparen)})
			}
		}
	}
	return calls
}

// isIgnored reports whether no build has the file but one with the tag "ignore".
func isIgnored(src []byte) bool {
	for line := range bytes.Lines(src) {
		if bytes.HasPrefix(line, []byte("package ")) {
			break
		}
		if expr, err := constraint.Parse(strings.TrimSpace(strings.TrimPrefix(string(line), "\ufeff"))); err == nil {
			return !canBe(expr, true)
		}
	}
	return false
}

func canBe(expr constraint.Expr, value bool) bool {
	switch e := expr.(type) {
	case *constraint.NotExpr:
		return canBe(e.X, !value)
	case *constraint.AndExpr:
		if value {
			return canBe(e.X, true) && canBe(e.Y, true)
		}
		return canBe(e.X, false) || canBe(e.Y, false)
	case *constraint.OrExpr:
		if value {
			return canBe(e.X, true) || canBe(e.Y, true)
		}
		return canBe(e.X, false) && canBe(e.Y, false)
	}
	return !value || expr.String() != "ignore"
}
