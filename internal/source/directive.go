package source

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"sort"
	"strings"
	"unicode"
)

// A Target is what a directive is attached to.
type Target int

// The targets.
const (
	// TargetNone marks a misplaced directive.
	TargetNone Target = iota
	TargetFunc
	TargetStatement
	// TargetLine is gcassert's scope: the first line of a node.
	TargetLine
	// TargetMethod is a method of an interface type.
	TargetMethod
)

// A Directive is a comment that may be meant for gcgate, not yet interpreted.
type Directive struct {
	Pos
	// Text follows the colon.
	Text     string
	Gcassert bool
	// Loose marks a space before "gcgate", which prose can have too.
	Loose bool
	// AfterProse marks one that other words come before, and which they may only mention.
	AfterProse bool
	// Misspelt is what stands in place of "gcgate:", if not that.
	Misspelt string
	Target   Target
	// Func is nil for TargetNone, and for TargetMethod, whose name "T.M" is Method.
	Func   *Func
	Method string
	Span   Span
	// Closure is the function literal that the statement defines, if any.
	Closure *Node
}

func (r *reader) directives(tree *ast.File) {
	var owners map[*ast.CommentGroup]ast.Node
	for _, group := range tree.Comments {
		for i, c := range group.List {
			ours := gcgateDirectives(c.Text)
			for _, d := range ours {
				if d.Pos = r.pos(c.Pos()); !d.AfterProse || !r.startsLine(c.Pos()) || !isMention(d, group.List[i:]) {
					r.attach(&d, tree, group, c)
					r.Directives = append(r.Directives, d)
				}
			}
			if text, ok := gcassertText(c.Text); ok && (ours == nil || ours[0].AfterProse) {
				if owners == nil {
					owners = commentOwners(r.fset, tree)
				}
				d := Directive{Pos: r.pos(c.Pos()), Text: text}
				r.attachGcassert(&d, owners[group])
				r.Directives = append(r.Directives, d)
			}
		}
	}
}

// isMention reports whether d, after prose in the first of some lines of comment,
// is itself part of that: of a sentence that goes on, or of code that is commented out.
func isMention(d Directive, lines []*ast.Comment) bool {
	if isLinters(strings.TrimLeft(lines[0].Text, "/ ")) {
		return false
	}
	// Any words can pass for the reason of an allow.
	if strings.HasPrefix(strings.ToLower(d.Text), "allow") {
		return true
	}
	if len(lines) > 1 && gcgateDirectives(lines[1].Text) == nil {
		if next, ok := strings.CutPrefix(lines[1].Text, "// "); ok && next != "" && unicode.IsLower([]rune(next)[0]) {
			return true
		}
	}
	before, _, _ := strings.Cut(lines[0].Text[len("//"):], "//")
	return isCode(strings.TrimSpace(before))
}

// isCode reports whether text is a line of Go other than a single word.
func isCode(text string) bool {
	if strings.HasSuffix(text, "{") || strings.HasSuffix(text, "}") {
		return true
	}
	// A condition is no statement: "len(b) > 1" gives a reason.
	if expr, err := parser.ParseExpr(text); err == nil {
		if _, isBinary := expr.(*ast.BinaryExpr); isBinary {
			return false
		}
	}
	_, err := parser.ParseExpr("func() {" + text + "\n}")
	return err == nil && strings.ContainsAny(text, " ([+") && !strings.Contains(strings.ReplaceAll(text, ":=", ""), ": ")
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
			ours := slices.ContainsFunc(gcgateDirectives(text), func(d Directive) bool { return d.Misspelt == "" && (!d.AfterProse || !strings.Contains(d.Text, " ")) })
			if _, theirs := gcassertText(text); ours || theirs {
				n++
			}
		}
	}
}

