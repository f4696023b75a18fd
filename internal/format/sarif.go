package format

import (
	"bytes"
	"net/url"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/policy"
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	ColumnKind string         `json:"columnKind"`
	Results    []sarifResult  `json:"results"`
	Properties policy.Summary `json:"properties"`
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

// writeSARIF writes SARIF 2.1.0, as GitHub code scanning takes it.
func writeSARIF(out *bytes.Buffer, v verdict) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}, Properties: v.Summary}
	rules := sarifRules()
	run.Tool.Driver = sarifDriver{"gcgate", v.Version, rules}
	repo := v.repository()
	for i, fingerprint := range fingerprints(v.Findings, repo) {
		f := &v.Findings[i]
		at, _ := repo.pin(f)
		result := sarifResult{
			RuleID:    f.Check,
			RuleIndex: slices.IndexFunc(rules, func(r sarifRule) bool { return r.ID == f.Check }),
			Level:     f.Level,
			Message:   newSARIFMessage(append([]string{repo.headline(f)}, details(f, repo.place)...)...),
			Locations: []sarifLocation{newSARIFLocation(at)},
		}
		result.Fingerprints.Line = fingerprint + ":1"
		for _, note := range f.Related {
			if at, inside := repo.locate(note.Location); inside {
				related := newSARIFLocation(at)
				related.ID, related.Message = len(result.Related)+1, newSARIFMessage(note.Message)
				result.Related = append(result.Related, related)
			}
		}
		run.Results = append(run.Results, result)
	}
	const schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	return encodeJSON(out, sarifLog{schema, "2.1.0", []sarifRun{run}})
}

func sarifRules() (rules []sarifRule) {
	allow := &policy.Check{
		Name:    policy.AllowCheck,
		Summary: "every allow directive excuses a finding",
		Help:    "One that excuses nothing would hide the next regression in its place.",
		Hint:    "remove the directive",
	}
	for _, c := range append(slices.Clone(policy.Checks()), allow) {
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
	return sarifMessage{braces.Replace(text), braces.Replace(joinMarkdown(lines, "\n\n"))}
}

func newSARIFLocation(at policy.Location) (l sarifLocation) {
	l.Physical.Artifact.URI, l.Physical.Artifact.Base = escapePath(at.File), "%SRCROOT%"
	l.Physical.Region.Line, l.Physical.Region.Column = at.Line, at.Column
	return l
}

// escapePath makes a relative URI of a path. A colon would start a scheme.
func escapePath(name string) string {
	return strings.ReplaceAll((&url.URL{Path: name}).EscapedPath(), ":", "%3A")
}
