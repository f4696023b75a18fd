package source

// This file divides a function into nodes, and says which of them each line belongs to.
// A line belongs to a statement only if that has words of its own there:
//
//	if ok &&            the if statement
//		ready {     the if statement
//		run()       the call, and not the if statement
//	}

import (
	"go/ast"
	"go/token"
	"slices"
)

// A Node is a function, a function literal or a statement.
type Node struct {
	Syntax ast.Node
	// Parent is nil for the function itself.
	Parent *Node
	Pos
	Span Span
	// Repeats marks code that a loop around it can run again: not a statement
	// that always leaves the loop. In a literal, the loops outside it do not count.
	Repeats bool

	// Lines are those on which it has words of its own.
	Lines []Pos

	// label is that of a labelled statement.
	label string
}

// Literal returns the innermost function literal that n is or is in, or nil.
func (n *Node) Literal() *Node {
	for ; n != nil && n.Parent != nil; n = n.Parent {
		if _, ok := n.Syntax.(*ast.FuncLit); ok {
			return n
		}
	}
	return nil
}

// Within reports whether n is outer, or is inside it.
func (n *Node) Within(outer *Node) bool {
	for ; n != nil; n = n.Parent {
		if n == outer {
			return true
		}
	}
	return false
}

// A tree is the nodes of one function.
type tree struct {
	file *file
	// nodes are in source order, and start with the function.
	nodes  []*Node
	byLine map[Pos][]*Node
}

// Nodes returns f and all that is in it, in source order.
func (f *Func) Nodes() []*Node { return f.tree().nodes }

// NodesAt returns the nodes with words of their own on the line of pos, outermost
// first. A statement in a block, or in a literal, is not its parent's own.
func (f *Func) NodesAt(pos Pos) []*Node { return f.tree().byLine[pos.WholeLine()] }

// SameStatement reports whether one statement, or signature, is on both lines.
func (f *Func) SameStatement(a, b Pos) bool {
	return a.SameLine(b) || slices.ContainsFunc(f.NodesAt(a), func(n *Node) bool { return slices.Contains(f.NodesAt(b), n) })
}

// PosOf returns the position of a part of f's syntax.
func (f *Func) PosOf(n ast.Node) Pos { return f.file.pos(n.Pos()) }

func newTree(f *Func) *tree {
	t := &tree{file: f.file, byLine: map[Pos][]*Node{}}
	t.add(f.Syntax, nil, false)
	return t
}

// add adds the node for syntax, and those below it. It goes through the syntax from
// left to right, and claims for the node the text between the parts that belong to others.
func (t *tree) add(syntax ast.Node, parent *Node, repeats bool) {
	label := ""
	for {
		labeled, ok := syntax.(*ast.LabeledStmt)
		if !ok {
			break
		}
		label, syntax = labeled.Label.Name, labeled.Stmt
	}
	if syntax.Pos() == syntax.End() {
		return // A label can stand before a closing brace, with no statement.
	}
	n := &Node{Syntax: syntax, Parent: parent, Pos: t.file.pos(syntax.Pos()), Span: t.file.span(syntax), Repeats: repeats, label: label}
	t.nodes = append(t.nodes, n)

	from := syntax.Pos()
	skip := func(start, end token.Pos) {
		t.claim(n, from, start)
		from = end
	}
	ast.Inspect(syntax, func(child ast.Node) bool {
		switch child := child.(type) {
		case *ast.BlockStmt:
			skip(child.Lbrace, child.End())
			t.addList(child.List, n, child)
		case *ast.FuncLit:
			if child == syntax {
				return true
			}
			skip(child.Pos(), child.End()-1)
			t.add(child, n, repeats || inHeaderOfLoop(syntax, child))
		case *ast.CaseClause:
			for _, expr := range child.List {
				eachLiteral(expr, func(literal *ast.FuncLit) { t.add(literal, n, repeats) })
			}
			skip(child.Colon, child.End())
			t.addList(child.Body, n, child)
		case *ast.CommClause:
			if child.Comm != nil {
				t.add(child.Comm, n, repeats)
			}
			skip(child.Colon, child.End())
			t.addList(child.Body, n, child)
		case *ast.IfStmt:
			if child == syntax {
				return true
			}
			skip(child.Pos(), child.End()) // It is an "else if".
			t.add(child, n, repeats)
		default:
			return true
		}
		return false
	})
	t.claim(n, from, syntax.End()-1)
}

// addList adds the statements of a block or clause of parent.
func (t *tree) addList(list []ast.Stmt, parent *Node, block ast.Node) {
	repeats := repeating(list, parent, block)
	for i, stmt := range list {
		t.add(stmt, parent, repeats[i])
	}
}

// claim records that n has words of its own from one position to another.
func (t *tree) claim(n *Node, from, to token.Pos) {
	if from > to {
		return
	}
	for line := range t.file.between(from, to).Lines {
		if len(n.Lines) == 0 || n.Lines[len(n.Lines)-1] != line {
			n.Lines = append(n.Lines, line)
			t.byLine[line] = append(t.byLine[line], n)
		}
	}
}

// eachLiteral visits the function literals in n that are in no other.
func eachLiteral(n ast.Node, visit func(*ast.FuncLit)) {
	ast.Inspect(n, func(n ast.Node) bool {
		literal, ok := n.(*ast.FuncLit)
		if ok {
			visit(literal)
		}
		return !ok
	})
}
