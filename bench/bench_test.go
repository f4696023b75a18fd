package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/testenv"
)

// The figures are not judged here, only that each scenario still runs and finds its package.
func TestScenariosRun(t *testing.T) {
	if testing.Short() {
		t.Skip("builds gcgate and runs it many times")
	}
	testenv.SkipOnOtherGo(t)
	dir := t.TempDir()
	err := writeFiles(dir, map[string]string{
		"go.mod":      goMod,
		"low/a.go":    "package low\n\n//gcgate:inline\nfunc Inc(n int) int { return n + 1 }\n",
		"caller/a.go": "package caller\n\nimport \"example.com/synthetic/low\"\n\nfunc Two() int { return low.Inc(1) }\n",
		"other/a.go":  "package other\n\nfunc Three() int { return 3 }\n",
	})
	if err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("go", "run", ".", "-runs=1", dir).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, row := range []string{
		"check, nothing changed", "policy edited", "with rules (./low)", "that only calls (./caller)", "that nothing concerns (./other)",
		"report, nothing changed", "first check ./... after a build", "cold check with noalloc", "cold -toolexec with noalloc",
	} {
		if !strings.Contains(string(out), row) {
			t.Errorf("no row %q in:\n%s", row, out)
		}
	}
}
