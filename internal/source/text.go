package source

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/build/constraint"
	"go/scanner"
	"go/token"
	"go/types"
	"maps"
	"strings"
)

// This file has what recognises code in another revision, wherever it has moved.

// TextAt returns the code on a line of f, without comments and with single spaces.
func (f *Func) TextAt(pos Pos) string {
	if f.text == nil {
		return ""
	}
	return f.text()[pos.WholeLine()]
}

// Text returns f as it is written.
func (f *Func) Text() []byte { return f.reader.slice(f.Syntax) }

// Body returns f's block as it is written.
func (f *Func) Body() []byte {
	if _, body := partsOf(f.Syntax); body != nil {
		return f.reader.slice(body)
	}
	return nil
}

func (r *reader) slice(n ast.Node) []byte {
	return r.src[r.file.Offset(n.Pos()):r.file.Offset(n.End())]
}

// lineTexts leaves out the signature and the braces where they share a line with the body.
func (r *reader) lineTexts(fn ast.Node) map[Pos]string {
	_, body := partsOf(fn)
	src, frame, inside := r.slice(fn), map[Pos]*[]byte{}, map[Pos]*[]byte{}
	file := token.NewFileSet().AddFile("", -1, len(src))
	var s scanner.Scanner
	s.Init(file, src, nil, 0)
	var line, currentLine Pos
	var current *[]byte
	currentIn := false
	for from, end := 0, 0; ; {
		at, kind, text := s.Scan()
		if kind == token.EOF {
			break
		} else if text == "\n" {
			continue
		}
		start := file.Offset(at)
		at = fn.Pos() + token.Pos(start)
		if gap := src[min(from, start):start]; line.Line == 0 || r.renumbered || bytes.IndexByte(gap, '\n') >= 0 {
			line = r.pos(at).WholeLine()
		}
		// Looking up a line for each token was most of the time.
		if in := body != nil && body.Lbrace < at && at < body.Rbrace; current == nil || line != currentLine || in != currentIn {
			lines := frame
			if in {
				lines = inside
			}
			if lines[line] == nil {
				lines[line] = new([]byte)
			}
			current, currentLine, currentIn = lines[line], line, in
		}
		if start > end && *current != nil {
			*current = append(*current, ' ')
		}
		text = cmp.Or(text, kind.String())
		*current, from, end = append(*current, text...), start, start+len(text)
	}
	maps.Copy(frame, inside)
	texts := make(map[Pos]string, len(frame))
	for line, text := range frame {
		texts[line] = string(*text)
	}
	return texts
}

func partsOf(fn ast.Node) (*ast.FuncType, *ast.BlockStmt) {
	switch fn := fn.(type) {
	case *ast.FuncDecl:
		return fn.Type, fn.Body
	case *ast.FuncLit:
		return fn.Type, fn.Body
	}
	return new(ast.FuncType), nil
}

// Signature returns f's type without any names, as in "func([]byte, int) error".
func (f *Func) Signature() string {
	typ, _ := partsOf(f.Syntax)
	unnamed := func(list *ast.FieldList) *ast.FieldList {
		fields := new(ast.FieldList)
		for i := 0; list != nil && i < len(list.List); i++ {
			for range max(len(list.List[i].Names), 1) {
				fields.List = append(fields.List, &ast.Field{Type: list.List[i].Type})
			}
		}
		return fields
	}
	return types.ExprString(&ast.FuncType{Params: unnamed(typ.Params), Results: unnamed(typ.Results)})
}

// Constraint returns the //go:build expression of f's file, or nil.
func (f *Func) Constraint() constraint.Expr {
	if f.reader == nil {
		return nil
	}
	for line := range bytes.Lines(bytes.TrimPrefix(f.reader.header, []byte("\uFEFF"))) {
		if text := strings.TrimSpace(string(line)); constraint.IsGoBuild(text) {
			expr, _ := constraint.Parse(text) // The go command has accepted it.
			return expr
		}
	}
	return nil
}
