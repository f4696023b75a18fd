package program

import (
	"slices"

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
func (f *Func) Leaks() []Leak { return f.diagnostics().leaks }

// readLeaks finds the leaks among f's messages. For an ordinary function the
// compiler prints an explanation of each flow, and then a summary:
//
//	parameter p leaks to {heap} for F with derefs=0:
//	leaking param: p
//
// For a generic function it prints only the explanations, so those have to serve.
func (f *Func) readLeaks(messages []Message) (leaks []Leak) {
	moved := map[source.Pos]bool{}
	for _, m := range messages {
		if m.Kind == output.Moved {
			moved[m.At] = true
		}
	}
	explanations := leakExplanations(messages)
	for _, m := range messages {
		why := explanations[m.At]
		leak := Leak{Param: sym.LastName(m.Subject), Pos: m.At}
		switch {
		case m.Kind == output.Leaks || m.Kind == output.ContentLeaks:
			leak.Content = m.Kind == output.ContentLeaks
		case m.Kind == output.LeakHeader && f.Decl.Generic && m.Detail == why:
			leak.Content = why.Derefs > 0
		case m.Kind == output.EscapeHeader && moved[m.At]:
			leak.Moved = true
			why = m.Detail
		case m.Kind == output.Moved && !f.Decl.Generic:
			leak.Moved = true
		default:
			continue
		}
		known := slices.ContainsFunc(leaks, func(l Leak) bool { return l.Pos == leak.Pos && l.Param == leak.Param && l.Moved == leak.Moved })
		if f.Decl.HasParam(leak.Param, leak.Pos) && !known {
			leak.Flow = f.Package.flow(why)
			leaks = append(leaks, leak)
		}
	}
	slices.SortStableFunc(leaks, func(a, b Leak) int { return a.Compare(b.Pos) })
	return leaks
}

// leakExplanations returns, by the position of each parameter, its most direct flow
// to the heap or to a variable that escapes. A flow to a result is no leak.
func leakExplanations(messages []Message) map[source.Pos]*output.Explanation {
	escapes := map[string]bool{}
	for _, m := range messages {
		if m.Kind == output.EscapeHeader {
			escapes[m.Subject] = true
		}
	}
	best := map[source.Pos]*output.Explanation{}
	for _, m := range messages {
		toHeap := m.Kind == output.LeakHeader && (m.Detail.SinkIsHeap() || escapes[m.Detail.Sink])
		if toHeap && (best[m.At] == nil || m.Detail.Derefs < best[m.At].Derefs) {
			best[m.At] = m.Detail
		}
	}
	return best
}
