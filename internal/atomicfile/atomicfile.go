// Package atomicfile writes files so that a failure, or another gcgate that runs
// at the same time, loses nothing. Baselines, reports and facts are written with it.
package atomicfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gcgate/gcgate/internal/interrupt"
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
	interrupt.Track(temp)
	defer interrupt.Forget(temp)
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

// Create writes a new file. It fails with fs.ErrExist if there is one, and leaves
// no part of a file behind. A reader can see the file before it is complete.
func Create(name string, data []byte) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err := errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}

// Lock waits until no other process holds the lock of the file name, as git does:
// by making name.lock. The caller should unlock within moments.
func Lock(ctx context.Context, name string) (unlock func(), err error) {
	const patience, pause = 10 * time.Second, 20 * time.Millisecond
	lock := name + ".lock"
	for start := time.Now(); ; time.Sleep(pause) {
		f, err := os.OpenFile(lock, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		// Windows denies access to a file that is being removed.
		busy := errors.Is(err, fs.ErrExist) || runtime.GOOS == "windows" && errors.Is(err, fs.ErrPermission)
		switch {
		case err == nil:
			interrupt.Track(lock)
			return func() {
				// Once it is removed, the name may be another process's lock.
				interrupt.Forget(lock)
				_ = os.Remove(lock) // If that fails, the next run says that it is in the way.
			}, f.Close()
		case !busy:
			return nil, fmt.Errorf("writing %s: %w", name, errors.Unwrap(err))
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case time.Since(start) > patience:
			return nil, fmt.Errorf("writing %s: %s is in the way: remove it if no other gcgate is running", name, lock)
		}
	}
}
