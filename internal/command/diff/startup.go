package diff

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// runsOnlyAtStartup reports whether f runs only while its package is initialised.
// Such code runs once, so nothing in it is a regression:
//
//	var table = build(256)
//
//	func build(n int) []int { return make([]int, n) }
//
// A wrong yes would hide a regression, so the answer is no wherever it is not certain.
func (f *function) runsOnlyAtStartup() bool {
	if r := f.built(); r != nil {
		return r.startup.isOnlyUser(r.fn.Home, r.fn.Decl.Name)
	}
	return f.name == sym.Init
}

// startup finds the functions that only start-up code uses. It reads source, because machine
// code does not show every use: "var hook = build" is static data, and an inlined call may leave
// no instruction. It checks no types, so any identifier that spells a function's name counts as a use.
type startup struct {
	answers map[source.Name]bool
	files   map[*source.File]*ast.File
}

func newStartup() *startup { return &startup{map[source.Name]bool{}, map[*source.File]*ast.File{}} }

// isOnlyUser reports whether the function name is init, or is used only by calls in start-up code.
func (s *startup) isOnlyUser(pkg *program.Package, name string) bool {
	// Nothing can import a command, but an exported method can be called through any interface.
	_, _, isMethod := sym.SplitMethod(name)
	identifier := sym.LastName(name)
	if othersCanCall := token.IsExported(identifier) && (isMethod || pkg.LinkPath != "main"); othersCanCall || name == sym.Init {
		return name == sym.Init
	}
	key := source.Name{Package: pkg.ID, Name: sym.PlainName(name)}
	if answer, known := s.answers[key]; known {
		return answer
	}
	s.answers[key] = false // This ends the search if two functions call each other.
	isCalled := false
	for _, decl := range s.declsWith(pkg, identifier) {
		calls, onlyCalls := countCalls(decl, identifier)
		caller := callerName(decl)
		// A recursive call runs only if another has.
		callsFromElsewhere := calls > 0 && caller != sym.PlainName(name)
		if !onlyCalls || callsFromElsewhere && !s.isOnlyUser(pkg, caller) {
			return false
		}
		isCalled = isCalled || callsFromElsewhere
	}
	s.answers[key] = isCalled
	return isCalled
}

// declsWith returns the declarations of the files that spell an identifier. It leaves out tests, which may call anything.
func (s *startup) declsWith(pkg *program.Package, identifier string) (decls []ast.Decl) {
	for _, file := range pkg.Source.Files {
		src, err := file.Read()
		pkg.Program.Fail(err)
		if strings.HasSuffix(file.Path, "_test.go") || !bytes.Contains(src, []byte(identifier)) {
			continue
		}
		if s.files[file] == nil {
			s.files[file], err = parser.ParseFile(token.NewFileSet(), file.Path, src, parser.SkipObjectResolution)
			pkg.Program.Fail(err)
		}
		decls = append(decls, s.files[file].Decls...)
	}
	return decls
}

// callerName returns "F" or "T.M" for a function. The initialiser of a variable is part of init.
func callerName(decl ast.Decl) string {
	fn, isFunc := decl.(*ast.FuncDecl)
	if !isFunc {
		return sym.Init
	} else if fn.Recv == nil {
		return fn.Name.Name
	}
	return strings.TrimPrefix(sym.StripTypeArgs(types.ExprString(fn.Recv.List[0].Type)), "*") + "." + fn.Name.Name
}

// countCalls counts the calls of an identifier that run only while decl does. onlyCalls is false
// if decl also has another use: as a value, in a go statement, or in a closure that is not called at once.
func countCalls(decl ast.Decl, identifier string) (calls int, onlyCalls bool) {
	fn, _ := decl.(*ast.FuncDecl)
	onlyCalls = true
	ast.PreorderStack(decl, nil, func(n ast.Node, around []ast.Node) bool {
		if id, ok := n.(*ast.Ident); !ok || id.Name != identifier || fn != nil && id == fn.Name {
			return true
		}
		calls++
		onlyCalls = onlyCalls && isCallee(n, around)
		for i, outer := range around {
			_, isGo := outer.(*ast.GoStmt)
			_, isClosure := outer.(*ast.FuncLit)
			onlyCalls = onlyCalls && !isGo && (!isClosure || isCallee(outer, around[:i]))
		}
		return true
	})
	return calls, onlyCalls
}

// isCallee reports whether n is the f of f(), x.f(), f[int]() or (f)(). around has the nodes that hold n, outermost first.
func isCallee(n ast.Node, around []ast.Node) bool {
	var inner ast.Node
	last := len(around) - 1
	switch parent := around[last].(type) {
	case *ast.CallExpr:
		return parent.Fun == n
	case *ast.SelectorExpr:
		inner = parent.Sel
	case *ast.IndexExpr:
		inner = parent.X
	case *ast.IndexListExpr:
		inner = parent.X
	case *ast.ParenExpr:
		inner = parent.X
	}
	return inner == n && isCallee(around[last], around[:last])
}

// runsWithItsFunction reports whether c can run only during a call of the function
// in which it is written. That is so for the body of a range-over-func loop, but not for other closures.
func runsWithItsFunction(c *program.Code) bool {
	return c.Func() != nil && c == c.Func().Main || sym.IsRangeBody(c.Symbol)
}
