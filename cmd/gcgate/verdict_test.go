package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/testenv"
	"github.com/gcgate/gcgate/policy"
)

// TestVerdicts builds each module in testdata/verdict. A line that ends in a
// comment "/* want CHECK... */" must have exactly those findings, and no other
// line any; "CHECK?" is an unproven one, and "CHECK!" a warning. Header lines:
//
//	targets GOOS/GOARCH...   judge for each of these, not for the host
//	flags FLAG...            for both commands
//	env NAME=VALUE...        for both commands
//	want FILE:LINE CHECK     a finding where no comment can stand
//	needs go1.N or cgo       skip without it
//	only check               do not try -toolexec
func TestVerdicts(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(filepath.Join("..", "..", "testdata", "verdict", "*.txtar"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			c := unpackVerdictCase(t, file)
			targets := c.header["targets"]
			if targets == nil {
				targets = []string{"/"}
			}
			for _, target := range targets {
				// The second turn is served from the cache.
				for range 2 {
					c.check(t, target)
					if c.header["only"] == nil {
						c.gate(t, target)
					}
				}
			}
		})
	}
}

type verdictCase struct {
	dir    string
	header map[string][]string
	// want holds "FILE:LINE CHECK", sorted.
	want []string
}

// unpackVerdictCase skips the test if the toolchain lacks what the case needs.
func unpackVerdictCase(t *testing.T, file string) *verdictCase {
	t.Helper()
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	c := &verdictCase{dir: t.TempDir(), header: map[string][]string{}}
	for line := range strings.Lines(string(archive.Comment)) {
		if key, rest, _ := strings.Cut(strings.TrimSpace(line), " "); key == "want" {
			c.want = append(c.want, rest)
		} else {
			c.header[key] = strings.Fields(rest)
		}
	}
	toolchain := testenv.Go(t)
	for _, need := range c.header["needs"] {
		if need == "cgo" && !toolchain.Cgo() || need != "cgo" && !toolchain.AtLeast(need) {
			t.Skip("needs", need)
		}
	}
	defaults := []txtar.File{{Name: "go.mod", Data: []byte("module example.com/m\n\ngo 1.26\n")}, {Name: "gcgate.toml"}}
	comment := regexp.MustCompile(`/\* want (.*?) \*/`)
	for _, f := range append(defaults, archive.Files...) {
		name := filepath.Join(c.dir, f.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, f.Data, 0o666)); err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(string(f.Data), "\n") {
			if m := comment.FindStringSubmatch(line); m != nil {
				for check := range strings.FieldsSeq(m[1]) {
					c.want = append(c.want, fmt.Sprintf("%s:%d %s", f.Name, i+1, check))
				}
			}
		}
	}
	slices.Sort(c.want)
	return c
}

func (c *verdictCase) run(t *testing.T, target string, argv ...string) (stdout, stderr []byte, status int) {
	t.Helper()
	goos, goarch, _ := strings.Cut(target, "/")
	cmd := exec.Command(argv[0], slices.Concat(argv[1:], c.header["flags"], []string{"./..."})...)
	var errText bytes.Buffer
	cmd.Dir, cmd.Stderr = c.dir, &errText
	cmd.Env = append(cmd.Environ(), "GOOS="+goos, "GOARCH="+goarch, "GOFLAGS=-buildvcs=false", "GOWORK=off")
	cmd.Env = append(cmd.Env, c.header["env"]...)
	stdout, err := cmd.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return stdout, errText.Bytes(), cmd.ProcessState.ExitCode()
}

func (c *verdictCase) failing() []string {
	return slices.DeleteFunc(slices.Clone(c.want), func(w string) bool { return strings.HasSuffix(w, "!") })
}

func (c *verdictCase) check(t *testing.T, target string) {
	t.Helper()
	stdout, stderr, status := c.run(t, target, filepath.Join(binDir, "gcgate"), "check", "-format=json")
	var result struct{ Findings []finding.Finding }
	if err := json.Unmarshal(stdout, &result); err != nil {
		t.Fatalf("%s: status %d: %s", target, status, stderr)
	}
	got := map[string]string{}
	for _, f := range result.Findings {
		key := fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Check)
		if f.Level == policy.Warning {
			key += "!"
		} else if f.Status == finding.Unproven {
			key += "?"
		}
		if got[key] = f.Message; !slices.Contains(c.want, key) {
			t.Errorf("%s: false alarm: %s: %s", target, key, f.Message)
		}
	}
	for _, want := range c.want {
		if _, ok := got[want]; !ok {
			t.Errorf("%s: silent pass: %s", target, want)
		}
	}
	if want := min(len(c.failing()), 1); status != want || t.Failed() {
		t.Fatalf("%s: status %d, want %d", target, status, want)
	}
}

// gate wants the same findings from the wrapper, so no failing package of a case may import another.
func (c *verdictCase) gate(t *testing.T, target string) {
	t.Helper()
	_, stderr, status := c.run(t, target, "go", "build", "-toolexec='"+filepath.Join(binDir, "gcgate")+"'")
	if (status != 0) != (len(c.failing()) > 0) {
		t.Fatalf("%s: -toolexec: status %d: %s", target, status, stderr)
	}
	var got []string
	for _, m := range regexp.MustCompile(`(?m)^(\S+?):(\d+)(?::\d+)?: (warning: )?(unproven: )?.* \((\w+)(?:, ".*")?\)$`).FindAllStringSubmatch(string(stderr), -1) {
		if m[3] == "" {
			got = append(got, path.Clean(filepath.ToSlash(m[1]))+":"+m[2]+" "+m[5]+strings.Repeat("?", min(len(m[4]), 1)))
		}
	}
	slices.Sort(got)
	if got = slices.Compact(got); !slices.Equal(got, c.failing()) {
		t.Fatalf("%s: -toolexec found %q, and check %q:\n%s", target, got, c.failing(), stderr)
	}
}
