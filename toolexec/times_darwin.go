package toolexec

import (
	"syscall"
	"time"
)

func createdAt(name string) (time.Time, bool) {
	var st syscall.Stat_t
	err := syscall.Stat(name, &st)
	return time.Unix(st.Birthtimespec.Unix()), err == nil && st.Birthtimespec.Sec > 0
}

func changedAt(name string) (time.Time, bool) {
	var st syscall.Stat_t
	err := syscall.Stat(name, &st)
	return time.Unix(st.Ctimespec.Unix()), err == nil
}
