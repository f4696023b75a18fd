// Package finding holds the verdict on a build, as plain data.
//
// Each assertion ends in one of four ways: held, violated, unproven or skipped.
// The violated and the unproven become a Finding each, with a place and a message.
// The others are only counted, in the Summary. A Result is all of that together,
// and is what the output formats, the report and the baseline read.
package finding

import (
	"path/filepath"

	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A Status is how an assertion ended, where it did not hold.
type Status string

// The statuses of findings. Held and skipped assertions are only counted.
const (
	Violated Status = "violated"
	Unproven Status = "unproven"
)

// AllowCheck is the Check of the warning about an allow that excuses nothing.
const AllowCheck = "allow"

// A Location is a place in a file. File is slash-separated and relative to
// Result.Root; it starts with ".." or is absolute for code outside it.
type Location struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// Locate returns the location of pos, with its file named from the folder root.
func Locate(root string, pos source.Pos) Location {
	return Location{Relative(root, pos.File), pos.Line, pos.Column}
}

// Relative returns the slash-separated path of a file from the folder root.
func Relative(root, file string) string {
	// Rel fails for a file on another drive, which then keeps its absolute path.
	if rel, err := filepath.Rel(root, file); err == nil && file != "" {
		file = rel
	}
	return filepath.ToSlash(file)
}

// A Note is a step of a finding's explanation: a link of a call chain or of an
// escape flow. File is empty where it has no place.
type Note struct {
	Location
	Message string `json:"message"`
}

// A Finding is an assertion that is violated or unproven at one place.
type Finding struct {
	Status Status       `json:"status"`
	Level  policy.Level `json:"level"`
	Check  string       `json:"check"`
	// Rule is the rule's name; empty for a directive or a rule without one.
	Rule string `json:"rule"`
	// Package and Func name the function that holds the place. Both are empty
	// for a stale name, which is reported at its line of the policy.
	Package string `json:"package"`
	Func    string `json:"func"`
	Location
	// Message says what is wrong and why, on one line.
	Message string `json:"message"`
	// Hint says what to try.
	Hint    string `json:"hint,omitempty"`
	Related []Note `json:"related"`
	// Shapes are those of a generic function that have it, each as in "[int]".
	Shapes []string `json:"-"`
	// Excess is set where the finding is about an inline cost.
	Excess Excess `json:"-"`
}

// An Excess is a function whose inline cost is above a limit. It lets a command
// ask the compiler later what each statement of that function costs.
type Excess struct {
	Func  *program.Func
	Limit int
}

// A Key is equal for findings that would read the same.
type Key struct {
	Location
	check, fn, message string
}

// Key returns what tells f from the findings that read differently.
func (f *Finding) Key() Key { return Key{f.Location, f.Check, f.Func, f.Message} }

// A Summary counts how the assertions ended. Violated and Unproven count
// findings, those of level warning included.
type Summary struct {
	Held     int `json:"held"`
	Violated int `json:"violated"`
	Unproven int `json:"unproven"`
	Skipped  int `json:"skipped"`
	// Baselined counts the findings that the baseline excuses.
	Baselined int `json:"baselined,omitempty"`
	// Unused counts the entries of baselines that excuse more than a whole build needs.
	Unused int `json:"unused,omitempty"`
}

// A Result is the verdict on one build.
type Result struct {
	// Root is the absolute folder that locations are relative to.
	Root     string
	Findings []Finding
	Summary  Summary
	// Skips says, once each, why assertions were skipped.
	Skips []string
	// Trusted names what was taken on trust, and the func parameters that were left to callers.
	Trusted []string
	// Assumed says what else the verdicts rest on, and could not be proved.
	Assumed []Note
	// NotInlinable are the symbols of the functions that were asserted to inline, and cannot.
	NotInlinable []string
}

// Failed reports whether a finding fails the build.
func (r *Result) Failed() bool {
	for i := range r.Findings {
		if r.Findings[i].Level == policy.Error {
			return true
		}
	}
	return false
}
