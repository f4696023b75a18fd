package format

import (
	"fmt"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/policy"
)

// Summary counts, on one line, how the assertions ended.
func Summary(r *finding.Result) string {
	s := r.Summary
	text := fmt.Sprintf("%d held, %d violated, %d unproven, %d skipped", s.Held, s.Violated, s.Unproven, s.Skipped)
	if s.Baselined > 0 {
		text += fmt.Sprintf(", %d baselined", s.Baselined)
	}
	warnings := 0
	for _, f := range r.Findings {
		if f.Level == policy.Warning && f.Check != finding.AllowCheck {
			warnings++
		}
	}
	if warnings > 0 {
		text += fmt.Sprintf(" (%d at warning level)", warnings)
	}
	return text
}

// statement says what is wrong. An unproven finding must not read as a violation.
func statement(f finding.Finding) string {
	if f.Status == finding.Unproven {
		return "unproven: " + f.Message
	}
	return f.Message
}

// origin names the check and the rule that asked for it.
func origin(f finding.Finding) string {
	if f.Rule == "" {
		return f.Check
	}
	return fmt.Sprintf("%s, %q", f.Check, f.Rule)
}

// headline is a finding on one line, without its place.
func headline(f finding.Finding) string { return statement(f) + " (" + origin(f) + ")" }

// notes returns the steps of f's explanation.
func notes(f finding.Finding, place func(finding.Location) string) (lines []string) {
	for _, note := range f.Related {
		if note.File != "" {
			note.Message += " at " + place(note.Location)
		}
		lines = append(lines, note.Message)
	}
	return lines
}

// details returns the notes and the hint.
func details(f finding.Finding, place func(finding.Location) string) []string {
	if f.Hint == "" {
		return notes(f, place)
	}
	return append(notes(f, place), f.Hint)
}

// joinEscaped escapes each of the lines, and joins them.
func joinEscaped(lines []string, escape func(string) string, separator string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = escape(line)
	}
	return strings.Join(escaped, separator)
}

// paragraph puts each of lines on a line of its own, whatever it contains.
func paragraph(first string, rest ...string) string {
	return joinEscaped(append([]string{first}, rest...), EscapeText, "\n")
}
