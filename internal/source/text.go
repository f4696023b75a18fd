package source

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/scanner"
	"go/token"
	"go/types"
)

// This file gives the text of code, by which a baseline or a diff recognises it in
// another revision, wherever it has moved.

// TextAt returns the code on a line of f, without comments and with single spaces.
func (f *Func) TextAt(pos Pos) string {
	if f.text == nil {
		return ""
	}
	return f.text()[pos.WholeLine()]
}

// Text returns f as it is written.
func (f *Func) Text() []byte { return f.file.slice(f.Syntax) }

// Body returns f's block as it is written.
func (f *Func) Body() []byte {
	if body := bodyOf(f.Syntax); body != nil {
		return f.file.slice(body)
	}
	return nil
}

func (r *file) slice(n ast.Node) []byte {
	return r.src[r.lines.Offset(n.Pos()):r.lines.Offset(n.End())]
}

// lineTexts returns the tokens on each line of a function, with one space wherever
// the source has any. Where the signature or a brace shares a line with the body,
// only the body counts, so that renaming a function of one line changes no text.
func (r *file) lineTexts(fn ast.Node) map[Pos]string {
	type key struct {
		line   Pos
		inBody bool
	}
	src, body := r.slice(fn), bodyOf(fn)
	offsets := token.NewFileSet().AddFile("", -1, len(src))
	var s scanner.Scanner
	s.Init(offsets, src, nil, 0)

	// text collects the tokens of current. It goes into parts when that changes,
	// since a look-up for each token would take most of the time.
	parts := map[key][]byte{}
	var current key
	var text []byte
	lastStart, lastEnd := 0, 0
	for {
		at, kind, word := s.Scan()
		if kind == token.EOF {
			break
		}
		if word == "\n" { // The scanner has inserted a semicolon.
			continue
		}
		start := offsets.Offset(at)
		at = fn.Pos() + token.Pos(start)
		next := key{current.line, body != nil && body.Lbrace < at && at < body.Rbrace}
		if start == 0 || r.parsed.renumbered || bytes.IndexByte(src[lastStart:start], '\n') >= 0 {
			next.line = r.pos(at).WholeLine()
		}
		if next != current {
			parts[current] = text
			current, text = next, parts[next]
		}
		if start > lastEnd && text != nil {
			text = append(text, ' ')
		}
		word = cmp.Or(word, kind.String())
		text = append(text, word...)
		lastStart, lastEnd = start, start+len(word)
	}
	parts[current] = text

	texts := make(map[Pos]string, len(parts))
	for k, text := range parts {
		if k.inBody || parts[key{k.line, true}] == nil {
			texts[k.line] = string(text)
		}
	}
	return texts
}

// Signature returns f's type without any names, as in "func([]byte, int) error".
func (f *Func) Signature() string {
	unnamed := func(list *ast.FieldList) *ast.FieldList {
		fields := new(ast.FieldList)
		for i := 0; list != nil && i < len(list.List); i++ {
			for range max(len(list.List[i].Names), 1) {
				fields.List = append(fields.List, &ast.Field{Type: list.List[i].Type})
			}
		}
		return fields
	}
	typ, _ := partsOf(f.Syntax)
	return types.ExprString(&ast.FuncType{Params: unnamed(typ.Params), Results: unnamed(typ.Results)})
}
