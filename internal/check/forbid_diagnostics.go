package check

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "forbid_diagnostics", Argument: policy.RegexpsArgument, OnStatements: true, needs: output.Messages, judge: judgeForbidDiagnostics,
		Summary: "no compiler message in the function matches one of the regexps",
		Help: "Matches what -m=2 and check_bce print, without positions, flow lines and quoted function bodies.\n" +
			"The compiler's wording changes between releases, so prefer a named check where there is one.",
		Hint: "gcgate explain -messages shows all that the compiler says of the function",
	})
}

func judgeForbidDiagnostics(s *subject) {
	for _, m := range s.fn.Messages() {
		if !slices.ContainsFunc(s.Regexps, func(re *regexp.Regexp) bool { return re.MatchString(m.Text) }) {
			continue
		}
		for _, site := range s.fn.SitesOf(m) {
			if pos, ok := s.counts(site); ok {
				if s.span == nil || s.span.Contains(m.At) {
					pos = m.At
				}
				s.add(pos, problem{site: site, what: clip(m.Text), message: fmt.Sprintf("the compiler says %q in %s", clip(m.Text), s.decl.Name)})
				break
			}
		}
	}
}
