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
	var literals []*namedLiteral
	assign := func(name, value ast.Expr, scope ast.Node) {
		if lit, ok := value.(*ast.FuncLit); ok {
			if name, ok := name.(*ast.Ident); ok {
				literals = append(literals, &namedLiteral{lit: lit, name: name.Name, scope: scope})
			}
		}
	}
	ast.PreorderStack(fn, nil, func(n ast.Node, around []ast.Node) bool {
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
			scope := fn
			if n.Tok == token.DEFINE {
				scope = around[len(around)-1]
			}
			for i, value := range n.Rhs {
				assign(n.Lhs[min(i, len(n.Lhs)-1)], value, scope)
			}
		case *ast.ValueSpec:
			for i, value := range n.Values {
				assign(n.Names[min(i, len(n.Names)-1)], value, around[len(around)-3]) // Above the declaration and its statement.
			}
		}
		return true
	})
	for ; len(repeated) > 0 && len(literals) > 0; repeated = repeated[1:] {
		for _, name := range calledNames(repeated[0]) {
			literals = slices.DeleteFunc(literals, func(l *namedLiteral) bool {
				called := l.name == name.Name && l.scope.Pos() <= name.Pos() && name.Pos() < l.scope.End()
				if called {
					d.Repeated, repeated = append(d.Repeated, r.span(l.lit)...), append(repeated, l.lit.Body)
				}
				return called
			})
		}
	}
}

// A namedLiteral is a function literal that is assigned to a variable.
type namedLiteral struct {
	lit   *ast.FuncLit
	name  string
	scope ast.Node
}

func calledNames(code ast.Node) (names []*ast.Ident) {
	if code == nil {
		return nil
	}
	for n := range ast.Preorder(code) {
		if call, ok := n.(*ast.CallExpr); ok {
			if name, ok := ast.Unparen(call.Fun).(*ast.Ident); ok {
				names = append(names, name)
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
