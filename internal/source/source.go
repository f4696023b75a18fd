// Package source reads what machine code cannot tell: where functions, loops
// and defer statements are, and which comments are directives.
package source

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
)

// A File holds what was found in one source file.
type File struct {
	Decls []*facts.Decl
	// Directives index Decls.
	Directives []facts.Directive

	aliases map[string]receiver
}

// Parse reads src, the contents of a file named name. Positions follow //line
// comments, as the compiler's do; rename maps the file names in them, and name
// itself, to the names that facts use.
//
// It is meant for files that the compiler accepts. A syntax error is therefore
// taken for syntax newer than this parser, and passed over where that leaves
// the tree whole, as with the type parameters of methods.
func Parse(name string, src []byte, rename func(string) string) (*File, error) {
	fset := token.NewFileSet()
	mode := parser.SkipObjectResolution | parser.AllErrors
	mentions := MentionsDirective(src)
	if mentions {
		mode |= parser.ParseComments
	}
	tree, err := parser.ParseFile(fset, name, src, mode)
	r := &reader{fset: fset, file: fset.File(tree.FileStart), src: src, rename: rename, test: strings.HasSuffix(name, "_test.go")}
	if faults, ok := errors.AsType[scanner.ErrorList](err); ok {
		for _, fault := range faults {
			if fault.Msg != "method must have no type parameters" {
				return nil, fmt.Errorf("%w (if this is new syntax, build gcgate with a newer Go)", fault)
			}
		}
	}
	for _, decl := range tree.Decls {
		r.topLevel(decl)
	}
	if r.out.aliases = aliasesIn(tree); mentions {
		r.directives(tree)
	}
	return &r.out, nil
}

// Outline returns the functions of a file that may not compile, by name only.
// The compiler has the better message for a syntax error, and must get to give it.
func Outline(name string, src []byte) *File {
	tree, err := parser.ParseFile(token.NewFileSet(), name, src, parser.SkipObjectResolution)
	f := &File{aliases: aliasesIn(tree)}
	add := func(function string) {
		f.Decls = append(f.Decls, &facts.Decl{Name: function, Test: strings.HasSuffix(name, "_test.go")})
	}
	for _, decl := range tree.Decls {
		eachFunc(decl, func(name string, node ast.Node) {
			add(name)
			_, f.Decls[len(f.Decls)-1].Literal = node.(*ast.FuncLit)
		})
	}
	if err != nil {
		// The parser may have skipped any number of declarations.
		for _, m := range regexp.MustCompile(`(?m)^func\s*(?:\([^)]*?(\w+)(?:\[.*?\])?\))?\s*(\w+)`).FindAllSubmatch(src, -1) {
			add(strings.TrimPrefix(string(m[1])+"."+string(m[2]), "."))
		}
	}
	return f
}

type reader struct {
	fset   *token.FileSet
	file   *token.File
	src    []byte
	rename func(string) string
	test   bool
	out    File
	// nodes holds the syntax of each of out.Decls.
	nodes []ast.Node
}

// eachFunc visits the function that decl is, or the literals that it holds.
// A function that is named "_" is never compiled.
func eachFunc(decl ast.Decl, visit func(name string, node ast.Node)) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if name, _ := funcName(decl); decl.Name.Name != "_" {
			visit(name, decl)
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			spec, ok := spec.(*ast.ValueSpec)
			if !ok || decl.Tok != token.VAR {
				continue
			}
			for i, value := range spec.Values {
				name := spec.Names[min(i, len(spec.Names)-1)].Name
				ast.Inspect(value, func(n ast.Node) bool {
					_, ok := n.(*ast.FuncLit)
					if ok {
						visit(name, n)
					}
					return !ok
				})
			}
		}
	}
}

