package program

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/decl"
	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// This file is the bridge to package flow, which answers from source what machine code
// cannot: what a func value holds, and which types a generic function is used with.

// Typed returns p's source for the questions that need types. What has been worked out of
// it lasts from one round to the next.
func (p *Package) Typed() *decl.Package {
	if p == nil {
		return nil
	}
	if p.declared != nil {
		return p.declared
	}
	p.Program.Flow()
	p.declared = &decl.Package{World: p.Program.decls, LinkPath: p.LinkPath, Std: p.Std}
	for _, f := range p.Source.Files {
		p.declared.Files = append(p.declared.Files, decl.File{Path: f.Path, Read: f.Read})
	}
	p.declared.Lookup = func(linkPath string) *decl.Package { return p.Lookup(linkPath).Typed() }
	p.declared.Import = func(path string) *decl.Package {
		for _, u := range p.Imports {
			if u.Path == path || strings.HasSuffix("/"+u.Path, "/vendor/"+path) {
				return p.Program.byUnit[u].Typed()
			}
		}
		return nil
	}
	return p.declared
}

// Flow returns what package flow has worked out about the program.
func (p *Program) Flow() *flow.World {
	if p.flow == nil {
		p.decls = decl.NewWorld(p.Packages[0].Toolchain().GOARCH)
		p.flow = flow.NewWorld(p.decls)
	}
	return p.flow
}

// SymbolOf spells a name as a symbol.
func SymbolOf(name decl.Name) string { return sym.Join(name.Package, name.Local) }

// Source returns the function or literal that f is a line of, or nil. For the body of a
// loop, and the wrapper of a defer or go statement, it is the one around that. The error
// says why source that is there could not be read.
func (f Frame) Source() (*flow.Func, error) {
	if f.isWrapper() {
		return nil, nil
	}
	world := f.in.Program.Flow()
	// The symbol usually names the function, and that spares a search by position.
	if linkPath, name := sym.Split(f.Symbol); !sym.IsClosure(f.Symbol) && f.in.Lookup(linkPath) != nil {
		found, err := world.FuncAt(f.in.Lookup(linkPath).Typed(), sym.PlainName(name), f.Pos, false)
		if found != nil || err != nil {
			return found, err
		}
	}
	d, home := f.Decl()
	if d == nil {
		return nil, nil
	}
	found, err := world.FuncAt(home.Typed(), sym.PlainName(d.Name), f.Pos, sym.IsClosure(f.Symbol))
	if found == nil || sym.IsLiteral(f.Symbol) && !found.IsLiteral() {
		return nil, err
	}
	return found, nil
}

// isWrapper reports whether f is in code that only passes a call on, as F[int] does to F[go.shape.int].
func (f Frame) isWrapper() bool {
	return f.File == "" || sym.IsMethodValue(f.Symbol) || sym.IsGeneric(f.Symbol) && !sym.IsShaped(f.Symbol) && !sym.IsClosure(f.Symbol)
}

// Entry returns the first line of c.
func (c *Code) Entry() Frame { return Frame{c.Symbol, c.Pos, true, c.Package} }

// Roots returns c as the function in question, once for each instance that may share it.
// It has one nil context if there is no source. InlineFrame.Unreadable then tells why.
func (c *Code) Roots(mode flow.Mode) (roots []*flow.Context) {
	f, err := c.Entry().Source()
	if f == nil || err != nil {
		return []*flow.Context{nil}
	}
	if sym.IsShaped(c.Symbol) {
		seen := map[*flow.Context]bool{}
		for _, typeArgs := range c.typeArguments(f.Name) {
			if root := f.Root(mode, typeArgs); len(typeArgs) == f.TypeParams() && !seen[root] {
				seen[root] = true
				roots = append(roots, root)
			}
		}
	}
	if roots == nil {
		roots = append(roots, f.Root(mode, nil))
	}
	return roots
}

