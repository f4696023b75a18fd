//go:build !linux && !darwin && !windows

package toolexec

import "time"

func createdAt(string) (time.Time, bool) { return time.Time{}, false }

func changedAt(string) (time.Time, bool) { return time.Time{}, false }
