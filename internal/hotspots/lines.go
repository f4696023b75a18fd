package hotspots

import (
	"cmp"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A Line is the time at one line of a function.
type Line struct {
	// These are shares, as the package comment defines them.
	Own, WithInlined, WithCallees float64
	// Callees are what it calls, inlined or not, with the largest Share first.
	Callees []Callee
}

// A Callee is a function, and the time beneath the calls of it from one line.
type Callee struct {
	Name
	// Symbol is its name in the profile.
	Symbol  string
	Inlined bool
	// Share includes all that it calls. WithInlined is only its own machine code.
	Share, WithInlined float64
}

// Lines returns the lines with samples of a function that is declared at line
// start, closures included. If the function has moved since the profile was
// recorded, its lines move with it.
func (p *Profile) Lines(name Name, start int) map[int]*Line {
	lines, shift := map[int]*Line{}, p.Shift(name, start)
	for _, s := range p.holding[name] {
		var seen []*Line
		for depth, f := range s.frames {
			if f.Name != name {
				continue
			}
			line := lines[f.line+shift]
			if line == nil {
				line = new(Line)
				lines[f.line+shift] = line
			}
			// A recursive call counts once, at its innermost frame.
			if !slices.Contains(seen, line) {
				seen = append(seen, line)
				line.add(s, depth)
			}
		}
	}
	for _, line := range lines {
		slices.SortFunc(line.Callees, func(a, b Callee) int { return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.Symbol, b.Symbol)) })
	}
	return lines
}

// Shift returns how many lines a function that is declared at start has moved down since the profile was recorded.
func (p *Profile) Shift(name Name, start int) int {
	// The init functions of a package share a name, so the start of any one is not known.
	if f := p.declared[name]; f != nil && f.StartLine > 0 && !sym.IsClosure(f.Name) && name.Func != sym.Init {
		return start - int(f.StartLine)
	}
	return 0
}

// add counts a sample in which the line is the frame at depth.
func (l *Line) add(s *stack, depth int) {
	l.WithCallees += s.share
	if depth < s.running {
		l.WithInlined += s.share
	}
	if depth == 0 {
		l.Own += s.share
		return
	}
	called := s.frames[depth-1]
	i := slices.IndexFunc(l.Callees, func(c Callee) bool { return c.Symbol == called.symbol && c.Inlined == called.inlined })
	if i < 0 {
		i = len(l.Callees)
		l.Callees = append(l.Callees, Callee{Name: called.Name, Symbol: called.symbol, Inlined: called.inlined})
	}
	l.Callees[i].Share += s.share
	if depth <= s.running {
		l.Callees[i].WithInlined += s.share
	}
}

// A Caller is a line from which a function is called, and not inlined.
type Caller struct {
	Name
	// Line is as the profile has it: see Shift.
	Line int
	// Share is the time in the callee's machine code.
	Share float64
}

// Callers returns the calls of a function, in the order of the samples.
func (p *Profile) Callers(name Name) (callers []Caller) {
	for _, s := range p.holding[name] {
		if s.running == 0 || s.running == len(s.frames) {
			continue
		}
		// The sample must be in the machine code of the function itself, and not of one of its closures.
		callee, from := s.frames[s.running-1], s.frames[s.running]
		if callee.Name != name || sym.IsClosure(callee.symbol) {
			continue
		}
		i := slices.IndexFunc(callers, func(c Caller) bool { return c.Name == from.Name && c.Line == from.line })
		if i < 0 {
			i = len(callers)
			callers = append(callers, Caller{Name: from.Name, Line: from.line})
		}
		callers[i].Share += s.share
	}
	return callers
}

// An Allocation is the time in the allocator beneath one line.
type Allocation struct {
	Name
	// Line is as the profile has it: see Shift.
	Line int
	// Through is the symbol that the line calls: the allocator, or what leads to it.
	Through string
	// Growth is the part of Share in which a slice grows.
	Share, Growth float64
}

// Allocations charges each sample in the allocator to the innermost line above
// it that is in a package that keep accepts. The largest Share comes first.
func (p *Profile) Allocations(keep func(pkg string) bool) (list []Allocation) {
	shares, growth := map[Allocation]float64{}, map[Allocation]float64{}
	for _, s := range p.stacks {
		own := slices.IndexFunc(s.frames, func(f frame) bool { return keep(f.Package) })
		if own > 0 && slices.ContainsFunc(s.frames[:own], func(f frame) bool { return allocates(f.symbol) }) {
			a := Allocation{Name: s.frames[own].Name, Line: s.frames[own].line, Through: s.frames[own-1].symbol}
			shares[a] += s.share
			if slices.ContainsFunc(s.frames[:own], func(f frame) bool { return sym.RoleOf(f.symbol) == sym.Grows }) {
				growth[a] += s.share
			}
		}
	}
	for a, share := range shares {
		a.Share, a.Growth = share, growth[a]
		list = append(list, a)
	}
	slices.SortFunc(list, func(a, b Allocation) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), a.compare(b.Name), a.Line-b.Line, cmp.Compare(a.Through, b.Through))
	})
	return list
}

// allocates reports whether all the time in a function of the runtime is spent on allocating.
// A map assignment or a concatenation can allocate too, but mostly does other work.
func allocates(symbol string) bool {
	kind := sym.Kind(symbol)
	return kind == sym.KindNewObject || kind == sym.KindGrowSlice || kind == sym.KindMakeSlice
}
