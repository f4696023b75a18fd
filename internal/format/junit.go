package format

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/policy"
)

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suite junitSuite `xml:"testsuite"`
}

type junitTotals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
}

type junitSuite struct {
	junitTotals
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Type    finding.Status `xml:"type,attr"`
	Message string         `xml:"message,attr"`
	Text    string         `xml:",chardata"`
}

// writeJUnit writes a case for each finding, and one with the counts: readers
// take a report without cases for a broken run.
func writeJUnit(out *bytes.Buffer, v verdict) error {
	suite := junitSuite{junitTotals: junitTotals{Name: "gcgate"}}
	repo := v.repository()
	taken := map[[2]string]int{}
	for i := range v.Findings {
		f := &v.Findings[i]
		c := junitCase{Class: visible(f.Package), Name: visible(strings.TrimSpace(f.Check + " " + f.Func)), Line: f.Line}
		file, _ := repo.path(f.Location)
		if c.File = visible(file); c.Class == "" {
			c.Class = c.File
		}
		// GitLab keeps one case of each name. A line number would make every moved finding a new one.
		key := [2]string{c.Class, c.Name}
		if taken[key]++; taken[key] > 1 {
			c.Name += fmt.Sprintf(" (%d)", taken[key])
		}
		text := paragraph(repo.placed(f), details(f, repo.place)...)
		if f.Level == policy.Warning {
			c.Output = "warning: " + text
		} else {
			c.Failure = &junitFailure{f.Status, visible(statement(f)), text}
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, c)
	}
	var summary bytes.Buffer
	writeSummary(&summary, verdict{Result: v.Result})
	suite.Cases = append(suite.Cases, junitCase{Class: "gcgate", Name: "summary", Output: summary.String()})
	suite.Tests = len(suite.Cases)
	text, err := xml.MarshalIndent(junitReport{junitTotals: suite.junitTotals, Suite: suite}, "", "  ")
	out.WriteString(xml.Header + defuseLogCommands(string(text), "&#91;") + "\n")
	return err
}
