package annotate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/policy"
)

type placedNote struct {
	facts.Pos
	Note
}

// notes returns the decisions in s, and counts them in sum.
func (x *Index) notes(s Subject, sum *Summary) []placedNote {
	notes := x.inlinedNotes(s)
	add := func(kind Kind, site facts.Site, text string, flow []facts.FlowStep) {
		notes = append(notes, placedNote{site.Pos, Note{kind, text + s.circumstances(site), flowText(flow)}})
	}
	for code := range s.Code.Code() {
		for _, site := range code.Bounds {
			sum.Bounds++
			add(Bounds, site, "check remains", nil)
		}
		explained := map[int]bool{}
		for _, e := range code.Escapes {
			if !e.Allocated {
				continue
			}
			sum.Allocs++
			explained[e.PC] = true
			if e.Moved {
				add(Alloc, e.Site, e.What+" is moved to the heap", e.Flow)
			} else {
				add(Alloc, e.Site, e.What+" escapes to the heap", e.Flow)
			}
		}
		for _, c := range code.Calls {
			switch role := sym.RoleOf(c.Callee); {
			case explained[c.PC]:
			case c.Callee == "runtime.deferreturn" && len(s.Decl.Defers) > 0:
				// This way out of a function has an arbitrary line, and its defers have their own notes.
			case role.Allocating():
				sum.Allocs++
				add(Alloc, c.Site, s.Short(c.Callee)+" may allocate", nil)
			case role.Panics():
				add(Panic, c.Site, s.Short(c.Callee), nil)
			default:
				sum.Calls++
				add(Call, c.Site, x.callText(s, code, c), nil)
			}
		}
	}
	for _, leak := range s.Code.Leaks {
		what := leak.Param
		if leak.Content {
			what = "what " + what + " points to"
		}
		// A parameter that is moved to the heap has its note already.
		if s.Decl.HasParam(leak.Param, leak.Pos) && !slices.ContainsFunc(s.Code.Escapes, func(e facts.Escape) bool { return e.Allocated && e.Pos == leak.Pos }) {
			add(Leak, facts.Site{Pos: leak.Pos}, what+" leaks to the heap", leak.Flow)
		}
	}
	return notes
}

func (x *Index) inlinedNotes(s Subject) (notes []placedNote) {
	var inTree []facts.Pos
	for code := range s.Code.Code() {
		for _, call := range code.Inlined {
			if inTree = append(inTree, call.Pos); !call.Own {
				continue
			}
			text := s.Short(call.Func)
			if callee := x.callee(s.compiler, call.Func); callee != nil && callee.Cost > 0 && !isFree(call.Func, s.compiler.facts.GOARCH) {
				text += fmt.Sprintf(" (cost %d)", callee.Cost)
			}
			notes = append(notes, placedNote{call.Pos, Note{Kind: Inlined, Text: text}})
		}
	}
	for _, m := range s.Code.Messages {
		name, inlined := sym.InlinedCallee(m.Text)
		// Every shape of a generic function is told of the calls of the others.
		if inlined && !s.Decl.Generic && !slices.ContainsFunc(inTree, func(p facts.Pos) bool { return samePlace(p, m.Pos) }) {
			notes = append(notes, placedNote{m.Pos, Note{Kind: Inlined, Text: sym.StripTypeArgs(sym.TrimInlineHash(name)) + ", which left no instruction"}})
		}
	}
	return notes
}

func samePlace(a, b facts.Pos) bool {
	return a.SameLine(b) && (a.Column == b.Column || a.Column == 0 || b.Column == 0)
}

// callText names a call that remains, and why it does where that is known.
func (x *Index) callText(s Subject, caller *facts.Func, c facts.Call) string {
	switch {
	case c.Kind == facts.Deferred && c.Callee == "":
		return "a deferred function runs here"
	case c.Kind == facts.Deferred:
		return "the deferred " + s.Short(c.Callee) + " runs here"
	case c.Callee == "":
		return "through an interface or func value"
	}
	name := s.Short(c.Callee)
	switch callee := x.callee(s.compiler, c.Callee); {
	case callee == nil:
		return name
	case !callee.Inlinable && callee.Budget > 0:
		return fmt.Sprintf("%s (cost %d exceeds budget %d)", name, callee.Cost, callee.Budget)
	case !callee.Inlinable && callee.Reason != "":
		return name + " (" + callee.Reason + ")"
	case callee == caller:
		return name + " (recursive)"
	case caller.Big && callee.Cost > policy.BigCallerBudget:
		return fmt.Sprintf("%s (cost %d exceeds a big caller's budget %d)", name, callee.Cost, policy.BigCallerBudget)
	default:
		return name
	}
}

// circumstances says what brought a site into the function, and whether it repeats.
func (s Subject) circumstances(site facts.Site) string {
	text := ""
	if callees := site.Callees(); len(callees) > 0 {
		names := make([]string, len(callees))
		for i, frame := range callees {
			names[i] = s.Short(frame.Func)
		}
		text = ", from the inlined " + strings.Join(names, " > ")
		if last := callees[len(callees)-1]; last.Line > 0 {
			text += " at " + fileLine(last.Pos)
		}
	}
	if site.Loop || s.Decl.Loops.Contains(site.Pos) {
		text += ", in a loop"
	}
	return text
}

func flowText(flow []facts.FlowStep) (steps []string) {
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
