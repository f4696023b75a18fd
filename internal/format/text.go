package format

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/wording"
	"github.com/gcgate/gcgate/policy"
)

// A style is the parameter of a terminal's "select graphic rendition".
type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

func (v verdict) paint(s style, text string) string {
	if text = EscapeText(text); !v.Color {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// Findings writes the findings as text, without a summary.
func Findings(w io.Writer, r *finding.Result, opts Options) error {
	var out bytes.Buffer
	writeFindings(&out, verdict{r, opts})
	_, err := out.WriteTo(w)
	return err
}

// Accepted writes a line for each finding, as one that a baseline has begun to excuse.
func Accepted(w io.Writer, r *finding.Result, opts Options) error {
	var out bytes.Buffer
	for i := range r.Findings {
		fmt.Fprintln(&out, EscapeText("accepted "+verdict{r, opts}.localPlace(r.Findings[i].Location)+": "+headline(&r.Findings[i])))
	}
	_, err := out.WriteTo(w)
	return err
}

func writeText(out *bytes.Buffer, v verdict) error {
	writeFindings(out, v)
	writeSummary(out, v)
	return nil
}

func writeFindings(out *bytes.Buffer, v verdict) {
	hints, printed := newHints(v.Findings), map[string]bool{}
	for i := range v.Findings {
		f := &v.Findings[i]
		text, color := statement(f), red
		if f.Level == policy.Warning {
			text, color = "warning: "+text, yellow
		}
		if f.File != "" {
			fmt.Fprintf(out, "%s: ", v.paint(bold, v.localPlace(f.Location)))
		}
		fmt.Fprintf(out, "%s %s\n", v.paint(color, text), v.paint(faint, "("+origin(f)+")"))
		for _, note := range withoutRepeats(f, notes(f, v.localPlace), printed) {
			fmt.Fprintf(out, "    %s\n", EscapeText(note))
		}
		if hint := hints.next(f); hint != "" {
			fmt.Fprintf(out, "    %s\n", EscapeText(hint))
		}
	}
}

// withoutRepeats shortens each run of a finding's notes that an earlier finding has printed to its first line.
func withoutRepeats(f *finding.Finding, notes []string, printed map[string]bool) (lines []string) {
	for i := 0; i < len(notes); {
		run := 0
		for i+run < len(notes) && printed[notes[i+run]] && f.Related[i+run].File != "" {
			run++
		}
		if lines = append(lines, notes[i]); run > 1 {
			lines[len(lines)-1] += ", and on as above"
		}
		i += max(run, 1)
	}
	for _, note := range notes {
		printed[note] = true
	}
	return lines
}

func writeSummary(out *bytes.Buffer, v verdict) {
	for _, why := range v.Skips {
		fmt.Fprintln(out, v.paint(faint, "skipped: "+why))
	}
	if n := v.Summary.Unused; n > 0 {
		fmt.Fprintln(out, v.paint(yellow, wording.Quantity(n, "entry of the baseline is", "entries of the baseline are")+" unused: run gcgate baseline -prune, so that what was fixed stays fixed"))
	}
	if len(v.Trusted) > 0 {
		fmt.Fprintln(out, v.paint(faint, "taken on trust: "+strings.Join(v.Trusted, ", ")))
	}
	color := green
	if v.Failed() {
		color = red
	}
	fmt.Fprintln(out, v.paint(color, Summary(v.Result)))
}

// hints keeps advice that many findings share from drowning them.
type hints struct {
	uses  map[string]int
	given map[string]bool
}

func newHints(findings []finding.Finding) hints {
	h := hints{map[string]int{}, map[string]bool{}}
	for i := range findings {
		h.uses[findings[i].Hint]++
	}
	return h
}

// next returns the hint to show under f, if any.
func (h hints) next(f *finding.Finding) string {
	const maxRepeats = 3
	if h.given[f.Hint] && h.uses[f.Hint] > maxRepeats {
		return ""
	}
	h.given[f.Hint] = true
	return f.Hint
}
