package source

// This file finds the comments that are directives. It errs on the side of finding
// one: a directive that is misspelt or misplaced has to be reported, since to pass
// over it would be a silent pass. The checks that it names are read elsewhere.

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"
	"sync"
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
	// TargetVariable is the initial value of a variable at package level.
	TargetVariable
)

// A Directive is a comment that may be meant for gcgate, not yet interpreted.
type Directive struct {
	Pos
	// Text follows the colon.
	Text string
	// Gcassert marks a directive of the tool gcassert.
	Gcassert bool
	// Loose marks a space before "gcgate", which prose can have too.
	Loose bool
	// AfterProse marks one that other words come before, and which they may only mention.
	AfterProse bool
	// Misspelt is what stands in place of "gcgate:", if not that.
	Misspelt string
	Target   Target
	// Func is nil for TargetNone and TargetVariable, and for TargetMethod, whose name "T.M" is Method.
	Func   *Func
	Method string
	// Span has the lines of a statement or variable.
	Span Span
	// Closure is the function literal that the statement defines, if any.
	Closure *Node
}

// directives returns the directives of the file, each with its target.
func (r *file) directives() (list []Directive) {
	syntax := r.parsed.syntax
	owners := sync.OnceValue(func() map[*ast.CommentGroup]ast.Node { return commentOwners(r.fset, syntax) })
	for _, group := range syntax.Comments {
		for i, c := range group.List {
			ours := gcgateDirectives(c.Text)
			for _, d := range ours {
				if d.AfterProse && r.startsLine(c.Pos()) && isMention(d, group.List[i:]) {
					continue
				}
				d.Pos = r.pos(c.Pos())
				r.attach(&d, group, c)
				list = append(list, d)
			}
			// The reason of one of our directives may mention one of gcassert's.
			if text, ok := gcassertText(c.Text); ok && (ours == nil || ours[0].AfterProse) {
				d := Directive{Pos: r.pos(c.Pos()), Text: text, Gcassert: true}
				r.attachGcassert(&d, owners()[group])
				list = append(list, d)
			}
		}
	}
	return list
}

// isMention reports whether d, which follows prose in the first of some lines of comment,
// is part of that prose. It is in a sentence that goes on, or in code that is commented out:
//
//	// Mark it with //gcgate:inline
//	// once it is small enough.
//
//	// x := s[i] //gcgate:nobounds
func isMention(d Directive, lines []*ast.Comment) bool {
	if isForLinter(strings.TrimLeft(lines[0].Text, "/ ")) {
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
// There can be several, as in "//nolint:gosec //gcgate:nobounds".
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
			list = append(list, d)
			afterProse = afterProse || strings.Contains(strings.TrimSpace(part), " ")
		} else if !isForLinter(trimmed) {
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

// isForLinter reports whether a part of a comment is a directive for a linter, and so no prose.
func isForLinter(text string) bool {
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
