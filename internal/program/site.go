package program

import (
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
	Alloc   Kind = "alloc"
	Bounds  Kind = "bounds"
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
	PC   int32
	// Pos is the line in the function itself, or in one of its closures. Only
	// the compiler's messages add a column.
	source.Pos
	// Stack is the inline stack, outermost first. It starts with Code itself.
	Stack []Frame
	// Callee is the symbol that is called, if any.
	Callee string
	Role   sym.Role
	// Deferred marks the call that a defer statement makes. It stands at that statement.
	Deferred bool
	// Bytes is the size of a Copy, or 0 where the code does not show it.
	Bytes int

	// Value is what an allocator is called for, where the compiler's messages say.
	Value *Value
	// Shared marks a variable that is part of the allocation of another site.
	Shared bool
	// paramOf is the inlined function whose parameter or result is allocated
	// here, by an instruction that the compiler gives to its caller.
	paramOf *Frame
	// stays marks an allocator that messages show to be for a value that does not escape.
	stays bool
	// point indexes the control-flow graph, or is -1.
	point int
	// before marks a site that is no point itself, but on the way to that one.
	before bool
}

// IsCall reports whether s is a call that the code makes when all goes well.
func (s *Site) IsCall() bool { return s.Kind == Call || s.Kind == Dynamic || s.Kind == Alloc }

// isGivenStack reports whether s makes a string, and is given a buffer in the frame for that.
func (s *Site) isGivenStack() bool {
	return s.point >= 0 && s.Code.graph.points[s.point].op.GivenStack
}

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
		c.Func().messages()
	}
	return c.plainSites()
}

// plainSites returns the sites without waiting for what messages add to them.
func (c *Code) plainSites() []*Site {
	if c.sites != nil {
		return c.sites
	}
	g := c.flowGraph()
	for i, p := range g.points {
		if op := p.op; op != nil && (op.Kind == code.Call || op.Kind == code.TailCall) {
			s := &Site{Code: c, PC: op.PC, Stack: c.StackAt(op.PC), Callee: op.Callee, Role: sym.RoleOf(op.Callee), Deferred: op.Deferred, point: i}
			s.Kind, s.Pos = kindOf(s.Callee, s.Role), ownLine(s.Stack)
			if s.Role == sym.Boxes {
				s.paramOf = c.callbackAt(s)
			}
			c.emitted = append(c.emitted, s)
		}
	}
	// Assembly may call any function whose address it takes.
	for _, ref := range c.Machine().Refs {
		if role := sym.RoleOf(ref.Symbol); c.Assembly && (role.Allocating() || role == sym.Ordinary && c.Package.Resolve(ref.Symbol) != nil) {
			c.emitted = append(c.emitted, &Site{Kind: kindOf(ref.Symbol, role), Code: c, PC: ref.PC, Stack: c.StackAt(ref.PC), Callee: ref.Symbol, Role: role, point: -1})
		}
	}
	c.sites = append(append([]*Site{}, c.withDeferStatements(c.emitted)...), c.markSites()...)
	return c.sites
}

// callbackAt returns a closure that was inlined on the line of an allocation in
// an inlined helper. The allocation may be of the closure's parameter, and then
// neither an allow in the helper nor trust in it may hide that.
func (c *Code) callbackAt(s *Site) *Frame {
	m := c.Machine()
	span := m.SpanAt(s.PC)
	if s.Stack[len(s.Stack)-1].Own {
		return nil
	}
	for i, n := range m.Tree {
		if n.Parent != int(span.Inline) || n.Line != span.Line || !sym.IsClosure(n.Func) {
			continue
		}
		if at := slices.IndexFunc(m.Spans, func(inside code.Span) bool { return int(inside.Inline) == i }); at >= 0 {
			stack := c.StackAt(m.Spans[at].PC)
			return &stack[len(stack)-1]
		}
		return &Frame{Symbol: n.Func, Own: true, in: c.Package}
	}
	return nil
}
