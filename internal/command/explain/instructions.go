package explain

import (
	"fmt"
	"path"

	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/program"
)

// An instruction is a row of the table. function and line are the innermost.
type instruction struct {
	pc                   int32
	text, function, line string
}

// instructionsOf spells c as forbid_instructions and require_instructions do. It needs output.Listing.
func instructionsOf(s annotate.Subject, c *program.Code) (table []instruction) {
	for _, in := range c.Instructions() {
		row, stack := instruction{pc: in.PC, text: in.String(), function: c.Name()}, c.SiteOf(in).Stack
		innermost := stack[len(stack)-1]
		if len(stack) > 1 {
			row.function = s.Short(innermost.Symbol)
		}
		// Padding has the line of whatever comes before it.
		if innermost.Line > 0 && in.Mnemonic != "NOP" {
			row.line = fmt.Sprintf("%s:%d", path.Base(innermost.File), innermost.Line)
		}
		table = append(table, row)
	}
	return table
}
