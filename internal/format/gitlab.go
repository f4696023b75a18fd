package format

import (
	"bytes"

	"github.com/gcgate/gcgate/policy"
)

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

// writeGitLab writes a Code Quality report.
func writeGitLab(out *bytes.Buffer, v verdict) error {
	repo := v.repository()
	issues := make([]gitlabIssue, len(v.Findings))
	for i, fingerprint := range fingerprints(v.Findings, repo) {
		f := &v.Findings[i]
		issue := gitlabIssue{Description: visible(repo.headline(f)), Check: f.Check, Fingerprint: fingerprint, Severity: "major"}
		if f.Level == policy.Warning {
			issue.Severity = "minor"
		}
		at, _ := repo.pin(f)
		issue.Location.Path, issue.Location.Lines.Begin = at.File, at.Line
		issues[i] = issue
	}
	return encodeJSON(out, issues)
}
