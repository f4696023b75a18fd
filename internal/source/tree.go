package source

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

// SwitchedOff reports whether n is in the body of an "if false".
func (n *Node) SwitchedOff() bool {
	for ; n.Parent != nil; n = n.Parent {
		if branch, ok := n.Parent.Syntax.(*ast.IfStmt); ok && isIdent(branch.Cond, "false") && branch.Body.Pos() < n.Syntax.Pos() && n.Syntax.Pos() < branch.Body.End() {
			return true
		}
	}
	return false
}

type tree struct {
	*reader
	// nodes are in source order, and start with the function.
	nodes  []*Node
	byLine map[Pos][]*Node
}

// Nodes returns f and all that is in it, in source order.
func (f *Func) Nodes() []*Node { return f.tree().nodes }

// NodesAt returns the nodes with words of their own on the line of pos, outermost
// first. A statement in a block, or in a literal, is not its parent's own.
func (f *Func) NodesAt(pos Pos) []*Node { return f.tree().byLine[pos.WholeLine()] }

// RunsOfAssignments returns the plain assignments of f, with those that follow one another together.
func (f *Func) RunsOfAssignments() (runs [][]*Node) {
	var last *Node
	for _, n := range f.Nodes() {
		switch assign, ok := n.Syntax.(*ast.AssignStmt); {
		case !ok || assign.Tok != token.ASSIGN:
			n = nil
		case last != nil && last.Parent == n.Parent:
			runs[len(runs)-1] = append(runs[len(runs)-1], n)
		default:
			runs = append(runs, []*Node{n})
		}
		last = n
	}
	return runs
}

// SameStatement reports whether one statement, or signature, is on both lines.
func (f *Func) SameStatement(a, b Pos) bool {
	return a.SameLine(b) || slices.ContainsFunc(f.NodesAt(a), func(n *Node) bool { return slices.Contains(f.NodesAt(b), n) })
}

// PosOf returns the position of a part of f's syntax.
func (f *Func) PosOf(n ast.Node) Pos { return f.tree().pos(n.Pos()) }

func (r *reader) newTree(f *Func) *tree {
	t := &tree{reader: r, byLine: map[Pos][]*Node{}}
	t.add(f.Syntax, nil, false)
	return t
}

// add adds the node for syntax, and those below it.
func (t *tree) add(syntax ast.Node, parent *Node, repeats bool) {
	n := &Node{Syntax: syntax, Parent: parent, Pos: t.pos(syntax.Pos()), Span: t.span(syntax), Repeats: repeats}
	t.nodes = append(t.nodes, n)
	from := syntax.Pos()
	// inner leaves a part to other nodes.
	inner := func(start, end token.Pos) {
		t.claim(n, from, start)
		from = end
	}
	ast.Inspect(syntax, func(child ast.Node) bool {
		switch child := child.(type) {
		case *ast.BlockStmt:
			inner(child.Lbrace, child.End())
			t.addList(child.List, n, child)
		case *ast.FuncLit:
			if child == syntax {
				return true
			}
			inner(child.Pos(), child.End()-1)
			t.add(child, n, repeats || inHeaderOfLoop(syntax, child))
		case *ast.CaseClause:
			t.addLiterals(child.List, n)
			inner(child.Colon, child.End())
			t.addList(child.Body, n, child)
		case *ast.CommClause:
			if child.Comm != nil {
				t.add(child.Comm, n, repeats)
			}
			inner(child.Colon, child.End())
			t.addList(child.Body, n, child)
		case *ast.IfStmt:
			if child == syntax {
				return true
			}
			inner(child.Pos(), child.End()) // It is an "else if".
			t.add(child, n, repeats)
		default:
			return true
		}
		return false
	})
	t.claim(n, from, syntax.End()-1)
}

func (t *tree) addLiterals(list []ast.Expr, parent *Node) {
	for _, expr := range list {
		ast.Inspect(expr, func(n ast.Node) bool {
			lit, ok := n.(*ast.FuncLit)
			if ok {
				t.add(lit, parent, parent.Repeats)
			}
			return !ok
		})
	}
}

func (t *tree) addList(list []ast.Stmt, parent *Node, block ast.Node) {
	repeats := repeating(list, parent, block)
	for i, stmt := range list {
		for labeled, ok := stmt.(*ast.LabeledStmt); ok; labeled, ok = stmt.(*ast.LabeledStmt) {
			stmt = labeled.Stmt
		}
		if stmt.End() > stmt.Pos() {
			t.add(stmt, parent, repeats[i])
		}
	}
}

// claim records that n has words of its own from one position to another.
func (t *tree) claim(n *Node, from, to token.Pos) {
	if from > to {
		return
	}
	for line := range t.between(from, to).Lines {
		if len(n.Lines) == 0 || n.Lines[len(n.Lines)-1] != line {
			t.byLine[line], n.Lines = append(t.byLine[line], n), append(n.Lines, line)
		}
	}
}
