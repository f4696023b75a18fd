// Package hotspots finds the hot functions and lines in a pprof CPU profile.
//
// A profile is a list of samples, each a call stack with a weight. Read keeps the
// stacks, and the questions are answered by adding up their weights. A share is such
// a sum as a part of the whole profile, from 0 to 1. Each function and line has three.
// If F inlines g and calls H, a sample counts for F as follows:
//
//	the sample is in   Own   WithInlined   WithCallees
//	F's own lines      yes   yes           yes
//	g, inside F        no    yes           yes
//	H                  no    no            yes
//
// WithInlined is the time in F's machine code, which is what a bounds check in F can affect.
// WithCallees is what matters for an allocation, whose time is in the runtime.
//
// A profile is usually older than the source. So functions are known by a Name that
// survives most edits, and lines are counted from the start of their function (lines.go).
// Where a symbol does not spell that name, Match finds it in the source (match.go).
package hotspots

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A Func is a function of a profile. Its closures count as part of it.
type Func struct {
	Name
	// These are shares, as the package comment defines them.
	Own, WithInlined, WithCallees float64
}

// A Name identifies a function. Package is an import path, or "main" before Match. Func is "F" or
// "T.M", without type arguments, and whether or not the receiver is a pointer.
type Name struct{ Package, Func string }

// NameOf returns the name that the samples in a symbol count for.
func NameOf(symbol string) Name {
	pkg, name := sym.Split(symbol)
	// Go 1.27 escapes the path twice in the copy of a closure.
	return Name{strings.ReplaceAll(pkg, "%2e", "."), sym.PlainName(sym.TrimClosure(name))}
}

// Short returns the name with only the last element of its package, as in "bytes.Buffer.Len".
func (n Name) Short() string { return sym.LastElement(n.Package) + "." + n.Func }

// Percent returns a share in percent, to two decimals.
func Percent(share float64) float64 { return math.Round(share*10000) / 100 }

func (n Name) compare(other Name) int {
	return cmp.Or(cmp.Compare(n.Package, other.Package), cmp.Compare(n.Func, other.Func))
}

// A Profile is a CPU profile.
type Profile struct {
	// Funcs are those with samples in their machine code, with the largest Own first.
	Funcs []Func

	// samples are as they were read. column is the index of the time among their values.
	samples []*profile.Sample
	column  int

	stacks []*stack
	// holding has the stacks that a function is in, and declared its file and line.
	holding  map[Name][]*stack
	declared map[Name]*profile.Function
	// unnamedLiterals marks the packages with samples in a literal at package level that was not matched.
	unnamedLiterals map[string]bool
}

// A stack is one sample. Its frames are innermost first.
type stack struct {
	share  float64
	frames []frame
	// running counts the frames of the machine code that ran: one function, and those inlined into it.
	running int
}

type frame struct {
	Name
	symbol string
	line   int
	// inlined says that the function was inlined into that of the next frame.
	inlined bool
}

// weigh builds a Profile in which each function has the name that its symbol spells.
func weigh(samples []*profile.Sample, column int) *Profile {
	return (&Profile{samples: samples, column: column}).renamed(func(f *profile.Function) Name { return NameOf(f.Name) })
}

// renamed adds up the samples again, under the names that nameOf gives.
func (p *Profile) renamed(nameOf func(*profile.Function) Name) *Profile {
	p = &Profile{samples: p.samples, column: p.column, holding: map[Name][]*stack{}, declared: map[Name]*profile.Function{}, unnamedLiterals: map[string]bool{}}
	names := map[*profile.Function]Name{}
	framesAt := map[*profile.Location][]frame{}
	total := 0.0
	for _, sample := range p.samples {
		s := &stack{share: float64(sample.Value[p.column])}
		if s.share <= 0 || len(sample.Location) == 0 {
			continue
		}
		for _, at := range sample.Location {
			if framesAt[at] == nil {
				framesAt[at] = p.frames(at, names, nameOf)
			}
			s.frames = append(s.frames, framesAt[at]...)
		}
		s.running = len(framesAt[sample.Location[0]])
		for _, f := range s.frames {
			// A recursive function is in a stack several times, and counts once.
			if held := p.holding[f.Name]; len(held) == 0 || held[len(held)-1] != s {
				p.holding[f.Name] = append(held, s)
			}
		}
		total += s.share
		p.stacks = append(p.stacks, s)
	}
	for _, s := range p.stacks {
		s.share /= total
	}
	for name := range p.holding {
		if f := p.Func(name); f.WithInlined > 0 {
			p.Funcs = append(p.Funcs, f)
		}
	}
	slices.SortFunc(p.Funcs, func(a, b Func) int { return cmp.Or(cmp.Compare(b.Own, a.Own), a.compare(b.Name)) })
	return p
}

