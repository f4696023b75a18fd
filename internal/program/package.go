package program

import (
	"bytes"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// A Package is one compile.
type Package struct {
	*Unit
	Program *Program
	// Judged marks one of Build.Units.
	Judged bool

	wanted, wished output.Need
	// The rest is worked out on first use.
	files     map[string]string
	codes     map[int]*Code
	assembly  map[string]*Code
	funcs     map[*source.Func][]*Func
	byStart   map[source.Pos][]*Code
	instances map[genericName][]int
	byOwner   map[string][]object.Dictionary
	messages  *messageIndex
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

// Wish asks for evidence that an answer can do without.
func (p *Package) Wish(need output.Need) { p.wished |= need }

func (p *Package) archive() *object.Archive {
	if p == nil || p.Archive == nil {
		return nil
	}
	a, err := p.Archive()
	p.Program.Fail(err)
	return a
}

// Toolchain returns the release and target that p was compiled for.
func (p *Package) Toolchain() object.Header {
	if p.Target != nil {
		return *p.Target
	}
	if a := p.archive(); a != nil {
		return a.Header()
	}
	return object.Header{}
}

// set returns the machine code, or nil while that has to come from a listing.
func (p *Package) set() code.Set {
	set := p.setAtHand()
	if set == nil {
		p.Want(output.Listing)
	}
	return set
}

func (p *Package) setAtHand() code.Set {
	if p.Has(output.Listing) {
		return p.Evidence.Code
	}
	if !p.objectRead {
		p.objectRead = true
		if a := p.archive(); a != nil {
			if set, ok := a.Code(func(linkPath string) *object.Archive { return p.Lookup(linkPath).archive() }); ok {
				p.objectCode, p.decoded = set, map[int]*code.Func{}
			}
		}
	}
	return p.objectCode
}

// Gaps returns what was not understood, and belongs to no one function.
func (p *Package) Gaps() (gaps []facts.Gap) {
	if p.set() == nil {
		addGap(&gaps, facts.GapListing, "there is no machine code of "+p.Path)
	}
	if p.Evidence != nil {
		for _, text := range p.Evidence.Gaps {
			addGap(&gaps, facts.GapListing, text)
		}
	}
	return append(gaps, p.messageIndex().gaps...)
}

// addGap keeps a few examples of each kind.
func addGap(gaps *[]facts.Gap, kind facts.GapKind, text string) {
	const examples = 3
	n := 0
	for _, g := range *gaps {
		if g.Kind == kind {
			n++
		}
	}
	if n < examples {
		*gaps = append(*gaps, facts.Gap{Kind: kind, Text: text})
	}
}

func (p *Package) code(i int) *Code {
	if p.codes[i] == nil {
		if p.codes == nil {
			p.codes = map[int]*Code{}
		}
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

// IsInlined reports whether the function is in an inline tree of the program,
// which proves that it is inlinable.
func (c *Code) IsInlined() bool {
	home := c.Package
	if home.inlines(c.Symbol) {
		return true
	}
	// Another variant of the package may have been given another budget.
	linkPath, _ := sym.Split(c.Symbol)
	return linkPath == home.LinkPath && slices.ContainsFunc(home.importers(), func(other *Package) bool {
		return other.Judged && other.Lookup(linkPath) == home && other.variant() == home.variant() && other.inlines(c.Symbol)
	})
}

// inlines never asks for a listing, which would cost more than it saves.
func (p *Package) inlines(symbol string) bool {
	if p.inlined == nil {
		set := p.setAtHand()
		if set == nil {
			return false
		}
		p.inlined = map[string]bool{}
		for name := range set.Inlined() {
			p.inlined[name] = true
		}
	}
	return p.inlined[symbol]
}

func (p *Package) importers() (importers []*Package) {
	for _, other := range p.Program.Packages {
		if slices.Contains(other.Imports, p.Unit) {
			importers = append(importers, other)
		}
	}
	return importers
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
			c.machine, p.assembly[fn.Symbol] = fn, c
		}
	}
	return p.assembly[symbol]
}

// Resolve returns the code that a call of symbol in p runs, or nil if that is out of view.
func (p *Package) Resolve(symbol string) *Code {
	defined := func(in *Package) *Code {
		c := in.Code(symbol)
		// Assembly hides behind a wrapper of the same name.
		if c == nil || c.Wrapper && c.Pos.File == "" {
			if asm := in.AssemblyCode(symbol); asm != nil {
				return asm
			}
		}
		return c
	}
	// Instances, wrappers and copied closures are compiled where they are used.
	if c := defined(p); c != nil {
		return c
	}
	linkPath, _ := sym.Split(symbol)
	if home := p.Lookup(linkPath); home != nil {
		if c := defined(home); c != nil {
			return c
		}
	}
	if strings.Contains(symbol, "[") {
		// Inlining brings in calls of the instances that an import has compiled.
		for below := range p.Below {
			if c := below.Code(symbol); c != nil {
				return c
			}
		}
	}
	return nil
}

// Decls returns the functions that p declares.
func (p *Package) Decls() []*source.Func {
	decls, err := p.Source.Funcs()
	p.Program.Fail(err)
	return decls
}

// DeclsNamed returns the functions that p declares as "F", "T.M" or "(*T).M",
// with either receiver. It parses only the files that spell the name.
func (p *Package) DeclsNamed(name string) []*source.Func {
	name = sym.PlainName(name)
	word := []byte(sym.LastName(name))
	decls, err := p.Source.FuncsWith(func(src []byte) bool { return bytes.Contains(src, word) })
	p.Program.Fail(err)
	return slices.DeleteFunc(decls, func(d *source.Func) bool { return sym.PlainName(d.Name) != name && sym.PlainName(d.Alias) != name })
}
