package program

// This file pairs what escape analysis said with the allocators that remain in
// the machine code.
//
// The two have little in common. A message has a column, and an instruction only a
// line, which can be any line of the same statement. All the messages about inlined
// code stand at the outermost call. So they are paired by line and by kind:
//
//	p := &T{buf: make([]byte, n)}
//
//	"&T{...} escapes to heap"           runtime.newobject
//	"make([]byte, n) escapes to heap"   runtime.makeslice

import (
	"maps"
	"slices"
	"sort"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// An escapeMatcher holds the messages of one function, by line.
type escapeMatcher struct {
	decl *source.Func
	// values are those that escape. Variables come first: unlike expressions, they
	// are nearly always allocated.
	values map[source.Pos][]*Value
	// unpaired is values without some that have been paired. It keeps the work
	// linear where generated code has thousands of values on a line.
	unpaired map[source.Pos][]*Value
	// staying are the expressions that do not escape.
	staying map[source.Pos][]string
}

// matchEscapes sets the Value of f's allocations, and returns the values that have no site.
func (f *Func) matchEscapes(messages []Message) (unallocated []*Value) {
	values := f.escapingValues(messages)
	m := newEscapeMatcher(f.Decl, values, messages)
	var allocators []*Site
	for _, c := range f.Codes() {
		if c.holder != nil && c.holder != f {
			continue // It is a literal that an initialiser calls, and a Func of its own.
		}
		for _, s := range c.plainSites() {
			if s.MayEscape() && !s.makesChannel() {
				allocators = append(allocators, s)
			}
		}
	}

	// Nearly any value fits newobject, so the more specific allocators choose first.
	var leftover []*Site
	for _, boxes := range []bool{false, true} {
		for _, s := range allocators {
			if (s.Role == sym.Boxes) != boxes {
				continue
			}
			m.pair(s, s.Stack[0].WholeLine())
			if s.Value == nil {
				leftover = append(leftover, s)
			}
		}
	}
	for _, s := range leftover {
		m.explainLeftover(s)
	}

	for _, s := range leftover {
		if sym.MovesSlice(s.Callee) && s.Value == nil {
			s.addMovedAppends(values)
		}
	}

	// A variable that still has no site may be part of an earlier allocation.
	shareable := slices.DeleteFunc(slices.Clone(allocators), func(s *Site) bool { return !s.MayBeShared() || s.Value == nil || !s.Value.Moved })
	slices.SortStableFunc(shareable, func(a, b *Site) int { return a.Stack[0].Line - b.Stack[0].Line })
	for _, v := range values {
		if v.allocated {
			continue
		}
		after := sort.Search(len(shareable), func(i int) bool { return shareable[i].Stack[0].Line > v.Line })
		if v.Moved && after > 0 {
			allocators = append(allocators, shareable[after-1].addSharedSite(v))
		} else {
			unallocated = append(unallocated, v)
		}
	}

	for _, s := range allocators {
		s.attributeParam(m.values[s.Stack[0].WholeLine()])
	}
	return unallocated
}

// escapingValues returns each value that the messages send to the heap, once.
//
// The compiler prints a header with an explanation for each way to the heap, and
// later a plain "escapes to heap" or "moved to heap". Only a header names its
// function, which tells the shapes of generic code apart. So a plain message counts
// only where no function has a header at that position.
func (f *Func) escapingValues(messages []Message) (values []*Value) {
	hasHeader := map[source.Pos]bool{}
	for line := range f.Decl.Span.Lines {
		for _, m := range f.Package.messageIndex().byLine[line] {
			if m.Kind == output.EscapeHeader {
				hasHeader[m.At] = true
			}
		}
	}
	type key struct {
		at   source.Pos
		what string
	}
	moved, seen := map[key]bool{}, map[key]bool{}
	for _, m := range messages {
		if m.Kind == output.Moved {
			moved[key{m.At, m.Subject}] = true
		}
	}
	for _, m := range messages {
		k := key{m.At, m.Subject}
		isPlain := m.Kind == output.Escapes || m.Kind == output.Moved
		if !seen[k] && (m.Kind == output.EscapeHeader || isPlain && !hasHeader[m.At]) {
			seen[k] = true
			values = append(values, &Value{What: m.Subject, Pos: m.At, Moved: moved[k], Flow: f.Package.flow(m.Detail)})
		}
	}
	return values
}

func newEscapeMatcher(decl *source.Func, values []*Value, messages []Message) *escapeMatcher {
	m := &escapeMatcher{decl: decl, values: map[source.Pos][]*Value{}, staying: map[source.Pos][]string{}}
	for _, variables := range []bool{true, false} {
		for _, v := range values {
			if v.Moved == variables {
				m.values[v.WholeLine()] = append(m.values[v.WholeLine()], v)
			}
		}
	}
	m.unpaired = maps.Clone(m.values)
	for _, message := range messages {
		if line := message.At.WholeLine(); message.Kind == output.DoesNotEscape {
			m.staying[line] = append(m.staying[line], message.Subject)
		}
	}
	return m
}

// fits reports whether s is the kind of call that allocates v.
func (s *Site) fits(v *Value) bool { return output.MayAllocate(s.Callee, v.What, v.Moved) }

// pair gives s the first value on a line that fits it and has no allocator yet, if there is one.
func (m *escapeMatcher) pair(s *Site, line source.Pos) {
	values := m.unpaired[line]
	for len(values) > 0 && (values[0].allocated || output.IsLiteral(values[0].What)) {
		values = values[1:]
	}
	m.unpaired[line] = values
	i := slices.IndexFunc(values, func(v *Value) bool { return !v.allocated && s.fits(v) })
	if i < 0 {
		return
	}
	s.Value = values[i]
	s.Value.allocated = true
	// The message has the better position, unless the value is in a closure that was inlined.
	if len(s.Stack) == 1 || s.SameLine(s.Value.Pos) {
		s.Pos = s.Value.Pos
	}
}

// explainLeftover accounts for an allocator that found no value of its own on its
// line. If nothing explains it, it counts as an escape of an unnamed value.
func (m *escapeMatcher) explainLeftover(s *Site) {
	// The value may be on another line of the statement.
	own := s.Stack[0].WholeLine()
	lines := []source.Pos{own}
	for _, n := range m.decl.NodesAt(own) {
		lines = append(lines, n.Lines...)
	}
	for _, line := range lines[1:] {
		m.pair(s, line)
		if s.Value != nil {
			return
		}
	}

	// It may share a message with another allocator. Inlined code has one position,
	// so alike values in it have one message between them. So have a value that is
	// made, and the interface that it is put in.
	isInlined := len(s.Stack) > 1
	if i := slices.IndexFunc(m.values[own], s.fits); i >= 0 && (isInlined || s.Role == sym.Boxes) {
		s.Value = m.values[own][i]
		if !isInlined {
			s.Pos = s.Value.Pos
		}
		return
	}

	// It may build an expression that does not escape.
	if !s.appendsToString() {
		builds := func(expr string) bool { return output.MayBuild(s.Callee, expr) }
		s.stays = slices.ContainsFunc(lines, func(line source.Pos) bool { return slices.ContainsFunc(m.staying[line], builds) })
	}
}

// appendsToString reports whether s is a += of strings, which always goes to the
// heap and has no message. Such a call is given no buffer on the stack. One that is
// given a buffer computes an operand, as in "n += m[a+b]".
func (s *Site) appendsToString() bool {
	if sym.Kind(s.Callee) != sym.KindConcat || s.isGivenStack() {
		return false
	}
	d, _ := s.innermost().Decl()
	return d != nil && d.AddsInPlaceAt(s.innermost().Pos)
}

// addMovedAppends gives s, which moves a slice to the heap, the appends that have no allocator
// of their own. They fit a buffer on the stack, and s stands where the slice is handed on:
//
//	s = append(s, a)   "append escapes to heap"
//	return s           runtime.moveSlice
//
// If some of their flows lead through that line, the others are of another slice.
func (s *Site) addMovedAppends(values []*Value) {
	appends := slices.DeleteFunc(slices.Clone(values), func(v *Value) bool { return !s.fits(v) })
	flowsElsewhere := func(v *Value) bool {
		return !slices.ContainsFunc(v.Flow, func(step FlowStep) bool { return step.SameLine(s.Stack[0].Pos) })
	}
	if own := slices.DeleteFunc(slices.Clone(appends), flowsElsewhere); len(own) > 0 {
		appends = own
	}
	for _, v := range appends {
		if !v.allocated {
			v.allocated = true
			at := *s
			at.Value, at.Pos, at.Stack = v, v.Pos, s.Code.stackOfLine(v.Pos)
			s.appends = append(s.appends, &at)
		}
	}
}

// addSharedSite gives a site of its own to a variable that is part of the allocation at s.
func (s *Site) addSharedSite(v *Value) *Site {
	v.allocated = true
	shared := *s
	shared.Value = v
	shared.Shared = true
	shared.Pos = v.Pos
	shared.Stack = s.Code.stackOfLine(v.Pos)
	shared.paramOf = nil
	s.Code.sites = append(s.Code.sites, &shared)
	return &shared
}
