package main

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gcgate/gcgate/internal/testenv"
)

// TestScenarios runs the benchmark on a small module that has a package of each
// kind. No time is judged, only that each row is there and agrees with itself.
func TestScenarios(t *testing.T) {
	if testing.Short() {
		t.Skip("builds gcgate and runs it many times")
	}
	testenv.SkipOnOtherGo(t)
	dir := t.TempDir()
	commit(t, dir, map[string]string{
		"go.mod":      goMod,
		"base/a.go":   "package base\n\nconst One = 1\n",
		"low/a.go":    "package low\n\nimport \"example.com/synthetic/base\"\n\n//gcgate:inline\nfunc Inc(n int) int { return n + base.One }\n",
		"caller/a.go": "package caller\n\nimport \"example.com/synthetic/low\"\n\nfunc Two() int { return low.Inc(1) }\n",
	})
	commit(t, dir, map[string]string{"other/a.go": "package other\n\nfunc Three() int { return 3 }\n"})

	rows := runBench(t, "-runs=1", "-only=first,warm,policy,edit,other-edits,commands,diff", dir)
	// Each of the three cold builds would compile the runtime, which bytes imports.
	defer func(source string) { reachesStd = source }(reachesStd)
	reachesStd = "package benchstd\n\nimport \"unicode/utf8\"\n\nfunc F(text []byte) bool { return utf8.Valid(text) }\n"
	rows = append(rows, runBench(t, "-runs=1", "-only=cold", dir)...)

	var got []string
	for _, cells := range rows {
		got = append(got, cells[0])
		checkFigures(t, cells)
	}
	want := []string{
		"first check ./... after a build",
		"the same with noalloc into std",
		"its peak memory",
		"check, nothing changed",
		"check, policy edited",
		"check, edit in a package with rules (./low)",
		"-toolexec, the same edit",
		"check, edit in a package that only calls (./caller)",
		"check, edit in a package that ruled ones import (./base)",
		"check, edit in a package that nothing concerns (./other)",
		"check ./..., nothing changed",
		"facts, nothing changed",
		"explain, nothing changed",
		"diff of two folders, nothing changed",
		"report, nothing changed",
		"init, nothing changed",
		"diff HEAD~1, messages cached",
		"diff HEAD~1, with the compiles for messages",
		"cold check with noalloc",
		"cold -toolexec with noalloc",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the rows:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	if changes := git(t, dir, "status", "--porcelain"); changes != "" {
		t.Errorf("the benchmark changed the module that it was given:\n%s", changes)
	}
}

func commit(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	if err := writeFiles(dir, files); err != nil {
		t.Fatal(err)
	}
	git(t, dir, "init")
	git(t, dir, "add", ".")
	git(t, dir, "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "edit")
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// runBench runs the command, and returns the cells of the table below its heading.
func runBench(t *testing.T, args ...string) (rows [][]string) {
	t.Helper()
	out, err := os.Create(filepath.Join(t.TempDir(), "table.md"))
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	stdout := os.Stdout
	os.Stdout = out
	err = run(args)
	os.Stdout = stdout
	if err != nil {
		t.Fatal(err)
	}
	table, err := os.ReadFile(out.Name())
	if err != nil {
		t.Fatal(err)
	}
	_, body, _ := strings.Cut(string(table), "---|\n")
	for line := range strings.Lines(body) {
		cells := strings.Split(strings.Trim(line, "|\n"), "|")
		if len(cells) != 5 {
			t.Fatalf("the row %q does not have five cells", line)
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		rows = append(rows, cells)
	}
	return rows
}

// checkFigures wants a size, or two times and their ratio.
func checkFigures(t *testing.T, cells []string) {
	t.Helper()
	if size, ok := strings.CutSuffix(cells[1], " MB"); ok {
		if _, err := strconv.ParseUint(size, 10, 64); err != nil {
			t.Errorf("%q: %v", cells, err)
		}
		return
	}
	elapsed := func(cell string) float64 {
		d, err := time.ParseDuration(strings.ReplaceAll(cell, " ", ""))
		if err != nil || d <= 0 {
			t.Errorf("%q: %q is not a time", cells, cell)
		}
		return d.Seconds()
	}
	// The times and the ratio are rounded.
	want := elapsed(cells[1]) / elapsed(cells[3])
	if ratio, err := strconv.ParseFloat(cells[4], 64); err != nil || math.Abs(ratio-want) > 0.011*want+0.005 {
		t.Errorf("%q: want the ratio %.2f", cells, want)
	}
}

func TestChoose(t *testing.T) {
	for _, tt := range []struct {
		only       string
		haveModule bool
		want       string // empty for an error
	}{
		{"", true, "first warm policy edit other-edits commands diff cold"},
		{"", false, "passthrough scale"},
		{"bazel,scale", true, "bazel scale"},
		{"warm", false, ""},
		{"wram", true, ""},
	} {
		selected, err := choose(tt.only, tt.haveModule)
		var names []string
		for _, s := range selected {
			names = append(names, s.name)
		}
		if got := strings.Join(names, " "); got != tt.want || (err != nil) != (tt.want == "") {
			t.Errorf("choose(%q, %v) = %q, %v, want %q", tt.only, tt.haveModule, got, err, tt.want)
		}
	}
}

func TestMeasureTakesTurns(t *testing.T) {
	b := &bench{ctx: t.Context(), temp: t.TempDir()}
	order := ""
	noted := func(name string) job {
		return job{name: name, argv: []string{"go", "version"}, before: func() { order += name }}
	}
	times := b.measure(1, 2, noted("a"), noted("b"))
	if order != "ababab" || len(times) != 2 || times[0] <= 0 || times[1] <= 0 {
		t.Errorf("ran %q, and got %v", order, times)
	}
}

// A command that fails is quick, and must not pass for a fast one.
func TestOnlyAVerdictMayFail(t *testing.T) {
	b := &bench{ctx: t.Context(), temp: t.TempDir()}
	status1, status2 := []string{"go", "fmt", "./missing"}, []string{"go", "no-such-command"}
	for _, tt := range []struct {
		job     job
		wantErr bool
	}{
		{job{argv: status1, mayFail: true}, false},
		{job{argv: status1}, true},
		{job{argv: status2, mayFail: true}, true},
	} {
		if _, err := b.output(tt.job); (err != nil) != tt.wantErr {
			t.Errorf("%+v: got the error %v", tt.job, err)
		}
	}
}