// gcgateDirectives reads the parts of a comment, each of which starts with "//".
func gcgateDirectives(comment string) (list []Directive) {
	body := comment[len("//"):]
	if comment[1] == '*' {
		body, _, _ = strings.Cut(body, "*/")
	}
	// What starts with two more slashes is commented out, and with a tab and them is an example.
	if strings.HasPrefix(strings.TrimLeft(body, " \t"), "//") {
		return nil
	}
	afterProse := false
	for body != "" {
		part, rest := cutPart(body)
		// gofmt turns a third slash into "// /".
		trimmed := strings.TrimLeft(body, " \t/")
		if marker, text := cutMarker(trimmed); marker != "" {
			d := Directive{Text: text, Loose: trimmed != strings.TrimLeft(body, "/"), AfterProse: afterProse}
			if !strings.EqualFold(marker, "gcgate:") {
				d.Misspelt = marker
			}
			list, afterProse = append(list, d), afterProse || strings.Contains(strings.TrimSpace(part), " ")
		} else if !isLinters(trimmed) {
			afterProse = true
		}
		body = rest
	}
	return list
}

// cutPart splits the text of a comment at the next "//" that is not quoted or part of a URL.
func cutPart(body string) (part, rest string) {
	for at := 1; at < len(body)-1; at++ {
		if body[at] == '/' && body[at+1] == '/' && !strings.ContainsRune("`'\"(:=/", rune(body[at-1])) && strings.Count(body[:at], "`")%2 == 0 {
			return body[:at], body[at+len("//"):]
		}
	}
	return body, ""
}

func isLinters(text string) bool {
	return strings.HasPrefix(text, "nolint") || strings.HasPrefix(text, "lint:") || strings.HasPrefix(text, "#nosec")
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

func (r *reader) attachGcassert(d *Directive, node ast.Node) {
	d.Gcassert = true
	if node == nil {
		return
	}
	if d.Func = cmp.Or(r.holder(node.Pos()), r.startingOn(r.line(node.Pos()))); d.Func == nil {
		return
	}
	d.Target, d.Span = TargetLine, r.between(node.Pos(), node.Pos())
	if _, ok := node.(*ast.FuncDecl); ok {
		d.Target = TargetFunc
	}
}

// holder returns the function that contains at, or nil.
func (r *reader) holder(at token.Pos) *Func {
	i := sort.Search(len(r.Funcs), func(i int) bool { return at < r.Funcs[i].Syntax.End() })
	if i == len(r.Funcs) || at < r.Funcs[i].Syntax.Pos() {
		return nil
	}
	return r.Funcs[i]
}

func (r *reader) startingOn(line int) *Func {
	i, found := sort.Find(len(r.Funcs), func(i int) int { return line - r.line(r.Funcs[i].Syntax.Pos()) })
	if !found {
		return nil
	}
	return r.Funcs[i]
}

// attach finds what a gcgate directive stands above or after.
func (r *reader) attach(d *Directive, tree *ast.File, group *ast.CommentGroup, c *ast.Comment) {
	line := r.line(c.Pos())
	trailing := !r.startsLine(c.Pos())
	inside := r.holder(c.Pos())
	if d.Method = interfaceMethod(tree, group); d.Method != "" {
		d.Target = TargetMethod
		return
	}
	switch {
	case trailing && r.startingOn(line) != nil:
		d.Func, d.Target = r.startingOn(line), TargetFunc
	case inside != nil:
		var node ast.Node
		if trailing {
			node = r.endedBy(inside.Syntax, c.Pos())
		}
		if node == nil {
			node = r.following(inside.Syntax, c.End())
		}
		if node == inside.Syntax {
			d.Func, d.Target = inside, TargetFunc
		} else if node != nil {
			d.Func, d.Target, d.Span = inside, TargetStatement, r.span(node)
			if lit := r.definedClosure(node); lit != nil {
				nodes := inside.Nodes()
				d.Closure = nodes[slices.IndexFunc(nodes, func(n *Node) bool { return n.Syntax == lit })]
			}
		}
	case !trailing && group.Pos() > tree.Package:
		if d.Func = r.startingOn(r.line(group.End()) + 1); d.Func != nil {
			d.Target = TargetFunc
		}
	}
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
