// Package gcgatetest runs gcgate check from a Go test.
//
//	func TestCompilerDecisions(t *testing.T) {
//		gcgatetest.Check(t, "./...")
//	}
//
// It runs the command with "go run", so there is nothing to install. That takes
// Go 1.27, as does importing this package. To check a build by Go 1.26, install
// gcgate and run it with that toolchain.
package gcgatetest

import (
	"errors"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const command = "github.com/gcgate/gcgate/cmd/gcgate"

// Check runs gcgate check with args, in the folder of the test, and fails t
// unless it passes. The version of gcgate is the one that go.mod selects.
//
// The packages are compiled as a plain build would compile them, also under
// -race or -cover. Other flags of go test do not carry over either: pass -tags
// in args. The results of a package whose tests call Check are not cached.
func Check(t testing.TB, args ...string) {
	t.Helper()
	if err := preventCaching(); err != nil {
		t.Fatalf("go test could replay this result after the code changes, so run it with -count=1: %v", err)
	}
	goFlags, err := exec.CommandContext(t.Context(), "go", "env", "GOFLAGS").Output()
	if err != nil {
		t.Fatalf("running go env: %v", err)
	}
	instrumenting := regexp.MustCompile(`(^|\s)['"]?--?(race|msan|asan|cover)\S*`)
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"run", command, "check"}, args...)...)
	// The space keeps the variable from being empty, which would bring back the setting of "go env -w".
	cmd.Env = append(cmd.Environ(), "GOFLAGS= "+instrumenting.ReplaceAllString(strings.TrimSpace(string(goFlags)), ""))
	out, err := cmd.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		t.Errorf("gcgate check failed:\n%s", out)
	} else if err != nil {
		t.Fatalf("running gcgate check: %v", err)
	} else {
		t.Logf("%s", out)
	}
}
