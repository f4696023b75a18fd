package host

import (
	"syscall"
	"time"
)

// fileTimes is described in times_linux.go.
func fileTimes(name string) (created, changed time.Time) {
	var st syscall.Stat_t
	if err := syscall.Stat(name, &st); err != nil {
		return created, changed
	}
	if st.Birthtimespec.Sec > 0 {
		created = time.Unix(st.Birthtimespec.Unix())
	}
	return created, time.Unix(st.Ctimespec.Unix())
}