// frames returns the inline stack at a location, and notes where its functions start.
// names remembers the results of nameOf.
func (p *Profile) frames(at *profile.Location, names map[*profile.Function]Name, nameOf func(*profile.Function) Name) (frames []frame) {
	for i, line := range at.Line {
		if line.Function == nil {
			continue
		}
		if _, known := names[line.Function]; !known {
			names[line.Function] = nameOf(line.Function)
		}
		f := frame{names[line.Function], line.Function.Name, int(line.Line), i < len(at.Line)-1}
		frames = append(frames, f)
		if _, isInLiteral := sym.PackageLiteralOf(f.symbol); isInLiteral && f.Func == sym.Init {
			p.unnamedLiterals[f.Package] = true
		}
		// A closure has the Name of its function, but starts on another line.
		if p.declared[f.Name] == nil || !sym.IsClosure(f.symbol) {
			p.declared[f.Name] = line.Function
		}
	}
	return frames
}

// Names returns the functions that are in the stack of any sample, in order.
func (p *Profile) Names() []Name { return slices.SortedFunc(maps.Keys(p.holding), Name.compare) }

// NameFor returns the name that p has for a declared function. isLiteral says that it is a
// literal at package level. Only what Match could not find has another name than its own.
func (p *Profile) NameFor(importPath, linkPath, declared string, isLiteral bool) Name {
	for _, pkg := range []string{importPath, linkPath} {
		if name := (Name{pkg, sym.PlainName(declared)}); p.holding[name] != nil {
			return name
		} else if isLiteral && p.unnamedLiterals[pkg] {
			return Name{pkg, sym.Init}
		}
	}
	return Name{importPath, sym.PlainName(declared)}
}

// IsTest reports whether a function was declared in a test file.
func (p *Profile) IsTest(name Name) bool {
	return p.declared[name] != nil && strings.HasSuffix(p.declared[name].Filename, "_test.go")
}

// Beneath returns the share of the samples with a function in their stack whose package keep accepts.
func (p *Profile) Beneath(keep func(pkg string) bool) (share float64) {
	for _, s := range p.stacks {
		if slices.ContainsFunc(s.frames, func(f frame) bool { return keep(f.Package) }) {
			share += s.share
		}
	}
	return share
}

// Func returns the shares of one function.
func (p *Profile) Func(name Name) Func {
	f := Func{Name: name}
	for _, s := range p.holding[name] {
		depth := slices.IndexFunc(s.frames[:s.running], func(f frame) bool { return f.Name == name })
		f.WithCallees += s.share
		if depth >= 0 {
			f.WithInlined += s.share
		}
		if depth == 0 {
			f.Own += s.share
		}
	}
	return f
}

// Within returns p with only the Funcs of the packages that keep accepts.
func (p *Profile) Within(keep func(pkg string) bool) *Profile {
	part := *p
	part.Funcs = slices.DeleteFunc(slices.Clone(p.Funcs), func(f Func) bool { return !keep(f.Package) })
	return &part
}

// Hottest returns the fewest functions that together have percent of p's samples.
// It adds those that are as hot through what was inlined into them: a loop that only
// calls a hot, inlined helper has few samples of its own, but is where that code is compiled.
func (p *Profile) Hottest(percent float64) (hot []Func) {
	const rounding = 1e-9
	var total, sum, coolest float64
	for _, f := range p.Funcs {
		total += f.Own
	}
	for _, f := range p.Funcs {
		switch {
		case sum < total*(percent/100-rounding) && f.Own > 0:
			sum += f.Own
			coolest = f.Own
			hot = append(hot, f)
		case f.WithInlined >= coolest && f.WithInlined > f.Own:
			hot = append(hot, f)
		}
	}
	return hot
}

// ByPackage returns the sorted names of funcs by package.
func ByPackage(funcs []Func) map[string][]string {
	names := map[string][]string{}
	for _, f := range funcs {
		names[f.Package] = append(names[f.Package], f.Func)
	}
	for pkg, list := range names {
		slices.Sort(list)
		names[pkg] = slices.Compact(list)
	}
	return names
}
