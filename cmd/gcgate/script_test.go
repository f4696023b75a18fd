package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/gotooltest"
	"github.com/rogpeppe/go-internal/testscript"
)

// binDir holds the gcgate under test. It is a real build, not this test binary:
// its checksum is in cache keys, so a test edit would otherwise rebuild the
// standard library for every script.
var binDir string

func TestMain(m *testing.M) {
	os.Exit(func() int {
		var err error
		if binDir, err = os.MkdirTemp("", "gcgate-bin"); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		defer os.RemoveAll(binDir)
		if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", binDir, ".").CombinedOutput(); err != nil {
			fmt.Fprintf(os.Stderr, "building gcgate: %v\n%s", err, out)
			return 1
		}
		return m.Run()
	}())
}

func TestScript(t *testing.T) {
	runScripts(t, testscript.Params{Dir: filepath.Join("..", "..", "testdata", "script")})
}

// runScripts runs scripts with gcgate on PATH and the repository in $REPO.
func runScripts(t *testing.T, params testscript.Params) {
	t.Helper()
	repo, err := filepath.Abs(filepath.Join("..", ".."))
	if err != nil {
		t.Fatal(err)
	}
	// Under GOTOOLCHAIN the scripts must use the same Go as this test.
	out, err := exec.Command("go", "env", "GOROOT", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	goroot, modCache, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	params.RequireExplicitExec = true
	params.Cmds = map[string]func(*testscript.TestScript, bool, []string){"status": cmdStatus}
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("PATH", strings.Join([]string{binDir, filepath.Join(goroot, "bin"), env.Getenv("PATH")}, string(os.PathListSeparator)))
		env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
		env.Setenv("REPO", repo)
		env.Setenv("GOMODCACHE", modCache)
		env.Setenv("GOTOOLCHAIN", "local")
		env.Setenv("GOFLAGS", "-buildvcs=false")
		env.Setenv("GOPROXY", "off")
		// With a new HOME the go command would start a telemetry process that outlives the script.
		env.Setenv("GO_TELEMETRY_CHILD", "2")
		return nil
	}
	if err := gotooltest.Setup(&params); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, params)
}

// cmdStatus is "status N PROGRAM ARGS": exec, and require the exit status N.
func cmdStatus(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N PROGRAM ARGS")
	}
	got := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := err.(*exec.ExitError) //nolint:errorlint // Exec does not wrap.
		if !ok {
			ts.Fatalf("%v", err)
		}
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}
