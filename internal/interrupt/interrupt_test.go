//go:build unix

package interrupt

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestASignalEndsWorkThatIgnoresItsContext(t *testing.T) {
	dir := t.TempDir()
	temp, kept := filepath.Join(dir, "temp"), filepath.Join(dir, "kept")
	for _, name := range []string{temp, kept} {
		if err := os.MkdirAll(filepath.Join(name, "inner"), 0o777); err != nil {
			t.Fatal(err)
		}
		Track(name)
	}
	Forget(kept)
	err := Run(func(context.Context) error {
		if err := syscall.Kill(os.Getpid(), syscall.SIGTERM); err != nil {
			return err
		}
		<-t.Context().Done()
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "terminated") {
		t.Errorf("got %v, want an error that names the signal", err)
	}
	if left, _ := os.ReadDir(dir); len(left) != 1 || left[0].Name() != "kept" {
		t.Errorf("left %v, want only the folder that was forgotten", left)
	}
}
