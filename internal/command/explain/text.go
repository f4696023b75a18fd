package explain

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/format"
)

// A page collects lines of text. Source and names are the user's, so every line is escaped.
type page struct{ strings.Builder }

func (p *page) line(layout string, args ...any) {
	p.WriteString(format.EscapeText(strings.TrimRight(fmt.Sprintf(layout, args...), " ")) + "\n")
}

func (p *page) function(f *annotate.Func) {
	p.line("%s:%d: %s%s %s", f.File, f.Line, f.Name, f.Shape, f.Verdict)
	if f.Compiled {
		p.line("    %s of code, frame %d; %s, %s, %s", count(f.Size, "byte"), f.Frame,
			count(f.Bounds, "bounds check"), count(f.Allocs, "allocation"), count(f.Calls, "call"))
	}
	for _, remark := range f.Remarks {
		p.line("    %s", remark)
	}
	p.source(f)
	p.spending(f)
	if len(f.Trees) > 0 {
		p.line("")
		p.line("Inline tree:")
	}
	for _, root := range f.Trees {
		p.tree(root, "    ")
	}
}

func count(n int, noun string) string { return format.Quantity(n, noun, noun+"s") }

func (p *page) source(f *annotate.Func) {
	width := 0
	for _, line := range f.Lines {
		width = max(width, len(strconv.Itoa(line.Number)))
	}
	file := ""
	for i, line := range f.Lines {
		if i == 0 {
			p.line("")
		}
		if line.File != file {
			file = line.File
			p.line("  %s:", cmp.Or(file, f.File))
		}
		text := strings.ReplaceAll(line.Text, "\t", "    ")
		indent := text[:len(text)-len(strings.TrimLeft(text, " "))]
		p.line("  %*d | %s", width, line.Number, text)
		for _, note := range line.Notes {
			p.line("  %*s | %s^ %s: %s", width, "", indent, note.Kind, note.Text)
			for _, step := range note.Flow {
				p.line("  %*s | %s    flows through %s", width, "", indent, step)
			}
		}
	}
}

func (p *page) spending(f *annotate.Func) {
	if len(f.Spending) == 0 {
		return
	}
	p.line("")
	p.line("Where the cost of %d goes (estimated):", f.Cost)
	for _, share := range f.Spending {
		cost := "?"
		if share.Cost != nil {
			cost = strconv.Itoa(*share.Cost)
		}
		if share.Line > 0 {
			share.What += " at line " + strconv.Itoa(share.Line)
		}
		p.line("  %5s  %s", cost, share.What)
	}
}

func (p *page) tree(n *annotate.Node, indent string) {
	name := n.Name
	if n.At != "" {
		name += " at " + n.At
	}
	p.line("%s%s, %s", indent, name, count(n.Bytes, "byte"))
	for _, child := range n.Children {
		p.tree(child, indent+"    ")
	}
}

func (p *page) instructions(name string, table []instruction) {
	textWidth, funcWidth := len("INSTRUCTION"), len("FUNCTION")
	for _, row := range table {
		// A few long operands should not push every other row apart.
		const widest = 44
		textWidth, funcWidth = max(textWidth, min(len(row.text), widest)), max(funcWidth, len(row.function))
	}
	p.line("")
	p.line("Instructions of %s:", name)
	p.line("    %-12s  %-*s  %-*s  %s", "PC", textWidth, "INSTRUCTION", funcWidth, "FUNCTION", "LINE")
	for _, row := range table {
		// A jump names its target in decimal.
		p.line("    0x%04x %05d  %-*s  %-*s  %s", row.pc, row.pc, textWidth, row.text, funcWidth, row.function, row.line)
	}
}
