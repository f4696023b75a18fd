package decl

import (
	"errors"
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strconv"
)

// A subset is the declarations that one declaration needs to be type-checked.
//
// Finding them takes no types: every identifier brings in the declaration of that
// name, and every selector ".x" brings in each method and field called x of the
// types that are in the subset. A local name can bring in a namesake, which does no harm.
type subset struct {
	// own is the declaration whose body is wanted. It may be nil.
	own      *Decl
	included map[*Decl]bool
	// decls has the included declarations of each file, and files has the files of each package.
	decls map[*file][]ast.Decl
	files map[*Package][]*file
	types []*Decl

	selected map[string]bool
	// selectors has the keys of selected, in a fixed order.
	selectors []string
	// waiting has what to do if a name turns out to be selected.
	waiting map[string][]func()
	// everyField is set once a constant may depend on the size of a type.
	everyField bool

	imported map[*ast.ImportSpec]bool
	// unread are the bodies and literals whose names were not followed. Errors in them mean nothing.
	unread []ast.Node
	err    error
}

// sizeOfAType stands among the selectors for unsafe.Sizeof and its like.
const sizeOfAType = "()"

func newSubset(own *Decl) *subset {
	s := &subset{
		own: own, included: map[*Decl]bool{}, decls: map[*file][]ast.Decl{}, files: map[*Package][]*file{},
		selected: map[string]bool{}, waiting: map[string][]func(){}, imported: map[*ast.ImportSpec]bool{},
	}
	// The interface error is built in, so it cannot lose its method as the others do.
	s.selects("Error")
	s.include(own)
	return s
}

func (s *subset) include(d *Decl) {
	if d == nil || s.included[d] {
		return
	}
	s.included[d] = true
	if d.chunk.err != nil {
		s.err = errors.Join(s.err, d.chunk.err)
		return
	}
	f, syntax := d.chunk.file, d.Syntax
	if d != s.own {
		syntax = outline(syntax)
	}
	s.add(f, syntax)
	spec := d.typeSpec()
	if spec == nil {
		s.follow(f, syntax, d == s.own)
		return
	}
	s.types = append(s.types, d)
	for _, name := range s.selectors {
		s.include(d.Package.Decl(spec.Name.Name + "." + name))
	}
	s.followType(f, spec)
}

func (s *subset) add(f *file, syntax ast.Decl) {
	if s.decls[f] == nil {
		s.files[f.pkg] = append(s.files[f.pkg], f)
	}
	s.decls[f] = append(s.decls[f], syntax)
}

// outline returns a declaration without the parts that have no bearing on its type.
func outline(syntax ast.Decl) ast.Decl {
	switch syntax := syntax.(type) {
	case *ast.FuncDecl:
		short := *syntax
		short.Body = nil
		return &short
	case *ast.GenDecl:
		if syntax.Tok != token.VAR {
			break
		}
		short := *syntax.Specs[0].(*ast.ValueSpec)
		if short.Type != nil {
			short.Values = nil
		} else if len(short.Values) == 1 {
			short.Values = []ast.Expr{outlineValue(short.Values[0])}
		}
		return &ast.GenDecl{TokPos: syntax.TokPos, Tok: token.VAR, Specs: []ast.Spec{&short}}
	}
	return syntax
}

func outlineValue(value ast.Expr) ast.Expr {
	switch value := value.(type) {
	case *ast.UnaryExpr:
		return &ast.UnaryExpr{OpPos: value.OpPos, Op: value.Op, X: outlineValue(value.X)}
	case *ast.CompositeLit:
		if !countsElements(value) {
			return &ast.CompositeLit{Type: value.Type, Lbrace: value.Lbrace, Rbrace: value.Rbrace}
		}
	}
	return value
}

// countsElements reports whether the type of a literal depends on its elements, as in [...]int{1, 2}.
func countsElements(literal *ast.CompositeLit) bool {
	array, ok := literal.Type.(*ast.ArrayType)
	if ok {
		_, ok = array.Len.(*ast.Ellipsis)
	}
	return ok
}

// followType includes what a type declaration refers to. The type of a field or
// interface method waits until something selects its name.
func (s *subset) followType(f *file, spec *ast.TypeSpec) {
	if spec.TypeParams != nil {
		s.follow(f, spec.TypeParams, false)
	}
	members := membersOf(spec.Type)
	if members == nil {
		s.follow(f, spec.Type, false)
		return
	}
	_, isStruct := spec.Type.(*ast.StructType)
	for _, member := range members.List {
		follow := func() { s.follow(f, member.Type, false) }
		if member.Names == nil {
			follow()
		}
		for _, name := range member.Names {
			s.whenSelected(name.Name, follow)
		}
		if isStruct {
			s.whenSelected(sizeOfAType, follow)
		}
	}
}

// membersOf returns the fields of a struct, the methods of an interface, or nil.
func membersOf(typ ast.Node) *ast.FieldList {
	switch typ := typ.(type) {
	case *ast.StructType:
		return typ.Fields
	case *ast.InterfaceType:
		return typ.Methods
	}
	return nil
}

// follow includes what syntax refers to. Unless it is part of the own declaration,
// only its type matters, and function bodies and the elements of literals are passed over.
func (s *subset) follow(f *file, syntax ast.Node, own bool) {
	ast.Inspect(syntax, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.StructType, *ast.InterfaceType:
			// A type without a name keeps all its members, and so must those that it is compared with.
			for _, member := range membersOf(n).List {
				for _, name := range member.Names {
					s.selects(name.Name)
				}
			}
		case *ast.Field:
			s.follow(f, n.Type, own)
			return false
		case *ast.BlockStmt:
			if !own {
				s.unread = append(s.unread, n)
			}
			return own
		case *ast.CompositeLit:
			if !own {
				s.followLiteral(f, n)
			}
			return own
		case *ast.KeyValueExpr:
			if key, ok := n.Key.(*ast.Ident); ok {
				s.selects(key.Name)
			}
		case *ast.SelectorExpr:
			s.followSelector(f, n, own)
			return false
		case *ast.Ident:
			s.include(f.pkg.Decl(n.Name))
			f.readImports()
			for _, dot := range f.dots {
				s.includeImported(f, dot, n.Name)
			}
		}
		return true
	})
}

