package flow

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"strconv"
)

// A typed is a declaration with the types of its expressions. Types compare only
// within it. An expression whose type could not be worked out has none.
type typed struct {
	*decl
	*World
	types.Info
	// funcs are the function and its literals, in source order.
	funcs    []*Func
	bySyntax map[ast.Node]*Func
	vars     map[*types.Var]*variable
	// sized says that a constant may come from the size of a type, of which a slice has only a part.
	sized bool
}

// A slice is the declarations that one declaration needs to be type-checked. It
// has only those fields and methods whose names that one uses, as the rest of a
// large struct can lead to most of a program.
type slice struct {
	*typed
	selectors map[string]bool
	// waiting has what to do if a name turns out to be a selector.
	waiting  map[string][]func()
	included map[*decl]bool
	named    []*decl
	files    map[*file]*ast.File
	imported map[*ast.ImportSpec]bool
	packages map[*Package][]*ast.File
	checked  map[*Package]*types.Package
}

// anyTypeParam counts as a selector once a slice has a generic function.
const anyTypeParam = "[]"

func (d *decl) check() *typed {
	if d.typed != nil {
		return d.typed
	}
	s := newSlice(d)
	d.typed = s.typed
	s.include(d)
	s.checkPackage(d.file.pkg)
	d.typed.survey(d.syntax, nil)
	return d.typed
}

func newSlice(d *decl) *slice {
	t := &typed{decl: d, World: d.file.pkg.World, bySyntax: map[ast.Node]*Func{}, vars: map[*types.Var]*variable{}, Info: types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{}, Instances: map[*ast.Ident]types.Instance{},
	}}
	return &slice{
		typed: t, selectors: map[string]bool{}, waiting: map[string][]func(){}, included: map[*decl]bool{}, files: map[*file]*ast.File{},
		imported: map[*ast.ImportSpec]bool{}, packages: map[*Package][]*ast.File{}, checked: map[*Package]*types.Package{},
	}
}

func (s *slice) include(d *decl) {
	if d == nil || s.included[d] {
		return
	}
	s.included[d] = true
	syntax := d.syntax
	if d != s.decl {
		syntax = outline(syntax)
	}
	part := s.part(d.file)
	part.Decls = append(part.Decls, syntax)
	if group, ok := syntax.(*ast.GenDecl); ok && group.Tok == token.TYPE {
		s.named = append(s.named, d)
		for name := range s.selectors {
			s.include(d.file.pkg.lookup(d.names[0] + "." + name))
		}
	}
	s.follow(d.file, syntax, d == s.decl)
}

// part returns the syntax that stands for f in the slice.
func (s *slice) part(f *file) *ast.File {
	if s.files[f] == nil {
		f.header.parse()
		s.files[f] = &ast.File{Name: f.header.syntax.Name, Package: f.header.syntax.Package, FileStart: f.header.syntax.FileStart, FileEnd: f.header.syntax.FileEnd}
		s.packages[f.pkg] = append(s.packages[f.pkg], s.files[f])
	}
	return s.files[f]
}

// outline returns a declaration without the parts that have no bearing on its type.
func outline(syntax ast.Decl) ast.Decl {
	switch syntax := syntax.(type) {
	case *ast.FuncDecl:
		short := *syntax
		short.Body = nil
		return &short
	case *ast.GenDecl:
		if syntax.Tok == token.VAR {
			short := *syntax.Specs[0].(*ast.ValueSpec)
			if short.Type != nil {
				short.Values = nil
			} else if len(short.Values) == 1 {
				short.Values = []ast.Expr{outlineValue(short.Values[0])}
			}
			return &ast.GenDecl{TokPos: syntax.TokPos, Tok: token.VAR, Specs: []ast.Spec{&short}}
		}
	}
	return syntax
}

func outlineValue(value ast.Expr) ast.Expr {
	switch value := value.(type) {
	case *ast.UnaryExpr:
		return &ast.UnaryExpr{OpPos: value.OpPos, Op: value.Op, X: outlineValue(value.X)}
	case *ast.FuncLit:
		return &ast.FuncLit{Type: value.Type, Body: &ast.BlockStmt{Lbrace: value.Body.Lbrace, Rbrace: value.Body.Rbrace}}
	case *ast.CompositeLit:
		if array, ok := value.Type.(*ast.ArrayType); ok {
			if _, counted := array.Len.(*ast.Ellipsis); counted {
				return value
			}
		}
		return &ast.CompositeLit{Type: value.Type, Lbrace: value.Lbrace, Rbrace: value.Rbrace}
	}
	return value
}

// follow includes what syntax refers to. A local name can bring in a namesake, which does no harm.
func (s *slice) follow(f *file, syntax ast.Node, own bool) {
	members := func(list *ast.FieldList) {
		for _, field := range list.List {
			if field.Names == nil {
				s.follow(f, field.Type, own)
			}
			for _, name := range field.Names {
				s.whenSelected(name.Name, func() { s.follow(f, field.Type, own) })
			}
		}
	}
	ast.Inspect(syntax, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.StructType:
			members(n.Fields)
		case *ast.InterfaceType:
			members(n.Methods)
			// Inference fails for a type that lacks a method of its constraint.
			s.whenSelected(anyTypeParam, func() {
				for _, method := range n.Methods.List {
					if method.Names != nil {
						s.selects(method.Names[0].Name)
					}
				}
			})
		case *ast.FuncType:
			if n.TypeParams != nil {
				s.selects(anyTypeParam)
			}
			return true
		case *ast.Field:
			s.follow(f, n.Type, own)
		case *ast.BlockStmt:
			return own
		case *ast.KeyValueExpr:
			if key, ok := n.Key.(*ast.Ident); ok && own {
				s.selects(key.Name)
			}
			return true
		case *ast.SelectorExpr:
			s.followSelector(f, n, own)
		case *ast.Ident:
			s.include(f.pkg.lookup(n.Name))
			f.readImports()
			for _, dot := range f.dots {
				s.includeImported(f, dot, n.Name)
			}
		default:
			return true
		}
		return false
	})
}

