package source

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"regexp"
	"sort"
	"strings"
)

// Parsed is what was found in one file.
type Parsed struct {
	// Funcs are in source order.
	Funcs      []*Func
	Directives []Directive

	syntax *ast.File
	// file is nil in an outline.
	file *file
	// types maps each type of the file to what it is an alias of, if anything.
	types map[string]receiver
	// renumbered marks a file with //line comments.
	renumbered bool
}

// funcsAt returns the functions that have code on the line of pos. Without //line
// comments they are in the order of their lines, so a binary search finds them.
func (f *Parsed) funcsAt(pos Pos) (funcs []*Func) {
	candidates := f.Funcs
	if !f.renumbered {
		candidates = candidates[sort.Search(len(candidates), func(i int) bool { return candidates[i].Span[0].To >= pos.Line }):]
	}
	for _, fn := range candidates {
		if fn.Span.Contains(pos) {
			funcs = append(funcs, fn)
		} else if !f.renumbered {
			break
		}
	}
	return funcs
}

// A file is the text from which a Parsed comes, and what it takes to place its syntax.
type file struct {
	parsed *Parsed
	fset   *token.FileSet
	lines  *token.File
	src    []byte
}

// Parse reads src, the contents of the file name. It is meant for files that the
// compiler accepts, so a syntax error suggests syntax that is newer than this parser.
func Parse(name string, src []byte) (*Parsed, error) {
	fset := token.NewFileSet()
	mode := parser.SkipObjectResolution
	hasDirectives := MentionsDirective(src)
	if hasDirectives {
		mode |= parser.ParseComments
	}
	syntax, err := parser.ParseFile(fset, name, src, mode)
	if faults, ok := errors.AsType[scanner.ErrorList](err); ok {
		err = faults[0]
	}
	if err != nil {
		return nil, fmt.Errorf("%w (if this is new syntax, build gcgate with a newer Go)", err)
	}
	parsed := &Parsed{syntax: syntax, types: typesIn(syntax), renumbered: hasLineComment(src)}
	r := &file{parsed: parsed, fset: fset, lines: fset.File(syntax.FileStart), src: src}
	parsed.file = r
	eachFunc(syntax, func(name string, node ast.Node) { parsed.Funcs = append(parsed.Funcs, r.newFunc(name, node)) })
	if hasDirectives {
		parsed.Directives = r.directives()
	}
	return parsed, nil
}

func isTest(name string) bool { return strings.HasSuffix(name, "_test.go") }

// Outline returns the functions of a file that may not compile, by name only.
// The compiler has the better message for a syntax error, and must get to give it.
// A file that no build has declares nothing.
func Outline(name string, src []byte) *Parsed {
	if isIgnored(src) {
		src = nil
	}
	syntax, err := parser.ParseFile(token.NewFileSet(), name, src, parser.SkipObjectResolution)
	f := &Parsed{syntax: syntax, types: typesIn(syntax)}
	add := func(function string, node ast.Node) {
		_, literal := node.(*ast.FuncLit)
		f.Funcs = append(f.Funcs, &Func{Name: function, Literal: literal, Test: isTest(name)})
	}
	eachFunc(syntax, add)
	if err != nil {
		// The parser may have skipped any number of declarations, so the text is searched too.
		for _, m := range regexp.MustCompile(`(?m)^func\s*(?:\([^)]*?(\w+)(?:\[.*?\])?\))?\s*(\w+)`).FindAllSubmatch(src, -1) {
			add(strings.TrimPrefix(string(m[1])+"."+string(m[2]), "."), nil)
		}
	}
	return f
}

// eachFunc visits the functions of a file, and the literals in the values of its
// variables. A function that is named "_" is never compiled.
func eachFunc(syntax *ast.File, visit func(name string, node ast.Node)) {
	for _, decl := range syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if name, _ := funcName(decl); decl.Name.Name != "_" {
				visit(name, decl)
			}
		case *ast.GenDecl:
			if decl.Tok != token.VAR {
				continue
			}
			for _, spec := range decl.Specs {
				spec := spec.(*ast.ValueSpec)
				for i, value := range spec.Values {
					name := spec.Names[min(i, len(spec.Names)-1)].Name
					eachLiteral(value, func(literal *ast.FuncLit) { visit(name, literal) })
				}
			}
		}
	}
}
