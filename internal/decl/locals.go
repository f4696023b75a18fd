package decl

import (
	"go/ast"
	"go/token"
	"go/types"
)

// Locals resolves the names that are declared inside a function, which is an
// *ast.FuncDecl or an *ast.FuncLit. It reads nothing else, so it is far cheaper than
// [Decl.Check], and works on the caller's own syntax tree.
//
// The result has no object for a name from outside the function, nor at times for
// one in an expression whose type depends on such a name.
func Locals(fset *token.FileSet, fn ast.Node) *types.Info {
	only, isDecl := fn.(ast.Decl)
	if !isDecl {
		spec := &ast.ValueSpec{Names: []*ast.Ident{{NamePos: fn.Pos(), Name: "_"}}, Values: []ast.Expr{fn.(ast.Expr)}}
		only = &ast.GenDecl{Tok: token.VAR, Specs: []ast.Spec{spec}}
	}
	file := &ast.File{Name: ast.NewIdent("p"), Decls: []ast.Decl{only}, FileStart: fn.Pos(), FileEnd: fn.End()}
	info := &types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
	// Each name from outside is an error. With a handler, go/types goes on after it.
	config := types.Config{Error: func(error) {}}
	_, _ = config.Check("p", fset, []*ast.File{file}, info)
	return info
}
