package capture

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gcout"
)

// leaks records the parameters that reach the heap. The compiler sums them up
// for ordinary functions; of generic ones it prints only the explanations.
func (b *builder) leaks(h *holder, messages []*gcout.Message) {
	onHeap := map[string]bool{}
	for _, m := range messages {
		if m.Kind == gcout.EscapeHeader {
			onHeap[m.Subject] = true
		}
	}
	reasons := map[gcout.Pos]*gcout.Explanation{}
	for _, m := range messages {
		if m.Kind != gcout.LeakHeader || !strings.HasPrefix(m.Detail.Sink, "{") && !onHeap[m.Detail.Sink] {
			continue
		}
		if old := reasons[m.Pos]; old == nil || m.Detail.Derefs < old.Derefs {
			reasons[m.Pos] = m.Detail
		}
	}
	generic := strings.Contains(h.fn.Symbol, "[")
	for _, m := range messages {
		why := reasons[m.Pos]
		leak := facts.Leak{Param: m.Subject[strings.LastIndexByte(m.Subject, '.')+1:], Pos: b.pos(m.Pos)}
		switch {
		case m.Kind == gcout.Leaks || m.Kind == gcout.ContentLeaks:
			leak.Content = m.Kind == gcout.ContentLeaks
		case m.Kind == gcout.LeakHeader && generic && m.Detail == why:
			leak.Content = why.Derefs > 0
		default:
			continue
		}
		if why != nil {
			leak.Flow = b.flow(why)
		}
		if !slices.ContainsFunc(h.fn.Leaks, func(l facts.Leak) bool { return l.Pos == leak.Pos && l.Param == leak.Param }) {
			h.fn.Leaks = append(h.fn.Leaks, leak)
		}
	}
	if h.decl != nil {
		h.fn.Leaks = h.decl.ParamLeaks(h.fn)
	}
}

func (b *builder) flow(why *gcout.Explanation) []facts.FlowStep {
	flow := make([]facts.FlowStep, len(why.Flow))
	for i, step := range why.Flow {
		flow[i] = facts.FlowStep{Text: step.Text, Pos: b.pos(step.Pos)}
	}
	return flow
}
