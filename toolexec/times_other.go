//go:build !linux && !darwin && !windows

package toolexec

import "time"

// fileTimes is described in times_linux.go. Here both times are unknown.
func fileTimes(string) (created, changed time.Time) { return created, changed }
