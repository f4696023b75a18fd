package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/wording"
)

// A subject is one assertion about one compiled function. A check's judge
// function reads it and reports through it.
type subject struct {
	*assertion
	j *judge
	// pkg compiled the function, and home declares it.
	pkg, home *program.Package
	decl      *source.Func
	// fn is nil where there is no Go code.
	fn *program.Func
	// from is the package in which the assertion may give a callee a bare name.
	from *program.Package
	// callee is set where a deep rule has led to the code.
	callee *callee
	// reported holds the subject's own reports.
	reported map[finding.Key]*report
}

func (j *judge) newSubject(pkg, home *program.Package, d *source.Func, fn *program.Func, a *assertion) *subject {
	return &subject{assertion: a, j: j, pkg: pkg, home: home, decl: d, fn: fn, from: home}
}

// A problem is what a check has to say about one place.
type problem struct {
	status  finding.Status
	message string
	// hint replaces the check's own.
	hint  string
	notes []finding.Note
	// site is where it is, unless it is of the function as a whole.
	site *program.Site
	// what tells it from others at that site, for the baseline.
	what string
	// weight is what the baseline counts, if not one of its status.
	weight weight
	// causes, if it returns any, has the sites in callees that the baseline counts instead.
	causes func(throughAll bool) []cause
	// only returns the problem as it would read with just some of its causes.
	only func(causes []*program.Site) problem
	// repeats says that in = "loops" has been applied already.
	repeats bool
	// final marks a problem that no baseline excuses.
	final bool
	// wishes are the evidence that would explain it better. Only a failure pays for that.
	wishes []wish
	excess finding.Excess
}

type wish struct {
	pkg  *program.Package
	need output.Need
}

// wishMessages asks for the messages of the subject's package.
func (s *subject) wishMessages() []wish { return []wish{{s.pkg, output.Messages}} }

func (s *subject) judge() {
	s.outcome.judged = true
	doubts := []facts.GapKind{facts.GapListing}
	if s.span != nil || s.rule.InLoops {
		doubts = append(doubts, facts.GapLines)
	}
	// A listing replaces the object file, so decoding that now would be wasted.
	if !s.pkg.Want(s.check.needs) && s.check.needs&output.Listing != 0 {
		s.need(s.check.needs)
	} else if gap, ok := s.fn.Gap(doubts...); ok {
		s.reportGap(gap.Text)
	} else if s.need(s.check.needs) {
		if s.check.judge(s); s.isDeep() {
			s.judgeDeep()
		}
	}
}

// need reports whether evidence is at hand, and was understood. If not, the assertion is unproven.
func (s *subject) need(evidence output.Need) bool {
	var doubts []facts.GapKind
	if evidence&output.Messages != 0 {
		doubts = []facts.GapKind{facts.GapVerdict, facts.GapMessage}
	} else if evidence&output.Verdicts != 0 {
		doubts = []facts.GapKind{facts.GapVerdict}
	}
	if evidence != 0 && s.callee != nil && s.callee.sealed {
		why, hint := "is in another package", "give that package a rule of its own, and trust the function in this one"
		if s.callee.code.Assembly {
			why, hint = "is written in assembly", "read it, and trust it"
		}
		s.add(s.decl.Pos, problem{status: finding.Unproven, message: s.Check + " needs the compiler's output for " + s.decl.Name + ", which " + why, hint: hint})
		return false
	}
	gap, doubtful := s.fn.Gap(doubts...)
	if !s.pkg.Want(evidence) {
		gap.Text, doubtful = "the compiler could not be asked about "+s.pkg.Path, true
	}
	if doubtful {
		s.reportGap(gap.Text)
	}
	return !doubtful
}

