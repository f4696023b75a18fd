// Package testenv selects the Go toolchain that the tests judge.
//
// gcgate is built with one Go release, but it reads the compiler's output of
// several. So go test builds gcgate and the tests with its own toolchain, and
// the variable GCGATE_TEST_GO can name another for the modules under test:
//
//	GCGATE_TEST_GO=go1.26.8 go test ./...
//
// The value is a release, which the go command downloads as a module, or the
// absolute path of a GOROOT.
//
// A test whose result can depend on the toolchain calls [Go] or [Command], and
// never runtime.Version. A slow one whose result cannot calls [SkipOnOtherGo].
// Each of these reads the variable while the test runs, which is how go test
// learns not to replay the result of one toolchain for another.
package testenv

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const variable = "GCGATE_TEST_GO"

// A Toolchain holds what "go env" says of the toolchain under test.
type Toolchain struct {
	Version    string `json:"GOVERSION"`
	Root       string `json:"GOROOT"`
	ModCache   string `json:"GOMODCACHE"`
	CgoEnabled string `json:"CGO_ENABLED"`
}

// Release returns the version without its patch number, such as "go1.27".
func (tc Toolchain) Release() string { return version.Lang(tc.Version) }

// AtLeast reports whether the toolchain is of a release such as "go1.27", or of a later one.
func (tc Toolchain) AtLeast(release string) bool { return version.Compare(tc.Release(), release) >= 0 }

// Cgo reports whether the toolchain can build packages that import "C".
func (tc Toolchain) Cgo() bool { return tc.CgoEnabled == "1" }

// Go returns the toolchain under test. From the first call on, it is also the
// "go" on the PATH of this process, and so of every program that a test starts.
func Go(t testing.TB) Toolchain {
	t.Helper()
	tc, err := Select()
	if err != nil {
		t.Fatal(err)
	}
	return tc
}

// Select is [Go] for TestMain.
func Select() (Toolchain, error) {
	tc, err := selectOnce()
	if err != nil || !IsOtherGo() {
		return tc, err
	}
	want := os.Getenv(variable)
	if !filepath.IsAbs(want) && !strings.HasPrefix(tc.Version, want) {
		return tc, fmt.Errorf("%s is %s, but the go command is %s", variable, want, tc.Version)
	}
	return tc, nil
}

var selectOnce = sync.OnceValues(func() (Toolchain, error) {
	root := os.Getenv(variable)
	if root == "" {
		return goEnv("go")
	}
	if !filepath.IsAbs(root) {
		downloaded, err := goEnv("go", "GOTOOLCHAIN="+root)
		if err != nil {
			return Toolchain{}, err
		}
		root = downloaded.Root
	}
	bin := filepath.Join(root, "bin")
	err := errors.Join(
		os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH")),
		os.Setenv("GOTOOLCHAIN", "local"),
		os.Unsetenv("GOROOT"))
	if err != nil {
		return Toolchain{}, err
	}
	return goEnv(filepath.Join(bin, "go"))
})

// goEnv asks a go command about itself, with more settings in its environment.
func goEnv(goCommand string, settings ...string) (Toolchain, error) {
	cmd := exec.Command(goCommand, "env", "-json", "GOVERSION", "GOROOT", "GOMODCACHE", "CGO_ENABLED")
	cmd.Dir, cmd.Stderr = os.TempDir(), os.Stderr
	cmd.Env = append(cmd.Environ(), settings...)
	out, err := cmd.Output()
	if err != nil {
		return Toolchain{}, fmt.Errorf("finding the toolchain for %s=%s: %w", variable, os.Getenv(variable), err)
	}
	var tc Toolchain
	err = json.Unmarshal(out, &tc)
	return tc, err
}

// Command returns a go command of the toolchain under test. It runs in an empty
// folder, since an older release refuses to work below gcgate's own go.mod.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(filepath.Join(Go(t).Root, "bin", "go"), args...)
	cmd.Dir = t.TempDir()
	return cmd
}

// IsOtherGo reports whether GCGATE_TEST_GO is set.
func IsOtherGo() bool { return os.Getenv(variable) != "" }

// SkipOnOtherGo leaves a test to the run in which GCGATE_TEST_GO is not set.
func SkipOnOtherGo(t testing.TB) {
	t.Helper()
	if IsOtherGo() {
		t.Skip("runs only with the toolchain that builds gcgate")
	}
}
