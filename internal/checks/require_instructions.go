package checks

import (
	"fmt"

	"github.com/gcgate/gcgate/internal/gc/asm"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "require_instructions", Argument: policy.RegexpsArgument, OnStatements: true, Shallow: true, Needs: output.Listing, NeedsDeclaration: true, Run: runRequireInstructions,
		Summary: "each of the regexps matches an instruction of the function",
		Help:    instructionsHelp,
		Hint:    "gcgate explain -asm shows what the compiler chose instead; some instructions need GOAMD64=v3",
	})
}

func runRequireInstructions(pass *Pass) {
	where := pass.Decl.Name
	if pass.Assertion.Span != nil {
		where = "this statement of " + where
	} else if pass.Assertion.Rule.InLoops {
		where = "the loops of " + where
	}
	for _, p := range pass.patterns() {
		if !hasInstruction(pass, p) {
			pass.ReportFunc(Diagnostic{Message: fmt.Sprintf("no instruction in %s matches %#q", where, p)})
		}
	}
}

func hasInstruction(pass *Pass, p *asm.Pattern) bool {
	for _, site := range pass.matches(p) {
		if pass.InScope(site) {
			return true
		}
	}
	return false
}
