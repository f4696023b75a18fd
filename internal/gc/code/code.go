// Package code is the model of machine code that both the object reader and the
// listing parser fill. It knows nothing of source or of policies.
//
// It keeps only what verdicts depend on. A [Func] has the instructions that transfer
// control ([Op]), those that take the address of a function ([Ref]), and a table
// from addresses to lines ([Span]) and inlined calls ([Inline]). Since both readers
// give the same model, the rest of gcgate need not know which one was used, and a
// test can compare the two.
package code

import "sort"

// A Set is the machine code of one package. Functions are numbered from 0, and
// only Func has to decode instructions. It is safe for concurrent use.
type Set interface {
	Len() int
	Header(i int) Header
	// Symbol is a cheap Header(i).Symbol, which may lack its "#HASH#". It is not to be kept.
	Symbol(i int) string
	// Line is a cheap Header(i).Line.
	Line(i int) int32
	// Func decodes a function. What it cannot read goes into Func.Unknown.
	Func(i int) *Func
	// Lookup returns the function that a call of symbol runs. Where an ABI
	// wrapper shares the name, that is the function behind the wrapper.
	Lookup(symbol string) (i int, ok bool)
	// Users returns at least the functions that call, or take the address of,
	// a function that wanted accepts.
	Users(wanted func(symbol string) bool) []int
	// Inliners returns the functions that have inlined one that wanted accepts. It asks
	// about "" for one that it cannot name, whose inliner has Unknown set.
	Inliners(wanted func(symbol string) bool) []int
}

// A Header is what is known of a function without decoding it.
type Header struct {
	// Symbol is spelt as the listing spells it, but for the "#HASH#" that
	// tells apart the copies of a closure. Which of them have one, and what it is,
	// means something only within one Set.
	Symbol string
	// File and Line are where it starts. File is the compiler's name for it.
	File string
	Line int32
	// Size and Frame are in bytes.
	Size, Frame int
	// Wrapper marks code that the compiler made, such as a method wrapper.
	Wrapper bool
	// Assembly marks a function that is written in assembly. Its Ops are its
	// calls, and those of its file-local helpers, with no control flow. Its Refs
	// are symbols that may be functions or data.
	Assembly bool
}

// A Func is the machine code of one symbol, reduced to what verdicts depend on.
type Func struct {
	Header
	// The lists but Tree are in the order of their addresses.
	Ops  []Op
	Refs []Ref
	// Instructions, and all Marks but barriers, come from a listing only.
	Instructions []Instruction
	Marks        []Mark
	Spans        []Span
	// Tree is the inline tree. A parent comes before its children.
	Tree []Inline
	// Unknown is the first thing that was not understood, if any.
	Unknown string
	// NoInnerLines says that a Span in inlined code has no File or Line.
	NoInnerLines bool
}

// Unnamed is the Unknown of a function of which only the names of some inlined
// functions are missing. Each of those has just its package and a dot.
const Unnamed = "the object file does not name a function that was inlined"

// An OpKind says how an instruction transfers control.
type OpKind uint8

// The kinds.
const (
	// Call has a Callee unless it goes through a register.
	Call OpKind = iota
	// TailCall has none either, in the wrapper of a method of an embedded interface.
	TailCall
	Branch
	Jump
	// TableJump goes to a computed address, as a dense switch does.
	TableJump
	Return
)

// An Op is an instruction that transfers control.
type Op struct {
	Callee     string
	PC, Target int32
	// Targets are those of a TableJump, or nil where they are not known.
	Targets []int32
	Kind    OpKind
	// Conditional marks a call or return that may be passed over.
	Conditional bool
	// Deferred marks the call that runs an open-coded defer.
	Deferred bool
	// GivenStack marks a call that makes a string, and is seen to be given a buffer in the frame for that.
	GivenStack bool
}

// A Ref is an instruction that takes the address of a function, or of static
// data that holds one. Symbol is the function.
type Ref struct {
	Symbol string
	PC     int32
}

// An Instruction is spelt as the compiler's -S flag spells it.
type Instruction struct {
	Mnemonic, Operands string
	PC                 int32
}

func (in Instruction) String() string {
	if in.Operands == "" {
		return in.Mnemonic
	}
	return in.Mnemonic + " " + in.Operands
}

// A MarkKind is a cost that the Ops do not show.
type MarkKind uint8

// The kinds.
const (
	// NilCheck is an instruction whose only job is to fault on a nil pointer.
	NilCheck MarkKind = iota
	// Copy is the first instruction of a copy of one value.
	Copy
	// Spill saves a register to the frame, or loads it back.
	Spill
	// Divide is a hardware division of integers.
	Divide
	// Barrier is a write barrier with no call of its own: that of a line which
	// shares a neighbour's call, or one inside a function that copies pointers.
	Barrier
)

// A Mark is an instruction of one of those kinds.
type Mark struct {
	Kind MarkKind
	PC   int32
	// Cause is the instruction whose line the mark belongs to. That is PC but for
	// a Spill, to which the compiler gives the line of any use of the value.
	Cause int32
	// Bytes is the size of a Copy, or 0 where the code does not show it.
	Bytes int32
}

// A Span is a run of instructions from one line. It ends where the next starts.
type Span struct {
	// File and Line are the innermost: in inlined code, the callee's.
	File     string
	Line, PC int32
	// Inline indexes Func.Tree, or is -1.
	Inline int32
}

// SpanAt returns the span that holds the instruction at pc.
func (f *Func) SpanAt(pc int32) Span {
	i := sort.Search(len(f.Spans), func(i int) bool { return f.Spans[i].PC > pc })
	if i == 0 {
		return Span{File: f.File, Line: f.Line, Inline: -1}
	}
	return f.Spans[i-1]
}

// LineAt is SpanAt without the address, so that two results can be compared.
func (f *Func) LineAt(pc int32) Span {
	span := f.SpanAt(pc)
	span.PC = 0
	return span
}

// An Inline is a call that was inlined and left instructions.
type Inline struct {
	// Parent indexes Func.Tree, or is -1.
	Parent int
	Func   string
	// File and Line are the call, in the parent's source. Only a listing has its Column.
	File         string
	Line, Column int32
}

// Mentions yields the functions that f takes the address of or calls, with repeats.
func (f *Func) Mentions(yield func(symbol string) bool) {
	for _, ref := range f.Refs {
		if !yield(ref.Symbol) {
			return
		}
	}
	for _, op := range f.Ops {
		if op.Callee != "" && !yield(op.Callee) {
			return
		}
	}
}
