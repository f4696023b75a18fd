package annotate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// marks hold what there is to say of each line.
type marks map[source.Pos]*mark

type mark struct {
	notes []placedNote
	cost  int
	time  *Time
}

type placedNote struct {
	column int
	Note
}

func (m marks) at(pos source.Pos) *mark {
	if pos = pos.WholeLine(); m[pos] == nil {
		m[pos] = new(mark)
	}
	return m[pos]
}

func countSites(fn *program.Func) map[program.Kind]int {
	counts := map[program.Kind]int{}
	for s := range fn.Sites {
		if _, known := counts[s.Kind]; !known && s.Kind != program.Growth {
			counts[s.Kind] = fn.Count(s.Kind)
		}
	}
	return counts
}

func (a *Annotator) addNotes(marks marks, fn *program.Func) {
	add := func(pos source.Pos, kind program.Kind, text string, flow []program.FlowStep) {
		m := marks.at(cmp.Or(pos, fn.Decl.Pos))
		m.notes = append(m.notes, placedNote{pos.Column, Note{kind, text, flowText(flow)}})
	}
	for _, c := range fn.Codes() {
		for _, call := range c.Inlines() {
			if !call.Call().Own {
				continue
			}
			text := fn.Short(call.Callee)
			if callee := fn.Package.Resolve(call.Callee); callee != nil && callee.Verdict().Cost > 0 {
				text += fmt.Sprintf(" (cost %d)", callee.Verdict().Cost)
			}
			add(call.Call().Pos, Inlined, text, nil)
		}
	}
	// Every shape of a generic function is told of the calls of the others.
	if !fn.Decl.Generic {
		for _, call := range fn.Elided() {
			add(call.Pos, Inlined, call.Callee+", which left no instruction", nil)
		}
	}
	for s := range fn.Sites {
		var flow []program.FlowStep
		if s.Value != nil {
			flow = s.Value.Flow
		}
		if s.Kind != program.Growth {
			add(s.Pos, s.Kind, Describe(fn, s)+circumstances(fn, s), flow)
		}
	}
	for _, leak := range fn.Leaks() {
		// A parameter that is moved to the heap is a site.
		switch {
		case leak.Content:
			add(leak.Pos, Leak, "what "+leak.Param+" points to leaks to the heap", leak.Flow)
		case !leak.Moved:
			add(leak.Pos, Leak, leak.Param+" leaks to the heap", leak.Flow)
		}
	}
	if a.Messages {
		for _, m := range fn.Messages() {
			add(m.At, Message, m.Text, nil)
		}
	}
}

// Describe says what a site of fn is, in words that follow the name of its kind.
func Describe(fn *program.Func, s *program.Site) string {
	name := fn.Short(s.Callee)
	switch {
	case s.Value != nil && s.Value.Moved:
		return s.Value.What + " is moved to the heap"
	case s.Value != nil:
		return s.Value.What + " escapes to the heap"
	case s.Kind == program.Alloc:
		return name + " may allocate"
	case s.Bytes > 0:
		return fmt.Sprintf("of %d bytes", s.Bytes)
	case s.Deferred:
		return cmp.Or(name, "a func value") + " is deferred"
	case s.Kind == program.Dynamic:
		return "through an interface or func value"
	case s.Kind == program.Call:
		return name + whyNotInlined(s)
	case s.Kind == program.Panic:
		return name
	default:
		return cmp.Or(kindTexts[s.Kind], "remains")
	}
}

var kindTexts = map[program.Kind]string{
	program.Bounds: "check remains", program.NilCheck: "check remains", program.Barrier: "a pointer is stored",
	program.Spill: "a register is saved or reloaded", program.Divide: "a hardware division",
}

func whyNotInlined(s *program.Site) string {
	target := s.Target()
	if target == nil {
		return ""
	}
	switch v := target.Verdict(); {
	case !v.Known():
		return ""
	case !v.Inlinable:
		return " (" + v.Why() + ")"
	case target == s.Code:
		return " (recursive)"
	case s.Code.Verdict().Big && v.Cost > program.BigCallerBudget:
		return fmt.Sprintf(" (cost %d exceeds a big caller's budget %d)", v.Cost, program.BigCallerBudget)
	default:
		return ""
	}
}

// circumstances says what brought a site into the function, and whether it repeats.
func circumstances(fn *program.Func, s *program.Site) (text string) {
	// A spill serves the whole function, wherever it stands.
	if callees := s.Callees(); len(callees) > 0 && s.Kind != program.Spill {
		names := make([]string, len(callees))
		for i, frame := range callees {
			names[i] = fn.Short(frame.Symbol)
		}
		text = ", from the inlined " + strings.Join(names, " > ")
		if last := callees[len(callees)-1]; last.Line > 0 {
			text += " at " + fileLine(last.Pos)
		}
	}
	if s.InLoop() {
		text += ", in a loop"
	}
	return text
}

// CalleeHomes returns the packages that declare what fn's own source calls, inlined or not.
func CalleeHomes(fn *program.Func) (homes []*program.Package) {
	add := func(symbol string) {
		if linkPath, _ := sym.Split(symbol); fn.Package.Lookup(linkPath) != nil {
			homes = append(homes, fn.Package.Lookup(linkPath))
		}
	}
	for _, c := range fn.Codes() {
		for _, call := range c.Inlines() {
			if call.Call().Own {
				add(call.Callee)
			}
		}
		for _, s := range c.Sites() {
			if s.Kind == program.Call && len(s.Callees()) == 0 {
				add(s.Callee)
			}
		}
	}
	return homes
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
	first := []program.Kind{Inlined, program.Call, program.Dynamic, program.Bounds, program.Alloc, Leak, program.Panic}
	rank := func(n placedNote) int {
		if i := slices.Index(first, n.Kind); i >= 0 {
			return i
		}
		return len(first)
	}
	slices.SortStableFunc(notes, func(a, b placedNote) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Kind, b.Kind), a.column-b.column)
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
