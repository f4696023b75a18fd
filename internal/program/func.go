package program

import (
	"cmp"
	"go/ast"
	"path"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// A Func is a function that somebody wrote, in one shape, with its closures.
type Func struct {
	Decl *source.Func
	// Home declares it, and Package compiled it. They differ for an instance of a generic function.
	Home, Package *Package
	// Main is its code without the closures.
	Main *Code

	codes []*Code
	said  *said
	// whole is set where this is one Code of that, alone.
	whole *Func
}

// Codes returns Main, and the closures that have code which can run: literals,
// the bodies of range-over-func loops, and the wrappers of defer and go.
func (f *Func) Codes() []*Code {
	if f.codes != nil {
		return f.codes
	}
	// A closure that nothing leads to was inlined at every use, or is in dead code.
	f.codes = []*Code{f.Main}
	seen := map[string]bool{f.Main.Symbol: true}
	for i := 0; i < len(f.codes); i++ {
		for symbol := range f.codes[i].mentions {
			if seen[symbol] || !sym.IsClosure(symbol) {
				continue
			}
			seen[symbol] = true
			if c := f.Package.Code(symbol); c != nil && f.Decl.Span.Contains(c.Pos) {
				f.codes, c.holder = append(f.codes, c), f
			}
		}
	}
	slices.SortFunc(f.codes[1:], func(a, b *Code) int { return cmp.Or(a.Pos.Compare(b.Pos), cmp.Compare(a.Symbol, b.Symbol)) })
	return f.codes
}

// Sites yields the sites of f and its closures.
func (f *Func) Sites(yield func(*Site) bool) {
	for _, c := range f.Codes() {
		for _, s := range c.Sites() {
			if !yield(s) {
				return
			}
		}
	}
}

// Count returns how many sites of a kind f has.
func (f *Func) Count(kind Kind) (n int) {
	for s := range f.Sites {
		if s.Kind == kind && !s.Shared {
			n++
		}
	}
	return n
}

// Size is that of f's code with its closures, in bytes.
func (f *Func) Size() (n int) {
	for _, c := range f.Codes() {
		n += c.Size
	}
	return n
}

// Frame is the largest frame among f and its closures, in bytes.
func (f *Func) Frame() (n int) {
	for _, c := range f.Codes() {
		n = max(n, c.Frame)
	}
	return n
}

// Shape returns the type arguments of generic code, as in "[int]".
func (f *Func) Shape() string {
	return strings.ReplaceAll(sym.TypeArgs(f.Main.Symbol), "go.shape.", "")
}

// Short names a symbol for a reader of f's package.
func (f *Func) Short(symbol string) string { return sym.ShortName(symbol, f.Home.LinkPath) }

// Gap returns something of one of the kinds that was not understood and bears on f.
func (f *Func) Gap(kinds ...facts.GapKind) (facts.Gap, bool) {
	gaps := f.Package.Gaps()
	if slices.Contains(kinds, facts.GapListing) || slices.Contains(kinds, facts.GapLines) {
		for _, c := range f.Codes() {
			gaps = append(gaps, c.Gaps()...)
		}
	}
	if f.Package.Has(output.Verdicts) {
		gaps = append(gaps, f.messages().gaps...)
	}
	if i := slices.IndexFunc(gaps, func(gap facts.Gap) bool { return slices.Contains(kinds, gap.Kind) }); i >= 0 {
		return gaps[i], true
	}
	return facts.Gap{}, false
}

// Funcs returns all that p compiles of what somebody wrote: its own functions, then
// the instances of other packages' generic ones.
func (p *Package) Funcs() (funcs []*Func) {
	for _, d := range p.Decls() {
		funcs = append(funcs, p.FuncsOf(p, d)...)
	}
	return append(funcs, p.Instances(func(*Package, string) bool { return true })...)
}

// FuncsOf returns what p has compiled of a function that home declares: one
// Func, or of a generic function one for each shape.
func (p *Package) FuncsOf(home *Package, d *source.Func) []*Func {
	funcs, known := p.funcs[d]
	if known {
		return funcs
	}
	for _, c := range p.mainCodes(home, d) {
		c.holder = &Func{Decl: d, Home: home, Package: p, Main: c}
		funcs = append(funcs, c.holder)
	}
	if p.funcs == nil {
		p.funcs = map[*source.Func][]*Func{}
	}
	p.funcs[d] = funcs
	return funcs
}

// Instances returns p's instances of the generic functions of other packages that wanted accepts.
func (p *Package) Instances(wanted func(home *Package, name string) bool) (funcs []*Func) {
	for name := range p.instanceIndex() {
		if home := p.Lookup(name.linkPath); home == nil || home == p || !wanted(home, name.name) {
			continue
		}
		if codes := p.shapes(name); codes != nil {
			if d, home := codes[0].Decl(); d != nil {
				funcs = append(funcs, p.FuncsOf(home, d)...)
			}
		}
	}
	slices.SortFunc(funcs, func(a, b *Func) int { return cmp.Compare(a.Main.Symbol, b.Main.Symbol) })
	return funcs
}

type genericName struct{ linkPath, name string }

// instanceIndex returns the numbers of p's generic code, wrappers included.
func (p *Package) instanceIndex() map[genericName][]int {
	if set := p.set(); p.instances == nil && set != nil {
		p.instances = map[genericName][]int{}
		for i := range set.Len() {
			if linkPath, name, ok := sym.SplitInstance(set.Symbol(i)); ok {
				key := genericName{linkPath, name}
				p.instances[key] = append(p.instances[key], i)
			}
		}
	}
	return p.instances
}

// shapes returns p's code of a generic function. F[int] only passes a dictionary on to F[go.shape.int].
func (p *Package) shapes(name genericName) (codes []*Code) {
	for _, i := range p.instanceIndex()[name] {
		if c := p.code(i); !c.Wrapper && c.Pos.File != "" {
			codes = append(codes, c)
		}
	}
	return codes
}

func (p *Package) mainCodes(home *Package, d *source.Func) []*Code {
	switch {
	case d.Generic:
		return p.shapes(genericName{home.LinkPath, d.Name})
	case d.Bodyless || home != p:
		return nil
	case !d.Literal && d.Name != "init":
		if c := p.Code(sym.Join(p.LinkPath, d.Name)); c != nil && c.Pos.File != "" {
			// Go 1.27 does not trim a path that a //line comment leads out of the package,
			// so an archive that another checkout has cached names that checkout's file.
			if c.Pos.File != d.File && c.Pos.Line == d.Line && path.Base(c.Pos.File) == path.Base(d.File) {
				p.files[c.File], c.Pos.File = d.File, d.File
			}
			return []*Code{c}
		}
	}
	// An init function, a literal and a function under linkname have other
	// names in the object file, so they are found by where they start.
	codes := slices.DeleteFunc(slices.Clone(p.startingAt(d.Pos)), func(c *Code) bool { return !couldBe(c, d) })
	decls, _ := p.declsAt(d.Pos, p)
	decls = slices.DeleteFunc(decls, func(other *source.Func) bool {
		return !other.SameLine(d.Pos) || other.Literal != d.Literal || !d.Literal && other.Name != d.Name
	})
	if i := slices.Index(decls, d); i >= 0 && len(decls) == len(codes) {
		// The compiler numbers those on one line in order.
		slices.SortFunc(codes, func(a, b *Code) int { return byNumber(a.Symbol, b.Symbol) })
		return codes[i : i+1]
	}
	return codes
}

func byNumber(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }

func (p *Package) startingAt(pos source.Pos) []*Code {
	if p.byStart == nil {
		p.byStart = map[source.Pos][]*Code{}
		for _, c := range p.Codes() {
			p.byStart[c.Pos] = append(p.byStart[c.Pos], c)
		}
	}
	return p.byStart[pos.WholeLine()]
}

// couldBe reports whether c has the kind of name that d gets.
func couldBe(c *Code, d *source.Func) bool {
	linkPath, name := sym.Split(c.Symbol)
	stem, numbered := sym.TrimClosure(name), strings.TrimRight(name, "0123456789")
	switch {
	case c.Wrapper:
		return false
	case d.Literal:
		return (stem == "init" || stem == "map.init" || stem == "glob.") && strings.Count(name, ".func") == 1 &&
			strings.HasSuffix(numbered, ".func") && sym.TrimInlineHash(c.Symbol) == c.Symbol
	case d.Name == "init":
		return numbered == "init."
	}
	isAnothers := linkPath == c.Package.LinkPath && slices.ContainsFunc(c.Package.DeclsNamed(name), func(other *source.Func) bool { return other != d && !other.Bodyless })
	return stem == name && !isAnothers
}

// Literals returns the function literal that c is compiled from. There are several
// where c starts on a line with several, and its name does not tell which.
func (c *Code) Literals() (nodes []*source.Node) {
	d, _ := c.Decl()
	if d == nil || !isLiteral(c.Symbol) {
		return nil
	}
	for _, n := range d.NodesAt(c.Pos) {
		if _, ok := n.Syntax.(*ast.FuncLit); ok && n.Parent != nil && n.SameLine(c.Pos) {
			nodes = append(nodes, n)
		}
	}
	if f := c.Func(); f != nil && len(nodes) > 1 {
		if c == f.Main {
			return nil
		}
		onLine := slices.DeleteFunc(slices.Clone(f.Codes()[1:]), func(other *Code) bool { return other.Pos != c.Pos || !isLiteral(other.Symbol) })
		if slices.SortFunc(onLine, func(a, b *Code) int { return cmp.Compare(a.Symbol, b.Symbol) }); len(onLine) == len(nodes) && len(nodes) < 10 {
			return nodes[slices.Index(onLine, c):][:1]
		}
	}
	return nodes
}

// isLiteral tells a function literal from the closures that the compiler makes up.
func isLiteral(symbol string) bool {
	stem := strings.TrimRight(sym.TrimInlineHash(symbol), "0123456789")
	return sym.IsClosure(symbol) && (strings.HasSuffix(stem, ".func") || strings.HasSuffix(stem, "."))
}
