package checks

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
	// unusable says why it cannot be judged, if so, and hint what to do about that.
	unusable, hint string
}

// patterns returns those of the assertion's regexps that can be judged, and reports the others.
func (pass *Pass) patterns() (usable []*asm.Pattern) {
	for _, re := range pass.Assertion.Regexps {
		p, known := pass.runner.patterns[re]
		if !known {
			p = pass.newPattern(re)
			pass.runner.patterns[re] = p
		}
		if p.unusable != "" {
			pass.reportUnusable(p.unusable, p.hint)
		} else {
			usable = append(usable, p.Pattern)
		}
	}
	return usable
}

// newPattern compiles a regexp. One that no instruction of the target can match is unusable,
// since forbid_instructions would then hold for nothing but a slip.
func (pass *Pass) newPattern(re *regexp.Regexp) pattern {
	p, err := asm.Compile(re.String())
	if err != nil {
		return pattern{unusable: err.Error(), hint: "simplify the regexp"}
	}
	goarch := pass.Pkg.Toolchain().GOARCH
	if p.CanMatch(goarch) {
		if why := p.Misspelling(goarch); why != "" {
			return pattern{unusable: fmt.Sprintf("%#q can match no instruction of %s: %s", re, goarch, why), hint: "spell it as gcgate explain -asm does"}
		}
		return pattern{Pattern: p}
	}
	hint := "spell it as gcgate explain -asm does, capitals included"
	for _, other := range []string{"amd64", "arm64"} {
		if p.CanMatch(other) {
			hint = pass.limitToTargets(other)
			break
		}
	}
	return pattern{unusable: fmt.Sprintf("%#q can match no instruction of %s", re, goarch), hint: hint}
}

// matches yields the instructions of the function that p matches.
func (pass *Pass) matches(p *asm.Pattern) iter.Seq2[code.Instruction, *program.Site] {
	return func(yield func(code.Instruction, *program.Site) bool) {
		for _, c := range pass.Func.Codes() {
			for _, in := range c.Instructions() {
				if p.Match(in) && !yield(in, c.SiteOf(in)) {
					return
				}
			}
		}
	}
}
