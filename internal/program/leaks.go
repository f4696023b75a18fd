package program

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// A Leak is a receiver or parameter that reaches the heap.
type Leak struct {
	Param string
	source.Pos
	// Content marks a leak of only what the parameter's target points to.
	Content bool
	// Moved marks a parameter that is itself moved to the heap.
	Moved bool
	Flow  []FlowStep
}

// What names what leaks.
func (l Leak) What() string {
	if l.Content {
		return "what " + l.Param + " points to"
	}
	return l.Param
}

// Leaks returns the leaks of f's own parameters. It needs output.Messages.
func (f *Func) Leaks() []Leak { return f.messages().leaks }

// readLeaks takes the compiler's summary of an ordinary function. Of a generic
// one it prints only the explanations, and nothing of a parameter that it moves.
func (f *Func) readLeaks() {
	onHeap, moved := map[string]bool{}, map[source.Pos]bool{}
	for _, m := range f.said.all {
		onHeap[m.Subject] = onHeap[m.Subject] || m.Kind == output.EscapeHeader
		moved[m.At] = moved[m.At] || m.Kind == output.Moved
	}
	reasons := map[source.Pos]*output.Explanation{}
	for _, m := range f.said.all {
		if m.Kind != output.LeakHeader || !strings.HasPrefix(m.Detail.Sink, "{") && !onHeap[m.Detail.Sink] {
			continue
		}
		if old := reasons[m.At]; old == nil || m.Detail.Derefs < old.Derefs {
			reasons[m.At] = m.Detail
		}
	}
	for _, m := range f.said.all {
		why := reasons[m.At]
		leak := Leak{Param: sym.LastName(m.Subject), Pos: m.At}
		switch {
		case m.Kind == output.Leaks || m.Kind == output.ContentLeaks:
			leak.Content = m.Kind == output.ContentLeaks
		case m.Kind == output.LeakHeader && f.Decl.Generic && m.Detail == why:
			leak.Content = why.Derefs > 0
		case m.Kind == output.EscapeHeader && moved[m.At]:
			leak.Moved, why = true, m.Detail
		case m.Kind == output.Moved && !f.Decl.Generic:
			leak.Moved = true
		default:
			continue
		}
		known := slices.ContainsFunc(f.said.leaks, func(l Leak) bool { return l.Pos == leak.Pos && l.Param == leak.Param && l.Moved == leak.Moved })
		if f.Decl.HasParam(leak.Param, leak.Pos) && !known {
			leak.Flow = f.Package.flow(why)
			f.said.leaks = append(f.said.leaks, leak)
		}
	}
	slices.SortStableFunc(f.said.leaks, func(a, b Leak) int { return a.Compare(b.Pos) })
}
