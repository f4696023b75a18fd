package source

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/gcgate/gcgate/facts"
)

// loops records the loops of the function fn in d.
func (r *reader) loops(d *facts.Decl, fn ast.Node) {
	// repeated is the code that runs at each turn.
	var repeated []ast.Node
	literals := map[string][]*ast.FuncLit{}
	assign := func(name, value ast.Expr) {
		if lit, ok := value.(*ast.FuncLit); ok {
			if name, ok := name.(*ast.Ident); ok {
				literals[name.Name] = append(literals[name.Name], lit)
			}
		}
	}
	ast.Inspect(fn, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ForStmt:
			if cond, _ := ast.Unparen(n.Cond).(*ast.Ident); n.Cond == nil || cond != nil && cond.Name == "true" {
				d.Endless = append(d.Endless, r.span(n)...)
			}
			d.Loops, repeated = append(d.Loops, r.inside(n.Body)...), append(repeated, n.Cond, n.Post, n.Body)
		case *ast.RangeStmt:
			d.Loops, repeated = append(d.Loops, r.inside(n.Body)...), append(repeated, n.Body)
		case *ast.BranchStmt:
			if n.Tok == token.GOTO {
				d.Endless = slices.Clone(d.Span)
			}
		case *ast.AssignStmt:
			for i, value := range n.Rhs {
				assign(n.Lhs[min(i, len(n.Lhs)-1)], value)
			}
		case *ast.ValueSpec:
			for i, value := range n.Values {
				assign(n.Names[min(i, len(n.Names)-1)], value)
			}
		}
		return true
	})
	for ; len(repeated) > 0 && len(literals) > 0; repeated = repeated[1:] {
		for _, name := range calledNames(repeated[0]) {
			for _, lit := range literals[name] {
				d.Repeated, repeated = append(d.Repeated, r.pos(lit.Pos())), append(repeated, lit.Body)
			}
			delete(literals, name)
		}
	}
}

func calledNames(code ast.Node) (names []string) {
	if code == nil {
		return nil
	}
	for n := range ast.Preorder(code) {
		if call, ok := n.(*ast.CallExpr); ok {
			if name, ok := ast.Unparen(call.Fun).(*ast.Ident); ok {
				names = append(names, name.Name)
			}
		}
	}
	return names
}

// inside returns the lines of a block after its first, which the loop's header shares.
func (r *reader) inside(b *ast.BlockStmt) facts.Span {
	if r.line(b.Lbrace) == r.line(b.Rbrace) {
		return nil
	}
	return r.between(r.file.LineStart(r.line(b.Lbrace)+1), b.Rbrace)
}
