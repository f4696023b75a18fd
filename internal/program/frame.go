package program

// This file says where an instruction comes from. After inlining, that is a stack
// of lines. If F calls Get, which calls at, a bounds check in F can have the stack
//
//	p.F     a.go:20   the call of Get     Own
//	p.Get   a.go:12   the call of at
//	p.at    a.go:5    s[i]
//
// A finding stands at the last line that is F's own, and its notes show the rest.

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

	// in is the package that compiled it.
	in *Package
}

// Decl returns the declaration in which the line is written, and its package, or nil.
func (f Frame) Decl() (*source.Func, *Package) {
	return f.in.declOf(f.Symbol, f.Pos)
}

// Home returns the package in which f is written, or else the one that compiled it.
func (f Frame) Home() *Package {
	if home := f.in.amongVariants(f.in.Program.byDir[path.Dir(f.File)]); home != nil {
		return home
	}
	return cmp.Or(f.in.Lookup(sym.Package(f.Symbol)), f.in)
}

// MayHaveDirectives reports, without reading source, whether the line can be in a
// package with directives.
func (f Frame) MayHaveDirectives() bool {
	home := f.in.Lookup(sym.Package(f.Symbol))
	return home != nil && home.Directives ||
		slices.ContainsFunc(f.in.Program.byDir[path.Dir(f.File)], func(p *Package) bool { return p.Directives })
}

// StackAt returns the inline stack of the instruction at pc, outermost first.
func (c *Code) StackAt(pc int32) []Frame {
	span := c.Machine().SpanAt(pc)
	return c.stack(int(span.Inline), span.File, span.Line, 0)
}

// stack returns the frames that lead to a position inside a node of the inline tree.
// A node has the position of its call, which is a line of its parent.
func (c *Code) stack(node int, file string, line, column int32) (frames []Frame) {
	tree := c.Machine().Tree
	for ; node >= 0; node = tree[node].Parent {
		n := &tree[node]
		f := Frame{Symbol: n.Func, Pos: c.Package.placeIn(n.Func, file, line, column), in: c.Package}
		f.Own = c.owns(f)
		frames = append(frames, f)
		file, line, column = n.File, n.Line, n.Column
	}
	frames = append(frames, Frame{Symbol: c.Symbol, Pos: c.Package.placeIn(c.Symbol, file, line, column), Own: true, in: c.Package})
	slices.Reverse(frames)
	return frames
}

// stackOfLine returns the stack of a line of c itself.
func (c *Code) stackOfLine(pos source.Pos) []Frame {
	return []Frame{{Symbol: c.Symbol, Pos: pos.WholeLine(), Own: true, in: c.Package}}
}

// lastOwn returns the index of the innermost frame that is written in the compiled
// function. There always is one, since a stack starts with that function.
func lastOwn(stack []Frame) int {
	i := len(stack) - 1
	for !stack[i].Own {
		i--
	}
	return i
}

// ownLine returns the innermost line of a stack that is written in the compiled function.
func ownLine(stack []Frame) source.Pos { return stack[lastOwn(stack)].Pos }

func (c *Code) ownLineAt(pc int32) source.Pos { return ownLine(c.StackAt(pc)) }

// callees returns the frames of a stack after the last own one, without the functions
// that only call back into a closure. If G passes a literal to slices.IndexFunc,
//
//	F, G, slices.IndexFunc, G.func1   gives   G, G.func1
//
// since the code is G's, and trust in slices.IndexFunc must not cover it.
func callees(stack []Frame) []Frame {
	frames := stack[lastOwn(stack)+1:]
	for i := len(frames) - 1; i > 1; i-- {
		if !sym.IsClosure(frames[i].Symbol) {
			continue
		}
		d, _ := frames[i].Decl()
		for holder := i - 1; holder >= 0 && d != nil; holder-- {
			if d.Span.Contains(frames[holder].Pos) {
				frames = slices.Concat(frames[:holder+1], frames[i:])
				i = holder + 1 // That is where the closure now stands.
				break
			}
		}
	}
	return frames
}

// owns reports whether an inlined frame is written in the same declaration as c.
// That takes a closure, recursion or code for one width of vector, so most frames need no source.
func (c *Code) owns(f Frame) bool {
	mayRecurse := strings.HasPrefix(c.Symbol, f.Symbol) && (!c.Wrapper || sym.IsClosure(c.Symbol))
	if !sym.IsClosure(f.Symbol) && !mayRecurse && sym.Variant(f.Symbol) == "" {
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
		if span.Inline < 0 {
			continue
		}
		start, end := int(span.PC), m.Size
		if i+1 < len(m.Spans) {
			end = int(m.Spans[i+1].PC)
		}
		// Spans that follow one another make one range.
		node := &nodes[span.Inline]
		if last := len(node.Ranges) - 1; last >= 0 && node.Ranges[last][1] == start {
			node.Ranges[last][1] = end
		} else {
			node.Ranges = append(node.Ranges, [2]int{start, end})
		}
	}
	return nodes
}
