package checks

import (
	"slices"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/calltree"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
)

// A Pass is one assertion about one compiled function. A check reads the function through
// it, and reports through it.
type Pass struct {
	Check     *Check
	Assertion *rules.Assertion
	// Pkg compiled the function, and Home declares it. They differ for an instance of a generic function.
	Pkg, Home *program.Package
	Decl      *source.Func
	// Func is nil where there is no Go code, as for a function in assembly.
	Func *program.Func

	runner *Runner
	// from is the package in which the assertion may name a callee without a qualifier.
	from *program.Package
	// callee is set where a deep rule has led to the code. It takes the diagnostics.
	callee   *deepCallee
	reported map[finding.Key]*Report
}

// run judges the assertion, or reports why it cannot.
func (pass *Pass) run() {
	a, c := pass.Assertion, pass.Check
	a.Outcome.Judged = true
	// A listing replaces the object file, so to decode that while one is on its way would be wasted.
	atHand := pass.Pkg.Want(c.Needs)
	if atHand || c.Needs&output.Listing == 0 {
		kinds := []facts.GapKind{facts.GapListing}
		if a.Span != nil || a.Rule.InLoops {
			kinds = append(kinds, facts.GapLines)
		}
		if gap, ok := pass.Func.Gap(kinds...); ok {
			pass.reportGap(gap.Text)
			return
		}
	}
	if !pass.Need(c.Needs) {
		return
	}
	c.Run(pass)
	if a.Rule.Deep && c.goesDeep() {
		pass.runDeep()
	}
}

// Need reports whether some evidence is at hand, and was understood. If not, it has reported
// the assertion as unproven, and the check should return.
func (pass *Pass) Need(evidence output.Need) bool {
	if evidence != 0 && pass.callee != nil && pass.callee.objectOnly {
		pass.reportOutOfReach()
		return false
	}
	var kinds []facts.GapKind
	if evidence&output.Messages != 0 {
		kinds = []facts.GapKind{facts.GapVerdict, facts.GapMessage}
	} else if evidence&output.Verdicts != 0 {
		kinds = []facts.GapKind{facts.GapVerdict}
	}
	gap, hasGap := pass.Func.Gap(kinds...)
	if !pass.Pkg.Want(evidence) {
		pass.reportGap("the compiler could not be asked about " + pass.Pkg.Path)
		return false
	}
	if hasGap {
		pass.reportGap(gap.Text)
	}
	return !hasGap
}

// codes returns the code of the function and its closures, or else its assembly, or else nil.
func (pass *Pass) codes() []*program.Code {
	if pass.Func != nil {
		return pass.Func.Codes()
	}
	if c := pass.Pkg.AssemblyCode(sym.Join(pass.Pkg.LinkPath, pass.Decl.Name)); c != nil {
		return []*program.Code{c}
	}
	return nil
}

// scopeStart returns where the function, closure or statement of the assertion starts.
func (pass *Pass) scopeStart() source.Pos {
	switch a := pass.Assertion; {
	case a.Closure != nil:
		return a.Closure.Pos
	case a.Span != nil:
		return source.Pos{File: a.Span[0].File, Line: a.Span[0].From}
	}
	return pass.Decl.Pos
}

// InScope reports whether the assertion is about a site, whether or not an allow excuses that.
func (pass *Pass) InScope(site *program.Site) bool {
	_, ok := pass.inSpan(site)
	return ok && pass.inLoops(site)
}

// inLoops reports whether a site passes in = "loops". Without that option, every site does.
func (pass *Pass) inLoops(site *program.Site) bool {
	return !pass.Assertion.Rule.InLoops || calltree.MayRepeat(site)
}

// inSpan reports whether a site is in the assertion's statement, if it has one, and returns
// the position to report.
//
// A statement also has the code of a closure that it calls, if that was inlined:
//
//	at := func(i int) byte { return s[i] }
//	x := at(0) //gcgate:nobounds
//
// The site is on the first line, and its inline stack goes through the second.
func (pass *Pass) inSpan(site *program.Site) (source.Pos, bool) {
	span := pass.Assertion.Span
	if span == nil || span.Contains(site.Pos) {
		return site.Pos, true
	}
	for i, frame := range site.Stack[:len(site.Stack)-1] {
		// The body of a range-over-func loop is inlined in that way too, but is no part of the loop's first line.
		inBody := slices.ContainsFunc(site.Stack[i+1:], func(f program.Frame) bool { return f.Own && sym.IsRangeBody(f.Symbol) })
		if frame.Own && span.Contains(frame.Pos) && (!pass.Assertion.FirstLineOnly() || !inBody) {
			return frame.Pos, true
		}
	}
	return site.Pos, false
}

// Counts reports whether a site is in scope and no allow excuses it. It returns the position to report.
func (pass *Pass) Counts(site *program.Site) (source.Pos, bool) {
	if !pass.inLoops(site) {
		return site.Pos, false
	}
	return pass.countsInAnyCode(site)
}

// countsInAnyCode is Counts without regard to in = "loops".
func (pass *Pass) countsInAnyCode(site *program.Site) (source.Pos, bool) {
	a, set := pass.Assertion, pass.runner.rules
	ownerKnown := attributeAllocation(set, site, a.Check, a.Rule.Trust)
	// One allocation above the statement may also be that of a variable in it. Only messages tell.
	mayBeShared := a.Span != nil && site.MayBeShared() && site.Line < a.Span[0].From
	if mayBeShared && !pass.Need(output.Messages) {
		return site.Pos, false
	}
	pos, ok := pass.inSpan(site)
	return pos, ok && (!ownerKnown || !set.AllowsSite(a.Check, site))
}

// allowedAt reports whether an allow in the function excuses the check at pos.
func (pass *Pass) allowedAt(pos source.Pos) bool {
	set := pass.runner.rules
	return set.AllowsAt(set.FuncOf(pass.Decl, pass.Home), pass.Check.Name, pos)
}

func (pass *Pass) locate(pos source.Pos) finding.Location { return pass.runner.rules.Locate(pos) }

func (pass *Pass) note(pos source.Pos, message string) finding.Note {
	return finding.Note{Location: pass.locate(pos), Message: message}
}

// short names a symbol for a reader of the function's package.
func (pass *Pass) short(symbol string) string { return sym.ShortName(symbol, pass.Home.LinkPath) }
