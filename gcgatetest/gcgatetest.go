// Package gcgatetest runs gcgate check from a Go test.
//
//	func TestCompilerDecisions(t *testing.T) {
//		gcgatetest.Check(t, "./...")
//	}
package gcgatetest

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"testing"
)

const command = "github.com/gcgate/gcgate/cmd/gcgate"

// Check runs gcgate check with args, in the folder of the test, and fails t
// unless it passes. The version of gcgate is the one that go.mod selects.
//
// The packages are compiled as a plain build would compile them, also under
// go test -race or -cover. Other flags of go test do not carry over either: pass
// -tags in args. The results of a package whose tests call Check are not cached.
func Check(t testing.TB, args ...string) {
	t.Helper()
	if err := preventCaching(); err != nil {
		t.Fatalf("go test could replay this result after the code changes, so run it with -count=1: %v", err)
	}
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"run", command, "check"}, args...)...).CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		t.Errorf("gcgate check failed:\n%s", out)
	} else if err != nil {
		t.Fatalf("running gcgate check: %v", err)
	} else {
		t.Logf("%s", out)
	}
}

// preventCaching removes the log in which go test learns what a test read;
// without one it caches nothing. The log cannot be made complete instead: it
// misses what child processes read, and files outside the module do not count,
// though a replaced module or a go.work neighbour can change the verdict.
func preventCaching() error {
	log := flag.Lookup("test.testlogfile")
	if log == nil || log.Value.String() == "" {
		return nil
	}
	if err := os.Remove(log.Value.String()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
