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
	"sort"
	"strings"
	"sync"
)

// A Func is a function that is declared at package level.
type Func struct {
	// Name is "F", "T.M" or "(*T).M". A function literal at package level
	// takes the name of its variable.
	Name string
	// Alias is the name as it is written, where the receiver is an alias.
	Alias string
	// Pos is where the compiler places it.
	Pos
	Span Span
	// Doc is the comment above it, in a file with directives.
	Doc     Span
	Generic bool
	// Bodyless marks a function that is implemented in assembly or by linkname.
	Bodyless bool
	// Literal marks a function literal at package level.
	Literal bool
	// Test marks a function in a _test.go file.
	Test bool
	// Params are the named receiver and parameters.
	Params []Param
	// Syntax is an *ast.FuncDecl or *ast.FuncLit. It is nil in an outline.
	Syntax ast.Node

	reader *reader
	tree   func() *tree
	text   func() map[Pos]string
}

// Named returns a function with no syntax, for code that nobody wrote.
func Named(name string, pos Pos) *Func {
	return &Func{Name: name, Pos: pos, tree: func() *tree { return new(tree) }}
}

// A Param is a named receiver or parameter.
type Param struct {
	Name string
	Pos
}

// HasParam reports whether a message about name at pos concerns one of f's own
// parameters, as against a closure's.
func (f *Func) HasParam(name string, pos Pos) bool {
	for _, p := range f.Params {
		if p.SameLine(pos) && (p.Column != 0 && p.Column == pos.Column || p.Name == name && (p.Column == 0 || pos.Column == 0)) {
			return true
		}
	}
	return false
}

// Parsed is what was found in one file.
type Parsed struct {
	// Funcs are in source order.
	Funcs      []*Func
	Directives []Directive

	syntax *ast.File
	types  map[string]receiver
	// renumbered marks a file with //line comments.
	renumbered bool
}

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

// Parse reads src, the contents of the file name. Positions follow //line
// comments, as the compiler's do.
//
// It is meant for files that the compiler accepts. A syntax error is therefore
// taken for syntax newer than this parser, and passed over where that leaves
// the tree whole, as with the type parameters of methods.
func Parse(name string, src []byte) (*Parsed, error) {
	fset := token.NewFileSet()
	mode := parser.SkipObjectResolution | parser.AllErrors
	mentions := MentionsDirective(src)
	if mentions {
		mode |= parser.ParseComments
	}
	syntax, err := parser.ParseFile(fset, name, src, mode)
	if faults, ok := errors.AsType[scanner.ErrorList](err); ok {
		for _, fault := range faults {
			if fault.Msg != "method must have no type parameters" {
				return nil, fmt.Errorf("%w (if this is new syntax, build gcgate with a newer Go)", fault)
			}
		}
	}
	r := &reader{fset: fset, file: fset.File(syntax.FileStart), src: src, test: strings.HasSuffix(name, "_test.go")}
	r.header = src[:r.file.Offset(syntax.Package)]
	r.Parsed = &Parsed{syntax: syntax, types: typesIn(syntax), renumbered: hasLineComment(src)}
	for _, decl := range syntax.Decls {
		eachFunc(decl, r.add)
	}
	if mentions {
		r.directives(syntax)
	}
	return r.Parsed, nil
}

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
		f.Funcs = append(f.Funcs, &Func{Name: function, Literal: literal, Test: strings.HasSuffix(name, "_test.go")})
	}
	for _, decl := range syntax.Decls {
		eachFunc(decl, add)
	}
	if err != nil {
		// The parser may have skipped any number of declarations.
		for _, m := range regexp.MustCompile(`(?m)^func\s*(?:\([^)]*?(\w+)(?:\[.*?\])?\))?\s*(\w+)`).FindAllSubmatch(src, -1) {
			add(strings.TrimPrefix(string(m[1])+"."+string(m[2]), "."), nil)
		}
	}
	return f
}

type reader struct {
	*Parsed
	fset *token.FileSet
	file *token.File
	src  []byte
	// header is what stands before the package clause.
	header []byte
	test   bool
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

func (r *reader) add(name string, node ast.Node) {
	f := &Func{Name: name, Span: r.span(node), Test: r.test, Syntax: node, reader: r}
	f.tree = sync.OnceValue(func() *tree { return r.newTree(f) })
	f.text = sync.OnceValue(func() map[Pos]string { return r.lineTexts(node) })
	switch node := node.(type) {
	case *ast.FuncLit:
		f.Pos, f.Literal, f.Params = r.pos(node.Pos()), true, r.params(node.Type.Params)
	case *ast.FuncDecl:
		// The compiler places a function at the token after "func".
		if f.Pos = r.pos(node.Name.Pos()); node.Recv != nil {
			f.Pos = r.pos(node.Recv.Pos())
		}
		if node.Doc != nil {
			f.Doc = r.span(node.Doc)
		}
		_, f.Generic = funcName(node)
		// Go 1.26's parser drops a method's type parameters from the tree.
		f.Generic = f.Generic || node.Name.End() < node.Type.Params.Pos() &&
			bytes.ContainsRune(r.src[r.file.Offset(node.Name.End()):r.file.Offset(node.Type.Params.Pos())], '[')
		f.Bodyless, f.Params = node.Body == nil, append(r.params(node.Recv), r.params(node.Type.Params)...)
	}
	r.Funcs = append(r.Funcs, f)
}

func (r *reader) params(list *ast.FieldList) (params []Param) {
	if list == nil {
		return nil
	}
	for _, field := range list.List {
		for _, name := range field.Names {
			params = append(params, Param{name.Name, r.pos(name.Pos())})
		}
	}
	return params
}

func funcName(decl *ast.FuncDecl) (name string, generic bool) {
	name, generic = decl.Name.Name, decl.Type.TypeParams != nil
	if decl.Recv == nil || len(decl.Recv.List) == 0 {
		return name, generic
	}
	recv, hasParams := receiverOf(decl.Recv.List[0].Type)
	return recv.method(name), generic || hasParams
}
