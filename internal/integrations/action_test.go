package integrations

import (
	"debug/buildinfo"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/gcgate/gcgate/internal/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	must(t, err)
	return data
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		name = filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o777))
		must(t, os.WriteFile(name, []byte(text), 0o666))
	}
}

func needs(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not on PATH", program)
	}
}

type action struct {
	Inputs map[string]struct{ Default string }
	Runs   struct{ Steps []step }
}

type step struct {
	Run string
	Env map[string]string
}

// A job stands in for GitHub's runner.
type job struct {
	action          action
	workspace, temp string
}

// run runs a step as "shell: bash" does, and returns its log, job summary and exit status.
func (j job) run(t *testing.T, s step, with map[string]string, env ...string) (log, summary string, status int) {
	t.Helper()
	if strings.Contains(s.Run, "${{") {
		t.Fatal("a step interpolates an expression into shell code")
	}
	actionPath, err := filepath.Abs("../..")
	must(t, err)
	writeFiles(t, j.temp, map[string]string{"step.sh": s.Run, "summary": ""})
	cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", filepath.Join(j.temp, "step.sh"))
	cmd.Dir = j.workspace
	cmd.Env = append(append(cmd.Environ(), env...), "GITHUB_ACTION_PATH="+actionPath, "GITHUB_WORKSPACE="+j.workspace, "RUNNER_TEMP="+j.temp,
		"GITHUB_PATH="+filepath.Join(j.temp, "path"), "GITHUB_STEP_SUMMARY="+filepath.Join(j.temp, "summary"))
	for name, expression := range s.Env {
		input := strings.TrimSuffix(strings.TrimPrefix(expression, "${{ inputs."), " }}")
		declared, ok := j.action.Inputs[input]
		if !ok {
			t.Fatalf("%s is not an input", expression)
		}
		value, given := with[input]
		if !given {
			value = declared.Default
		}
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(t, err)
	}
	return string(out), string(readFile(t, filepath.Join(j.temp, "summary"))), cmd.ProcessState.ExitCode()
}

func TestActionSteps(t *testing.T) {
	testenv.SkipOnOtherGo(t)
	needs(t, "bash")
	j := job{workspace: t.TempDir(), temp: t.TempDir()}
	must(t, yaml.Unmarshal(readFile(t, "../../action.yml"), &j.action))
	writeFiles(t, j.workspace, map[string]string{
		"my lib/go.mod":       "module example.com/lib\ngo 1.26\n",
		"my lib/gcgate.toml":  "[[rule]]\npackages = ['./...']\nrequire = ['nobounds']\n",
		"my lib/lax one.toml": "[[rule]]\npackages = ['./...']\nrequire = ['inlinable']\n",
		"my lib/bad/bad.go":   "package bad\n\nfunc At(s []int, i int) int { return s[i] }\n",
		"my lib/ok/ok.go":     "package ok\n\nfunc Len(s []int) int { return len(s) }\n",
		"my lib/ok/extra.go":  "//go:build extra\n\npackage ok\n\nfunc First(s []int) int { return s[0] }\n",
	})
	build, check := j.action.Runs.Steps[0], j.action.Runs.Steps[1]
	// The job's settings are for its own build, whether they come from the environment or from "go env -w".
	writeFiles(t, j.temp, map[string]string{"goenv": "GOARCH=386\nGOFLAGS=-mod=vendor\n"})
	settings := []string{"GOOS=plan9", "GOAMD64=v4", "GOARM64=v9.5", "GOEXPERIMENT=fieldtrack", "GOFIPS140=latest", "CGO_ENABLED=1"}
	if log, _, status := j.run(t, build, nil, append(settings, "GOENV="+filepath.Join(j.temp, "goenv"), "GOTOOLCHAIN=go1.26.8+path")...); status != 0 {
		t.Fatalf("building exits %d:\n%s", status, log)
	}
	built, err := buildinfo.ReadFile(filepath.Join(j.temp, "gcgate", "gcgate"))
	must(t, err)
	for _, s := range built.Settings {
		if slices.Contains(settings, s.Key+"="+s.Value) {
			t.Errorf("gcgate was built with the job's %s=%s", s.Key, s.Value)
		}
	}
	for _, tt := range []struct {
		name, input, value string
		status             int
		log, summary       string
	}{
		{"violated", "sarif", "out file.sarif", 1, "::error file=my lib/bad/bad.go,line=3,", "| `my lib/bad/bad.go:3:"},
		{"held", "packages", "./ok", 0, "1 held", "### gcgate passed"},
		{"no words", "packages", "", 1, "1 violated", "### gcgate failed"},
		{"lines of packages", "packages", "./ok\n./bad\n", 1, "1 held, 1 violated", "### gcgate failed"},
		{"flags", "flags", "-tags extra", 1, "ok/extra.go", "2 violated"},
		{"policy", "policy", "lax one.toml", 0, "2 held", "### gcgate passed"},
		{"missing policy", "policy", "gone.toml", 2, "gone.toml", "could not check"},
		{"shell syntax", "packages", "./$(echo>ran) *", 2, "$(echo>ran)", "could not check"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			log, summary, status := j.run(t, check, map[string]string{"working-directory": "my lib", tt.input: tt.value})
			if status != tt.status || !strings.Contains(log, tt.log) || !strings.Contains(summary, tt.summary) {
				t.Errorf("exit status %d, want %d\nlog, which should have %q:\n%s\nsummary, which should have %q:\n%s", status, tt.status, tt.log, log, tt.summary, summary)
			}
		})
	}
	writeFiles(t, j.workspace, map[string]string{"go.work": "go 1.26\nuse \"./my lib\"\n"})
	if log, _, status := j.run(t, check, map[string]string{"policy": "my lib/gcgate.toml"}); status != 1 || !strings.Contains(log, "1 held, 1 violated") {
		t.Errorf("at the root of a workspace, the exit status is %d:\n%s", status, log)
	}
	if sarif := readFile(t, filepath.Join(j.workspace, "out file.sarif")); !strings.Contains(string(sarif), `"uri":"my%20lib/bad/bad.go"`) {
		t.Errorf("the SARIF lacks the finding:\n%s", sarif)
	}
	if _, err := os.Stat(filepath.Join(j.workspace, "ran")); err == nil {
		t.Error("an input ran as shell code")
	}
}

// actionlint reads an action through a workflow that uses it, here the one in the manual.
func TestActionlint(t *testing.T) {
	needs(t, "actionlint")
	workflow := regexp.MustCompile("(?s)```yaml\n(name: gcgate\n.*?)```").FindSubmatch(readFile(t, "../../docs/ci.md"))
	if workflow == nil {
		t.Fatal("docs/ci.md has no workflow")
	}
	lint := func(workflow string) (string, error) {
		dir := t.TempDir()
		writeFiles(t, dir, map[string]string{
			".git/HEAD":                    "",
			".github/workflows/gcgate.yml": workflow,
			".github/gcgate/action.yml":    string(readFile(t, "../../action.yml")),
		})
		cmd := exec.Command("actionlint")
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	if out, err := lint(string(workflow[1])); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
	if out, _ := lint(strings.Replace(string(workflow[1]), " sarif:", " serif:", 1)); !strings.Contains(out, `"serif"`) {
		t.Errorf("actionlint accepts an input that the action lacks, so it has not read the action:\n%s", out)
	}
}
