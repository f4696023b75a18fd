package source

import (
	"go/ast"
	"go/token"
	"slices"
)

// This file answers small questions about the statements on a line.

// SwitchedOff reports whether n is in the body of an "if false".
func (n *Node) SwitchedOff() bool {
	for ; n.Parent != nil; n = n.Parent {
		if branch, ok := n.Parent.Syntax.(*ast.IfStmt); ok && isIdent(branch.Cond, "false") && branch.Body.Pos() < n.Syntax.Pos() && n.Syntax.Pos() < branch.Body.End() {
			return true
		}
	}
	return false
}

// IsPlainCall reports whether n is a statement that calls something other than panic.
func (n *Node) IsPlainCall() bool {
	stmt, ok := n.Syntax.(*ast.ExprStmt)
	if !ok {
		return false
	}
	call, ok := stmt.X.(*ast.CallExpr)
	return ok && !isIdent(call.Fun, "panic")
}

// RunsOfAssignments returns the plain assignments of f, with those that follow one another together.
func (f *Func) RunsOfAssignments() (runs [][]*Node) {
	var previous *Node
	for _, n := range f.Nodes() {
		if assign, ok := n.Syntax.(*ast.AssignStmt); !ok || assign.Tok != token.ASSIGN {
			previous = nil
			continue
		}
		if previous == nil || previous.Parent != n.Parent {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], n)
		previous = n
	}
	return runs
}

// CalledAt returns the last word of what each call names, in the statements on the line of
// pos: the F of "pkg.F[int](x)", and the M of "v.M()".
func (f *Func) CalledAt(pos Pos) (names []string) {
	for _, n := range f.NodesAt(pos) {
		ast.Inspect(n.Syntax, func(part ast.Node) bool {
			if call, ok := part.(*ast.CallExpr); ok {
				if name := lastWord(call.Fun); name != "" {
					names = append(names, name)
				}
			}
			_, block := part.(*ast.BlockStmt)
			return !block
		})
	}
	return names
}

func lastWord(callee ast.Expr) string {
	bare, _, _ := bareType(callee)
	switch e := bare.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	}
	return ""
}

// AddsInPlaceAt reports whether the statement at pos has a "+=". For strings that
// allocates on the heap, and escape analysis says nothing of it.
func (f *Func) AddsInPlaceAt(pos Pos) bool {
	return slices.ContainsFunc(f.NodesAt(pos), func(n *Node) bool {
		stmt := n.Syntax
		if loop, ok := stmt.(*ast.ForStmt); ok {
			stmt = loop.Post
		}
		assign, ok := stmt.(*ast.AssignStmt)
		return ok && assign.Tok == token.ADD_ASSIGN && len(assign.Lhs) == 1
	})
}

// DefersByName reports whether a defer statement names what it calls. In
// "defer f()()" the callee is the result of an expression.
func DefersByName(stmt *ast.DeferStmt) bool {
	for callee := stmt.Call.Fun; ; {
		switch e := ast.Unparen(callee).(type) {
		case *ast.FuncLit, *ast.Ident:
			return true
		case *ast.SelectorExpr:
			callee = e.X
		default:
			return false
		}
	}
}

func isIdent(expr ast.Expr, name string) bool {
	ident, ok := ast.Unparen(expr).(*ast.Ident)
	return ok && ident.Name == name
}
