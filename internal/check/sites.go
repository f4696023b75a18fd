package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/wording"
)

// This file has what the checks of one kind of site share.

// forbid reports each site of a kind.
func (s *subject) forbid(kind program.Kind, what string) {
	for site := range s.fn.Sites {
		if site.Kind == kind {
			s.atSite(site, problem{message: what + " remains in " + s.decl.Name + s.fromInlined(site)})
		}
	}
}

// limitSites holds the number of sites of a kind against the limit.
func (s *subject) limitSites(kind program.Kind, one, many string) {
	total, counts := 0, map[source.Pos]int{}
	for site := range s.fn.Sites {
		if site.Kind != kind {
			continue
		}
		if pos, ok := s.counts(site); ok {
			counts[pos]++
			total++
		}
	}
	quantity := func(n int) string { return wording.Quantity(n, one, many) }
	var notes []finding.Note
	for _, pos := range slices.SortedFunc(maps.Keys(counts), source.Pos.Compare) {
		notes = append(notes, finding.Note{Location: s.j.locate(pos), Message: strings.TrimPrefix(quantity(counts[pos]), "1 ")})
	}
	s.limit(total, s.decl.Name+" has "+quantity(total), problem{notes: notes})
}

func (s *subject) fromInlined(site *program.Site) string {
	if callees := site.Callees(); len(callees) > 0 {
		return ", from the inlined " + s.short(callees[0].Symbol)
	}
	return ""
}

// canFind reports whether the target's code shows sites of a kind. If not, the assertion is unproven.
func (s *subject) canFind(kind program.Kind, what string) bool {
	if !s.pkg.Shows(kind) {
		s.atTerm(fmt.Sprintf("gcgate cannot find %s in code for %s", what, s.pkg.Toolchain().GOARCH), s.limitToTargets("amd64 || arm64"))
	}
	return s.pkg.Shows(kind)
}

func (s *subject) limitToTargets(targets string) string {
	if s.rule == s.j.directiveRule {
		return fmt.Sprintf("assert it in a rule with when = %q, or in a file with that build constraint", targets)
	}
	return fmt.Sprintf("limit the rule with when = %q", targets)
}

// atTerm reports that the assertion cannot be judged as it is written. For a rule
// that is one finding in the policy, however many functions it selects.
func (s *subject) atTerm(message, hint string) {
	if s.callee != nil {
		return // The function of the rule has reported it.
	}
	s.j.uncounted(s.home.Path, s.decl.Name, s.Check, finding.Violated, finding.Unproven)
	if s.rule == s.j.directiveRule {
		s.add(s.scopePos(), problem{status: finding.Unproven, final: true, message: message, hint: hint})
		return
	}
	s.outcome.failed = true
	a := auditor{judge: s.j, gate: s.j.gateOf[s.rule], rule: s.rule}
	s.j.reports = append(s.j.reports, &report{gate: a.gate, Finding: a.finding(s.Line, s.rule.Level, s.Check, message, hint)})
}
