//go:build !linux && !darwin && !windows

package host

import (
	"os"
	"time"
)

// fileTimes is described in times_linux.go. Here the change is the last modification.
func fileTimes(name string) (created, changed time.Time) {
	if info, err := os.Stat(name); err == nil {
		changed = info.ModTime()
	}
	return created, changed
}
