package format

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/wording"
	"github.com/gcgate/gcgate/policy"
)

// A style is the number in the ANSI escape sequence that selects it.
type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

// paint escapes text and, if color is set, gives it a style.
func paint(color bool, s style, text string) string {
	if !color {
		return EscapeText(text)
	}
	return "\x1b[" + string(s) + "m" + EscapeText(text) + "\x1b[0m"
}

// Findings writes the findings as text, without a summary.
func Findings(out io.Writer, r *finding.Result, opts Options) error {
	w := newWriter(r, opts)
	w.findings()
	return w.out.Flush(out)
}

// Accepted writes a line for each finding, which a baseline has just accepted.
func Accepted(out io.Writer, r *finding.Result, opts Options) error {
	w := newWriter(r, opts)
	for _, f := range r.Findings {
		w.out.Line("accepted %s: %s", w.localPlace(f.Location), headline(f))
	}
	return w.out.Flush(out)
}

func (w *writer) text() error {
	w.findings()
	w.out.WriteString(summaryText(w.result, w.opts.Color))
	return nil
}

// findings writes each finding as the compiler would write an error, with its notes and hint indented below.
func (w *writer) findings() {
	printed := map[string]bool{}
	for _, f := range withFewerHints(w.result.Findings) {
		text, color := statement(f), red
		if f.Level == policy.Warning {
			text, color = "warning: "+text, yellow
		}
		if f.File != "" {
			fmt.Fprintf(&w.out, "%s: ", paint(w.opts.Color, bold, w.localPlace(f.Location)))
		}
		fmt.Fprintf(&w.out, "%s %s\n", paint(w.opts.Color, color, text), paint(w.opts.Color, faint, "("+origin(f)+")"))
		for _, note := range withoutRepeats(f, notes(f, w.localPlace), printed) {
			w.out.Line("    %s", note)
		}
		if f.Hint != "" {
			w.out.Line("    %s", f.Hint)
		}
	}
}

// withoutRepeats shortens call chains. Many findings end in the same chain, so of each run
// of notes that an earlier finding has printed, it keeps only the first. It adds the notes to printed.
func withoutRepeats(f finding.Finding, notes []string, printed map[string]bool) (lines []string) {
	isRepeat := func(i int) bool { return 0 <= i && i < len(notes) && printed[notes[i]] && f.Related[i].File != "" }
	for i, note := range notes {
		if startsRun := isRepeat(i) && !isRepeat(i-1); startsRun && isRepeat(i+1) {
			lines = append(lines, note+", and so on as above")
		} else if startsRun || !isRepeat(i) {
			lines = append(lines, note)
		}
	}
	for _, note := range notes {
		printed[note] = true
	}
	return lines
}

// summaryText returns the lines that end a run: what was skipped or trusted, and the counts.
func summaryText(r *finding.Result, color bool) (text string) {
	line := func(s style, message string) { text += paint(color, s, message) + "\n" }
	for _, why := range r.Skips {
		line(faint, "skipped: "+why)
	}
	if n := r.Summary.Unused; n > 0 {
		line(yellow, wording.Quantity(n, "entry of the baseline is", "entries of the baseline are")+" unused: run gcgate baseline -prune, so that what was fixed stays fixed")
	}
	if len(r.Trusted) > 0 {
		line(faint, "taken on trust: "+strings.Join(r.Trusted, ", "))
	}
	for _, a := range r.Assumed {
		line(faint, fmt.Sprintf("assumed: %s (%s:%d)", a.Message, a.File, a.Line))
	}
	if r.Failed() {
		line(red, Summary(r))
	} else {
		line(green, Summary(r))
	}
	return text
}

// withFewerHints returns a copy of the findings in which a hint that many share stands only once, so that it does not drown them.
func withFewerHints(findings []finding.Finding) []finding.Finding {
	const maxRepeats = 3
	uses := map[string][]int{}
	findings = slices.Clone(findings)
	for i, f := range findings {
		uses[f.Hint] = append(uses[f.Hint], i)
	}
	for i, f := range findings {
		if len(uses[f.Hint]) > maxRepeats && uses[f.Hint][0] != i {
			findings[i].Hint = ""
		}
	}
	return findings
}