// typeArguments returns those of the instances of the generic function f that c may be the shape of.
func (c *Code) typeArguments(f decl.Name) [][]string {
	p := c.Package
	if p.byShape[f] == nil {
		if p.byShape == nil {
			p.byShape = map[decl.Name]map[string][][]string{}
		}
		p.byShape[f] = p.instancesByShape(f)
	}
	return slices.Concat(p.byShape[f][sym.TypeArgs(c.Symbol)], p.byShape[f][""])
}

// instancesByShape lists the type arguments of each instance of f that p uses, under those of
// its shape. The wrapper F[T] shows that, since it calls or inlines F[go.shape.int]. The
// instances that have no wrapper are listed under "".
func (p *Package) instancesByShape(f decl.Name) map[string][][]string {
	shapeOf := map[string]string{}
	for _, i := range p.instanceIndex()[genericName{f.Package, f.Local}] {
		wrapper := p.code(i)
		if sym.IsShaped(wrapper.Symbol) {
			continue
		}
		callees := slices.Collect(wrapper.Machine().Mentions)
		if inlined := wrapper.Machine().Tree; len(inlined) > 0 {
			callees = []string{inlined[0].Func}
		}
		for _, callee := range callees {
			if sym.IsShaped(callee) && sym.StripTypeArgs(callee) == sym.StripTypeArgs(wrapper.Symbol) {
				shapeOf[sym.TypeArgs(wrapper.Symbol)] = sym.TypeArgs(callee)
			}
		}
	}
	lists := map[string][][]string{}
	for _, d := range p.dictionaries()[sym.Owner(f.Local)] {
		name := sym.PlainName(sym.StripTypeArgs(d.Name))
		_, _, isMethod := sym.SplitMethod(name)
		// A method with type parameters of its own has a dictionary of its own.
		if d.IsIn(f.Package) && (name == sym.PlainName(f.Local) || !isMethod) {
			shape := shapeOf[sym.TypeArgs(d.Name)]
			lists[shape] = append(lists[shape], sym.SplitTypeArgs(d.Name))
		}
	}
	return lists
}

// dictionaries returns those of the instances that p uses, by their owner.
func (p *Package) dictionaries() map[string][]object.Dictionary {
	if a := p.archive(); p.byOwner == nil && a != nil {
		p.byOwner = map[string][]object.Dictionary{}
		for _, d := range a.Dictionaries() {
			if !sym.IsShaped(d.Name) {
				p.byOwner[sym.Owner(d.Name)] = append(p.byOwner[sym.Owner(d.Name)], d)
			}
		}
	}
	return p.byOwner
}

// CodesOf returns the code that a call of v runs. Generic code, and a literal that
// inlining has copied, can be in any of the packages through which v was passed.
func CodesOf(v flow.Value, via []*Package) (codes []*Code) {
	from := via[len(via)-1]
	if v.Kind == flow.Method || v.Kind == flow.Function && !v.IsGeneric() {
		for _, p := range slices.Backward(via) {
			if c := p.Resolve(cmp.Or(v.Symbol, SymbolOf(v.Names[0]))); c != nil {
				return []*Code{c}
			}
		}
		return nil
	}
	if v.Func() == nil {
		return nil
	}
	for _, p := range append(slices.Clip(via), from.Lookup(v.Func().Package().LinkPath)) {
		if p == nil {
			continue
		}
		var candidates []*Code
		if v.Kind == flow.Literal {
			candidates = p.literalsAt(v.Func().Start())
		} else {
			for _, i := range p.instanceIndex()[genericName{v.Names[0].Package, v.Names[0].Local}] {
				candidates = append(candidates, p.code(i))
			}
		}
		for _, c := range candidates {
			if !slices.Contains(codes, c) {
				codes = append(codes, c)
			}
		}
	}
	return codes
}

func (p *Package) literalsAt(pos source.Pos) []*Code {
	return slices.DeleteFunc(slices.Clone(p.startingAt(pos)), func(c *Code) bool { return !sym.IsLiteral(c.Symbol) })
}