func (s *slice) followSelector(f *file, e *ast.SelectorExpr, own bool) {
	name := e.Sel.Name
	s.sized = s.sized || name == "Sizeof" || name == "Offsetof" || name == "Alignof"
	if x, ok := e.X.(*ast.Ident); ok {
		if spec, ok := f.importNamed(x.Name); ok {
			s.includeImported(f, spec, name)
		}
	}
	s.selects(name)
	s.follow(f, e.X, own)
}

func (s *slice) includeImported(f *file, spec importSpec, name string) {
	if !s.imported[spec.syntax] {
		part := s.part(f)
		s.imported[spec.syntax] = true
		part.Decls = append(part.Decls, &ast.GenDecl{TokPos: spec.syntax.Pos(), Tok: token.IMPORT, Specs: []ast.Spec{spec.syntax}})
	}
	if pkg := f.pkg.Import(spec.path); pkg != nil && spec.path != "unsafe" && token.IsExported(name) {
		s.include(pkg.lookup(name))
	}
}

func (s *slice) whenSelected(name string, do func()) {
	if s.selectors[name] {
		do()
	} else {
		s.waiting[name] = append(s.waiting[name], do)
	}
}

func (s *slice) selects(name string) {
	if s.selectors[name] {
		return
	}
	s.selectors[name] = true
	for _, do := range s.waiting[name] {
		do()
	}
	for _, d := range s.named {
		s.include(d.file.pkg.lookup(d.names[0] + "." + name))
	}
}

func (f *file) readImports() {
	if f.imports != nil {
		return
	}
	f.imports = map[string]importSpec{}
	f.header.parse()
	for _, syntax := range f.header.syntax.Imports {
		spec := importSpec{syntax: syntax}
		spec.path, _ = strconv.Unquote(syntax.Path.Value)
		switch pkg := f.pkg.Import(spec.path); {
		case syntax.Name != nil && syntax.Name.Name == ".":
			f.dots = append(f.dots, spec)
		case syntax.Name != nil:
			f.imports[syntax.Name.Name] = spec
		case pkg == nil || pkg.Std && path.Base(spec.path) != "v2":
			f.imports[path.Base(spec.path)] = spec
		default:
			f.imports[pkg.declaredName()] = spec
		}
	}
}

func (f *file) importNamed(name string) (importSpec, bool) {
	f.readImports()
	spec, ok := f.imports[name]
	return spec, ok
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

func (s *slice) checkPackage(p *Package) (checked *types.Package) {
	if s.checked[p] != nil {
		return s.checked[p]
	}
	checked = types.NewPackage(p.LinkPath, p.declaredName())
	s.checked[p] = checked
	// A slice has errors by design: the fields that it leaves out have undefined types.
	config := types.Config{Sizes: s.sizes, Error: func(error) {}, Importer: importerFunc(func(path string) (*types.Package, error) {
		if path == "unsafe" {
			return types.Unsafe, nil
		}
		if imported := p.Import(path); imported != nil {
			return s.checkPackage(imported), nil
		}
		return nil, errors.ErrUnsupported
	})}
	var info *types.Info
	if p == s.file.pkg {
		info = &s.Info
	}
	// go/types is not proof against every broken program. What it has recorded by then stands.
	defer func() { _ = recover() }()
	_ = types.NewChecker(&config, s.fset, checked, info).Files(s.packages[p])
	return checked
}

// typeOf never returns nil.
func (t *typed) typeOf(e ast.Expr) types.Type {
	if typ := t.TypeOf(e); typ != nil {
		return typ
	}
	return types.Typ[types.Invalid]
}

// core returns the underlying type, and for a type parameter that of the first type in its constraint.
func core(typ types.Type) types.Type {
	if param, ok := types.Unalias(typ).(*types.TypeParam); ok {
		if constraint, ok := param.Underlying().(*types.Interface); ok {
			for embedded := range constraint.EmbeddedTypes() {
				if union, ok := embedded.(*types.Union); ok {
					embedded = union.Term(0).Type()
				}
				return embedded.Underlying()
			}
		}
	}
	return typ.Underlying()
}

func is[T types.Type](typ types.Type) bool {
	_, ok := core(typ).(T)
	return ok
}

// builtin returns the name of the built-in function that e calls, or "".
func (t *typed) builtin(e ast.Expr) string {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		if b, ok := t.objectOf(call.Fun).(*types.Builtin); ok {
			return b.Name()
		}
	}
	return ""
}

// objectOf returns what a name, or the selector of an expression, refers to, or nil.
func (t *typed) objectOf(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return t.ObjectOf(e)
	case *ast.SelectorExpr:
		return t.Uses[e.Sel]
	}
	return nil
}

func (t *typed) isNil(e ast.Expr) bool {
	_, ok := t.objectOf(e).(*types.Nil)
	return ok
}

func (t *typed) isConversion(call *ast.CallExpr) bool {
	return t.Types[call.Fun].IsType() && len(call.Args) == 1
}