// reportGap is beyond the reach of allows and baselines.
func (s *subject) reportGap(text string) {
	s.j.uncounted(s.home.Path, s.decl.Name, s.Check, finding.Violated, finding.Unproven)
	s.add(s.decl.Pos, problem{
		status:  finding.Unproven,
		final:   true,
		message: fmt.Sprintf("cannot judge %s: the output of %s was not understood: %s", s.decl.Name, s.pkg.Toolchain().Version, text),
		hint:    "upgrade gcgate, or build with a Go release that it supports",
	})
}

// judgeWithoutCode settles an assertion for which no Go code was compiled.
func (s *subject) judgeWithoutCode() {
	switch d := s.decl; {
	case d.Bodyless && s.check.followsCalls && s.codes() != nil:
		s.outcome.judged = true
		s.check.judge(s)
	case d.Bodyless && !s.named:
		s.outcome.skipped = true
		s.j.noteSkip("functions without a Go body cannot be judged")
	case d.Bodyless:
		s.atDecl(problem{status: finding.Unproven, message: d.Name + " has no Go body to judge", hint: "exclude it, or limit the rule with when"})
	case d.Name == "_": // A literal that nothing keeps is not compiled.
		s.outcome.skipped = true
	case !d.Generic:
		s.reportGap("there is no listing of it")
	case s.j.staysGeneric(s.home, d):
		hint := "check a package that uses it, pass -test if only tests do, or instantiate it beside its declaration, as in var _ = F[int]"
		s.atDecl(problem{
			status:  finding.Unproven,
			message: d.Name + " is generic and is never instantiated in this build, so there is no code to judge",
			hint:    hint,
		})
	}
}

// codes returns the code of the function and its closures, or else its assembly.
func (s *subject) codes() []*program.Code {
	if s.fn != nil {
		return s.fn.Codes()
	}
	if c := s.pkg.AssemblyCode(sym.Join(s.pkg.LinkPath, s.decl.Name)); c != nil {
		return []*program.Code{c}
	}
	return nil
}

// scopePos returns where the function, closure or statement starts.
func (s *subject) scopePos() source.Pos {
	if s.closure != nil {
		return s.closure.Pos
	} else if s.span != nil {
		return source.Pos{File: s.span[0].File, Line: s.span[0].From}
	}
	return s.decl.Pos
}

// atDecl reports a problem of the function, or closure, as a whole.
func (s *subject) atDecl(p problem) {
	pos := s.scopePos()
	if s.j.functionOf(s.decl, s.home).excuses(s.check, pos) {
		s.outcome.judged = true
		return
	}
	s.add(pos, p)
}

// counts reports whether a site is in the assertion's scope and not excused.
// It returns the position to report.
func (s *subject) counts(site *program.Site) (source.Pos, bool) {
	if s.rule.InLoops && !mayRepeat(site) {
		return site.Pos, false
	}
	return s.countsAnywhere(site)
}

// mayRepeat reports whether in = "loops" covers a site. The control flow cannot place a call that may never return.
func mayRepeat(site *program.Site) bool {
	return site.InLoop() || site.Role == sym.UnknownRuntime && !site.GoesOn()
}

func (s *subject) countsAnywhere(site *program.Site) (source.Pos, bool) {
	placed := s.j.placeAllocation(site, s.check, s.rule.Trust)
	// The allocation may also be of a variable in the statement.
	if s.span != nil && site.MayBeShared() && site.Line < s.span[0].From && !s.need(output.Messages) {
		return site.Pos, false
	}
	pos, ok := s.inSpan(site)
	return pos, ok && (!placed || !s.j.excused(s.check, site))
}

// atSite reports a problem at a site, if that counts.
func (s *subject) atSite(site *program.Site, p problem) {
	if site.Code.Assembly {
		s.atDecl(p)
	} else if s.rule.InLoops && !p.repeats && !mayRepeat(site) {
		return
	} else if pos, ok := s.countsAnywhere(site); ok {
		if s.callee != nil {
			s.callee.add(site, p)
			return
		}
		p.site, p.notes = site, append(s.j.inlineNotes(site), p.notes...)
		s.add(pos, p)
	}
}

