package program

// This file has the code that initialises a package's variables. It is written in no
// function, so its Codes have no Decl. A Func stands for it where a rule asks for that.

import (
	"slices"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// Initialiser returns the declaration that stands for the initial values of p's variables, or nil.
func (p *Package) Initialiser() *source.Func {
	d, err := p.Source.Initialiser()
	p.Program.Fail(err)
	return d
}

// InitialisesVariables reports whether c works out the initial values of its package's variables.
func (c *Code) InitialisesVariables() bool { return sym.IsVarInit(sym.LocalName(c.Symbol)) }

// initialiserFuncs returns the Func of the initialiser d, or nil if the variables take no code.
//
// It includes the code that the compiler splits off for a large map, and a literal that is
// called on the spot. A literal that is only stored does not run during initialisation:
//
//	var table = func() *Table { ... }() // included
//	var hook = func() { ... }           // not included
func (p *Package) initialiserFuncs(d *source.Func) []*Func {
	main := p.Code(sym.Join(p.LinkPath, sym.Init))
	if main == nil {
		return nil
	}
	f := &Func{Decl: d, Home: p, Package: p, Main: main}
	f.addInitialisingCode(main)
	return []*Func{f}
}

// addInitialisingCode adds c to the initialiser f, and then the parts of f that it calls.
func (f *Func) addInitialisingCode(c *Code) {
	f.codes = append(f.codes, c)
	for _, op := range c.Machine().Ops {
		callee := f.Package.Code(op.Callee)
		switch {
		case callee == nil || slices.Contains(f.codes, callee):
		case callee.InitialisesVariables():
			f.addInitialisingCode(callee)
		case sym.IsClosure(callee.Symbol) && f.Decl.Span.Contains(callee.Pos) && callee.Func() != nil:
			f.codes = append(f.codes, callee.Func().Codes()...)
		}
	}
}
