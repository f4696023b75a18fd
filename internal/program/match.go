package program

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// This file matches declarations with their machine code, in both directions.
//
// Mostly the name is enough: "func F" in package p has the symbol p.F. But the
// compiler numbers init functions and literals, and //go:linkname renames a
// function. Those are matched by the line on which they start.

// mainCodes returns p's code of a function that home declares, without its closures.
//
// The compiler can make more code of a function than the symbol that has its name, as it
// does for each width of vector. So that no such code goes unjudged, whatever a release
// calls it, all that starts inside d belongs to d unless something else accounts for it.
func (p *Package) mainCodes(home *Package, d *source.Func) []*Code {
	codes := p.namedCodes(home, d)
	if codes == nil {
		return nil
	}
	for line := range d.Span.Lines {
		for _, c := range p.startingAt(line) {
			if !slices.Contains(codes, c) && c.isUnclaimed(home, d) {
				codes = append(codes, c)
			}
		}
	}
	return codes
}

// isUnclaimed reports whether c, which starts on a line of d in the package home, is
// neither a wrapper, a closure, the initialiser of a variable, nor another function.
func (c *Code) isUnclaimed(home *Package, d *source.Func) bool {
	if c.Wrapper || sym.IsClosure(c.Symbol) || c.InitialisesVariables() {
		return false
	}
	// Functions share lines under //line, and where they are written on one.
	decls, _ := c.Package.declsAt(c.Pos, home)
	_, name := sym.Split(c.Symbol)
	return !slices.ContainsFunc(decls, func(other *source.Func) bool { return other != d && other.Name == name })
}

// namedCodes returns the code that has the name of d, or the name that stands for it.
func (p *Package) namedCodes(home *Package, d *source.Func) []*Code {
	switch {
	case d.Generic:
		return p.shapes(genericName{home.LinkPath, d.Name})
	case d.Bodyless || home != p:
		return nil
	case d.Literal || d.Name == sym.Init:
		return p.codesByLine(d)
	}
	c := p.Code(sym.Join(p.LinkPath, d.Name))
	if c == nil || c.Pos.File == "" {
		return p.codesByLine(d)
	}
	// Go 1.27 does not trim a path that a //line comment leads out of the package,
	// so an archive that another checkout has cached names that checkout's file.
	if c.Pos.File != d.File && c.Pos.Line == d.Line && path.Base(c.Pos.File) == path.Base(d.File) {
		p.files[c.File] = d.File
		c.Pos.File = d.File
	}
	return []*Code{c}
}

// codesByLine returns the code that starts on the line of d and can be d's.
func (p *Package) codesByLine(d *source.Func) []*Code {
	codes := slices.DeleteFunc(p.startingAt(d.Pos), func(c *Code) bool { return !c.couldBe(d) })
	// One line can declare several alike, as in "var a, b = func() {}, func() {}".
	// The compiler numbers them in order.
	alike, _ := p.declsAt(d.Pos, p)
	alike = slices.DeleteFunc(alike, func(other *source.Func) bool {
		return !other.SameLine(d.Pos) || other.Literal != d.Literal || !d.Literal && other.Name != d.Name
	})
	if i := slices.Index(alike, d); i >= 0 && len(alike) == len(codes) {
		slices.SortFunc(codes, func(a, b *Code) int { return cmp.Or(len(a.Symbol)-len(b.Symbol), cmp.Compare(a.Symbol, b.Symbol)) })
		return codes[i : i+1]
	}
	return codes
}

// startingAt returns the code whose first line is that of pos.
func (p *Package) startingAt(pos source.Pos) (codes []*Code) {
	if set := p.set(); p.byStart == nil && set != nil {
		p.byStart = map[int][]int{}
		for i := range set.Len() {
			line := int(set.Line(i))
			p.byStart[line] = append(p.byStart[line], i)
		}
	}
	for _, i := range p.byStart[pos.Line] {
		if c := p.code(i); c.Pos.File == pos.File {
			codes = append(codes, c)
		}
	}
	return codes
}

