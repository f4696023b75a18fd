package check

import (
	"fmt"
	"iter"
	"regexp"

	"github.com/gcgate/gcgate/internal/gc/asm"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/program"
)

const instructionsHelp = "A regexp matches the start of an instruction as gcgate explain -asm and -gcflags=-S spell it: \"I?DIV\", \"CALL runtime\".\n" +
	"One that can match no instruction of the target is unproven, so limit the rule with when = \"amd64\"."

// A pattern is a regexp as it applies to the instructions of the build's target.
type pattern struct {
	*asm.Pattern
	// fault says why it is of no use, if so.
	fault, hint string
}

// patterns returns those of the assertion's regexps that can be judged, and reports the others.
func (s *subject) patterns() (usable []*asm.Pattern) {
	for _, re := range s.Regexps {
		p, known := s.j.patterns[re]
		if !known {
			p = s.newPattern(re)
			s.j.patterns[re] = p
		}
		if p.fault != "" {
			s.atTerm(p.fault, p.hint)
		} else {
			usable = append(usable, p.Pattern)
		}
	}
	return usable
}

func (s *subject) newPattern(re *regexp.Regexp) pattern {
	p, err := asm.Compile(re.String())
	if err != nil {
		return pattern{fault: err.Error(), hint: "simplify the regexp"}
	}
	goarch := s.pkg.Toolchain().GOARCH
	if p.CanMatch(goarch) {
		return pattern{Pattern: p}
	}
	hint := "spell it as gcgate explain -asm does, capitals included"
	for _, other := range []string{"amd64", "arm64"} {
		if p.CanMatch(other) {
			hint = s.limitToTargets(other)
			break
		}
	}
	return pattern{fault: fmt.Sprintf("%#q can match no instruction of %s", re, goarch), hint: hint}
}

// matches yields the instructions of the function that p matches.
func (s *subject) matches(p *asm.Pattern) iter.Seq2[code.Instruction, *program.Site] {
	return func(yield func(code.Instruction, *program.Site) bool) {
		for _, c := range s.fn.Codes() {
			for _, in := range c.Instructions() {
				if p.Match(in) && !yield(in, c.SiteOf(in)) {
					return
				}
			}
		}
	}
}
