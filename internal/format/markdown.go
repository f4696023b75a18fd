package format

import (
	"bytes"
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

func writeMarkdown(out *bytes.Buffer, v verdict) error {
	outcome := "passed"
	if v.Failed() {
		outcome = "failed"
	}
	fmt.Fprintf(out, "### gcgate %s\n\n%s\n", outcome, Summary(v.Result))
	if len(v.Skips) > 0 {
		out.WriteByte('\n')
	}
	for _, why := range v.Skips {
		fmt.Fprintf(out, "- skipped: %s\n", EscapeMarkdown(why))
	}
	if len(v.Findings) > 0 {
		out.WriteString("\n| Status | Place | Check | Finding |\n|---|---|---|---|\n")
	}
	// Errors go first, so that a cut takes warnings.
	findings := slices.Clone(v.Findings)
	slices.SortStableFunc(findings, func(a, b finding.Finding) int { return cmp.Compare(a.Level, b.Level) })
	repo, hints := v.repository(), newHints(findings)
	for i := range findings {
		row := markdownRow(&findings[i], repo, hints)
		if out.Len()+len(row) > maxMarkdown {
			fmt.Fprintf(out, "\n%d more did not fit: `gcgate check` lists them all.\n", len(findings)-i)
			break
		}
		out.WriteString(row)
	}
	return nil
}

func markdownRow(f *finding.Finding, repo repository, hints hints) string {
	status := string(f.Status)
	if f.Level == policy.Warning {
		status += " (warning)"
	}
	lines := append([]string{f.Message}, notes(f, repo.place)...)
	if hint := hints.next(f); hint != "" {
		lines = append(lines, hint)
	}
	return fmt.Sprintf("| %s | %s | %s | %s |\n", status, MarkdownCode(repo.place(f.Location)), EscapeMarkdown(origin(f)), joinMarkdown(lines, "<br>"))
}

func joinMarkdown(lines []string, separator string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = EscapeMarkdown(line)
	}
	return strings.Join(escaped, separator)
}
