package checks

import (
	"fmt"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "forbid_instructions", Argument: policy.RegexpsArgument, OnStatements: true, Needs: output.Listing, Run: runForbidInstructions,
		Kinds:   []program.Kind{program.Divide},
		Summary: "no instruction of the function matches one of the regexps",
		Help:    instructionsHelp,
		Hint:    "gcgate explain -asm shows each instruction with the line that it comes from",
	})
}

func runForbidInstructions(pass *Pass) {
	for _, p := range pass.patterns() {
		for in, site := range pass.matches(p) {
			pass.ReportSite(site, Diagnostic{Message: fmt.Sprintf("%s has the forbidden instruction %s%s", pass.Decl.Name, clip(in.String()), pass.fromInlined(site))})
		}
	}
}
