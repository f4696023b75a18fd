package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/testenv"
)

// A scratchModule is a temporary module that tests run real tools in.
type scratchModule struct {
	t   *testing.T
	dir string
	env []string
}

// newScratchModule copies a folder of testdata, if one is named, and adds files.
func newScratchModule(t *testing.T, testdata string, files map[string]string) scratchModule {
	t.Helper()
	testenv.Go(t)
	m := scratchModule{t: t, dir: t.TempDir(), env: []string{"GOFLAGS=-buildvcs=false", "GOWORK=off", "GCGATE_POLICY="}}
	if testdata != "" {
		if err := os.CopyFS(m.dir, os.DirFS(filepath.Join("..", "..", "testdata", testdata))); err != nil {
			t.Fatal(err)
		}
	}
	for name, text := range files {
		name = filepath.Join(m.dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return m
}

// run returns the standard output of a command that ends in one of the statuses.
func (m scratchModule) run(statuses []int, program string, args ...string) []byte {
	m.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = m.dir, append(os.Environ(), m.env...), &stderr
	out, err := cmd.Output()
	if !slices.Contains(statuses, cmd.ProcessState.ExitCode()) {
		m.t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return out
}

func (m scratchModule) output(program string, args ...string) []byte {
	m.t.Helper()
	return m.run([]int{0}, program, args...)
}

type checkVerdict struct {
	Findings []finding.Finding
	Summary  finding.Summary
}

// check runs gcgate check, which must reach a verdict.
func (m scratchModule) check(args ...string) checkVerdict {
	m.t.Helper()
	var v checkVerdict
	out := m.run([]int{0, 1}, filepath.Join(binDir, "gcgate"), append([]string{"check", "-format=json"}, args...)...)
	if err := json.Unmarshal(out, &v); err != nil {
		m.t.Fatalf("%v in %s", err, out)
	}
	return v
}
