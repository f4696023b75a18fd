package format

import "github.com/gcgate/gcgate/policy"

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
