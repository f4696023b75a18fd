package host

import (
	"os"
	"syscall"
	"time"
)

// fileTimes is described in times_linux.go. Here the change is the last modification.
func fileTimes(name string) (created, changed time.Time) {
	info, err := os.Stat(name)
	if err != nil {
		return created, changed
	}
	if data, ok := info.Sys().(*syscall.Win32FileAttributeData); ok {
		created = time.Unix(0, data.CreationTime.Nanoseconds())
	}
	return created, info.ModTime()
}
