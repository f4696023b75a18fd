package source

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/token"
	"slices"
	"sort"
)

// This file finds what a directive is attached to. It goes by where the comment stands:
//
//	//gcgate:noalloc              the function below
//	func F(s []int) {
//		//gcgate:nobounds     the statement below, with all that is in it
//		for i := range s {
//			g(s[i])       //gcgate:inline    the statement on this line
//		}
//	}
//
// A directive of gcassert is attached by that tool's rules, so that it keeps its meaning.

// attach sets the target of a gcgate directive, which is in the comment c of a group.
func (r *file) attach(d *Directive, group *ast.CommentGroup, c *ast.Comment) {
	trailing := !r.startsLine(c.Pos())
	onLine, around := r.startingOn(r.line(c.Pos())), r.holder(c.Pos())
	d.Method = interfaceMethod(r.parsed.syntax, group)
	switch {
	case d.Method != "":
		d.Target = TargetMethod
	case trailing && onLine != nil:
		d.attachTo(onLine)
	case around != nil:
		r.attachInside(d, around, c, trailing)
	case !trailing && group.Pos() > r.parsed.syntax.Package:
		d.attachTo(r.startingOn(r.line(group.End()) + 1))
	}
	if d.Target == TargetNone && around == nil {
		r.attachToVariable(d, group, trailing)
	}
}

// attachToVariable makes a variable the target of d, if the comment is inside, after or above one that has a value.
func (r *file) attachToVariable(d *Directive, group *ast.CommentGroup, trailing bool) {
	line := r.line(group.End()) + 1
	if trailing {
		line = r.line(group.Pos())
	}
	for spec := range r.parsed.initialised {
		if r.line(spec.Pos()) <= line && line <= r.line(spec.End()) {
			d.Target, d.Span = TargetVariable, r.span(spec)
			return
		}
	}
}

// attachTo makes a whole function the target of d, unless f is nil.
func (d *Directive) attachTo(f *Func) {
	if f != nil {
		d.Func = f
		d.Target = TargetFunc
	}
}

// attachInside sets the target of a directive that stands inside the function f.
func (r *file) attachInside(d *Directive, f *Func, c *ast.Comment, trailing bool) {
	var node ast.Node
	if trailing {
		node = r.endedBy(f.Syntax, c.Pos())
	}
	if node == nil {
		node = r.following(f.Syntax, c.End())
	}
	if node == nil {
		return
	}
	d.attachTo(f)
	if node == f.Syntax {
		return
	}
	d.Target = TargetStatement
	d.Span = r.span(node)
	if literal := r.definedClosure(node); literal != nil {
		nodes := f.Nodes()
		d.Closure = nodes[slices.IndexFunc(nodes, func(n *Node) bool { return n.Syntax == literal })]
	}
}

// attachGcassert sets the target of a directive of gcassert, given the node that owns its comment.
func (r *file) attachGcassert(d *Directive, node ast.Node) {
	if node == nil {
		return
	}
	d.attachTo(cmp.Or(r.holder(node.Pos()), r.startingOn(r.line(node.Pos()))))
	if d.Func == nil {
		return
	}
	d.Span = r.between(node.Pos(), node.Pos())
	if _, isFunc := node.(*ast.FuncDecl); !isFunc {
		d.Target = TargetLine
	}
}

// commentOwners assigns comments to nodes by go/ast's rules, as gcassert does.
func commentOwners(fset *token.FileSet, tree *ast.File) map[*ast.CommentGroup]ast.Node {
	owners := map[*ast.CommentGroup]ast.Node{}
	for node, groups := range ast.NewCommentMap(fset, tree, tree.Comments) {
		for _, group := range groups {
			owners[group] = node
		}
	}
	return owners
}

// holder returns the function that contains at, or nil.
func (r *file) holder(at token.Pos) *Func {
	i := sort.Search(len(r.parsed.Funcs), func(i int) bool { return at < r.parsed.Funcs[i].Syntax.End() })
	if i == len(r.parsed.Funcs) || at < r.parsed.Funcs[i].Syntax.Pos() {
		return nil
	}
	return r.parsed.Funcs[i]
}

