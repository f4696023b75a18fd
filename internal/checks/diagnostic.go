package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A Diagnostic is what a check has to say about one place.
type Diagnostic struct {
	// Status is finding.Violated if it is left empty.
	Status  finding.Status
	Message string
	// Hint replaces the check's own.
	Hint  string
	Notes []finding.Note

	// What tells it from other diagnostics at the same site, for the baseline.
	What string
	// Count is how many a baseline counts it for, if not one. For a limit it is the excess,
	// so that what has been accepted cannot grow.
	Count int
	// Optional is evidence that would explain it better. It is fetched only if the diagnostic fails the build.
	Optional []Evidence
	// Excess is set where it is about an inline cost. See AddCosts.
	Excess finding.Excess

	// site is where it is, unless it is about the function as a whole.
	site *program.Site
	// final marks a diagnostic that no baseline may excuse.
	final bool
	// chain is set for a diagnostic about a call tree, which has applied in = "loops" already.
	chain *callChain
}

// Evidence is something that the compiler can be asked about a package.
type Evidence struct {
	Package *program.Package
	Need    output.Need
}

// A Report is a finding that the baseline has yet to see.
type Report struct {
	baseline.Report
	// Policy has the baseline that can excuse it.
	Policy *policy.Policy

	optional []Evidence
	chain    *callChain
}

// AskForExplanation asks for the evidence that would say more about r, unless this round of
// p still lacks machine code.
func (r *Report) AskForExplanation(p *program.Program) {
	if r.optional == nil || p.AwaitsCode() {
		return
	}
	for _, e := range r.optional {
		e.Package.WantOptional(e.Need)
	}
}

// NarrowTo words r anew for just some of its causes.
func (r *Report) NarrowTo(causes []*program.Site) {
	if r.chain == nil {
		return
	}
	if d, ok := r.chain.explainOnly(causes); ok {
		f := &r.Finding
		f.Status, f.Message, f.Hint, f.Related = d.Status, d.Message, cmp.Or(d.Hint, f.Hint), d.Notes
		r.optional = d.Optional
	}
}

// report records a diagnostic at pos, whatever the scope and the allows say.
func (pass *Pass) report(pos source.Pos, d Diagnostic) {
	if pass.callee != nil {
		pass.callee.add(pass.callee.code.AsSite(pos), d)
		return
	}
	a := pass.Assertion
	a.Outcome.Failed = true
	f := finding.Finding{
		Status: cmp.Or(d.Status, finding.Violated), Level: a.Rule.Level, Check: a.Check, Rule: a.Rule.Name,
		Package: pass.Home.Path, Func: pass.Decl.Name, Location: pass.locate(cmp.Or(pos, pass.Decl.Pos)),
		Message: d.Message, Hint: cmp.Or(d.Hint, pass.Check.Hint), Related: slices.Concat(d.Notes, a.Because), Excess: d.Excess,
	}
	// Diagnostics that read the same make one report, and the baseline counts each.
	r := pass.reported[f.Key()]
	if r == nil {
		r = pass.newReport(f, d)
	}
	if d.final {
		return
	}
	o := baseline.Occurrence{Site: d.site, Message: d.Message, What: d.What, Count: cmp.Or(d.Count, 1), Unproven: f.Status == finding.Unproven}
	if d.chain != nil {
		o.Below = d.chain.below
	}
	r.Occurrences = append(r.Occurrences, o)
}

// newReport adds the report for a finding that reads like none before it in this pass.
func (pass *Pass) newReport(f finding.Finding, d Diagnostic) *Report {
	r := &Report{
		Report: baseline.Report{Finding: f, Decl: pass.Decl},
		Policy: pass.runner.rules.Owner(pass.Assertion, pass.Home), optional: d.Optional, chain: d.chain,
	}
	if pass.Func != nil && pass.Decl.Generic {
		r.Instance = pass.Func.Main.Symbol
	}
	if pass.Func != nil && pass.Func.Shape() != "" {
		r.Finding.Shapes = []string{pass.Func.Shape()}
	}
	if pass.reported == nil {
		pass.reported = map[finding.Key]*Report{}
	}
	pass.reported[f.Key()] = r
	pass.runner.reports = append(pass.runner.reports, r)
	return r
}

// ReportSite reports a diagnostic at a site, if that is in scope and no allow excuses it.
func (pass *Pass) ReportSite(site *program.Site, d Diagnostic) {
	if site.Code.Assembly {
		pass.ReportFunc(d)
		return
	}
	if d.chain == nil && !pass.inLoops(site) {
		return
	}
	pos, counts := pass.countsInAnyCode(site)
	if !counts {
		return
	}
	if pass.callee != nil {
		pass.callee.add(site, d)
		return
	}
	var inlined []finding.Note
	for _, frame := range site.Callees() {
		inlined = append(inlined, pass.note(frame.Pos, "inlined from "+sym.ShortName(frame.Symbol, site.Code.Package.LinkPath)))
	}
	d.site = site
	d.Notes = append(inlined, d.Notes...)
	pass.report(pos, d)
}

// ReportFunc reports a diagnostic about the function, closure or statement as a whole,
// unless an allow excuses it.
func (pass *Pass) ReportFunc(d Diagnostic) {
	pos := pass.scopeStart()
	if pass.allowedAt(pos) {
		pass.Assertion.Outcome.Judged = true
		return
	}
	pass.report(pos, d)
}

// ReportOverLimit reports d if a value is over the assertion's limit. Its message says what the value is.
func (pass *Pass) ReportOverLimit(value int, d Diagnostic) {
	if limit := pass.Assertion.Limit; value > limit {
		d.Message = fmt.Sprintf("%s, over the limit of %d", d.Message, limit)
		d.Count = value - limit
		pass.ReportFunc(d)
	}
}

// reportGap reports that the compiler's output was not understood. No allow or baseline excuses that.
func (pass *Pass) reportGap(text string) {
	pass.noteUnjudged()
	pass.report(pass.Decl.Pos, Diagnostic{
		Status:  finding.Unproven,
		Message: fmt.Sprintf("cannot judge %s: the output of %s was not understood: %s", pass.Decl.Name, pass.Pkg.Toolchain().Version, text),
		Hint:    "upgrade gcgate, or build with a Go release that it supports",
		final:   true,
	})
}

// reportUnusable reports that the assertion cannot be judged as it is written. For a rule
// that is one finding, in the policy, however many functions it selects.
func (pass *Pass) reportUnusable(message, hint string) {
	if pass.callee != nil {
		return // The function that the rule selects has reported it.
	}
	pass.noteUnjudged()
	a, r := pass.Assertion, pass.runner
	if a.IsDirective() {
		pass.report(pass.scopeStart(), Diagnostic{Status: finding.Unproven, Message: message, Hint: hint, final: true})
		return
	}
	a.Outcome.Failed = true
	f := finding.Finding{
		Status: finding.Unproven, Level: a.Rule.Level, Check: a.Check, Rule: a.Rule.Name,
		Location: r.rules.LocateLine(a.Rule, a.Line), Message: message, Hint: hint,
	}
	r.reports = append(r.reports, &Report{Report: baseline.Report{Finding: f}})
}

// noteUnjudged keeps a baseline from dropping the entries that this pass could not look for.
func (pass *Pass) noteUnjudged() {
	pass.runner.Unjudged = append(pass.runner.Unjudged, rules.FuncCheck{Package: pass.Home.Path, Func: pass.Decl.Name, Check: pass.Check.Name})
}