func (s *subject) inScope(site *program.Site) bool {
	_, ok := s.inSpan(site)
	return ok && (!s.rule.InLoops || mayRepeat(site))
}

func (s *subject) inSpan(site *program.Site) (source.Pos, bool) {
	if s.span == nil || s.span.Contains(site.Pos) {
		return site.Pos, true
	}
	// The statement may call a closure that was inlined. A loop's body is no part of its first line.
	for i, frame := range site.Stack[:len(site.Stack)-1] {
		inBody := slices.ContainsFunc(site.Stack[i+1:], func(f program.Frame) bool { return f.Own && sym.IsRangeBody(f.Symbol) })
		if frame.Own && s.span.Contains(frame.Pos) && (!s.firstLine || !inBody) {
			return frame.Pos, true
		}
	}
	return site.Pos, false
}

func (j *judge) inlineNotes(site *program.Site) (notes []finding.Note) {
	for _, frame := range site.Callees() {
		notes = append(notes, finding.Note{Location: j.locate(frame.Pos), Message: "inlined from " + sym.ShortName(frame.Symbol, site.Code.Package.LinkPath)})
	}
	return notes
}

// limit reports a value that is over the assertion's limit.
func (s *subject) limit(value int, what string, p problem) {
	if value > s.Limit {
		p.message, p.weight = fmt.Sprintf("%s, over the limit of %d", what, s.Limit), weight{violated: value - s.Limit}
		s.atDecl(p)
	}
}

// add records a finding. Equal ones of one subject are reported once.
func (s *subject) add(pos source.Pos, p problem) {
	if s.callee != nil {
		s.callee.add(s.callee.code.AsSite(pos), p)
		return
	}
	s.outcome.failed = true
	r := &report{gate: cmp.Or(s.j.gateOf[s.rule], s.j.gates.nearest(s.home.Dir)), decl: s.decl, wishes: p.wishes, Finding: finding.Finding{
		Status: cmp.Or(p.status, finding.Violated), Level: s.rule.Level, Check: s.Check, Rule: s.rule.Name,
		Package: s.home.Path, Func: s.decl.Name, Location: s.j.locate(cmp.Or(pos, s.decl.Pos)),
		Message: p.message, Hint: cmp.Or(p.hint, s.check.Hint), Related: slices.Concat(p.notes, s.because), Excess: p.excess,
	}}
	if s.fn != nil && s.decl.Generic {
		r.instance, r.Shapes = s.fn.Main.Symbol, []string{s.fn.Shape()}
	}
	if p.weight == (weight{}) && r.Status == finding.Unproven {
		p.weight.unproven = 1
	} else if p.weight == (weight{}) {
		p.weight.violated = 1
	}
	if !p.final {
		r.problems = []problem{p}
	}
	if same := s.reported[r.Key()]; same != nil {
		same.problems = append(same.problems, r.problems...)
		return
	}
	if s.reported == nil {
		s.reported = map[finding.Key]*report{}
	}
	s.reported[r.Key()], s.j.reports = r, append(s.j.reports, r)
}

// short names a symbol for a reader of the subject's package.
func (s *subject) short(symbol string) string { return sym.ShortName(symbol, s.home.LinkPath) }

// describe says what a call site does.
func (s *subject) describe(site *program.Site) string { return describeCall(site, s.short) }

func describeCall(site *program.Site, short func(symbol string) string) string {
	switch {
	case site.Deferred && site.Callee == "":
		return "defers a call through a func value"
	case site.Deferred:
		return "defers a call"
	case site.Callee == "":
		return "calls through an interface or func value"
	}
	return "calls " + short(site.Callee)
}

func (s *subject) flowNotes(flow []program.FlowStep) (notes []finding.Note) {
	for _, step := range flow {
		notes = append(notes, finding.Note{Location: s.j.locate(step.Pos), Message: "flows through " + step.Text})
	}
	return notes
}

// clip keeps a long expression from filling the screen.
func clip(text string) string { return wording.Clip(text, 80) }
