package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A subject is one assertion about one compiled function. A check's judge
// function reads it and reports through it.
type subject struct {
	*assertion
	j *judge
	// unit compiled fn, which is declared in the package linkPath.
	unit     *unit
	linkPath string
	// decl is nil for code whose source is not in view.
	decl *function
	fn   *facts.Func
	// first is where its reports start in j.reports.
	first int
}

func (j *judge) newSubject(u *unit, f *function, fn *facts.Func, a *assertion) *subject {
	s := &subject{assertion: a, j: j, unit: u, linkPath: u.LinkPath, decl: f, fn: fn, first: len(j.reports)}
	if fn == nil {
		s.fn = &facts.Func{Name: f.Name, Pos: f.Pos}
	} else if fn.Origin != "" {
		s.linkPath = fn.Origin
	}
	return s
}

// A problem is what a check has to say about one place.
type problem struct {
	status  Status
	message string
	// hint replaces the check's own.
	hint  string
	notes []Note
	// weight is what the baseline counts, if not one of its status.
	weight weight
	// final marks a problem that no baseline excuses.
	final bool
}

func (s *subject) judge() {
	s.outcome.judged = true
	doubts := s.Check.doubts
	if s.span != nil || s.rule.InLoops {
		doubts = append(slices.Clip(doubts), facts.GapLines)
	}
	if gap, ok := firstGap(s.unit, s.fn, doubts...); ok {
		s.reportGap(gap)
		return
	}
	s.Check.judge(s)
}

// firstGap returns a gap of one of the kinds that bears on fn.
func firstGap(u *unit, fn *facts.Func, kinds ...facts.GapKind) (facts.Gap, bool) {
	gaps := slices.Clip(u.facts.Gaps)
	for code := range fn.Code() {
		gaps = append(gaps, code.Gaps...)
	}
	if i := slices.IndexFunc(gaps, func(gap facts.Gap) bool { return slices.Contains(kinds, gap.Kind) }); i >= 0 {
		return gaps[i], true
	}
	return facts.Gap{}, false
}

// reportGap is beyond the reach of allows and baselines.
func (s *subject) reportGap(gap facts.Gap) {
	s.j.uncounted(s.homePath(), s.fn.Name, s.Check, Violated, Unproven)
	s.add(s.fn.Pos, problem{
		status:  Unproven,
		final:   true,
		message: fmt.Sprintf("cannot judge %s: the output of %s was not understood: %s", s.fn.Name, s.unit.facts.Go, gap.Text),
		hint:    "upgrade gcgate, or build with a Go release that it supports",
	})
}

// judgeWithoutCode settles an assertion for which nothing was compiled.
func (s *subject) judgeWithoutCode() {
	f := s.decl
	switch {
	case f.Bodyless && s.Check.Name == noalloc && s.j.isAssembly(s.unit, f.Name):
		s.outcome.judged = true
		judgeAssembly(s)
	case f.Bodyless && !s.named:
		s.outcome.skipped = true
		s.j.noteSkip("functions without a Go body cannot be judged")
	case f.Bodyless:
		s.atDecl(problem{status: Unproven, message: f.Name + " has no Go body to judge", hint: "exclude it, or limit the rule with when"})
	case f.Name == "_": // A literal that nothing keeps is not compiled.
		s.outcome.skipped = true
	case !f.Generic:
		s.reportGap(facts.Gap{Text: "there is no listing of it"})
	case s.j.build.Whole:
		s.atDecl(problem{
			status:  Unproven,
			message: f.Name + " is generic and is never instantiated in this build, so there is no code to judge",
			hint:    "check a package that uses it, pass -test if only tests do, or instantiate it beside its declaration: var _ = " + instantiation(f.Name),
		})
	}
}

func instantiation(name string) string {
	plain := sym.PlainName(name)
	for i := range len(plain) {
		if plain[i] == '.' {
			return "(*" + plain[:i] + "[int])" + plain[i:]
		}
	}
	return plain + "[int]"
}

// atDecl reports a problem of the function, or closure, as a whole.
func (s *subject) atDecl(p problem) {
	pos := s.fn.Pos
	if s.closure.Line > 0 {
		pos = s.closure
	} else if s.span != nil {
		pos = facts.Pos{File: s.span[0].File, Line: s.span[0].From}
	}
	if s.decl.excuses(s.Check, pos) {
		s.outcome.judged = true
		return
	}
	s.add(pos, p)
}

// counts reports whether a site is in the assertion's scope and not excused.
// It returns the position to report.
func (s *subject) counts(site facts.Site) (facts.Pos, bool) {
	pos, ok := s.inScope(site)
	return pos, ok && !s.j.excused(s.unit, s.decl, s.Check, site)
}

// atSite reports a problem at a site, if that counts.
func (s *subject) atSite(site facts.Site, p problem) {
	pos, ok := s.counts(site)
	if !ok {
		return
	}
	p.notes = append(s.j.inlineNotes(s.unit, site), p.notes...)
	s.add(pos, p)
}

func (s *subject) inScope(site facts.Site) (facts.Pos, bool) {
	if s.rule.InLoops && !s.inLoop(site) {
		return site.Pos, false
	}
	if s.span == nil || s.span.Contains(site.Pos) {
		return site.Pos, true
	}
	// The statement may call a closure that was inlined. A loop's body is no part of its first line.
	for i, frame := range site.Stack {
		inBody := slices.ContainsFunc(site.Stack[i+1:], func(f facts.Frame) bool { return f.Own && sym.IsRangeBody(f.Func) })
		if frame.Own && s.span.Contains(frame.Pos) && (!s.firstLine || !inBody) {
			return frame.Pos, true
		}
	}
	return site.Pos, false
}

func (j *judge) inlineNotes(u *unit, site facts.Site) (notes []Note) {
	for _, frame := range site.Callees() {
		pkg, _ := sym.Split(frame.Func)
		notes = append(notes, Note{j.locate(u, pkg, frame.Pos), "inlined from " + sym.ShortName(frame.Func, u.LinkPath)})
	}
	return notes
}

// homePath returns the import path of the package that declares the function.
func (s *subject) homePath() string {
	if home := s.j.lookup(s.unit, s.linkPath); home != nil {
		return home.Path
	}
	return s.linkPath
}

// add records a finding. Equal ones of one subject add up their weight.
func (s *subject) add(pos facts.Pos, p problem) {
	s.outcome.failed = true
	r := report{weight: p.weight, Finding: Finding{
		Status: cmp.Or(p.status, Violated), Level: s.rule.Level, Check: s.Check.Name, Rule: s.rule.Name,
		Package: s.homePath(), Func: s.fn.Name, Location: s.j.locate(s.unit, s.linkPath, pos),
		Message: p.message, Hint: cmp.Or(p.hint, s.Check.Hint), Related: p.notes,
	}}
	if strings.Contains(s.fn.Symbol, "[") {
		r.instance = s.fn.Symbol
	}
	switch {
	case p.final || r.weight != weight{}:
	case r.Status == Unproven:
		r.weight.unproven = 1
	default:
		r.weight.violated = 1
	}
	for i := s.first; i < len(s.j.reports); i++ {
		if same := &s.j.reports[i]; same.key() == r.key() {
			same.weight = weight{same.weight.violated + r.weight.violated, same.weight.unproven + r.weight.unproven}
			return
		}
	}
	s.j.reports = append(s.j.reports, r)
}

// short names a symbol for a reader of the subject's package.
func (s *subject) short(symbol string) string { return sym.ShortName(symbol, s.linkPath) }
