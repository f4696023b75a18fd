package checks

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// This file explains why a value escapes to the heap, from the compiler's messages.

func describeEscape(v *program.Value) string {
	if v.Moved {
		return clip(v.What) + " is moved to the heap"
	}
	return clip(v.What) + " escapes to the heap"
}

// whyEscapes names what an allocator is called for, follows it to the line that
// leaks it, and picks advice. It has nothing to say until messages are at hand.
func (pass *Pass) whyEscapes(site *program.Site) Diagnostic {
	if site.Value == nil {
		return Diagnostic{}
	}
	d := pass.flowOf(site)
	d.Notes = slices.Insert(d.Notes, 0, pass.note(site.Value.Pos, describeEscape(site.Value)))
	return d
}

// flowOf returns notes on the way by which a site's value gets to the heap, and a hint.
//
// The compiler's flow ends at a call, as in "keep(&x) (call parameter)". If the callee is in
// the main module, the notes go on with the flow of that parameter, and so on down.
func (pass *Pass) flowOf(site *program.Site) Diagnostic {
	v := site.Escaping()
	d := Diagnostic{Hint: adviceFor(site, v)}
	const deepest = 8
	fn, steps := site.Code.Func(), v.Flow
	for range deepest {
		d.Notes = append(d.Notes, pass.flowNotes(steps)...)
		if fn == nil || len(steps) == 0 {
			break
		}
		callee, param := fn.Receiver(steps)
		if callee == nil || !callee.Package.Main {
			break
		}
		d.Optional = append(d.Optional, Evidence{callee.Package, output.Messages})
		if !callee.Package.Has(output.Messages) {
			break
		}
		leaks := callee.Leaks()
		i := slices.IndexFunc(leaks, func(leak program.Leak) bool { return leak.Param == param })
		if i < 0 {
			break
		}
		d.Notes = append(d.Notes, pass.note(leaks[i].Pos, pass.short(callee.Main.Symbol)+" leaks "+leaks[i].What()))
		fn, steps = callee, leaks[i].Flow
	}
	return d
}

func (pass *Pass) flowNotes(flow []program.FlowStep) (notes []finding.Note) {
	for _, step := range flow {
		notes = append(notes, pass.note(step.Pos, "flows through "+step.Text))
	}
	return notes
}

// adviceFor recognises the common reasons for an escape. It returns "" for the others.
func adviceFor(site *program.Site, v *program.Value) string {
	has := func(text string) bool {
		return slices.ContainsFunc(v.Flow, func(step program.FlowStep) bool { return strings.Contains(step.Text, text) })
	}
	switch {
	case has(output.RoleTooLarge):
		return "it is too large for the stack: make it smaller, or keep it in a field or a sync.Pool"
	case slices.ContainsFunc(v.Flow, func(step program.FlowStep) bool { return sym.MentionsCgo(step.Text) }):
		return "what is passed to C goes to the heap: if C keeps no pointer to it and never calls Go, declare #cgo noescape and #cgo nocallback for the function"
	case site.IsOfLoopBody():
		return "the iterator was not inlined, so the loop's body and the variables that it uses go to the heap: range over a function that the compiler can see and inline"
	case v.Moved && site.IsDeclaredAboveBranch():
		return clip(v.What) + " is allocated where it is declared, but only a branch keeps it: copy it to a new variable inside that branch"
	case has(output.RoleInterface):
		return "a value that is put in an interface is copied to the heap: pass a concrete type, or a pointer that exists already"
	}
	return ""
}
