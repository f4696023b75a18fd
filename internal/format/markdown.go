package format

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/policy"
)

// maxMarkdown keeps a report within the 65,536 characters of a pull request
// comment. GitHub drops a job summary that is too large, too.
const maxMarkdown = 60_000

func (w *writer) markdown() error {
	outcome := "passed"
	if w.result.Failed() {
		outcome = "failed"
	}
	fmt.Fprintf(&w.out, "### gcgate %s\n\n%s\n", outcome, Summary(w.result))
	if len(w.result.Skips) > 0 {
		w.out.WriteByte('\n')
	}
	for _, why := range w.result.Skips {
		fmt.Fprintf(&w.out, "- skipped: %s\n", EscapeMarkdown(why))
	}
	if len(w.result.Findings) > 0 {
		w.out.WriteString("\n| Status | Place | Check | Finding |\n|---|---|---|---|\n")
	}
	// Errors go first, so that it is warnings that are left out if the table is too long.
	findings := slices.Clone(w.result.Findings)
	slices.SortStableFunc(findings, func(a, b finding.Finding) int { return cmp.Compare(a.Level, b.Level) })
	hints := newHints(findings)
	for i, f := range findings {
		row := w.markdownRow(f, hints)
		if w.out.Len()+len(row) > maxMarkdown {
			fmt.Fprintf(&w.out, "\n%d more did not fit: `gcgate check` lists them all.\n", len(findings)-i)
			break
		}
		w.out.WriteString(row)
	}
	return nil
}

func (w *writer) markdownRow(f finding.Finding, hints hints) string {
	status := string(f.Status)
	if f.Level == policy.Warning {
		status += " (warning)"
	}
	lines := append([]string{f.Message}, notes(f, w.repo.place)...)
	if hint := hints.next(f); hint != "" {
		lines = append(lines, hint)
	}
	return fmt.Sprintf("| %s | %s | %s | %s |\n", status, MarkdownCode(w.repo.place(f.Location)), EscapeMarkdown(origin(f)), joinMarkdown(lines, "<br>"))
}

func joinMarkdown(lines []string, separator string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = EscapeMarkdown(line)
	}
	return strings.Join(escaped, separator)
}
