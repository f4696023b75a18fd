package program

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// This file is the bridge to package flow, which answers from source what machine code
// cannot: what a func value holds, and which types a generic function is used with.

// Flow returns p's source for the questions that machine code cannot answer.
// What has been worked out of it lasts from one round to the next.
func (p *Package) Flow() *flow.Package {
	if p == nil {
		return nil
	}
	if p.declared != nil {
		return p.declared
	}
	if p.Program.world == nil {
		p.Program.world = flow.NewWorld(p.Program.Packages[0].Toolchain().GOARCH)
	}
	p.declared = &flow.Package{World: p.Program.world, LinkPath: p.LinkPath, Std: p.Std}
	for _, f := range p.Source.Files {
		p.declared.Files = append(p.declared.Files, flow.File{Path: f.Path, Read: f.Read})
	}
	p.declared.Lookup = func(linkPath string) *flow.Package { return p.Lookup(linkPath).Flow() }
	p.declared.Import = func(path string) *flow.Package {
		for _, u := range p.Imports {
			if u.Path == path || strings.HasSuffix("/"+u.Path, "/vendor/"+path) {
				return p.Program.byUnit[u].Flow()
			}
		}
		return nil
	}
	return p.declared
}

// SymbolOf spells a name of package flow as a symbol.
func SymbolOf(name flow.Name) string { return sym.Join(name.Package, name.Local) }

func lineOf(pos source.Pos) flow.Line { return flow.Line{File: pos.File, Line: pos.Line} }

// Source returns the function or literal that f is a line of, or nil. For the
// body of a loop, and the wrapper of a defer or go statement, it is the one around that.
func (f Frame) Source() *flow.Func {
	if f.isWrapper() {
		return nil
	}
	// The symbol usually names the function, and that spares a search by position.
	if linkPath, name := sym.Split(f.Symbol); !sym.IsClosure(f.Symbol) && f.in.Lookup(linkPath) != nil {
		if found := f.in.Lookup(linkPath).Flow().FuncAt(sym.PlainName(name), lineOf(f.Pos), false); found != nil {
			return found
		}
	}
	d, home := f.Decl()
	if d == nil {
		return nil
	}
	found := home.Flow().FuncAt(sym.PlainName(cmp.Or(d.Alias, d.Name)), lineOf(f.Pos), sym.IsClosure(f.Symbol))
	if found == nil || sym.IsLiteral(f.Symbol) && !found.IsLiteral() {
		return nil
	}
	return found
}

// isWrapper reports whether f is in code that only passes a call on, as F[int] does to F[go.shape.int].
func (f Frame) isWrapper() bool {
	return f.File == "" || sym.IsMethodValue(f.Symbol) || sym.IsGeneric(f.Symbol) && !sym.IsShaped(f.Symbol) && !sym.IsClosure(f.Symbol)
}

// Entry returns the first line of c.
func (c *Code) Entry() Frame { return Frame{c.Symbol, c.Pos, true, c.Package} }

// Roots returns c as the function in question, once for each instance that may
// share it. It has one nil context if there is no source.
func (c *Code) Roots(mode flow.Mode) (roots []*flow.Context) {
	f := c.Entry().Source()
	if f == nil {
		return []*flow.Context{nil}
	}
	if sym.IsShaped(c.Symbol) {
		for _, typeArgs := range c.Package.typeArguments(f.Name) {
			if root := f.Root(mode, typeArgs); len(typeArgs) == f.TypeParams() && !slices.Contains(roots, root) {
				roots = append(roots, root)
			}
		}
	}
	if roots == nil {
		roots = append(roots, f.Root(mode, nil))
	}
	return roots
}

// typeArguments returns those of each instance in p of the generic function f, whatever its shape.
func (p *Package) typeArguments(f flow.Name) (lists [][]string) {
	for _, d := range p.dictionaries()[sym.Owner(f.Local)] {
		name := sym.PlainName(sym.StripTypeArgs(d.Name))
		_, _, isMethod := sym.SplitMethod(name)
		// A method with type parameters of its own has a dictionary of its own.
		if d.IsIn(f.Package) && (name == sym.PlainName(f.Local) || !isMethod) {
			lists = append(lists, sym.SplitTypeArgs(d.Name))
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
	first, _ := v.Func().Lines()
	for _, p := range append(slices.Clip(via), from.Lookup(v.Func().Package().LinkPath)) {
		if p == nil {
			continue
		}
		var candidates []*Code
		if v.Kind == flow.Literal {
			candidates = p.literalsAt(source.Pos{File: first.File, Line: first.Line})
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
func (p *Package) ConvertedTo(home *Package, method string) (found []flow.Name) {
	if a := p.archive(); a != nil {
		iface, _, _ := sym.SplitMethod(method)
		for _, typ := range a.Implementers(sym.Join(home.LinkPath, iface)) {
			linkPath, name := sym.Split(strings.TrimPrefix(typ, "*"))
			found = append(found, flow.Name{Package: linkPath, Local: name})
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
		first, _ := v.Func().Lines()
		return first == lineOf(c.Pos)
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
