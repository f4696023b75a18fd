//go:build unix

package toolexec

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// replace hands this process over to a tool, and returns only if it cannot.
func replace(_ context.Context, argv []string, _, _ io.Writer) error {
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	return fmt.Errorf("running %s: %w", path, syscall.Exec(path, argv, os.Environ()))
}
