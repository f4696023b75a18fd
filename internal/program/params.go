package program

// This file finds the owner of an allocated parameter. When the compiler inlines
//
//	func Ptr(v int) *int { return &v }
//
// it declares v in the caller. The allocation then has the caller's line, and Ptr
// is not in its inline stack. Yet an allow in Ptr, or trust in it, has to cover it.

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// inlinedOnLine returns the nodes of the inline tree for the calls on the line of s.
func (s *Site) inlinedOnLine() (nodes []int) {
	m := s.Code.Machine()
	span := m.SpanAt(s.PC)
	for i, n := range m.Tree {
		if n.Parent == int(span.Inline) && n.Line == span.Line {
			nodes = append(nodes, i)
		}
	}
	return nodes
}

// MayBeParamOf returns the functions that are inlined on the line of s and that
// allocate a parameter or result. Messages tell whether s is that allocation.
func (s *Site) MayBeParamOf() (callees []*Code) {
	for _, node := range s.inlinedOnLine() {
		symbol := s.Code.Machine().Tree[node].Func
		if sym.IsClosure(symbol) {
			continue
		}
		if c := s.Code.Package.Resolve(symbol); c != nil && c.allocatesInSignature() {
			callees = append(callees, c)
		}
	}
	return callees
}

// allocatesInSignature reports whether c has an allocation on a line of its signature.
func (c *Code) allocatesInSignature() bool {
	return slices.ContainsFunc(c.plainSites(), func(s *Site) bool {
		d, _ := c.Decl()
		return s.Role == sym.Boxes && d != nil && d.SameStatement(d.Pos, s.Stack[0].Pos)
	})
}

// inlinedCallback returns a closure that was inlined on the line of an allocation in
// an inlined helper, or nil. The allocation may be of the closure's parameter, and
// then neither an allow in the helper nor trust in it may hide that.
func (s *Site) inlinedCallback() *Frame {
	if s.innermost().Own {
		return nil
	}
	m := s.Code.Machine()
	for _, node := range s.inlinedOnLine() {
		if !sym.IsClosure(m.Tree[node].Func) {
			continue
		}
		if i := slices.IndexFunc(m.Spans, func(span code.Span) bool { return int(span.Inline) == node }); i >= 0 {
			stack := s.Code.StackAt(m.Spans[i].PC)
			return &stack[len(stack)-1]
		}
		return &Frame{Symbol: m.Tree[node].Func, Own: true, in: s.Code.Package}
	}
	return nil
}

// attributeParam sets s.paramOf from the messages. onLine are the values that escape on its line.
func (s *Site) attributeParam(onLine []*Value) {
	if len(s.Stack) == 1 {
		if owners := s.ParamOwners(); len(owners) == 1 {
			s.paramOf = &owners[0]
		}
	} else if !slices.ContainsFunc(onLine, func(v *Value) bool { return v.Moved }) {
		// No variable is moved here, so the guess of inlinedCallback was wrong.
		s.paramOf = nil
	}
}

// ParamOwners returns the inlined functions that have a parameter or result with
// the name and position of what s allocates. It needs output.Messages.
//
// The message of such a variable has the position of the call, where no variable
// of the caller's can stand:
//
//	a.go:9:12: inlining call to Ptr
//	a.go:9:12: moved to heap: v
func (s *Site) ParamOwners() (owners []Frame) {
	if s.Value == nil || !s.Value.Moved || s.Value.Column == 0 {
		return nil
	}
	onLine := s.Code.Package.messageIndex().byLine[s.Value.WholeLine()]
	for _, m := range onLine {
		name, inlined := m.InlinedCallee()
		if !inlined || m.At != s.Value.Pos || sym.IsClosure(name) {
			continue
		}
		candidates := s.Code.Package.declarersOf(sym.LastName(s.Value.What), sym.StripTypeArgs(name))
		// The inline tree has import paths, but no columns. So it can choose between
		// packages of one name only if the line has no other such call.
		calledTwice := slices.ContainsFunc(onLine, func(other Message) bool { return other.Text == m.Text && other.At != m.At })
		if len(candidates) > 1 && !calledTwice {
			candidates = slices.DeleteFunc(candidates, func(f Frame) bool {
				return !slices.ContainsFunc(s.inlinedOnLine(), func(node int) bool { return sym.StripTypeArgs(s.Code.Machine().Tree[node].Func) == f.Symbol })
			})
		}
		owners = append(owners, candidates...)
	}
	return slices.Compact(owners)
}

// declarersOf returns the functions that a message of p can mean by callee, and that
// have variable in their signature. A message gives another package by its name,
// which several can have.
func (p *Package) declarersOf(variable, callee string) (frames []Frame) {
	add := func(home *Package, name string) {
		for _, d := range home.DeclsNamed(name) {
			if at, ok := d.ParamOrResult(variable); ok {
				frames = append(frames, Frame{Symbol: sym.Join(home.LinkPath, d.Name), Pos: at, in: p})
			}
		}
	}
	add(p, callee)
	if pkgName, local, qualified := output.CutQualifier(callee); qualified {
		for home := range p.Below {
			if strings.Contains(home.Path, pkgName) {
				add(home, local)
			}
		}
	}
	return frames
}
