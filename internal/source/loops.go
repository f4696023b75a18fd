package source

// This file says which statements a loop can run again. Package program decides that
// from machine code where it can, and asks here only about what the code does not
// show: the body of a range-over-func loop, a closure, a defer statement, and the
// kind of loop that a cycle comes from.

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

// IsBranch reports whether n is an if, switch or select statement.
func (n *Node) IsBranch() bool {
	switch n.Syntax.(type) {
	case *ast.IfStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		return true
	}
	return false
}

// HasLoopHeaderAt reports whether the line of pos has the header of a for statement.
func (f *Func) HasLoopHeaderAt(pos Pos) bool {
	return slices.ContainsFunc(f.NodesAt(pos), (*Node).IsLoop)
}

// RepeatsAt reports whether a loop of f can run a statement on the line of pos again.
func (f *Func) RepeatsAt(pos Pos) bool {
	return slices.ContainsFunc(f.NodesAt(pos), func(n *Node) bool { return n.Repeats })
}

// MayNeverEndAt reports whether the line of pos is in a loop that lacks a condition or
// a post statement, or in a function that can make a loop with goto.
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
	return slices.ContainsFunc(f.NodesAt(pos), func(n *Node) bool {
		// The outermost of these statements decides.
		inLoop := false
		for ; n != nil && n != n.Literal(); n = n.Parent {
			if n.IsLoop() || n.IsBranch() {
				inLoop = n.IsLoop()
			}
		}
		return inLoop
	})
}

// inHeaderOfLoop reports whether part is in the condition or post statement of stmt.
func inHeaderOfLoop(stmt, part ast.Node) bool {
	loop, ok := stmt.(*ast.ForStmt)
	return ok && (loop.Init == nil || part.Pos() >= loop.Init.End())
}

// repeating says of each statement in a block of parent whether it can run again.
// Not every statement in a loop can:
//
//	for _, v := range list {
//		if v < 0 {       // repeats
//			log(v)   // does not, since the return follows
//			return
//		}
//	}
//
// So it goes through the list backwards, and keeps track of whether what follows
// the statement at hand can lead back into a loop.
func repeating(list []ast.Stmt, parent *Node, block ast.Node) []bool {
	repeats := make([]bool, len(list))
	if bodyOf(parent.Syntax) == block {
		return repeats // The loops around a function literal do not count inside it.
	}
	inLoop := parent.Repeats || parent.IsLoop()
	leadsBack := inLoop
	for i, stmt := range slices.Backward(list) {
		if left, leaves := leavesLoop(stmt, parent); leaves {
			leadsBack = left != nil && left.Repeats
		} else if !leadsBack && hasJump(stmt) {
			leadsBack = inLoop
		}
		repeats[i] = leadsBack
	}
	return repeats
}

// leavesLoop reports whether stmt always leaves a loop around it. It returns the
// loop that it breaks out of, or nil if it leaves the whole function.
func leavesLoop(stmt ast.Stmt, parent *Node) (left *Node, leaves bool) {
	switch s := stmt.(type) {
	case *ast.ReturnStmt:
		return nil, true
	case *ast.ExprStmt:
		call, ok := s.X.(*ast.CallExpr)
		return nil, ok && isIdent(call.Fun, "panic")
	case *ast.BranchStmt:
		for n := parent; s.Tok == token.BREAK && n.Parent != nil; n = n.Parent {
			_, isIf := n.Syntax.(*ast.IfStmt)
			if (n.IsLoop() || n.IsBranch() && !isIf) && (s.Label == nil || s.Label.Name == n.label) {
				// After a break out of a switch, the loop around it goes on.
				return n, n.IsLoop()
			}
		}
	}
	return nil, false
}

// hasJump reports whether stmt holds a break, continue or goto, and so may skip
// the statements that follow it and yet stay in a loop.
func hasJump(stmt ast.Stmt) bool {
	for n := range ast.Preorder(stmt) {
		if _, ok := n.(*ast.BranchStmt); ok {
			return true
		}
	}
	return false
}
