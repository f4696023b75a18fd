package source

import (
	"go/ast"
	"go/types"
	"slices"
	"sync"

	"github.com/gcgate/gcgate/internal/decl"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A Func is a function that is declared at package level.
type Func struct {
	// Name is "F", "T.M" or "(*T).M". A function literal at package level
	// takes the name of its variable.
	Name string
	// Alias is the name as it is written, where the receiver is an alias.
	Alias string
	// Pos is where the compiler places it.
	Pos
	Span Span
	// Doc is the comment above it, in a file with directives.
	Doc     Span
	Generic bool
	// Bodyless marks a function that is implemented in assembly or by linkname.
	Bodyless bool
	// Literal marks a function literal at package level.
	Literal bool
	// Initialiser marks the result of Package.Initialiser.
	Initialiser bool
	// Test marks a function in a _test.go file.
	Test bool
	// Params are the named receiver and parameters.
	Params []Param
	// Syntax is an *ast.FuncDecl or *ast.FuncLit. It is nil in an outline.
	Syntax ast.Node

	file *file
	// These work out their results once.
	tree   func() *tree
	text   func() map[Pos]string
	locals func() *types.Info
}

// Named returns a function with no syntax, for code that nobody wrote.
func Named(name string, pos Pos) *Func {
	return &Func{Name: name, Pos: pos, tree: func() *tree { return new(tree) }}
}

// A Param is a named receiver or parameter.
type Param struct {
	Name string
	Pos
}

// HasParam reports whether a message about name at pos concerns one of f's own
// parameters, as against a closure's. The column decides where both have one.
func (f *Func) HasParam(name string, pos Pos) bool {
	return slices.ContainsFunc(f.Params, func(p Param) bool {
		if p.Column == 0 || pos.Column == 0 {
			return p.SameLine(pos) && p.Name == name
		}
		return p.Pos == pos
	})
}

// ParamOrResult returns where f's signature declares a variable.
func (f *Func) ParamOrResult(name string) (Pos, bool) {
	typ, _ := partsOf(f.Syntax)
	for _, p := range slices.Concat(f.Params, f.file.params(typ.Results)) {
		if p.Name == name {
			return p.Pos, true
		}
	}
	return Pos{}, false
}

// newFunc returns the function for an *ast.FuncDecl or an *ast.FuncLit.
func (r *file) newFunc(name string, node ast.Node) *Func {
	f := &Func{Name: name, Span: r.span(node), Test: isTest(r.lines.Name()), Syntax: node, file: r}
	f.tree = sync.OnceValue(func() *tree { return newTree(f) })
	f.text = sync.OnceValue(func() map[Pos]string { return r.lineTexts(node) })
	f.locals = sync.OnceValue(func() *types.Info { return decl.Locals(r.fset, node) })
	switch node := node.(type) {
	case *ast.FuncLit:
		f.Pos = r.pos(node.Pos())
		f.Literal = true
		f.Params = r.params(node.Type.Params)
	case *ast.FuncDecl:
		// The compiler places a function at the token after "func".
		f.Pos = r.pos(node.Name.Pos())
		if node.Recv != nil {
			f.Pos = r.pos(node.Recv.Pos())
		}
		if node.Doc != nil {
			f.Doc = r.span(node.Doc)
		}
		_, f.Generic = funcName(node)
		f.Bodyless = node.Body == nil
		f.Params = append(r.params(node.Recv), r.params(node.Type.Params)...)
	}
	return f
}

// params returns the names in a list, which may be nil.
func (r *file) params(list *ast.FieldList) (params []Param) {
	if list == nil {
		return nil
	}
	for _, field := range list.List {
		for _, name := range field.Names {
			params = append(params, Param{name.Name, r.pos(name.Pos())})
		}
	}
	return params
}

// funcName returns "F", "T.M" or "(*T).M", with the receiver as it is written.
func funcName(decl *ast.FuncDecl) (name string, generic bool) {
	name, generic = decl.Name.Name, decl.Type.TypeParams != nil
	if decl.Recv == nil || len(decl.Recv.List) == 0 {
		return name, generic
	}
	recv, hasParams := receiverOf(decl.Recv.List[0].Type)
	return sym.MethodName(recv.name, name, recv.pointer), generic || hasParams
}

// partsOf returns the signature and the body of a function. For other syntax they are empty and nil.
func partsOf(fn ast.Node) (*ast.FuncType, *ast.BlockStmt) {
	switch fn := fn.(type) {
	case *ast.FuncDecl:
		return fn.Type, fn.Body
	case *ast.FuncLit:
		return fn.Type, fn.Body
	}
	return new(ast.FuncType), nil
}

func bodyOf(fn ast.Node) *ast.BlockStmt {
	_, body := partsOf(fn)
	return body
}
