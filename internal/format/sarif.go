package format

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/policy"
)

// These types are the part of SARIF 2.1.0 that GitHub code scanning reads.

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations,omitempty"`
	ColumnKind  string            `json:"columnKind"`
	Results     []sarifResult     `json:"results"`
	Properties  finding.Summary   `json:"properties"`
}

type sarifInvocation struct {
	Successful    bool                `json:"executionSuccessful"`
	Notifications []sarifNotification `json:"toolExecutionNotifications"`
}

type sarifNotification struct {
	Level   string       `json:"level"`
	Message sarifMessage `json:"message"`
}

type sarifDriver struct {
	Name    string      `json:"name"`
	Version string      `json:"version,omitempty"`
	Rules   []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID               string       `json:"id"`
	ShortDescription sarifMessage `json:"shortDescription"`
	FullDescription  sarifMessage `json:"fullDescription"`
	Help             sarifMessage `json:"help"`
	Properties       struct {
		Tags []string `json:"tags"`
	} `json:"properties"`
}

type sarifMessage struct {
	Text     string `json:"text"`
	Markdown string `json:"markdown"`
}

type sarifResult struct {
	RuleID       string          `json:"ruleId"`
	RuleIndex    int             `json:"ruleIndex"`
	Level        policy.Level    `json:"level"`
	Message      sarifMessage    `json:"message"`
	Locations    []sarifLocation `json:"locations"`
	Related      []sarifLocation `json:"relatedLocations,omitempty"`
	Fingerprints struct {
		// GitHub reads no other key.
		Line string `json:"primaryLocationLineHash"`
	} `json:"partialFingerprints"`
}

type sarifLocation struct {
	ID       int `json:"id,omitempty"`
	Physical struct {
		Artifact struct {
			URI  string `json:"uri"`
			Base string `json:"uriBaseId"`
		} `json:"artifactLocation"`
		Region struct {
			Line   int `json:"startLine"`
			Column int `json:"startColumn,omitempty"`
		} `json:"region"`
	} `json:"physicalLocation"`
	Message sarifMessage `json:"message,omitzero"`
}

// GitHub refuses a whole file that is over either limit.
const (
	maxSARIFResults   = 25_000
	maxSARIFLocations = 1_000
)

// sarif writes SARIF 2.1.0, as GitHub code scanning takes it.
func (w *writer) sarif() error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}, Properties: w.result.Summary}
	rules := sarifRules()
	run.Tool.Driver = sarifDriver{"gcgate", w.opts.Version, rules}
	prints, kept := fingerprints(w.result.Findings, w.repo), worst(w.result.Findings, maxSARIFResults)
	if len(kept) < len(w.result.Findings) {
		text := fmt.Sprintf("This file has the worst %d of %d findings, as many as GitHub accepts. Run gcgate check for all of them.", len(kept), len(w.result.Findings))
		run.Invocations = []sarifInvocation{{true, []sarifNotification{{"warning", newSARIFMessage(text)}}}}
	}
	for _, i := range kept {
		f := w.result.Findings[i]
		at, _ := w.repo.anchor(f)
		result := sarifResult{
			RuleID:    f.Check,
			RuleIndex: slices.IndexFunc(rules, func(r sarifRule) bool { return r.ID == f.Check }),
			Level:     f.Level,
			Message:   newSARIFMessage(append([]string{w.repo.headline(f)}, details(f, w.repo.place)...)...),
			Locations: []sarifLocation{newSARIFLocation(at)},
		}
		result.Fingerprints.Line = prints[i] + ":1"
		for _, note := range f.Related {
			if at, inside := w.repo.locate(note.Location); inside && len(result.Locations)+len(result.Related) < maxSARIFLocations {
				related := newSARIFLocation(at)
				related.ID, related.Message = len(result.Related)+1, newSARIFMessage(note.Message)
				result.Related = append(result.Related, related)
			}
		}
		run.Results = append(run.Results, result)
	}
	const schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	return WriteJSON(&w.out, "", sarifLog{schema, "2.1.0", []sarifRun{run}})
}

// worst returns the indexes of at most n findings, in order. Errors are kept
// before warnings, and then violations before unproven findings.
func worst(findings []finding.Finding, n int) (kept []int) {
	for _, level := range []policy.Level{policy.Error, policy.Warning} {
		for _, status := range []finding.Status{finding.Violated, finding.Unproven} {
			for i, f := range findings {
				if f.Level == level && f.Status == status && len(kept) < n {
					kept = append(kept, i)
				}
			}
		}
	}
	slices.Sort(kept)
	return kept
}

// sarifRules describes each check, and the warning about an unused allow, as a rule.
func sarifRules() (rules []sarifRule) {
	allow := &checks.Check{
		Name:    finding.AllowCheck,
		Summary: "every allow directive excuses a finding",
		Help:    "One that excuses nothing would hide the next regression in its place.",
		Hint:    "remove the directive",
	}
	for _, c := range append(slices.Clone(checks.All()), allow) {
		summary := c.Name + " holds when " + c.Summary + "."
		description := summary + " " + strings.ReplaceAll(c.Help, "\n", " ")
		rule := sarifRule{
			ID:               c.Name,
			ShortDescription: newSARIFMessage(summary),
			FullDescription:  newSARIFMessage(description),
			Help:             newSARIFMessage(description, "If it fails: "+c.Hint),
		}
		rule.Properties.Tags = []string{"performance"}
		rules = append(rules, rule)
	}
	return rules
}

// newSARIFMessage escapes what SARIF gives a meaning even in plain text:
// {0} is a placeholder, and [text](target) a link.
func newSARIFMessage(lines ...string) sarifMessage {
	text := paragraph(lines[0], lines[1:]...)
	if strings.Contains(text, "](") {
		text = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(text)
	}
	braces := strings.NewReplacer("{", "{{", "}", "}}")
	return sarifMessage{braces.Replace(text), braces.Replace(joinEscaped(lines, EscapeMarkdown, "\n\n"))}
}

func newSARIFLocation(at finding.Location) (l sarifLocation) {
	// The URI is relative, so a colon would start a scheme.
	l.Physical.Artifact.URI = strings.ReplaceAll((&url.URL{Path: at.File}).EscapedPath(), ":", "%3A")
	l.Physical.Artifact.Base = "%SRCROOT%"
	l.Physical.Region.Line, l.Physical.Region.Column = at.Line, at.Column
	return l
}