func (r *reader) topLevel(decl ast.Decl) {
	eachFunc(decl, func(name string, node ast.Node) {
		switch fn := node.(type) {
		case *ast.FuncLit:
			r.add(&facts.Decl{Name: name, Pos: r.pos(fn.Pos()), Literal: true}, fn, fn.Type.Params)
		case *ast.FuncDecl:
			// The compiler places a function at the token after "func".
			at := fn.Name.Pos()
			if fn.Recv != nil {
				at = fn.Recv.Pos()
			}
			_, generic := funcName(fn)
			// Go 1.26's parser drops a method's type parameters from the tree.
			generic = generic || fn.Name.End() < fn.Type.Params.Pos() &&
				bytes.ContainsRune(r.src[r.file.Offset(fn.Name.End()):r.file.Offset(fn.Type.Params.Pos())], '[')
			r.add(&facts.Decl{Name: name, Pos: r.pos(at), Generic: generic, Bodyless: fn.Body == nil}, fn, fn.Recv, fn.Type.Params)
		}
	})
}

func (r *reader) add(d *facts.Decl, node ast.Node, params ...*ast.FieldList) {
	d.Span, d.Test = r.span(node), r.test
	for _, list := range params {
		if list == nil {
			continue
		}
		for _, field := range list.List {
			for _, name := range field.Names {
				d.Params = append(d.Params, facts.Param{Name: name.Name, Pos: r.pos(name.Pos())})
			}
		}
	}
	r.loops(d, node)
	for n := range ast.Preorder(node) {
		if n, ok := n.(*ast.DeferStmt); ok {
			d.Defers = append(d.Defers, facts.Defer{Pos: r.pos(n.Pos()), Span: r.span(n), Computed: isComputed(n.Call.Fun)})
		}
	}
	r.out.Decls, r.nodes = append(r.out.Decls, d), append(r.nodes, node)
}

func isComputed(callee ast.Expr) bool {
	switch callee := ast.Unparen(callee).(type) {
	case *ast.FuncLit, *ast.Ident:
		return false
	case *ast.SelectorExpr:
		return isComputed(callee.X)
	}
	return true
}

func funcName(decl *ast.FuncDecl) (name string, generic bool) {
	name, generic = decl.Name.Name, decl.Type.TypeParams != nil
	if decl.Recv == nil || len(decl.Recv.List) == 0 {
		return name, generic
	}
	recv, hasParams := receiverOf(decl.Recv.List[0].Type)
	return recv.method(name), generic || hasParams
}

func (r *reader) pos(at token.Pos) facts.Pos {
	p := r.file.Position(at)
	return facts.Pos{File: r.rename(p.Filename), Line: p.Line, Column: p.Column}
}

// line returns the line in the file itself, whatever //line says.
func (r *reader) line(at token.Pos) int { return r.file.PositionFor(at, false).Line }

func (r *reader) span(n ast.Node) facts.Span { return r.between(n.Pos(), n.End()-1) }

// between returns the lines from one position to another, in one run unless a
// //line comment stands between them.
func (r *reader) between(from, to token.Pos) facts.Span {
	first, last := r.pos(from), r.pos(to)
	fromLine, toLine := r.line(from), r.line(to)
	text := r.src[r.file.Offset(from):r.file.Offset(to)]
	if !hasLineComment(text) {
		return facts.Span{{File: first.File, From: first.Line, To: last.Line}}
	}
	// A position can jump at the end of a line, or after a comment within one:
	// cgo writes a call of several lines on one, with a comment before each argument.
	marks := []token.Pos{from, to}
	for line := fromLine + 1; line <= toLine; line++ {
		marks = append(marks, r.file.LineStart(line)-1, r.file.LineStart(line))
	}
	for rest := text; ; {
		_, comment, found := bytes.Cut(rest, []byte("/*line "))
		if _, rest, _ = bytes.Cut(comment, []byte("*/")); !found {
			break
		}
		marks = append(marks, to-token.Pos(len(rest)))
	}
	slices.Sort(marks)
	var span facts.Span
	for _, mark := range marks {
		p := r.pos(mark)
		if n := len(span); n > 0 && span[n-1].File == p.File && span[n-1].From <= p.Line && p.Line <= span[n-1].To+1 {
			span[n-1].To = max(span[n-1].To, p.Line)
		} else if !span.Contains(p) {
			span = append(span, facts.Lines{File: p.File, From: p.Line, To: p.Line})
		}
	}
	return span
}
