package integrations

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/testenv"
)

// TestPreCommit installs the hook with pre-commit itself, and commits through it.
func TestPreCommit(t *testing.T) {
	if testing.Short() {
		t.Skip("builds gcgate in another folder")
	}
	testenv.SkipOnOtherGo(t)
	needs(t, "git")
	needs(t, "pre-commit")
	source, hooks, project, home := "../..", t.TempDir(), t.TempDir(), t.TempDir()
	modCache, err := exec.Command("go", "env", "GOMODCACHE").Output()
	must(t, err)
	try := func(dir string, argv ...string) (string, error) {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir = dir
		// With -trimpath, the build cache serves a copy in a new folder.
		cmd.Env = append(cmd.Environ(), "PRE_COMMIT_HOME="+home, "GOMODCACHE="+strings.TrimSpace(string(modCache)), "GOFLAGS=-trimpath",
			"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_AUTHOR_NAME=A", "GIT_COMMITTER_NAME=A", "EMAIL=a@example.com")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	run := func(dir string, argv ...string) string {
		t.Helper()
		out, err := try(dir, argv...)
		if err != nil {
			t.Fatalf("%s: %v\n%s", argv, err, out)
		}
		return strings.TrimSpace(out)
	}

	// pre-commit clones a commit, so the working tree has to become one.
	run(hooks, "git", "init")
	run(source, "git", "--git-dir="+filepath.Join(hooks, ".git"), "--work-tree=.", "add", ".")
	run(hooks, "git", "commit", "-m", "gcgate")
	// Left to itself, pre-commit downloads Go where the one on PATH lies in the home folder.
	writeFiles(t, project, map[string]string{
		".pre-commit-config.yaml": "repos:\n  - repo: " + hooks + "\n    rev: " + run(hooks, "git", "rev-parse", "HEAD") + "\n    hooks:\n      - id: gcgate\n        language_version: system\n",
		"go.mod":                  "module example.com/m\ngo 1.26\n",
		"a/a.go":                  "package a\n\nfunc Head(s []int) int { return len(s) }\n",
		"b/b.go":                  "package b\n\nimport \"example.com/m/a\"\n\n//gcgate:nobounds\nfunc F(s []int) int { return a.Head(s) }\n",
	})
	run(project, "git", "init")
	run(project, "pre-commit", "install", "-t", "pre-commit", "-t", "commit-msg", "-t", "post-commit")
	run(project, "git", "add", ".")
	if out := run(project, "git", "commit", "-m", "good"); strings.Count(out, "Passed") != 1 {
		t.Errorf("the hook should pass once:\n%s", out)
	}
	if installed, _ := filepath.Glob(filepath.Join(home, "*", "golangenv-*", "bin", "*")); len(installed) != 1 {
		t.Errorf("installed %q", installed)
	}
	writeFiles(t, project, map[string]string{"a/a.go": "package a\n\nfunc Head(s []int) int { return s[0] }\n"})
	if out, err := try(project, "git", "commit", "-am", "bad"); err == nil || !strings.Contains(out, "b.go:6") {
		t.Errorf("the hook should fail in a package that did not change: %v\n%s", err, out)
	}
}
