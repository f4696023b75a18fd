package diff

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// A startup finds the functions that only the initialisation of their package reaches.
// It goes by names, so a namesake that is used elsewhere counts as a use.
type startup struct {
	parsed map[string]*ast.File
	known  map[startupKey]bool
}

type startupKey struct {
	pkg  *program.Package
	name string
}

// reachesAlone reports whether every mention of a function or method is a call
// in an init function, in the initialiser of a variable, or in another such function.
func (s *startup) reachesAlone(pkg *program.Package, name string) bool {
	isMethod := strings.Contains(name, ".")
	name = sym.LastName(name)
	if name == "init" && !isMethod {
		return true
	} else if token.IsExported(name) && (isMethod || pkg.LinkPath != "main") {
		return false
	}
	key := startupKey{pkg, name}
	if alone, known := s.known[key]; known {
		return alone
	} else if s.known == nil {
		s.known, s.parsed = map[startupKey]bool{}, map[string]*ast.File{}
	}
	s.known[key] = false // It may be part of a recursion.
	called := false
	for _, file := range s.filesWith(pkg, name) {
		for _, decl := range file.Decls {
			calls, others := mentions(decl, name)
			fn, inFunc := decl.(*ast.FuncDecl)
			if others > 0 || calls > 0 && inFunc && fn.Name.Name != name && !s.reachesAlone(pkg, declName(fn)) {
				return false
			}
			called = called || calls > 0 && (!inFunc || fn.Name.Name != name)
		}
	}
	s.known[key] = called
	return called
}

func declName(fn *ast.FuncDecl) string {
	if fn.Recv != nil {
		return "." + fn.Name.Name
	}
	return fn.Name.Name
}

func (s *startup) filesWith(pkg *program.Package, name string) (files []*ast.File) {
	for _, f := range pkg.Source.Files {
		if src, _ := f.Read(); bytes.Contains(src, []byte(name)) && !strings.HasSuffix(f.Path, "_test.go") {
			if s.parsed[f.Path] == nil {
				s.parsed[f.Path], _ = parser.ParseFile(token.NewFileSet(), f.Path, src, parser.SkipObjectResolution) // The compiler has accepted it.
			}
			files = append(files, s.parsed[f.Path])
		}
	}
	return files
}

// mentions counts the calls of name that run when decl does, and its other uses.
func mentions(decl ast.Decl, name string) (calls, others int) {
	ast.PreorderStack(decl, nil, func(n ast.Node, stack []ast.Node) bool {
		id, ok := n.(*ast.Ident)
		if fn, _ := decl.(*ast.FuncDecl); !ok || id.Name != name || fn != nil && id == fn.Name {
			return true
		}
		if selector, ok := stack[len(stack)-1].(*ast.SelectorExpr); ok && selector.Sel == id {
			n, stack = selector, stack[:len(stack)-1]
		}
		if isCalled(append(slices.Clip(stack), n)) && !runsLater(stack) {
			calls++
		} else {
			others++
		}
		return true
	})
	return calls, others
}

// isCalled reports whether the last node of a stack is the function of a call.
func isCalled(stack []ast.Node) bool {
	call, ok := stack[len(stack)-2].(*ast.CallExpr)
	return ok && call.Fun == stack[len(stack)-1]
}

// runsLater reports whether a stack passes through a go statement, or a literal that is not called at once.
func runsLater(stack []ast.Node) bool {
	for i, n := range stack {
		switch n.(type) {
		case *ast.GoStmt:
			return true
		case *ast.FuncLit:
			if !isCalled(stack[:i+1]) {
				return true
			}
		}
	}
	return false
}
