package program

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// A Frame is a line inside one function of an inline stack.
type Frame struct {
	Symbol string
	source.Pos
	// Own marks code that is written in the compiled function itself, or in its closures.
	Own bool

	in *Package
}

// Decl returns the declaration in which the line is written, and its package, or nil.
func (f Frame) Decl() (*source.Func, *Package) {
	w := f.in.writerOf(f.Symbol, f.Pos)
	return w.decl, w.home
}

// MayHaveDirectives reports, without reading source, whether the line can be in a
// package with directives.
func (f Frame) MayHaveDirectives() bool {
	linkPath, _ := sym.Split(f.Symbol)
	home := f.in.Lookup(linkPath)
	return home != nil && home.Directives ||
		slices.ContainsFunc(f.in.Program.byDir[path.Dir(f.File)], func(p *Package) bool { return p.Directives })
}

// StackAt returns the inline stack of the instruction at pc, outermost first.
func (c *Code) StackAt(pc int32) []Frame {
	span := c.Machine().SpanAt(pc)
	return c.stack(int(span.Inline), span.File, span.Line, 0)
}

// stack returns the frames that lead to a position inside a node of the inline tree.
func (c *Code) stack(node int, file string, line, column int32) (frames []Frame) {
	tree := c.Machine().Tree
	for ; node >= 0; node = tree[node].Parent {
		f := Frame{Symbol: tree[node].Func, Pos: c.Package.placeIn(tree[node].Func, file, line, column), in: c.Package}
		f.Own = c.owns(f)
		frames = append(frames, f)
		file, line, column = tree[node].File, tree[node].Line, tree[node].Column
	}
	frames = append(frames, Frame{c.Symbol, c.Package.placeIn(c.Symbol, file, line, column), true, c.Package})
	slices.Reverse(frames)
	return frames
}

// owns reports whether an inlined frame is written in the same declaration as c.
// That takes a closure or recursion, so most frames need no source.
func (c *Code) owns(f Frame) bool {
	if !sym.IsClosure(f.Symbol) && (!strings.HasPrefix(c.Symbol, f.Symbol) || c.Wrapper && !sym.IsClosure(c.Symbol)) {
		return false
	}
	d, _ := c.Decl()
	if d == nil || !d.Span.Contains(f.Pos) {
		return false
	}
	other, _ := f.Decl()
	return other == nil || other.Pos == d.Pos
}

// An Inline is a call that was inlined, and left instructions.
type Inline struct {
	Callee string
	// Parent indexes the enclosing inlined call, or is -1.
	Parent int
	// Stack leads to the call. Its last frame is the call itself.
	Stack []Frame
	// Ranges are the [start, end) offsets of its instructions, without its children's.
	Ranges [][2]int
}

// Call returns where the call is written.
func (n Inline) Call() Frame { return n.Stack[len(n.Stack)-1] }

// Inlines returns the inline tree. A parent comes before its children.
func (c *Code) Inlines() []Inline {
	m := c.Machine()
	nodes := make([]Inline, len(m.Tree))
	for i, n := range m.Tree {
		nodes[i] = Inline{Callee: n.Func, Parent: n.Parent, Stack: c.stack(n.Parent, n.File, n.Line, n.Column)}
	}
	for i, span := range m.Spans {
		end := m.Size
		if i+1 < len(m.Spans) {
			end = int(m.Spans[i+1].PC)
		}
		if span.Inline < 0 {
			continue
		}
		if ranges := nodes[span.Inline].Ranges; len(ranges) > 0 && ranges[len(ranges)-1][1] == int(span.PC) {
			ranges[len(ranges)-1][1] = end
		} else {
			nodes[span.Inline].Ranges = append(nodes[span.Inline].Ranges, [2]int{int(span.PC), end})
		}
	}
	return nodes
}

// ownLine returns the innermost line of a stack that is written in the compiled function.
func ownLine(stack []Frame) source.Pos {
	for _, f := range slices.Backward(stack) {
		if f.Own {
			return f.Pos
		}
	}
	return source.Pos{}
}

// callees returns the frames of a stack after the last own one. A function that
// only calls back into a closure is left out: that code is its writer's.
func callees(stack []Frame) []Frame {
	own := len(stack) - 1
	for own >= 0 && !stack[own].Own {
		own--
	}
	frames := stack[own+1:]
	for i := len(frames) - 1; i > 1; i-- {
		if !sym.IsClosure(frames[i].Symbol) {
			continue
		}
		d, _ := frames[i].Decl()
		for writer := i - 1; writer >= 0 && d != nil; writer-- {
			if d.Span.Contains(frames[writer].Pos) {
				frames, i = slices.Concat(frames[:writer+1], frames[i:]), writer+1
				break
			}
		}
	}
	return frames
}

// Home returns the package in which f is written, or else the one that compiled it.
func (f Frame) Home() *Package {
	if home := f.in.amongVariants(f.in.Program.byDir[path.Dir(f.File)]); home != nil {
		return home
	}
	linkPath, _ := sym.Split(f.Symbol)
	return cmp.Or(f.in.Lookup(linkPath), f.in)
}