// followLiteral includes what it takes to know the type of a composite literal.
func (s *subset) followLiteral(f *file, literal *ast.CompositeLit) {
	s.follow(f, literal.Type, false)
	for _, element := range literal.Elts {
		if keyed, ok := element.(*ast.KeyValueExpr); ok && countsElements(literal) {
			s.follow(f, keyed.Key, false)
			element = keyed.Value
		}
		s.unread = append(s.unread, element)
	}
}

func (s *subset) followSelector(f *file, e *ast.SelectorExpr, own bool) {
	name := e.Sel.Name
	if x, ok := e.X.(*ast.Ident); ok {
		f.readImports()
		if spec, ok := f.imports[x.Name]; ok {
			s.includeImported(f, spec, name)
		}
	}
	s.selects(name)
	s.follow(f, e.X, own)
}

func (s *subset) includeImported(f *file, spec importSpec, name string) {
	if !s.imported[spec.syntax] {
		s.imported[spec.syntax] = true
		s.add(f, &ast.GenDecl{TokPos: spec.syntax.Pos(), Tok: token.IMPORT, Specs: []ast.Spec{spec.syntax}})
	}
	if spec.path == "unsafe" {
		if name == "Sizeof" || name == "Offsetof" || name == "Alignof" {
			s.everyField = true
			s.selects(sizeOfAType)
		}
	} else if pkg := f.pkg.Import(spec.path); pkg != nil && token.IsExported(name) {
		s.include(pkg.Decl(name))
	}
}

func (s *subset) whenSelected(name string, do func()) {
	if s.selected[name] {
		do()
	} else {
		s.waiting[name] = append(s.waiting[name], do)
	}
}

// selects records that a field or method called name is used.
func (s *subset) selects(name string) {
	if s.selected[name] {
		return
	}
	s.selected[name] = true
	s.selectors = append(s.selectors, name)
	for _, do := range s.waiting[name] {
		do()
	}
	for _, d := range s.types {
		s.include(d.Package.Decl(d.Names[0] + "." + name))
	}
}

// syntaxOf returns the file that go/types is given in place of f.
func (s *subset) syntaxOf(f *file) *ast.File {
	f.chunks[0].parse()
	header := f.chunks[0].syntax
	part := &ast.File{Name: header.Name, Package: header.Package, FileStart: header.FileStart, FileEnd: header.FileEnd}
	for _, syntax := range s.decls[f] {
		if group, ok := syntax.(*ast.GenDecl); ok && group.Tok == token.TYPE {
			syntax = &ast.GenDecl{TokPos: group.TokPos, Tok: token.TYPE, Specs: []ast.Spec{s.prune(group.Specs[0].(*ast.TypeSpec))}}
		}
		part.Decls = append(part.Decls, syntax)
	}
	return part
}

// prune returns a type without what nothing selects. An interface loses such methods,
// as do the types that implement it. A field keeps its place, and gets an empty type:
//
//	type conn struct { out bytes.Buffer; server *Server }  // as written
//	type conn struct { out bytes.Buffer; server struct{} } // if only .out is used
func (s *subset) prune(spec *ast.TypeSpec) *ast.TypeSpec {
	members := membersOf(spec.Type)
	_, isStruct := spec.Type.(*ast.StructType)
	if members == nil || isStruct && s.everyField {
		return spec
	}
	kept := &ast.FieldList{Opening: members.Opening, Closing: members.Closing}
	for _, member := range members.List {
		switch {
		case member.Names == nil || slices.ContainsFunc(member.Names, func(name *ast.Ident) bool { return s.selected[name.Name] }):
			kept.List = append(kept.List, member)
		case isStruct:
			empty := &ast.StructType{Struct: member.Type.Pos(), Fields: &ast.FieldList{Closing: member.Type.Pos()}}
			kept.List = append(kept.List, &ast.Field{Names: member.Names, Type: empty, Tag: member.Tag})
		}
	}
	pruned := *spec
	if isStruct {
		pruned.Type = &ast.StructType{Struct: spec.Type.Pos(), Fields: kept}
	} else {
		pruned.Type = &ast.InterfaceType{Interface: spec.Type.Pos(), Methods: kept}
	}
	return &pruned
}

type importSpec struct {
	syntax *ast.ImportSpec
	path   string
}

func (f *file) readImports() {
	if f.imports != nil {
		return
	}
	f.imports = map[string]importSpec{}
	f.chunks[0].parse()
	for _, syntax := range f.chunks[0].syntax.Imports {
		importPath, err := strconv.Unquote(syntax.Path.Value)
		if err != nil {
			continue // Each use of the package is then an error.
		}
		spec := importSpec{syntax, importPath}
		switch pkg := f.pkg.Import(importPath); {
		case syntax.Name != nil && syntax.Name.Name == ".":
			f.dots = append(f.dots, spec)
		case syntax.Name != nil:
			f.imports[syntax.Name.Name] = spec
		case pkg == nil || pkg.Std && path.Base(importPath) != "v2":
			// This saves reading a file of each import.
			f.imports[path.Base(importPath)] = spec
		default:
			f.imports[pkg.declaredName()] = spec
		}
	}
}
