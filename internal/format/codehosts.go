package format

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/policy"
)

// This file has the small formats for code hosts: GitHub's annotations, GitLab's Code Quality, and Markdown.

// github writes the workflow commands that GitHub Actions shows as annotations.
func (w *writer) github() error {
	// The runner's own escapes, for a command's message and for its properties.
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	for _, f := range w.result.Findings {
		at, own := w.repo.anchor(f)
		fmt.Fprintf(&w.out, "::%s file=%s,line=%d", f.Level, visible(property.Replace(at.File)), at.Line)
		if at.Column > 0 {
			fmt.Fprintf(&w.out, ",col=%d", at.Column)
		}
		lines := details(f, w.repo.place)
		if own {
			// GitHub shows only ten annotations of each level. The rest are only in
			// the log, which prints the message without its place.
			lines = append(lines, "at "+w.repo.place(f.Location))
		}
		fmt.Fprintf(&w.out, ",title=%s::%s\n", property.Replace("gcgate "+f.Check), data.Replace(paragraph(w.repo.headline(f), lines...)))
	}
	w.out.WriteString(summaryText(w.result, false))
	return nil
}

type gitlabIssue struct {
	Description string `json:"description"`
	Check       string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

// gitlab writes a Code Quality report.
func (w *writer) gitlab() error {
	issues := make([]gitlabIssue, len(w.result.Findings))
	for i, fingerprint := range fingerprints(w.result.Findings, w.repo) {
		f := w.result.Findings[i]
		issue := gitlabIssue{Description: visible(w.repo.headline(f)), Check: f.Check, Fingerprint: fingerprint, Severity: "major"}
		if f.Level == policy.Warning {
			issue.Severity = "minor"
		}
		at, _ := w.repo.anchor(f)
		issue.Location.Path, issue.Location.Lines.Begin = at.File, at.Line
		issues[i] = issue
	}
	return WriteJSON(&w.out, "", issues)
}

// fingerprints names each finding so that a code host knows it again in a later
// commit. Lines are left out, and so are the numbers in a message: a cost that
// goes from 96 to 97 is the same finding. Findings that are then alike are told
// apart by their order.
func fingerprints(findings []finding.Finding, repo *repository) []string {
	number := regexp.MustCompile(`\b\d+\b`)
	seen := map[string]int{}
	prints := make([]string, len(findings))
	for i, f := range findings {
		file, inside := repo.path(f.Location)
		if !inside {
			file = path.Base(file) // The folder differs between machines and versions.
		}
		identity := fmt.Sprintf("%q", []string{f.Check, f.Package, file, f.Func, number.ReplaceAllString(f.Message, "N")})
		seen[identity]++
		sum := sha256.Sum256(fmt.Appendf(nil, "%s %d", identity, seen[identity]))
		prints[i] = fmt.Sprintf("%x", sum[:16])
	}
	return prints
}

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
	for i, f := range withFewerHints(findings) {
		row := w.markdownRow(f)
		if w.out.Len()+len(row) > maxMarkdown {
			fmt.Fprintf(&w.out, "\n%d more did not fit: `gcgate check` lists them all.\n", len(findings)-i)
			break
		}
		w.out.WriteString(row)
	}
	return nil
}

func (w *writer) markdownRow(f finding.Finding) string {
	status := string(f.Status)
	if f.Level == policy.Warning {
		status += " (warning)"
	}
	lines := append([]string{f.Message}, details(f, w.repo.place)...)
	return fmt.Sprintf("| %s | %s | %s | %s |\n", status, MarkdownCode(w.repo.place(f.Location)), EscapeMarkdown(origin(f)), joinEscaped(lines, EscapeMarkdown, "<br>"))
}
