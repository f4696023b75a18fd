package program

// This file says which allocations are of values that escape. Neither kind of
// evidence can tell that alone:
//
//	sink = any(1)        // the compiler reports an escape, and nothing is allocated
//	b := make([]byte, n) // this may call an allocator, and b does not escape
//
// So a site escapes if it calls an allocator, unless a message shows that its
// value stays. escapes_match.go pairs the messages with the sites.

import (
	"strings"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// A Value is a variable or expression that escape analysis sends to the heap.
type Value struct {
	// What is spelt as the compiler prints it.
	What string
	source.Pos
	// Moved marks a variable, as against the result of an expression.
	Moved bool
	// Flow is the way by which it gets to the heap.
	Flow []FlowStep

	// allocated marks a value for which a site has been found.
	allocated bool
}

// A FlowStep is one assignment on a value's way to the heap.
type FlowStep struct {
	// Text is the expression followed by its role, as in "Keep = &x (assign)".
	Text string
	source.Pos
}

// flow returns the steps of an explanation, which may be nil.
func (p *Package) flow(why *output.Explanation) (flow []FlowStep) {
	if why != nil {
		for _, step := range why.Flow {
			flow = append(flow, FlowStep{step.Text, p.placeOf(step.Pos)})
		}
	}
	return flow
}

// MayEscape reports whether s can be the allocation of a value that escapes.
func (s *Site) MayEscape() bool {
	return s.Role == sym.Boxes || s.Role == sym.Builds || s.Role == sym.Grows || s.makesChannel()
}

// EscapeSites returns a site for each escaping value that s allocates. That is s itself or
// nothing, unless s moves a slice to the heap. It needs output.Messages.
func (s *Site) EscapeSites() []*Site {
	if s.Escapes() {
		return []*Site{s}
	}
	return s.appends
}

// Escapes reports whether s allocates a value that escapes on its own line. It needs output.Messages.
func (s *Site) Escapes() bool {
	switch {
	case s.makesChannel():
		// Escape analysis says nothing of channels, so source has to show that one stays.
		d, _ := s.innermost().Decl()
		return d == nil || !d.KeepsChannelsAt(s.innermost().Pos)
	case s.Role == sym.Grows:
		// An append can grow a slice that was on the heap all along.
		return s.Value != nil
	}
	return s.MayEscape() && !s.stays
}

func (s *Site) makesChannel() bool { return sym.Kind(s.Callee) == sym.KindMakeChan }

// Escaping returns what escapes at s. The compiler names no channel, nor the result of +=.
func (s *Site) Escaping() *Value {
	switch {
	case s.Value != nil:
		return s.Value
	case s.makesChannel():
		return &Value{What: "a channel", Pos: s.Pos}
	case sym.Kind(s.Callee) == sym.KindConcat:
		return &Value{What: "a concatenation", Pos: s.Pos}
	}
	return &Value{What: "a value", Pos: s.Pos}
}

// Unallocated returns the values that escape with no call of an allocator that gcgate knows.
func (f *Func) Unallocated() []*Value { return f.diagnostics().unallocated }

// MakesSliceToCopy reports whether s is a make that the compiler has joined with
// the copy after it, and for which it calls the allocator with no makeslice.
func (s *Site) MakesSliceToCopy() bool {
	if s.Callee != sym.Malloc {
		return false
	}
	d, _ := s.innermost().Decl()
	return d != nil && strings.Contains(d.TextAt(s.innermost().Pos), "make(")
}

// MayBeShared reports whether messages can show that s also allocates variables on later lines.
func (s *Site) MayBeShared() bool { return sym.MayAllocateSeveral(s.Callee) }
