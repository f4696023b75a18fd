package program

import (
	"cmp"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// A Kind is a class of sites.
type Kind string

// The kinds.
const (
	// Call is a direct call that is none of the kinds below.
	Call Kind = "call"
	// Dynamic is a call through an interface or func value.
	Dynamic Kind = "dynamic"
	// Alloc is a call of an allocator.
	Alloc Kind = "alloc"
	// Bounds is the call that a failed bounds check makes.
	Bounds Kind = "bounds"
	// Barrier is a write barrier.
	Barrier Kind = "barrier"
	// NilCheck, Copy, Spill and Divide are as package code describes them. They take a listing: see Kind.Needs.
	NilCheck Kind = "nilcheck"
	Copy     Kind = "copy"
	Spill    Kind = "spill"
	Divide   Kind = "divide"
	// Panic is a call of panic, or the failure of a check other than of bounds.
	Panic Kind = "panic"
	// Growth is the call that grows the stack.
	Growth Kind = "growth"
)

func kindOf(callee string, role sym.Role) Kind {
	switch {
	case callee == "":
		return Dynamic
	case role.Allocating():
		return Alloc
	case role == sym.BoundsPanic:
		return Bounds
	case role == sym.WriteBarrier:
		return Barrier
	case role == sym.StackGrowth:
		return Growth
	case role.Panics():
		return Panic
	}
	return Call
}

// A Site is one thing that costs at run time. Every command counts the same sites.
type Site struct {
	Kind Kind
	Code *Code
	// PC is the offset of the instruction in Code.
	PC int32
	// Pos is the line in the function itself, or in one of its closures. Only
	// the compiler's messages add a column.
	source.Pos
	// Stack is the inline stack, outermost first. It starts with Code itself.
	Stack []Frame
	// Callee is the symbol that is called, if any.
	Callee string
	// Role is what is known of the callee without reading its code.
	Role sym.Role
	// Deferred marks the call that a defer statement makes. It stands at that statement.
	Deferred bool
	// Bytes is the size of a Copy, or 0 where the code does not show it.
	Bytes int

	// Value is what an allocator is called for, where the compiler's messages say.
	Value *Value
	// Shared marks a variable that is part of the allocation of another site.
	Shared bool
	// appends has, for a call that moves a slice to the heap, a copy of the site at each append that it allocates for.
	appends []*Site
	// paramOf is the inlined function whose parameter or result is allocated
	// here, by an instruction that the compiler gives to its caller.
	paramOf *Frame
	// stays marks an allocator that messages show to be for a value that does not escape.
	stays bool
	// block indexes the control-flow graph, or is noBlock.
	block int
	// inBlock marks an instruction inside that block, as against the call that ends it.
	inBlock bool
}

// noBlock is the block of a site that stands for a statement, not for one instruction.
const noBlock = -1

// statementSite returns a site with no kind for a statement of c.
func (c *Code) statementSite(at source.Pos) *Site {
	return &Site{Code: c, Pos: at, Stack: c.stackOfLine(at), block: noBlock}
}

// AsSite returns a site that stands for c as a whole, at pos or else at its start.
func (c *Code) AsSite(pos source.Pos) *Site {
	s := c.statementSite(c.Pos)
	s.Pos = cmp.Or(pos, c.Pos)
	return s
}

// setCallee makes s a call of symbol, or a call through a register if that is "".
func (s *Site) setCallee(symbol string) {
	s.Callee = symbol
	s.Role = sym.RoleOf(symbol)
	s.Kind = kindOf(symbol, s.Role)
}

// isGivenStack reports whether s makes a string, and is given a buffer in the frame for that.
func (s *Site) isGivenStack() bool {
	return s.block != noBlock && s.Code.Machine().Ops[s.block].GivenStack
}

// innermost returns the line from which the instruction comes, be that in an inlined function.
func (s *Site) innermost() Frame { return s.Stack[len(s.Stack)-1] }

// IsCall reports whether s is a call that the code makes when all goes well.
func (s *Site) IsCall() bool { return s.Kind == Call || s.Kind == Dynamic || s.Kind == Alloc }

// Callees returns the frames of the other functions that were inlined at s, and
// whose code s is.
func (s *Site) Callees() []Frame {
	if s.paramOf != nil {
		return callees(append(slices.Clip(s.Stack), *s.paramOf))
	}
	return callees(s.Stack)
}

// Target returns the code that s calls, or nil if that is out of view.
func (s *Site) Target() *Code {
	if s.Callee == "" {
		return nil
	}
	return s.Code.Package.Resolve(s.Callee)
}

// Sites returns the sites of c alone, in the order of its instructions. Those of
// defer statements, of shared allocations and of what is no call come last.
func (c *Code) Sites() []*Site {
	if c.Package.Has(output.Messages) && c.Func() != nil {
		c.Func().diagnostics() // This adds values and columns to the sites.
	}
	return c.plainSites()
}

// plainSites returns the sites as machine code shows them, before messages add to them.
func (c *Code) plainSites() []*Site {
	if c.sites != nil {
		return c.sites
	}
	for i, op := range c.Machine().Ops {
		if op.Kind != code.Call && op.Kind != code.TailCall {
			continue
		}
		s := &Site{Code: c, PC: op.PC, Stack: c.StackAt(op.PC), Deferred: op.Deferred, block: i}
		s.Pos = ownLine(s.Stack)
		s.setCallee(op.Callee)
		if s.Role == sym.Boxes {
			s.paramOf = s.inlinedCallback()
		}
		c.emitted = append(c.emitted, s)
	}
	if c.Assembly {
		// Assembly may call any function whose address it takes.
		for _, ref := range c.Machine().Refs {
			s := &Site{Code: c, PC: ref.PC, Stack: c.StackAt(ref.PC), block: noBlock}
			s.setCallee(ref.Symbol)
			if s.Role.Allocating() || s.Role == sym.Ordinary && s.Target() != nil {
				c.emitted = append(c.emitted, s)
			}
		}
	}
	// The list is never nil, even if it is empty, so that it is worked out only once.
	c.sites = append([]*Site{}, c.withDeferStatements(c.emitted)...)
	c.sites = append(c.sites, c.markSites()...)
	return c.sites
}
