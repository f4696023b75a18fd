package explain

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/wording"
)

// A page is the text that explain prints.
type page struct{ format.Page }

// paragraph adds a line with an empty one above it.
func (p *page) paragraph(text string) {
	p.Line("")
	p.Line("%s", text)
}

// function prints f. searched names the packages in which its copies were counted.
func (p *page) function(f *annotate.Func, searched string) {
	p.Line("%s:%d: %s%s %s", f.File, f.Line, f.Name, f.Shape, f.Verdict)
	if f.Compiled {
		p.Line("    %s of code, frame %d; %s, %s", count(f.Size, "byte"), f.Frame, count(f.Sites[program.Bounds], "bounds check"), allocationsAndCalls(f))
	}
	if others := otherSites(f.Sites); others != "" {
		p.Line("    also %s", others)
	}
	if f.Inlinable && f.Inlined.Places == 0 {
		p.Line("    inlined nowhere in %s", searched)
	} else if f.Inlinable {
		p.Line("    inlined in %s in %s, with %s in all", count(f.Inlined.Places, "place"), searched, count(f.Inlined.Bytes, "byte"))
	}
	if f.Time != nil {
		p.Line("    %.1f%% of the profile is in its code, and %.1f%% with what it calls", f.Time.Self, f.Time.Total)
	}
	for _, remark := range f.Remarks {
		p.Line("    %s", remark)
	}
	p.source(f)
	if f.Advice != "" {
		p.paragraph("To fit the budget: " + f.Advice)
	}
	if len(f.Trees) > 0 {
		p.paragraph("Inline tree:")
	}
	for _, root := range f.Trees {
		p.tree(root, "    ")
	}
}

func count(n int, noun string) string { return wording.Quantity(n, noun, noun+"s") }

// allocationsAndCalls counts both. Where a callee may allocate, it says that the first count is not all.
func allocationsAndCalls(f *annotate.Func) string {
	allocations, calls := count(f.Sites[program.Alloc], "allocation"), count(f.Sites[program.Call]+f.Sites[program.Dynamic], "call")
	var doubts []string
	if f.Calls.Allocating > 0 {
		doubts = append(doubts, fmt.Sprintf("%d can allocate", f.Calls.Allocating))
	}
	if f.Calls.Unknown > 0 {
		doubts = append(doubts, fmt.Sprintf("%d cannot be followed", f.Calls.Unknown))
	}
	if doubts == nil {
		return allocations + ", " + calls
	}
	return allocations + " of its own, " + calls + " (" + strings.Join(doubts, ", ") + ")"
}

// otherSites counts the kinds of sites that the first line of figures leaves out.
func otherSites(sites map[program.Kind]int) string {
	var counts []string
	for _, kind := range slices.Sorted(maps.Keys(sites)) {
		if !slices.Contains([]program.Kind{program.Bounds, program.Alloc, program.Call, program.Dynamic}, kind) {
			counts = append(counts, count(sites[kind], string(kind)+" site"))
		}
	}
	return strings.Join(counts, ", ")
}

// margins returns the figures that stand in front of each line, and their heading.
// A column in which every line has 0 is left out.
func margins(lines []annotate.Line) (heading string, figures []string) {
	figures = make([]string, len(lines))
	column := func(title, layout string, value func(annotate.Line) float64) {
		if !slices.ContainsFunc(lines, func(l annotate.Line) bool { return value(l) != 0 }) {
			return
		}
		heading += fmt.Sprintf("%7s", title)
		for i, line := range lines {
			text := ""
			if value(line) != 0 {
				text = fmt.Sprintf(layout, value(line))
			}
			figures[i] += fmt.Sprintf("%7s", text)
		}
	}
	time := func(l annotate.Line) annotate.Time { return *cmp.Or(l.Time, new(annotate.Time)) }
	column("self", "%.1f%%", func(l annotate.Line) float64 { return time(l).Self })
	column("total", "%.1f%%", func(l annotate.Line) float64 { return time(l).Total })
	column("cost", "%.0f", func(l annotate.Line) float64 { return float64(l.Cost) })
	return heading, figures
}

// source prints each line, and under it the decisions, indented as the code is.
func (p *page) source(f *annotate.Func) {
	width := 0
	for _, line := range f.Lines {
		width = max(width, len(strconv.Itoa(line.Number)))
	}
	heading, figures := margins(f.Lines)
	if len(f.Lines) > 0 {
		p.Line("")
	}
	if heading != "" {
		p.Line("%s", heading)
	}
	file := ""
	for i, line := range f.Lines {
		// A //line comment can put the rest of a function in another file.
		if line.File != file {
			file = line.File
			p.Line("  %s:", cmp.Or(file, f.File))
		}
		text := strings.ReplaceAll(line.Text, "\t", "    ")
		indent := text[:len(text)-len(strings.TrimLeft(text, " "))]
		p.Line("%s  %*d | %s", figures[i], width, line.Number, text)
		for _, decision := range line.Decisions {
			p.Line("  %*s | %s^ %s: %s", len(heading)+width, "", indent, decision.Kind, decision.Text)
			for _, step := range decision.Flow {
				p.Line("  %*s | %s    flows through %s", len(heading)+width, "", indent, step)
			}
		}
	}
}

func (p *page) tree(n *annotate.Node, indent string) {
	name := n.Name
	if n.At != "" {
		name += " at " + n.At
	}
	p.Line("%s%s, %s", indent, name, count(n.Bytes, "byte"))
	for _, child := range n.Children {
		p.tree(child, indent+"    ")
	}
}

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
