package annotate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

type placedNote struct {
	source.Pos
	Note
}

// notes returns the decisions in s.
func (s Subject) notes() []placedNote {
	notes := s.inlinedNotes()
	for site := range s.Func.Sites {
		add := func(kind Kind, text string, flow []program.FlowStep) {
			notes = append(notes, placedNote{site.Pos, Note{kind, text + s.circumstances(site), flowText(flow)}})
		}
		switch v := site.Value; {
		case site.Kind == program.Bounds:
			add(Bounds, "check remains", nil)
		case v != nil && v.Moved:
			add(Alloc, v.What+" is moved to the heap", v.Flow)
		case v != nil:
			add(Alloc, v.What+" escapes to the heap", v.Flow)
		case site.Kind == program.Alloc:
			add(Alloc, s.Short(site.Callee)+" may allocate", nil)
		case site.Kind == program.Panic:
			add(Panic, s.Short(site.Callee), nil)
		case site.IsCall():
			add(Call, s.callText(site), nil)
		}
	}
	for _, leak := range s.Func.Leaks() {
		// A parameter that is moved to the heap has its note already.
		if !leak.Moved {
			notes = append(notes, placedNote{leak.Pos, Note{Leak, leak.What() + " leaks to the heap", flowText(leak.Flow)}})
		}
	}
	return notes
}

func (s Subject) inlinedNotes() (notes []placedNote) {
	for _, code := range s.Func.Codes() {
		for _, node := range code.Inlines() {
			if !node.Call().Own {
				continue
			}
			text := s.Short(node.Callee)
			if cost := s.callee(node.Callee).Cost; cost > 0 && !s.isFree(node.Callee) {
				text += fmt.Sprintf(" (cost %d)", cost)
			}
			notes = append(notes, placedNote{node.Call().Pos, Note{Kind: Inlined, Text: text}})
		}
	}
	// Every shape of a generic function is told of the calls of the others.
	if !s.Decl.Generic {
		for _, call := range s.Func.Elided() {
			notes = append(notes, placedNote{call.Pos, Note{Kind: Inlined, Text: call.Callee + ", which left no instruction"}})
		}
	}
	return notes
}

// callText names a call that remains, and why it does where that is known.
func (s Subject) callText(c *program.Site) string {
	switch {
	case c.Deferred && c.Callee == "":
		return "a func value is deferred"
	case c.Deferred:
		return s.Short(c.Callee) + " is deferred"
	case c.Callee == "":
		return "through an interface or func value"
	}
	name := s.Short(c.Callee)
	switch callee := s.callee(c.Callee); {
	case !callee.Inlinable && callee.Budget > 0:
		return fmt.Sprintf("%s (cost %d exceeds budget %d)", name, callee.Cost, callee.Budget)
	case !callee.Inlinable && callee.Reason != "":
		return name + " (" + callee.Reason + ")"
	case c.Callee == c.Code.Symbol:
		return name + " (recursive)"
	case c.Code.Verdict().Big && callee.Cost > program.BigCallerBudget:
		return fmt.Sprintf("%s (cost %d exceeds a big caller's budget %d)", name, callee.Cost, program.BigCallerBudget)
	default:
		return name
	}
}

// circumstances says what brought a site into the function, and whether it repeats.
func (s Subject) circumstances(site *program.Site) string {
	text := ""
	if callees := site.Callees(); len(callees) > 0 {
		names := make([]string, len(callees))
		for i, frame := range callees {
			names[i] = s.Short(frame.Symbol)
		}
		text = ", from the inlined " + strings.Join(names, " > ")
		if last := callees[len(callees)-1]; last.Line > 0 {
			text += " at " + fileLine(last.Pos)
		}
	}
	if site.InLoop() {
		text += ", in a loop"
	}
	return text
}

func flowText(flow []program.FlowStep) (steps []string) {
	for _, step := range flow {
		if step.Line > 0 {
			step.Text += " at " + fileLine(step.Pos)
		}
		steps = append(steps, step.Text)
	}
	return steps
}

// merge orders the notes of a line by kind, and turns equal ones into one with a count.
func merge(notes []placedNote) (merged []Note) {
	kinds := []Kind{Inlined, Call, Bounds, Alloc, Leak, Panic}
	slices.SortStableFunc(notes, func(a, b placedNote) int {
		return cmp.Or(slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind), a.Column-b.Column)
	})
	var counts []int
	for _, n := range notes {
		i := slices.IndexFunc(merged, func(m Note) bool { return m.Kind == n.Kind && m.Text == n.Text })
		if i < 0 {
			i, merged, counts = len(merged), append(merged, n.Note), append(counts, 0)
		}
		counts[i]++
	}
	for i, count := range counts {
		if count > 1 {
			merged[i].Text += fmt.Sprintf(" (%d times)", count)
		}
	}
	return merged
}
