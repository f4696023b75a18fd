package source

import (
	"go/ast"
	"go/token"
	"slices"
)

// IsLoop reports whether n is a for statement.
func (n *Node) IsLoop() bool {
	switch n.Syntax.(type) {
	case *ast.ForStmt, *ast.RangeStmt:
		return true
	}
	return false
}

// RepeatsAt reports whether a loop of f can run a statement on the line of pos again.
func (f *Func) RepeatsAt(pos Pos) bool {
	return slices.ContainsFunc(f.NodesAt(pos), func(n *Node) bool { return n.Repeats })
}

// MayNeverEndAt reports whether the line of pos is in a loop that does not count
// its turns, or in a function that can make one with goto.
func (f *Func) MayNeverEndAt(pos Pos) bool {
	return slices.ContainsFunc(f.Nodes(), func(n *Node) bool {
		switch s := n.Syntax.(type) {
		case *ast.ForStmt:
			return (s.Cond == nil || s.Post == nil) && n.Span.Contains(pos)
		case *ast.BranchStmt:
			return s.Tok == token.GOTO
		}
		return false
	})
}

// AlwaysLoopsAt reports whether the line of pos is in a loop that is in no if, switch or select.
func (f *Func) AlwaysLoopsAt(pos Pos) bool {
	return slices.ContainsFunc(f.NodesAt(pos), func(n *Node) (loops bool) {
		for ; n != nil && n != n.Literal(); n = n.Parent {
			switch n.Syntax.(type) {
			case *ast.ForStmt, *ast.RangeStmt:
				loops = true
			case *ast.IfStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
				loops = false
			}
		}
		return loops
	})
}

// inHeaderOfLoop reports whether part is in the condition or post statement of stmt.
func inHeaderOfLoop(stmt, part ast.Node) bool {
	loop, ok := stmt.(*ast.ForStmt)
	return ok && (loop.Init == nil || part.Pos() >= loop.Init.End())
}

// repeating says of each statement in a block of parent whether it can run again.
func repeating(list []ast.Stmt, parent *Node, block ast.Node) []bool {
	repeats := make([]bool, len(list))
	if bodyOf(parent.Syntax) == block {
		return repeats
	}
	// again says whether a loop can come back to the statement at hand.
	again := parent.Repeats || parent.IsLoop()
	for i, stmt := range slices.Backward(list) {
		if left, leaves := outermostLeft(stmt, parent); leaves {
			again = left != nil && left.Repeats
		} else if !again && jumpsBack(stmt) {
			again = parent.Repeats || parent.IsLoop()
		}
		repeats[i] = again
	}
	return repeats
}

// outermostLeft reports whether stmt always leaves a loop around it, and returns
// the statement that it leaves, or nil for the whole function.
func outermostLeft(stmt ast.Stmt, parent *Node) (left *Node, leaves bool) {
	switch s := stmt.(type) {
	case *ast.ReturnStmt:
		return nil, true
	case *ast.ExprStmt:
		call, _ := s.X.(*ast.CallExpr)
		return nil, call != nil && isIdent(call.Fun, "panic")
	case *ast.BranchStmt:
		for n := parent; s.Tok == token.BREAK && n.Parent != nil; n = n.Parent {
			switch n.Syntax.(type) {
			case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
				if s.Label == nil || hasLabel(n, s.Label.Name) {
					// After a switch, the loop around it goes on.
					return n, n.IsLoop()
				}
			}
		}
	}
	return nil, false
}

func hasLabel(n *Node, label string) bool {
	for part := range ast.Preorder(n.Parent.Syntax) {
		if labeled, ok := part.(*ast.LabeledStmt); ok && labeled.Stmt == n.Syntax {
			return labeled.Label.Name == label
		}
	}
	return false
}

// jumpsBack reports whether stmt may skip what follows it and stay in a loop.
func jumpsBack(stmt ast.Stmt) bool {
	for n := range ast.Preorder(stmt) {
		if _, ok := n.(*ast.BranchStmt); ok {
			return true
		}
	}
	return false
}

func isIdent(expr ast.Expr, name string) bool {
	ident, ok := ast.Unparen(expr).(*ast.Ident)
	return ok && ident.Name == name
}
