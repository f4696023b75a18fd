package source

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"
)

// A Pos is a place in source, after any //line comment. File is an absolute
// path with forward slashes. Column is 0 where it is not known.
//
// It is the position that the model and the checks use. output.Pos has a file as
// the compiler names it, and facts.Pos as the public JSON format does.
type Pos struct {
	File         string
	Line, Column int
}

// SameLine reports whether p and q are on one line.
func (p Pos) SameLine(q Pos) bool { return p.Line == q.Line && p.File == q.File }

// WholeLine returns p without its column, for use as a key.
func (p Pos) WholeLine() Pos { return Pos{p.File, p.Line, 0} }

// Compare orders positions as they are read.
func (p Pos) Compare(q Pos) int {
	return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Column, q.Column))
}

// A Span is a set of source lines. It has several runs only under //line.
type Span []Lines

// Lines is a run of lines, both ends included.
type Lines struct {
	File     string
	From, To int
}

// Contains reports whether pos is on one of the lines.
func (s Span) Contains(pos Pos) bool {
	for _, r := range s {
		if r.From <= pos.Line && pos.Line <= r.To && r.File == pos.File {
			return true
		}
	}
	return false
}

// Lines yields the start of each line.
func (s Span) Lines(yield func(Pos) bool) {
	for _, r := range s {
		for line := r.From; line <= r.To; line++ {
			if !yield(Pos{File: r.File, Line: line}) {
				return
			}
		}
	}
}

// pos returns a position as the compiler reports it.
func (r *file) pos(at token.Pos) Pos {
	p := r.lines.Position(at)
	return Pos{filepath.ToSlash(p.Filename), p.Line, p.Column}
}

// line returns the line in the file itself, whatever //line says.
func (r *file) line(at token.Pos) int { return r.lines.PositionFor(at, false).Line }

func (r *file) span(n ast.Node) Span { return r.between(n.Pos(), n.End()-1) }

// between returns the lines from one position to another, in one run unless a
// //line comment stands between them.
func (r *file) between(from, to token.Pos) Span {
	first, last := r.pos(from), r.pos(to)
	fromLine, toLine := r.line(from), r.line(to)
	text := r.src[r.lines.Offset(from):r.lines.Offset(to)]
	if !r.parsed.renumbered || !hasLineComment(text) {
		return Span{{first.File, first.Line, last.Line}}
	}
	// A position can jump at the end of a line, or after a comment within one:
	// cgo writes a call of several lines on one, with a comment before each argument.
	marks := []token.Pos{from, to}
	for line := fromLine + 1; line <= toLine; line++ {
		marks = append(marks, r.lines.LineStart(line)-1, r.lines.LineStart(line))
	}
	for rest := text; ; {
		_, comment, found := bytes.Cut(rest, []byte("/*line "))
		if !found {
			break
		}
		_, rest, _ = bytes.Cut(comment, []byte("*/"))
		marks = append(marks, to-token.Pos(len(rest)))
	}
	slices.Sort(marks)
	// A line that continues the last run extends it, and any other starts a new one.
	var span Span
	for _, mark := range marks {
		p := r.pos(mark)
		if n := len(span); n > 0 && span[n-1].File == p.File && span[n-1].From <= p.Line && p.Line <= span[n-1].To+1 {
			span[n-1].To = max(span[n-1].To, p.Line)
		} else if !span.Contains(p) {
			span = append(span, Lines{p.File, p.Line, p.Line})
		}
	}
	return span
}

func hasLineComment(src []byte) bool {
	return bytes.Contains(src, []byte("//line ")) || bytes.Contains(src, []byte("/*line "))
}
