package explain

import (
	"fmt"
	"path"

	"github.com/gcgate/gcgate/internal/program"
)

// instructions prints a table of c, which is the code of fn or of one of its closures.
// Instructions are spelt as forbid_instructions and require_instructions see them.
func (p *page) instructions(fn *program.Func, c *program.Code) {
	// function and line are the innermost, so for inlined code they are the callee's.
	type row struct{ pc, text, function, line string }
	rows := []row{{"PC", "INSTRUCTION", "FUNCTION", "LINE"}}
	for _, in := range c.Instructions() {
		// The address is also in decimal, because that is how a jump names its target.
		r := row{pc: fmt.Sprintf("0x%04x %05d", in.PC, in.PC), text: in.String(), function: c.Name()}
		stack := c.SiteOf(in).Stack
		innermost := stack[len(stack)-1]
		if len(stack) > 1 {
			r.function = fn.Short(innermost.Symbol)
		}
		// Padding has the line of whatever comes before it, which would mislead.
		if innermost.Line > 0 && in.Mnemonic != "NOP" {
			r.line = fmt.Sprintf("%s:%d", path.Base(innermost.File), innermost.Line)
		}
		rows = append(rows, r)
	}
	// A few long operands should not push every other row apart.
	const widestText = 72
	var textWidth, functionWidth int
	for _, r := range rows {
		textWidth = max(textWidth, min(len(r.text), widestText))
		functionWidth = max(functionWidth, len(r.function))
	}
	p.paragraph("Instructions of " + c.Name() + ":")
	for _, r := range rows {
		p.Line("    %-12s  %-*s  %-*s  %s", r.pc, textWidth, r.text, functionWidth, r.function, r.line)
	}
}
