// Package atomicfile replaces a file so that readers see all of it or none.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// Write replaces the file name with data. On failure the old file is intact.
// A symbolic link is followed, and a device or pipe is written in place.
func Write(name string, data []byte) error {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	old, err := os.Stat(name)
	if err == nil && !old.Mode().IsRegular() {
		return os.WriteFile(name, data, 0o666)
	}
	temp := filepath.Join(filepath.Dir(name), fmt.Sprintf(".gcgate-%x", rand.Uint64()))
	err = os.WriteFile(temp, data, 0o666)
	if err == nil && old != nil {
		err = os.Chmod(temp, old.Mode().Perm())
	}
	if err == nil {
		err = os.Rename(temp, name)
	}
	if err == nil {
		return nil
	}
	_ = os.Remove(temp) // It may never have been made.
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("writing %s: %w", name, err)
}
