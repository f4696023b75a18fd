package check

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/program"
)

// whyEscapes names what an allocator is called for, follows it to the line that
// leaks it, and picks advice. It has nothing to say until messages are at hand.
func (s *subject) whyEscapes(site *program.Site) (p problem) {
	v := site.Value
	if v == nil {
		return p
	}
	verb := " escapes to the heap"
	if v.Moved {
		verb = " is moved to the heap"
	}
	p = s.flowOf(site)
	p.notes = append([]finding.Note{{Location: s.j.locate(v.Pos), Message: clip(v.What) + verb}}, p.notes...)
	return p
}

// flowOf returns the notes, hint and wishes for the flow of a site's value.
func (s *subject) flowOf(site *program.Site) (p problem) {
	v := site.Escaping()
	p.hint = adviceFor(site, v)
	const deepest = 8
	fn, steps := site.Code.Func(), v.Flow
	for range deepest {
		p.notes = append(p.notes, s.flowNotes(steps)...)
		if fn == nil || len(steps) == 0 {
			break
		}
		callee, param := fn.Receiver(steps)
		if callee == nil || !callee.Package.Main {
			break
		}
		if p.wishes = append(p.wishes, wish{callee.Package, output.Messages}); !callee.Package.Has(output.Messages) {
			break
		}
		leaks := callee.Leaks()
		i := slices.IndexFunc(leaks, func(leak program.Leak) bool { return leak.Param == param })
		if i < 0 {
			break
		}
		p.notes = append(p.notes, finding.Note{Location: s.j.locate(leaks[i].Pos), Message: s.short(callee.Main.Symbol) + " leaks " + leaks[i].What()})
		fn, steps = callee, leaks[i].Flow
	}
	return p
}

func adviceFor(site *program.Site, v *program.Value) string {
	has := func(text string) bool {
		return slices.ContainsFunc(v.Flow, func(step program.FlowStep) bool { return strings.Contains(step.Text, text) })
	}
	switch {
	case has("(too large for stack)"):
		return "it is too large for the stack: make it smaller, or keep it in a field or a sync.Pool"
	case has("_Cfunc_") || has("_C2func_") || has("_cgoCheckPointer") || has("_Cgo_use"):
		return "what is passed to C goes to the heap: if C keeps no pointer to it and never calls Go, declare #cgo noescape and #cgo nocallback for the function"
	case site.IsOfLoopBody():
		return "the iterator was not inlined, so the loop's body and the variables that it uses go to the heap: range over a function that the compiler can see and inline"
	case v.Moved && site.IsDeclaredAboveBranch():
		return clip(v.What) + " is allocated where it is declared, but only a branch keeps it: copy it to a new variable inside that branch"
	case has("(interface-converted)"):
		return "a value that is put in an interface is copied to the heap: pass a concrete type, or a pointer that exists already"
	}
	return ""
}
