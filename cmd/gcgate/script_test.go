package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/gotooltest"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/gcgate/gcgate/internal/testenv"
)

// binDir holds the gcgate under test. It is a real build, not this test binary:
// its checksum is in cache keys, so a test edit would otherwise rebuild the
// standard library for every script.
var binDir string

var update = flag.Bool("update", false, "rewrite the files that scripts compare with cmp, and the tutorial's output, where they differ")

func TestMain(m *testing.M) {
	// Were the linker to drop the program from this binary, go test would not see a change to it.
	runtime.KeepAlive(main)
	os.Exit(func() int {
		var err error
		if binDir, err = os.MkdirTemp("", "gcgate-bin"); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		defer os.RemoveAll(binDir)
		// With -trimpath, every checkout of one source gives the same binary, and so shares its gated builds.
		if out, err := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", binDir, ".").CombinedOutput(); err != nil {
			fmt.Fprintf(os.Stderr, "building gcgate: %v\n%s", err, out)
			return 1
		}
		// Only now, since gcgate itself needs the toolchain that built this test.
		if _, err := testenv.Select(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		return m.Run()
	}())
}

func TestScript(t *testing.T) {
	t.Parallel()
	runScripts(t, testscript.Params{Dir: filepath.Join("..", "..", "testdata", "script")})
}

// runScripts runs scripts with gcgate on PATH and the repository in $REPO. They can
// use the conditions [cgo] and [othergo], which holds when GCGATE_TEST_GO is set.
func runScripts(t *testing.T, params testscript.Params) {
	t.Helper()
	repo, err := filepath.Abs(filepath.Join("..", ".."))
	if err != nil {
		t.Fatal(err)
	}
	toolchain := testenv.Go(t)
	params.Condition = func(name string) (bool, error) {
		switch name {
		case "cgo":
			return toolchain.Cgo(), nil
		case "othergo":
			return testenv.IsOtherGo(), nil
		}
		return false, fmt.Errorf("unknown condition %q", name)
	}
	params.RequireExplicitExec = true
	params.UpdateScripts = *update
	params.Cmds = map[string]func(*testscript.TestScript, bool, []string){
		"status": cmdStatus, "gated": cmdGated, "same": cmdSame, "replace": cmdReplace,
		"profile": cmdProfile, "mkprofile": cmdMkProfile, "hotcall": cmdHotCall,
	}
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("PATH", strings.Join([]string{binDir, filepath.Join(toolchain.Root, "bin"), env.Getenv("PATH")}, string(os.PathListSeparator)))
		env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
		env.Setenv("REPO", repo)
		env.Setenv("GOMODCACHE", toolchain.ModCache)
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
	if got := exitStatus(ts, args[1], args[2:]...); strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

func exitStatus(ts *testscript.TestScript, program string, args ...string) int {
	err := ts.Exec(program, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	ts.Check(err)
	return 0
}

// cmdGated is "gated ok|REGEXP ARGS": both go build -toolexec=gcgate ARGS and
// gcgate check ARGS pass, or both fail with a finding that matches.
func cmdGated(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: gated ok|REGEXP ARGS")
	}
	want, args := args[0], args[1:]
	at := 0
	if args[0] == "-C" { // The go command wants it first.
		at = 2
	}
	for _, mode := range []struct {
		command  []string
		findings string
	}{
		{slices.Concat([]string{"go", "build"}, args[:at], []string{"-toolexec=gcgate"}, args[at:]), "stderr"},
		{slices.Concat([]string{"gcgate", "check"}, args), "stdout"},
	} {
		status := exitStatus(ts, mode.command[0], mode.command[1:]...)
		if want == "ok" && status != 0 || want != "ok" && (status != 1 || !regexp.MustCompile(want).MatchString(ts.ReadFile(mode.findings))) {
			ts.Fatalf("%s: exit status %d, want %s", strings.Join(mode.command, " "), status, want)
		}
	}
}

// cmdReplace is "replace FILE OLD NEW": edit a text that FILE has once.
func cmdReplace(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 {
		ts.Fatalf("usage: replace FILE OLD NEW")
	}
	text := ts.ReadFile(args[0])
	if n := strings.Count(text, args[1]); n != 1 {
		ts.Fatalf("%s has %q %d times", args[0], args[1], n)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, args[1], args[2], 1)), 0o666))
}

// cmdSame is "same FILE FILE": cmp for binaries, whose difference is not worth printing.
func cmdSame(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: same FILE FILE")
	}
	if ts.ReadFile(args[0]) != ts.ReadFile(args[1]) {
		ts.Fatalf("%s and %s differ", args[0], args[1])
	}
}
