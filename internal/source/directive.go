package source

import (
	"bytes"
	"go/ast"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
)

func (r *reader) directives(tree *ast.File) {
	var owners map[*ast.CommentGroup]ast.Node
	for _, group := range tree.Comments {
		for _, c := range group.List {
			d, ok := gcgateDirective(c.Text)
			if d.Pos = r.pos(c.Pos()); ok {
				r.attach(&d, tree, group, c)
			} else if d.Text, ok = gcassertText(c.Text); ok {
				if owners == nil {
					owners = commentOwners(r.fset, tree)
				}
				r.attachGcassert(&d, owners[group])
			} else {
				continue
			}
			r.out.Directives = append(r.out.Directives, d)
		}
	}
}

// CountDirectives counts the directives in a file that is not being compiled.
func CountDirectives(src []byte) (n int) {
	if !MentionsDirective(src) {
		return 0
	}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(src)), src, nil, scanner.ScanComments)
	for {
		switch _, tok, text := s.Scan(); tok {
		case token.EOF:
			return n
		case token.COMMENT:
			d, ours := gcgateDirective(text)
			if _, theirs := gcassertText(text); ours && d.Misspelt == "" || theirs {
				n++
			}
		}
	}
}

func gcgateDirective(comment string) (d facts.Directive, ok bool) {
	body := comment[len("//"):]
	if comment[1] == '*' {
		body, _, _ = strings.Cut(body, "*/")
	}
	// It may follow a linter's directive, though not prose, which can quote one.
	if other := strings.TrimSpace(body); strings.HasPrefix(other, "nolint") || strings.HasPrefix(other, "lint:") || strings.HasPrefix(other, "#nosec") {
		_, body, _ = strings.Cut(body, "//")
	}
	trimmed := strings.TrimLeft(body, " \t")
	marker, text := cutMarker(trimmed)
	if marker == "" {
		return d, false
	}
	d = facts.Directive{Text: text, Loose: trimmed != body}
	if !strings.EqualFold(marker, "gcgate:") {
		d.Misspelt = marker
	}
	return d, true
}

// gcassertText finds a directive where gcassert does: anywhere in a comment,
// and up to the first byte that is not a comma or part of a word.
func gcassertText(comment string) (string, bool) {
	for _, marker := range []string{"//gcassert:", "// gcassert:"} {
		_, rest, _ := strings.Cut(comment, marker)
		end := strings.IndexFunc(rest+" ", func(c rune) bool {
			return c != ',' && c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z')
		})
		if end > 0 {
			return rest[:end], true
		}
	}
	return "", false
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

func (r *reader) attachGcassert(d *facts.Directive, node ast.Node) {
	d.Gcassert = true
	if node == nil {
		return
	}
	if d.Decl = r.holder(node.Pos()); d.Decl < 0 {
		d.Decl = r.startingOn(r.line(node.Pos()))
	}
	if d.Decl < 0 {
		return
	}
	d.Target, d.Span = facts.TargetLine, r.between(node.Pos(), node.Pos())
	if _, ok := node.(*ast.FuncDecl); ok {
		d.Target = facts.TargetFunc
	}
}

// holder returns the index of the function that contains at, or -1.
func (r *reader) holder(at token.Pos) int {
	return slices.IndexFunc(r.nodes, func(n ast.Node) bool { return n.Pos() <= at && at < n.End() })
}

func (r *reader) startingOn(line int) int {
	return slices.IndexFunc(r.nodes, func(n ast.Node) bool { return r.line(n.Pos()) == line })
}

// attach finds what a gcgate directive stands above or after.
func (r *reader) attach(d *facts.Directive, tree *ast.File, group *ast.CommentGroup, c *ast.Comment) {
	line := r.line(c.Pos())
	trailing := !r.startsLine(c.Pos())
	inside := r.holder(c.Pos())
	switch {
	case trailing && r.startingOn(line) >= 0:
		d.Decl, d.Target = r.startingOn(line), facts.TargetFunc
	case inside >= 0:
		var node ast.Node
		if trailing {
			node = r.endedBy(r.nodes[inside], c.Pos())
		}
		if node == nil {
			node = r.following(r.nodes[inside], c.End())
		}
		if node == r.nodes[inside] {
			d.Decl, d.Target = inside, facts.TargetFunc
		} else if node != nil {
			d.Decl, d.Target, d.Span = inside, facts.TargetStatement, r.span(node)
			if lit := r.definedClosure(node); lit != nil {
				d.Closure = r.pos(lit.Pos())
			}
		}
	case !trailing && group.Pos() > tree.Package:
		if d.Decl = r.startingOn(r.line(group.End()) + 1); d.Decl >= 0 {
			d.Target = facts.TargetFunc
		}
	}
	if d.Target == facts.TargetNone {
		d.Decl = 0
	}
}

// endedBy returns what a comment at the end of a line belongs to: the outermost
// statement that starts on the line, else a parameter or closure that does,
// else the innermost statement that the line is part of.
func (r *reader) endedBy(fn ast.Node, comment token.Pos) ast.Node {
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
			if r.line(n.Pos()) == line && r.startsLine(n.Pos()) {
				starting = n
			} else if _, isIf := enclosing.(*ast.IfStmt); isIf && r.line(n.Pos()) == line && r.afterElse(n) {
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

func bodyOf(n ast.Node) *ast.BlockStmt {
	switch fn := n.(type) {
	case *ast.FuncDecl:
		return fn.Body
	case *ast.FuncLit:
		return fn.Body
	}
	return nil
}

func (r *reader) startsLine(at token.Pos) bool {
	return len(bytes.TrimSpace(r.src[r.file.Offset(r.file.LineStart(r.line(at))):r.file.Offset(at)])) == 0
}

func (r *reader) afterElse(block ast.Node) bool {
	return bytes.HasSuffix(bytes.TrimSpace(r.src[:r.file.Offset(block.Pos())]), []byte("else"))
}

// following returns the outermost node that starts at the first token after a
// comment, or nil if that token closes something.
func (r *reader) following(fn ast.Node, after token.Pos) ast.Node {
	var next ast.Node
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
func (r *reader) definedClosure(node ast.Node) *ast.FuncLit {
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
