package check

import (
	"fmt"

	"github.com/gcgate/gcgate/internal/gc/asm"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "require_instructions", Argument: policy.RegexpsArgument, OnStatements: true, shallow: true, needs: output.Listing, judge: judgeRequireInstructions,
		Summary: "each of the regexps matches an instruction of the function",
		Help:    instructionsHelp,
		Hint:    "gcgate explain -asm shows what the compiler chose instead; some instructions need GOAMD64=v3",
	})
}

func judgeRequireInstructions(s *subject) {
	where := s.decl.Name
	if s.span != nil {
		where = "this statement of " + where
	} else if s.rule.InLoops {
		where = "the loops of " + where
	}
	for _, p := range s.patterns() {
		if !s.hasInstruction(p) {
			s.atDecl(problem{message: fmt.Sprintf("no instruction in %s matches %#q", where, p)})
		}
	}
}

func (s *subject) hasInstruction(p *asm.Pattern) bool {
	for _, site := range s.matches(p) {
		if s.inScope(site) {
			return true
		}
	}
	return false
}