// couldBe reports whether c has the kind of name that d gets.
func (c *Code) couldBe(d *source.Func) bool {
	linkPath, name := sym.Split(c.Symbol)
	switch {
	case c.Wrapper:
		return false
	case d.Literal:
		return sym.IsPackageLiteral(c.Symbol)
	case d.Name == sym.Init:
		return sym.IsInitFunc(name)
	case sym.IsClosure(name):
		return false
	}
	// Under linkname d can have any name but that of another function of the package.
	isOther := func(other *source.Func) bool { return other != d && !other.Bodyless }
	return linkPath != c.Package.LinkPath || !slices.ContainsFunc(c.Package.DeclsNamed(name), isOther)
}

// declOf returns the declaration in which the code of symbol at pos is written, and
// its package. It returns nil if there is none, or no telling which.
func (p *Package) declOf(symbol string, pos source.Pos) (*source.Func, *Package) {
	if sym.LocalName(symbol) == sym.Init {
		return nil, nil // This code initialises variables, which is in no function.
	}
	decls, home := p.declsAt(pos, p.Lookup(sym.Package(symbol)))
	if len(decls) > 1 {
		decls = slices.DeleteFunc(decls, func(d *source.Func) bool { return !home.mayHaveSymbol(d, symbol) })
	}
	if len(decls) != 1 {
		return nil, nil
	}
	return decls[0], home
}

// mayHaveSymbol reports whether symbol can name d, which p declares, or one of its closures.
func (p *Package) mayHaveSymbol(d *source.Func, symbol string) bool {
	if d.Literal || d.Name == sym.Init {
		return slices.ContainsFunc(p.FuncsOf(p, d), func(f *Func) bool {
			return f.Main.Symbol == symbol || sym.IsClosureOf(symbol, f.Main.Symbol)
		})
	}
	// Go 1.26 puts the callers in front of the name of a closure that inlining copied.
	_, name := sym.Split(symbol)
	return strings.HasSuffix("."+sym.TrimClosure(name), "."+d.Name)
}

// declsAt returns the functions that have code on the line of pos, and their package.
// likely is the package that a symbol names. It may be nil, and inlining can make it wrong.
func (p *Package) declsAt(pos source.Pos, likely *Package) ([]*source.Func, *Package) {
	if pos.File == "" {
		return nil, nil
	}
	neighbours := p.Program.byDir[path.Dir(pos.File)]
	candidates := append([]*Package{likely, p, p.amongVariants(neighbours)}, neighbours...)
	// A package that has the file is the one. Otherwise the position comes from a //line comment.
	if i := slices.IndexFunc(candidates, func(c *Package) bool { return c != nil && c.hasFile(pos.File) }); i >= 0 {
		candidates = []*Package{candidates[i], likely}
	}
	for _, home := range candidates {
		if home == nil {
			continue
		}
		decls, err := home.Source.FuncsAt(pos)
		p.Program.Fail(err)
		if len(decls) > 0 {
			return decls, home
		}
	}
	return nil, nil
}

func (p *Package) hasFile(name string) bool {
	return slices.ContainsFunc(p.Source.Files, func(f *source.File) bool { return f.Path == name })
}

// Literals returns the function literal that c is compiled from. There are several
// where c starts on a line with several, and its name does not tell which.
func (c *Code) Literals() (nodes []*source.Node) {
	d, _ := c.Decl()
	if d == nil || !sym.IsLiteral(c.Symbol) {
		return nil
	}
	for _, n := range d.NodesAt(c.Pos) {
		if n == n.Literal() && n.SameLine(c.Pos) {
			nodes = append(nodes, n)
		}
	}
	if len(nodes) <= 1 || c.Func() == nil {
		return nodes
	}
	if !c.isClosure() {
		return nil // c is a literal at package level, and the nodes are inside it.
	}
	// If each literal on the line has code, the order of the symbols is that of the
	// source. That holds for numbers of one digit: Codes puts "func10" before "func2".
	onLine := slices.DeleteFunc(slices.Clone(c.Func().Codes()[1:]), func(other *Code) bool { return other.Pos != c.Pos || !sym.IsLiteral(other.Symbol) })
	if len(onLine) == len(nodes) && len(nodes) < 10 {
		i := slices.Index(onLine, c)
		return nodes[i : i+1]
	}
	return nodes
}
