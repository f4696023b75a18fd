package program

import (
	"cmp"
	"slices"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// A Func is a function that somebody wrote, with its closures. A generic function
// has a Func for each shape, and in each package that compiles that shape. One that
// uses the package simd has a Func for each width of vector, and one that chooses among them.
type Func struct {
	Decl *source.Func
	// Home declares it, and Package compiled it. They differ for an instance of a generic function.
	Home, Package *Package
	// Main is its code without the closures.
	Main *Code

	codes []*Code
	diag  *diagnostics
	// whole is set in the result of Code.Alone, to the function that the code is part of.
	whole *Func
}

// Codes returns Main, and the closures that have code which can run: literals,
// the bodies of range-over-func loops, and the wrappers of defer and go.
func (f *Func) Codes() []*Code {
	if f.codes != nil {
		return f.codes
	}
	// The closures are found by following references from Main. One that nothing
	// leads to was inlined at every use, or is in dead code.
	f.codes = []*Code{f.Main}
	seen := map[string]bool{f.Main.Symbol: true}
	for i := 0; i < len(f.codes); i++ {
		for symbol := range f.codes[i].Machine().Mentions {
			if seen[symbol] || !sym.IsClosure(symbol) {
				continue
			}
			seen[symbol] = true
			if c := f.Package.Code(symbol); c != nil && f.Decl.Span.Contains(c.Pos) {
				f.codes = append(f.codes, c)
				c.holder = f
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
func (f *Func) Size() int { return TotalSize(f.Codes()) }

// TotalSize is the size of some code, in bytes.
func TotalSize(codes []*Code) (n int) {
	for _, c := range codes {
		n += c.Size
	}
	return n
}

// Frame is the largest frame among f and its closures, in bytes.
func (f *Func) Frame() int { return LargestFrame(f.Codes()) }

// LargestFrame is the largest frame in some code, in bytes.
func LargestFrame(codes []*Code) (n int) {
	for _, c := range codes {
		n = max(n, c.Frame)
	}
	return n
}

// Shape returns the type arguments of generic code, as in "[int]".
func (f *Func) Shape() string {
	return sym.Shape(f.Main.Symbol)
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
		gaps = append(gaps, f.diagnostics().gaps...)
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
	if d.Initialiser {
		funcs = p.initialiserFuncs(d)
	} else {
		for _, c := range p.mainCodes(home, d) {
			c.holder = &Func{Decl: d, Home: home, Package: p, Main: c}
			funcs = append(funcs, c.holder)
		}
	}
	p.funcs[d] = funcs
	return funcs
}
