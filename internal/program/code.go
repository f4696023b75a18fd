package program

import (
	"strings"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// A Code is the machine code of one symbol.
type Code struct {
	code.Header
	// Package compiled it.
	Package *Package
	// Pos is the line on which it starts. It is zero for code with no source.
	Pos source.Pos

	// index is its number in the package's code.Set.
	index int

	// The rest is worked out on first use.
	machine *code.Func
	// decl is the declaration in which it is written, and home the package of that.
	decl      *source.Func
	home      *Package
	declKnown bool
	// holder is the function that it is, or is a closure of.
	holder *Func
	// emitted has a site for each call instruction. sites has the same as the author
	// sees them, with deferred calls at their statements, and the sites that are no calls.
	emitted, sites []*Site
	bodies         []*Site
	failing        *Reading

	graph *cfg
	// panicPaths and dominators mark blocks of the graph: see endsInPanic and alwaysRuns.
	panicPaths, dominators []bool

	repeats, recovers, panics, returnsWithoutCalls lazyBool
}

// A lazyBool is an answer that is worked out once.
type lazyBool struct{ asked, value bool }

// get returns the answer. If compute asks for it again, as it does for a recursive
// function, that inner call gets false.
func (b *lazyBool) get(compute func() bool) bool {
	if !b.asked {
		b.asked = true
		b.value = compute()
	}
	return b.value
}

func (p *Package) newCode(h code.Header, index int) *Code {
	return &Code{Header: h, Package: p, Pos: p.placeIn(h.Symbol, h.File, h.Line, 0), index: index}
}

// Decl returns the declaration in which c is written, and its package. It is nil
// for the wrappers that the compiler makes, and for the initialisers of variables.
func (c *Code) Decl() (*source.Func, *Package) {
	if c.holder != nil {
		return c.holder.Decl, c.holder.Home
	}
	if !c.declKnown {
		c.declKnown = true
		// The wrapper of an instance has the line of the generic function, and is not
		// that function. Wrapper alone cannot tell: the compiler also sets it for a few
		// written functions, to hide them from recover.
		wrapsInstance := c.Wrapper && sym.IsGeneric(c.Symbol) && !sym.IsClosure(c.Symbol)
		if !c.Assembly && !wrapsInstance {
			c.decl, c.home = c.Package.declOf(c.Symbol, c.Pos)
		}
	}
	return c.decl, c.home
}

// Func returns the function that c is, or is a closure of. It is nil where Decl
// is, and for the copy of a closure that inlining made in another function.
func (c *Code) Func() *Func {
	if c.holder == nil {
		if d, home := c.Decl(); d != nil {
			for _, f := range c.Package.FuncsOf(home, d) {
				f.Codes() // FuncsOf sets the holder of the main code, and Codes that of the closures.
			}
		}
	}
	return c.holder
}

// isClosure reports whether c is part of a Func, and not its main code.
func (c *Code) isClosure() bool { return c.Func() != nil && c.Func().Main != c }

// Name is "F", "T.M" or "(*T).M", with a suffix such as ".func1" for a closure.
func (c *Code) Name() string {
	_, name := sym.Split(c.Symbol)
	switch {
	case c.isClosure():
		return c.Func().closureName(name)
	case c.Func() != nil:
		return c.Func().Decl.Name
	}
	return name
}

// closureName names a closure after f as it is declared, whatever linkname and
// inlining have put in front.
func (f *Func) closureName(name string) string {
	name = sym.StripTypeArgs(name)
	suffix := name[len(sym.TrimClosure(name)):]
	if _, own := sym.Split(f.Main.Symbol); strings.HasPrefix(name, own) && len(name)-len(own) < len(suffix) {
		suffix = name[len(own):] // f is numbered itself, as "init.0" is.
	}
	return f.Decl.Name + suffix
}

// Alone returns c as a function by itself, with no closures. Code that nobody wrote gets a declaration with only a name.
func (c *Code) Alone() *Func {
	f := &Func{Home: c.Package, Package: c.Package, Main: c, codes: []*Code{c}}
	if whole := c.Func(); whole != nil {
		f.Decl, f.Home, f.whole = whole.Decl, whole.Home, whole
	} else {
		f.Decl = source.Named(c.Name(), c.Pos)
	}
	return f
}

// Stack returns the bytes of stack that a call of c takes for itself.
func (c *Code) Stack() int {
	// A call takes at most two words besides the frame, and on x86 only its return address.
	switch c.Package.Toolchain().GOARCH {
	case "amd64":
		return c.Frame + 8
	case "386":
		return c.Frame + 4
	}
	return c.Frame + 16
}