// ConvertedTo returns the types that p's code puts in the interface of the method "T.M" in home.
func (p *Package) ConvertedTo(home *Package, method string) (found []decl.Name) {
	if a := p.archive(); a != nil {
		iface, _, _ := sym.SplitMethod(method)
		for _, typ := range a.Implementers(sym.Join(home.LinkPath, iface)) {
			linkPath, name := sym.Split(strings.TrimPrefix(typ, "*"))
			found = append(found, decl.Name{Package: linkPath, Local: name})
		}
	}
	return found
}

// Methods returns the symbols of the methods that s calls through a generic's dictionary, in any instance.
func (s *Site) Methods() []string {
	if !slices.ContainsFunc(s.Stack, func(f Frame) bool { return sym.IsShaped(f.Symbol) }) {
		return nil
	}
	return s.symbolsOf(flow.Method)
}

// FuncValues returns the symbols of the declared functions that source shows s to call through a func value.
func (s *Site) FuncValues() []string { return s.symbolsOf(flow.Function) }

// symbolsOf returns, sorted, the symbols of those dynamic callees of s that are of one kind.
func (s *Site) symbolsOf(kind flow.Kind) (symbols []string) {
	for _, v := range s.dynamicCallees() {
		if v.Kind != kind {
			continue
		}
		switch {
		case v.Func() != nil:
			symbols = append(symbols, SymbolOf(v.Func().Name))
		case kind == flow.Method:
			symbols = append(symbols, v.Symbol)
		default:
			symbols = append(symbols, SymbolOf(v.Names[0]))
		}
	}
	slices.Sort(symbols)
	return slices.Compact(symbols)
}

// dynamicCallees returns what a call through a register can run. It checks the types of the source, which is slow.
func (s *Site) dynamicCallees() (callees []flow.Value) {
	if s.Kind != Dynamic {
		return nil
	}
	contexts := s.Code.Roots(flow.Every)
	if f := s.Code.Func(); f != nil && f.Main != s.Code && sym.IsLiteral(s.Code.Symbol) {
		contexts = nil
		for _, outer := range f.Main.Roots(flow.Every) {
			contexts = append(contexts, s.Code.ContextsIn(outer)...)
		}
	}
	for _, context := range contexts {
		for _, f := range (Reading{Context: context}).Paths(s) {
			callees = append(callees, f.Callee)
		}
	}
	return callees
}

// mayRunLiteral reports whether s can call c, a function literal that has been stored somewhere.
func (s *Site) mayRunLiteral(c *Code) bool {
	return slices.ContainsFunc(s.dynamicCallees(), func(v flow.Value) bool {
		if v.Kind != flow.Literal {
			return v.Kind == flow.Unknown || v.Kind == flow.Named
		}
		return v.Func().Start().SameLine(c.Pos)
	})
}

// MayCallMethodsOf returns the code in p that may call a method of one of the types, spelt as in symbols, through a dictionary.
func (p *Package) MayCallMethodsOf(types []string) (codes []*Code) {
	set := p.set()
	if set == nil || len(types) == 0 {
		return nil
	}
	generics := map[string]bool{}
	for name, list := range p.dictionaries() {
		if slices.ContainsFunc(list, func(d object.Dictionary) bool {
			return slices.ContainsFunc(types, func(typ string) bool { return strings.Contains(d.Name, typ) })
		}) {
			generics[name] = true
		}
	}
	if len(generics) == 0 {
		return nil
	}
	isShape := func(symbol string) bool {
		return sym.IsShaped(symbol) && generics[sym.Owner(sym.LocalName(symbol))]
	}
	inliners := set.Inliners(isShape)
	for i := range set.Len() {
		if _, inlines := slices.BinarySearch(inliners, i); inlines || isShape(set.Symbol(i)) {
			codes = append(codes, p.code(i))
		}
	}
	return codes
}
