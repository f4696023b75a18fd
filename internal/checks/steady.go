package checks

import (
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/internal/decl"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// This file judges the functions of a package that have nogarbage as one steady state.
//
// They may be called in any order, so one that drops a buffer which another keeps is
// violated, even if it allocates nothing itself. A function without the check, such as
// Close, is taken to be rare, and the run lists that among its assumptions.

// checkSteadyState judges together the passes that runNoGarbage has set aside.
func (r *Runner) checkSteadyState(pkg *program.Package) {
	passes := r.steady
	r.steady = nil
	if passes == nil {
		return
	}
	steady := r.prog.Flow().NewSteadyState()
	checked := map[string]bool{}
	for _, pass := range passes {
		checked[pass.Decl.Name] = true
		// Code that calls no allocator has nothing to keep.
		if !pass.tree(garbage).graph.NeedsSource(pass.codes()) {
			continue
		}
		for _, root := range pass.rootsWithSource() {
			steady.Add(root)
			for _, test := range root.TooLarge() {
				r.assume(test, "a pooled object is seldom too large to be put back")
			}
		}
	}
	if steady.IsEmpty() {
		return
	}
	for grew := true; grew; {
		grew = false
		for _, pass := range passes {
			for _, root := range pass.rootsWithSource() {
				grew = steady.AddSwaps(root) || grew
			}
		}
	}
	for _, pass := range passes {
		roots := pass.rootsWithSource()
		// A function that loses its own growth has a finding for that, unless the growth cannot happen.
		hasFinding := len(pass.reported) > 0
		for _, root := range roots {
			for _, drop := range steady.DropsIn(root) {
				if !drop.LosesOwn || !hasFinding {
					pass.reportDrop(drop)
				}
			}
		}
		if roots == nil && steady.MayBeDroppedBy(pass.Decl.Text()) {
			pass.reportUnreadable()
		}
	}
	for _, drop := range steady.DropsElsewhere(pkg.Typed(), func(name decl.Name) bool { return checked[name.Local] }) {
		r.assume(drop.At, fmt.Sprintf("%s, which drops %s, is seldom called", drop.Func.Local, drop.Place))
	}
}

func (pass *Pass) rootsWithSource() (roots []*flow.Context) {
	for _, root := range pass.Func.Main.Roots(flow.Successful) {
		if root != nil {
			roots = append(roots, root)
		}
	}
	return roots
}

func (r *Runner) assume(at source.Pos, text string) {
	if a := (finding.Note{Location: r.rules.Locate(at), Message: text}); !slices.Contains(r.Assumptions, a) {
		r.Assumptions = append(r.Assumptions, a)
	}
}

// reportDrop reports a store that loses what another function keeps, unless an allow or trust covers it.
func (pass *Pass) reportDrop(drop flow.Drop) {
	set, name := pass.runner.rules, pass.Decl.Name
	trust := set.Callees(pass.Assertion.Rule.Trust, pass.Home)
	holders, err := pass.Home.Source.FuncsAt(drop.At)
	pass.runner.prog.Fail(err)
	for _, check := range []string{nogarbage, noalloc} {
		allowedInCallee := slices.ContainsFunc(holders, func(d *source.Func) bool { return set.AllowsAt(set.FuncOf(d, pass.Home), check, drop.At) })
		if allowedInCallee || set.AllowsAt(set.FuncOf(pass.Decl, pass.Home), check, drop.Via) {
			return
		}
	}
	if drop.Via != drop.At && trust.Match(program.SymbolOf(drop.StoredBy)) {
		pass.tree(garbage).graph.Trusted[program.SymbolOf(drop.StoredBy)] = true
		return
	}
	keeper := pass.short(program.SymbolOf(drop.KeptBy))
	d := Diagnostic{
		Message: fmt.Sprintf("%s makes garbage: it drops the memory in %s, which %s then allocates again", name, drop.Place, keeper),
		Hint:    "keep the memory, as b = b[:0] does; if this is seldom done, accept it with //gcgate:allow nogarbage REASON",
		What:    "drops " + drop.Place,
	}
	if !drop.Known {
		d.Status = finding.Unproven
		d.Message = fmt.Sprintf("cannot prove that %s makes no garbage: it replaces the memory in %s, which %s keeps", name, drop.Place, keeper)
	}
	if drop.Via != drop.At {
		d.Notes = []finding.Note{pass.note(drop.At, "the buffer is dropped here")}
	}
	pass.report(drop.Via, d)
}

func (pass *Pass) reportUnreadable() {
	if _, err := pass.Func.Main.Entry().Source(); err != nil {
		pass.ReportFunc(Diagnostic{
			Status:  finding.Unproven,
			Message: fmt.Sprintf("cannot prove that %s drops no buffer: it has source that gcgate cannot read (%v)", pass.Decl.Name, err),
			Hint:    unreadableHint(nogarbage),
		})
	}
}
