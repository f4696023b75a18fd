package check

import (
	"fmt"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "forbid_instructions", Argument: policy.RegexpsArgument, OnStatements: true, needs: output.Listing, judge: judgeForbidInstructions,
		Summary: "no instruction of the function matches one of the regexps",
		Help:    instructionsHelp,
		Hint:    "gcgate explain -asm shows each instruction with the line that it comes from",
	})
}

func judgeForbidInstructions(s *subject) {
	for _, p := range s.patterns() {
		for in, site := range s.matches(p) {
			s.atSite(site, problem{message: fmt.Sprintf("%s has the forbidden instruction %s%s", s.decl.Name, clip(in.String()), s.fromInlined(site))})
		}
	}
}
