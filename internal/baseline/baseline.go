// Package baseline reads and writes the file of findings that a team has accepted.
package baseline

import (
	"cmp"
	"fmt"
	"go/version"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/textfile"
	"github.com/gcgate/gcgate/policy"
)

// A Target is what a build is for: a Go release such as "go1.26", and a
// platform such as "linux/amd64".
type Target struct{ Release, Platform string }

// TargetOf returns what an object file was compiled for.
func TargetOf(h object.Header) Target {
	return Target{cmp.Or(version.Lang(h.Version), h.Version), h.GOOS + "/" + h.GOARCH}
}

// A Key says what a baseline counts.
type Key struct {
	Target
	Package, Func, Check string
	// Unproven marks the count of unproven findings, as against violations.
	Unproven bool
	// Test marks a generic function's count in the shapes that tests compile.
	Test bool
}

// The marks that can follow the name of a check.
const (
	unprovenMark = "/unproven"
	testMark     = "/test"
)

func (k Key) String() string {
	text := strings.Join([]string{k.Release, k.Platform, k.Package, k.Func, k.Check}, " ")
	if k.Unproven {
		text += unprovenMark
	}
	if k.Test {
		text += testMark
	}
	return text
}

// Ordinary returns k for the shapes that are compiled without tests.
func (k Key) Ordinary() Key {
	k.Test = false
	return k
}

// Debt counts findings, without their lines. For a budget it counts the excess.
type Debt map[Key]int

// Allowance returns how many findings d excuses.
func (d Debt) Allowance(key Key) int { return max(d[key], d[key.Ordinary()]) }

const (
	baselineSchema = 1
	baselineHeader = "# Findings that gcgate lets pass. Anything beyond these counts fails.\n" +
		"# Columns: Go release, target, package, function, check, count.\n"
)

// File returns where the baseline of p is kept: beside the policy, under its name.
func File(p *policy.Policy) string {
	name := filepath.Base(cmp.Or(p.File, policy.FileName))
	return filepath.Join(p.Dir, strings.TrimSuffix(name, ".toml")+".baseline")
}

// Format returns the text of a baseline file: one sorted line per count, so
// that git can merge it.
func (d Debt) Format() []byte {
	lines := make([]string, 0, len(d))
	for k, count := range d {
		lines = append(lines, fmt.Sprintf("%s %d\n", k, count))
	}
	slices.Sort(lines)
	return fmt.Appendf(nil, "%sschema %d\n%s", baselineHeader, baselineSchema, strings.Join(lines, ""))
}

// Parse reads the text of the baseline file name.
func Parse(name string, data []byte, isCheck func(name string) bool) (Debt, error) {
	data, err := textfile.Clean(name, data)
	if err != nil {
		return nil, err
	}
	debt, number := Debt{}, 0
	for line := range strings.Lines(string(data)) {
		number++
		line, _, _ = strings.Cut(line, "#")
		if err := debt.parseLine(strings.Fields(line), isCheck); err != nil {
			return nil, textfile.Errorf(name, number, "%v", err)
		}
	}
	return debt, nil
}

func (d Debt) parseLine(words []string, isCheck func(string) bool) error {
	if len(words) == 0 {
		return nil
	}
	count, err := strconv.Atoi(words[len(words)-1])
	switch {
	case len(words) == 2 && strings.EqualFold(words[0], "schema") && err == nil:
		if count != baselineSchema {
			return fmt.Errorf("the baseline has schema %d, and this gcgate reads schema %d: upgrade gcgate", count, baselineSchema)
		}
		return nil
	case len(words) != 6 || err != nil || count < 0:
		return fmt.Errorf("want a Go release, a target, a package, a function, a check and a count, not %q", strings.Join(words, " "))
	}
	key := Key{Target: Target{strings.ToLower(words[0]), strings.ToLower(words[1])}, Package: words[2], Func: words[3]}
	key.Check, key.Test = strings.CutSuffix(strings.ToLower(words[4]), testMark)
	if key.Check, key.Unproven = strings.CutSuffix(key.Check, unprovenMark); !isCheck(key.Check) {
		return fmt.Errorf("unknown check %q", words[4])
	}
	if old, seen := d[key]; seen && old != count {
		return fmt.Errorf("%s of %s is counted twice, as %d and %d: keep one line", key.Check, key.Func, old, count)
	}
	d[key] = count
	return nil
}

// Record returns d with the counts that covered accepts replaced by those of
// now. Other counts only rise, as far as now needs. With prune no count rises,
// and none is added.
func (d Debt) Record(now Debt, covered func(Key) bool, prune bool) Debt {
	next := Debt{}
	maps.Copy(next, d)
	maps.DeleteFunc(next, func(k Key, _ int) bool { return covered(k) })
	for k, count := range now {
		if prune {
			count = min(count, d.Allowance(k))
		}
		if count > 0 && (covered(k) || count > next[k]) {
			next[k] = count
		}
	}
	return next
}
