package checks

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "forbid_diagnostics", Argument: policy.RegexpsArgument, OnStatements: true, Needs: output.Messages, Run: runForbidDiagnostics,
		Summary: "no compiler message in the function matches one of the regexps",
		Help: "Matches what -m=2 and check_bce print, without positions, flow lines and quoted function bodies.\n" +
			"The compiler's wording changes between releases, so prefer a named check where there is one.",
		Hint: "gcgate explain -messages shows all that the compiler says of the function",
	})
}

func runForbidDiagnostics(pass *Pass) {
	for _, m := range pass.Func.Messages() {
		if !slices.ContainsFunc(pass.Assertion.Regexps, func(re *regexp.Regexp) bool { return re.MatchString(m.Text) }) {
			continue
		}
		// A message counts once, if any of the code that it is about does.
		for _, site := range pass.Func.SitesOf(m) {
			if pos, ok := pass.Counts(site); ok {
				if pass.Assertion.Span == nil || pass.Assertion.Span.Contains(m.At) {
					pos = m.At
				}
				pass.report(pos, Diagnostic{site: site, What: clip(m.Text), Message: fmt.Sprintf("the compiler says %q in %s", clip(m.Text), pass.Decl.Name)})
				break
			}
		}
	}
}
