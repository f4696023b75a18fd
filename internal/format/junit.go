package format

import (
	"cmp"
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

// junit writes a test case for each finding, and one with the summary,
// because CI systems take a report without cases for a broken run.
func (w *writer) junit() error {
	suite := junitSuite{junitTotals: junitTotals{Name: "gcgate"}}
	taken := map[[2]string]int{}
	for _, f := range w.result.Findings {
		file, _ := w.repo.path(f.Location)
		c := junitCase{Class: visible(cmp.Or(f.Package, file)), Name: visible(strings.TrimSpace(f.Check + " " + f.Func)), File: visible(file), Line: f.Line}
		// GitLab keeps only one case of each name, so repeats are numbered. With the line
		// in the name instead, a finding that moved would look like a new one.
		key := [2]string{c.Class, c.Name}
		taken[key]++
		if taken[key] > 1 {
			c.Name += fmt.Sprintf(" (%d)", taken[key])
		}
		text := paragraph(w.repo.placed(f), details(f, w.repo.place)...)
		if f.Level == policy.Warning {
			c.Output = "warning: " + text
		} else {
			c.Failure = &junitFailure{f.Status, visible(statement(f)), text}
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, c)
	}
	suite.Cases = append(suite.Cases, junitCase{Class: "gcgate", Name: "summary", Output: summaryText(w.result, false)})
	suite.Tests = len(suite.Cases)
	text, err := xml.MarshalIndent(junitReport{junitTotals: suite.junitTotals, Suite: suite}, "", "  ")
	w.out.WriteString(xml.Header + defuseLogCommands(string(text), "&#91;") + "\n")
	return err
}