// startingOn returns the function that starts on a line of the file, or nil.
func (r *file) startingOn(line int) *Func {
	i, found := sort.Find(len(r.parsed.Funcs), func(i int) int { return line - r.line(r.parsed.Funcs[i].Syntax.Pos()) })
	if !found {
		return nil
	}
	return r.parsed.Funcs[i]
}

// interfaceMethod returns the "T.M" that a comment stands above or after, or "".
func interfaceMethod(tree *ast.File, group *ast.CommentGroup) string {
	i := sort.Search(len(tree.Decls), func(i int) bool { return tree.Decls[i].End() > group.Pos() })
	if i == len(tree.Decls) {
		return ""
	}
	decl, ok := tree.Decls[i].(*ast.GenDecl)
	if !ok || decl.Tok != token.TYPE {
		return ""
	}
	for _, spec := range decl.Specs {
		if typ, ok := spec.(*ast.TypeSpec).Type.(*ast.InterfaceType); ok {
			for _, method := range typ.Methods.List {
				if method.Names != nil && (method.Doc == group || method.Comment == group) {
					return spec.(*ast.TypeSpec).Name.Name + "." + method.Names[0].Name
				}
			}
		}
	}
	return ""
}

// endedBy returns what a comment at the end of a line belongs to: the outermost
// statement that starts on the line, else a parameter or closure that does,
// else the innermost statement that the line is part of.
func (r *file) endedBy(fn ast.Node, comment token.Pos) ast.Node {
	line := r.line(comment)
	var starting, enclosing ast.Node
	ast.Inspect(fn, func(n ast.Node) bool {
		if n == nil || starting != nil || n.Pos() > comment || r.line(n.End()) < line {
			return false
		}
		if body := bodyOf(n); body != nil && r.line(n.Pos()) < line && r.line(body.Pos()) == line && body.Pos() < comment {
			starting = n // The comment follows a signature of several lines, not its last field.
			return false
		}
		switch n.(type) {
		case *ast.BlockStmt:
			// A brace that opens after a long header belongs to the header.
			_, inIf := enclosing.(*ast.IfStmt)
			if r.line(n.Pos()) == line && (r.startsLine(n.Pos()) || inIf && r.afterElse(n)) {
				starting = n
			}
		case ast.Stmt, *ast.Field, *ast.FuncLit:
			if r.line(n.Pos()) == line {
				starting = n
			} else if _, ok := n.(ast.Stmt); ok && (enclosing == nil || r.line(enclosing.End()) != line) {
				enclosing = n
			}
		}
		return true
	})
	if starting != nil {
		return starting
	}
	return enclosing
}

// startsLine reports whether only white space comes before at on its line.
func (r *file) startsLine(at token.Pos) bool {
	return len(bytes.TrimSpace(r.src[r.lines.Offset(r.lines.LineStart(r.line(at))):r.lines.Offset(at)])) == 0
}

func (r *file) afterElse(block ast.Node) bool {
	return bytes.HasSuffix(bytes.TrimSpace(r.src[:r.lines.Offset(block.Pos())]), []byte("else"))
}

// following returns the outermost node that starts at the first token after a
// comment, or nil if that token closes something.
func (r *file) following(fn ast.Node, after token.Pos) ast.Node {
	var next ast.Node
	// limit is the end of the innermost node around the comment.
	limit := fn.End()
	ast.Inspect(fn, func(n ast.Node) bool {
		switch n.(type) {
		case nil, *ast.CommentGroup:
			return false
		case *ast.CaseClause, *ast.CommClause:
			// A clause ends with its last statement, and has no closing token.
		default:
			if n.Pos() < after && after < n.End() {
				limit = min(limit, n.End())
			}
		}
		if n.Pos() >= after && (next == nil || n.Pos() < next.Pos()) {
			next = n
		}
		return n.Pos() < after && after < n.End()
	})
	if next == nil || next.Pos() >= limit {
		return nil
	}
	return next
}

// definedClosure returns the function literal that a node is, or that it
// assigns, returns or passes on its first line.
func (r *file) definedClosure(node ast.Node) *ast.FuncLit {
	var found *ast.FuncLit
	ast.Inspect(node, func(n ast.Node) bool {
		if lit, ok := n.(*ast.FuncLit); ok && found == nil && r.line(lit.Pos()) == r.line(node.Pos()) {
			found = lit
		}
		_, block := n.(*ast.BlockStmt)
		return found == nil && !block
	})
	return found
}
