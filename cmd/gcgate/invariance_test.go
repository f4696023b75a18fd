package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gcgate/gcgate/internal/testenv"
)

var invarianceSeed = flag.Uint64("invariance.seed", 1, "the seed of the edits that TestInvariance makes")

// TestInvariance edits each module of testdata/verdict in ways that leave its
// program as it is, and wants the same functions to fail the same checks.
func TestInvariance(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(filepath.Join("..", "..", "testdata", "verdict", "*.txtar"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	edits := []struct {
		name  string
		apply func(module, *rand.Rand)
	}{
		{"line-breaks", moveLineBreaks},
		{"other-line-breaks", moveLineBreaks},
		{"names", renameFilesAndLocals},
		{"statements", addHarmlessStatements},
		{"twin", addTwinPackages},
		{"evidence", askForMoreEvidence},
	}
	if testenv.IsOtherGo() {
		// What differs between compilers is the positions that they report, which line breaks move most.
		edits = edits[:1]
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".txtar")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := unpackVerdictCase(t, file)
			want := c.failures(t)
			for i, edit := range edits {
				t.Run(edit.name, func(t *testing.T) {
					m := readModule(t, c.dir)
					edit.apply(m, rand.New(rand.NewPCG(*invarianceSeed+uint64(i), 0)))
					// With -artifacts, go test keeps the edited module.
					edited := &verdictCase{dir: t.ArtifactDir(), header: c.header}
					m.write(t, edited.dir)
					got := edited.failures(t)
					for key, finding := range got {
						if want[key] == "" {
							t.Errorf("the edit adds %s: %s", key, finding)
						}
					}
					for key, finding := range want {
						if got[key] == "" {
							t.Errorf("the edit hides %s: %s", key, finding)
						}
					}
				})
			}
		})
	}
}

// failures maps "PACKAGE.FUNC CHECK STATUS LEVEL" to a finding of that kind,
// on the first target of the case. It leaves out what the edits themselves assert.
func (c *verdictCase) failures(t *testing.T) map[string]string {
	t.Helper()
	stdout, stderr, status := c.run(t, append(c.header["targets"], "/")[0], filepath.Join(binDir, "gcgate"), "check", "-format=json")
	var result struct {
		Findings []struct {
			Package, Func, Check, Status, Level, Rule, File, Message string
			Line                                                     int
		}
	}
	if err := json.Unmarshal(stdout, &result); err != nil {
		t.Fatalf("status %d: %s", status, stderr)
	}
	failures := map[string]string{}
	for _, f := range result.Findings {
		if f.Rule != evidenceRule && !strings.HasPrefix(f.Package, twinPath) {
			key := fmt.Sprintf("%s.%s %s %s %s", f.Package, f.Func, f.Check, f.Status, f.Level)
			failures[key] = fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message)
		}
	}
	return failures
}

// A module maps slash-separated file names to their text.
type module map[string]string

func readModule(t *testing.T, dir string) module {
	t.Helper()
	m, files := module{}, os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		m[name] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func (m module) write(t *testing.T, dir string) {
	t.Helper()
	files := fstest.MapFS{}
	for name, text := range m {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
}
