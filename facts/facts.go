// Package facts is the JSON that "gcgate facts" and -facts write: what the compiler
// decided for one package. docs/facts.md describes it.
package facts

import (
	"iter"
	"strconv"
)

// Schema is the version of the JSON form.
const Schema = 1

// A Package holds the facts of one compile.
type Package struct {
	Schema int    `json:"schema"`
	Path   string `json:"package"`
	// ID is Path with the suffix of a test or PGO variant. It is set only in a file whose name is too short to hold that.
	ID     string `json:"id,omitempty"`
	Go     string `json:"go"`
	GOOS   string `json:"goos"`
	GOARCH string `json:"goarch"`
	// Funcs has one entry per function, and per shape of a generic one.
	Funcs []*Func `json:"funcs"`
	// Gaps is the output that was not understood and belongs to no one function.
	Gaps []Gap `json:"gaps,omitempty"`
}

// A Pos is a place in source. File is slash-separated and relative to the
// folder of the package that holds the file. Column is 0 when unknown.
type Pos struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column,omitempty"`
}

func (p Pos) String() string {
	s := p.File
	if p.Line > 0 {
		s += ":" + strconv.Itoa(p.Line)
		if p.Column > 0 {
			s += ":" + strconv.Itoa(p.Column)
		}
	}
	return s
}

// A Func is one piece of machine code and the decisions that shaped it.
type Func struct {
	// Name is "F", "T.M" or "(*T).M", without type arguments.
	Name string `json:"name"`
	// Symbol is the linker's name, which tells shapes apart.
	Symbol string `json:"symbol"`
	// Origin is the declaring package of a generic function compiled elsewhere.
	Origin string `json:"origin,omitempty"`
	Pos
	Inlinable bool `json:"inlinable"`
	// Cost is the inline cost, or 0 where the compiler gave up before counting.
	Cost int `json:"cost"`
	// Budget is what Cost exceeded; the compiler names it only then.
	Budget int `json:"budget,omitempty"`
	// Reason is the compiler's explanation for not inlining.
	Reason string `json:"reason"`
	// Big marks a function so large that only the cheapest callees inline into it.
	Big bool `json:"big,omitempty"`
	// Size and Frame are in bytes, without closures.
	Size    int      `json:"size"`
	Frame   int      `json:"frame"`
	Inlined []Inline `json:"inlined"`
	// Elided are the inlined calls of functions that left no instruction in it or its closures.
	Elided  []Elided `json:"elided,omitempty"`
	Calls   []Call   `json:"calls"`
	Bounds  []Site   `json:"bounds"`
	Escapes []Escape `json:"escapes"`
	Leaks   []Leak   `json:"leaks"`
	// Closures holds the function's closures, range-over-func bodies and defer
	// and go wrappers, at any depth. One that was inlined away has Size 0.
	Closures []*Func `json:"closures,omitempty"`
	Gaps     []Gap   `json:"gaps,omitempty"`
}

// Code yields f and those of its closures that have machine code.
func (f *Func) Code() iter.Seq[*Func] {
	return func(yield func(*Func) bool) {
		if !yield(f) {
			return
		}
		for _, c := range f.Closures {
			if c.Size > 0 && !yield(c) {
				return
			}
		}
	}
}

// TotalSize is the code size of f with its closures.
func (f *Func) TotalSize() (n int) {
	for c := range f.Code() {
		n += c.Size
	}
	return n
}

// MaxFrame is the largest frame among f and its closures.
func (f *Func) MaxFrame() (n int) {
	for c := range f.Code() {
		n = max(n, c.Frame)
	}
	return n
}

// A Site is one instruction of interest.
type Site struct {
	// Pos is the line in the function itself, or in one of its closures.
	Pos
	PC int `json:"pc"`
	// Loop marks a site that can run more than once in a call of its function.
	Loop bool `json:"loop,omitempty"`
	// Stack is the inline stack, outermost first; empty if nothing was inlined.
	Stack []Frame `json:"stack,omitempty"`
}

// A Frame is a position inside one function of an inline stack.
type Frame struct {
	Func string `json:"func"`
	Pos
}

// An Inline is a node of the inline tree: one inlined call.
type Inline struct {
	Func string `json:"func"`
	// Parent indexes the enclosing inlined call, or is -1.
	Parent int `json:"parent"`
	// Pos is the call, in the parent's source.
	Pos
	// Ranges are the [start, end) offsets of its instructions, without children.
	Ranges [][2]int `json:"pcs"`
}

// An Elided is an inlined call that left no instruction, and is known only from a compiler message.
type Elided struct {
	// Func has no type arguments, and its package's name in front if that is another.
	Func string `json:"func"`
	Pos
}

// A CallKind says how a call finds its target.
type CallKind string

// The kinds of call.
const (
	Direct  CallKind = "direct"
	Dynamic CallKind = "dynamic"
	// Deferred is the call that runs a defer statement as the function returns.
	Deferred CallKind = "deferred"
)

// A Call is a call that remains in machine code. Bounds checks, stack growth
// and write barriers are not listed.
type Call struct {
	// Callee is a symbol, or empty for a call through a register.
	Callee string   `json:"callee"`
	Kind   CallKind `json:"kind"`
	Site
}

// An Escape is a value that escape analysis sends to the heap.
type Escape struct {
	// What is the variable or expression as the compiler prints it.
	What string `json:"what"`
	Site
	// Moved marks a variable, as against the result of an expression.
	Moved bool `json:"moved,omitempty"`
	// Allocated is false where no allocator is called, as for boxed constants.
	Allocated bool `json:"allocated"`
	// Shared marks a variable that is part of an earlier variable's allocation.
	Shared bool       `json:"shared,omitempty"`
	Flow   []FlowStep `json:"flow"`
}

// A Leak is a receiver or parameter that reaches the heap.
type Leak struct {
	Param string `json:"param"`
	Pos
	// Content marks a leak of only what the parameter's target points to.
	Content bool       `json:"content,omitempty"`
	Flow    []FlowStep `json:"flow"`
}

// A FlowStep is one assignment on a value's way to the heap.
type FlowStep struct {
	// Text is the expression followed by its role, as in "Keep = &x (assign)".
	Text string `json:"text"`
	Pos
}

// A GapKind names the evidence that a Gap makes incomplete.
type GapKind string

// The kinds of gap.
const (
	// GapMessage is a diagnostic that was not understood.
	GapMessage GapKind = "message"
	// GapVerdict is a function of which the inliner said nothing understood.
	GapVerdict GapKind = "verdict"
	// GapListing is machine code that was not understood.
	GapListing GapKind = "listing"
	// GapLines means that lines inside inlined code are unknown.
	GapLines GapKind = "lines"
)

// A Gap records compiler output that gcgate did not understand.
type Gap struct {
	Kind GapKind `json:"kind"`
	Text string  `json:"text"`
}
