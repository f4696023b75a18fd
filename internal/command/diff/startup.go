package diff

import (
	"bytes"
	"go/token"
	"strings"

	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// runsOnlyAtStartup reports whether f runs only while its package is initialised.
// Such code runs once, so nothing in it is a regression:
//
//	var table = build(256)
//
//	func build(n int) []int { return make([]int, n) }
//
// A wrong yes would hide a regression, so the answer is no wherever it is not certain. That
// includes a function whose call was inlined and left no instruction, since nothing shows that call.
func (f *function) runsOnlyAtStartup() bool {
	if r := f.built(); r != nil {
		return r.startup.graphOf(r.fn.Home).isStartupOnly(r.fn)
	}
	return f.name == "init"
}

// startup has the call graphs that have been needed so far.
type startup map[*program.Package]*callGraph

// A callGraph has the calls in one package's machine code of that package's own functions.
type callGraph struct {
	pkg *program.Package
	// calls is by the name of the callee, as "F" or "T.M". It has the inlined calls too.
	calls map[string][]call
	// answers remembers the results of isStartupOnly.
	answers map[*program.Func]bool
}

// A call is in the machine code of caller. It is written at file and line,
// which are in another function if that was inlined into caller.
// The zero call stands for a use as a func value, which anything may call later.
type call struct {
	caller *program.Code
	file   string
	line   int32
}

// graphOf decodes all of pkg's machine code the first time. That is needed only for a
// package in which something got worse, whose functions have mostly been decoded by then.
func (s startup) graphOf(pkg *program.Package) *callGraph {
	if s[pkg] != nil {
		return s[pkg]
	}
	g := &callGraph{pkg, map[string][]call{}, map[*program.Func]bool{}}
	add := func(callee string, c call) {
		if linkPath, name := sym.Split(callee); linkPath == pkg.LinkPath {
			g.calls[sym.PlainName(name)] = append(g.calls[sym.PlainName(name)], c)
		}
	}
	for _, code := range pkg.Codes() {
		// Tests may call anything. A method's wrapper runs only if source mentions the method.
		if strings.HasSuffix(code.File, "_test.go") || code.Wrapper && !sym.IsClosure(code.Symbol) {
			continue
		}
		machine := code.Machine()
		for _, op := range machine.Ops {
			if op.Callee != "" {
				span := machine.SpanAt(op.PC)
				add(op.Callee, call{code, span.File, span.Line})
			}
		}
		for _, ref := range machine.Refs {
			add(sym.TrimMethodValue(ref.Symbol), call{})
		}
		for _, inlined := range machine.Tree {
			add(inlined.Func, call{code, inlined.File, inlined.Line})
		}
	}
	s[pkg] = g
	return g
}

// isStartupOnly reports whether fn is an init function, or is used only by calls in code that is itself start-up only.
func (g *callGraph) isStartupOnly(fn *program.Func) bool {
	name := sym.PlainName(fn.Decl.Name)
	// Nothing can import a command, but an exported method can be called through any interface.
	_, _, isMethod := sym.SplitMethod(name)
	othersCanCall := token.IsExported(sym.LastName(name)) && (isMethod || g.pkg.LinkPath != "main")
	if name == "init" {
		return true
	} else if othersCanCall {
		return false
	} else if answer, known := g.answers[fn]; known {
		return answer
	}
	g.answers[fn] = false // This ends the search if two functions call each other.
	isCalled := false
	lines := map[call]bool{}
	for _, c := range g.calls[name] {
		if isRecursive := c.caller == fn.Main; !isRecursive {
			isCalled = true
			if c.caller == nil || !g.isStartupCode(c.caller) {
				return false
			}
		}
		lines[call{file: c.file, line: c.line}] = true
	}
	// The machine code does not show every use. "var hook = build" is static data, an
	// interface can call a method, and another package can instantiate a generic caller.
	// So the declaration and the calls must account for every time that source has the name.
	g.answers[fn] = isCalled && g.countMentions(sym.LastName(name)) <= 1+len(lines)
	return g.answers[fn]
}

// isStartupCode reports whether c initialises the package's variables, or is the code of a start-up only function.
func (g *callGraph) isStartupCode(c *program.Code) bool {
	return sym.IsVarInit(sym.LocalName(c.Symbol)) || runsWithItsFunction(c) && c.Func() != nil && g.isStartupOnly(c.Func())
}

// runsWithItsFunction reports whether c can run only during a call of the function
// in which it is written. That is so for the body of a range-over-func loop, but not for other closures.
func runsWithItsFunction(c *program.Code) bool {
	return c.Func() != nil && c == c.Func().Main || sym.IsRangeBody(c.Symbol)
}

// countMentions counts an identifier in the package's source, apart from tests and comments.
func (g *callGraph) countMentions(identifier string) (n int) {
	for _, file := range g.pkg.Source.Files {
		src, err := file.Read()
		g.pkg.Program.Fail(err)
		if strings.HasSuffix(file.Path, "_test.go") || !bytes.Contains(src, []byte(identifier)) {
			continue
		}
		for _, word := range compare.Tokens(string(src)) {
			if word == identifier {
				n++
			}
		}
	}
	return n
}
