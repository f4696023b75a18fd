package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/testenv"
)

// TestGarbage holds nogarbage against testing.AllocsPerRun on the probes in
// testdata/garbage. That checks, too, what gcgate assumes of the standard library.
func TestGarbage(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("..", "..", "testdata", "garbage"))); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	list := "package main\n\nvar probes = map[string]func(){\n"
	for _, file := range files {
		src, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range regexp.MustCompile(`(?m)^func ((?:Good|Bad)\w+)`).FindAllSubmatch(src, -1) {
			list += fmt.Sprintf("\t%q: %[1]s,\n", m[1])
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "probes.go"), []byte(list+"}\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	measured, failing := measureAndCheck(t, dir)
	if len(measured) == 0 || len(measured) != strings.Count(list, ":") {
		t.Fatalf("the program stopped after %d probes", len(measured))
	}
	for name, allocs := range measured {
		if bad := strings.HasPrefix(name, "Bad"); bad != (allocs > 0) {
			t.Errorf("%s is misnamed: it makes %v allocations", name, allocs)
		} else if finding, failed := failing[name+" nogarbage"]; failed != bad {
			t.Errorf("%s makes %v allocations, and its finding is %q", name, allocs, finding)
		}
	}
}

// measureAndCheck runs a program that prints lines of a function and its
// allocations. It returns those, and the findings by function and check.
func measureAndCheck(t *testing.T, dir string) (measured map[string]float64, failing map[string]string) {
	t.Helper()
	testenv.Go(t)
	output := func(argv ...string) []byte {
		cmd := exec.Command(argv[0], argv[1:]...)
		var stderr strings.Builder
		cmd.Dir, cmd.Stderr = dir, &stderr
		out, err := cmd.Output()
		if len(out) == 0 {
			t.Fatalf("%s: %v\n%s", argv[0], err, &stderr)
		}
		return out
	}
	measured, failing = map[string]float64{}, map[string]string{}
	for line := range strings.Lines(string(output("go", "run", "."))) {
		var name string
		var allocs float64
		if _, err := fmt.Sscan(line, &name, &allocs); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		measured[name] = allocs
	}
	var result struct {
		Findings []struct{ Func, Check, Message string }
	}
	if err := json.Unmarshal(output(filepath.Join(binDir, "gcgate"), "check", "-format", "json"), &result); err != nil {
		t.Fatal(err)
	}
	for _, f := range result.Findings {
		failing[f.Func+" "+f.Check] = f.Message
	}
	return measured, failing
}
