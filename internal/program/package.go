package program

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/gcgate/gcgate/internal/decl"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// A Package is one compile, as one round of Settle reads it.
type Package struct {
	*Unit
	Program *Program
	// Judged marks one of Build.Units.
	Judged bool

	wanted, optional output.Need
	// The rest is worked out on first use.
	// files maps the compiler's names for files to their paths.
	files    map[string]string
	codes    map[int]*Code
	assembly map[string]*Code
	funcs    map[*source.Func][]*Func
	// byStart numbers the code by its first line, in whichever file, and instances the generic code.
	byStart   map[int][]int
	instances map[genericName][]int
	byOwner   map[string][]object.Dictionary
	byShape   map[decl.Name]map[string][][]string
	messages  *messageIndex

	recursions recursions
}

// Want reports whether the evidence is at hand. If not, the answer in this round
// must be "unproven", and the next round has it if the host can fetch it.
func (p *Package) Want(need output.Need) bool {
	p.wanted |= need
	return p.Has(need)
}

// Fetchable reports whether the host is asked for the evidence that p wants.
func (p *Package) Fetchable() bool { return p.Judged || p.Program.FetchesImports }

// Inherits reports whether d was judged in p's Original.
func (p *Package) Inherits(d *source.Func) bool {
	return p.Original != nil && p.Program.byUnit[p.Original].hasFile(d.File)
}

// Inherited reports whether c was judged in the Original of its package.
func (c *Code) Inherited() bool {
	if c.Package.Original == nil {
		return false
	}
	twin := c.Package.Program.byUnit[c.Package.Original].Code(c.Symbol)
	return twin != nil && twin.Pos == c.Pos
}

// WantOptional asks for evidence that an answer can do without.
func (p *Package) WantOptional(need output.Need) { p.optional |= need }

// code returns the function with the number i in p's code.Set.
func (p *Package) code(i int) *Code {
	if p.codes[i] == nil {
		p.codes[i] = p.newCode(p.set().Header(i), i)
	}
	return p.codes[i]
}

// Codes returns the code of every symbol that the compiler made, wrappers included.
func (p *Package) Codes() (codes []*Code) {
	if set := p.set(); set != nil {
		for i := range set.Len() {
			codes = append(codes, p.code(i))
		}
	}
	return codes
}

// Users returns at least the code that calls, or defers, a function that wanted accepts.
func (p *Package) Users(wanted func(symbol string) bool) (codes []*Code) {
	if set := p.set(); set != nil {
		for _, i := range set.Users(wanted) {
			codes = append(codes, p.code(i))
		}
	}
	return codes
}

// Code returns the code of a symbol that p defines in Go, or nil.
func (p *Package) Code(symbol string) *Code {
	if set := p.set(); set != nil {
		if i, ok := set.Lookup(symbol); ok {
			return p.code(i)
		}
	}
	return nil
}

// AssemblyCode returns the code of a symbol that p defines in assembly, or nil.
func (p *Package) AssemblyCode(symbol string) *Code {
	if p.assembly == nil {
		var funcs []*code.Func
		if p.Assembly != nil {
			var err error
			funcs, err = p.Assembly()
			p.Program.Fail(err)
		} else if a := p.archive(); a != nil {
			funcs = a.Assembly()
		}
		p.assembly = map[string]*Code{}
		for _, fn := range funcs {
			c := p.newCode(fn.Header, -1)
			c.machine = fn
			p.assembly[fn.Symbol] = c
		}
	}
	return p.assembly[symbol]
}

// Resolve returns the code that a call of symbol in p runs, or nil if that is out of view.
func (p *Package) Resolve(symbol string) *Code {
	// p comes first, since instances, wrappers and copied closures are compiled where they are used.
	if c := p.definition(symbol); c != nil {
		return c
	}
	if home := p.Lookup(sym.Package(symbol)); home != nil {
		if c := home.definition(symbol); c != nil {
			return c
		}
	}
	if sym.IsGeneric(symbol) {
		// Inlining brings in calls of the instances that an import has compiled.
		for below := range p.Below {
			if c := below.Code(symbol); c != nil {
				return c
			}
		}
	}
	return nil
}

// definition returns the code of a symbol that p defines in Go or in assembly, or nil.
func (p *Package) definition(symbol string) *Code {
	c := p.Code(symbol)
	// Assembly hides behind a wrapper of the same name, which adapts the calling convention.
	if c == nil || c.Wrapper && c.Pos.File == "" {
		return cmp.Or(p.AssemblyCode(symbol), c)
	}
	return c
}

// Decls returns the functions that p declares.
func (p *Package) Decls() []*source.Func {
	decls, err := p.Source.Funcs()
	p.Program.Fail(err)
	return decls
}

// DeclsNamed returns the functions that p declares as "F", "T.M" or "(*T).M", with either receiver.
func (p *Package) DeclsNamed(name string) []*source.Func {
	name = sym.PlainName(name)
	return slices.DeleteFunc(p.declsEndingIn(sym.LastName(name)), func(d *source.Func) bool {
		return sym.PlainName(d.Name) != name && sym.PlainName(d.Alias) != name
	})
}

// declsEndingIn returns the functions named word, and the methods named word of
// any type. It parses only the files that spell the word.
func (p *Package) declsEndingIn(word string) []*source.Func {
	decls, err := p.Source.FuncsWith(func(src []byte) bool { return bytes.Contains(src, []byte(word)) })
	p.Program.Fail(err)
	return slices.DeleteFunc(decls, func(d *source.Func) bool { return sym.LastName(d.Name) != word })
}
