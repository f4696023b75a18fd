package host

import (
	"time"

	"golang.org/x/sys/unix"
)

// fileTimes returns when a file was created, and when it last changed. A time that
// the system does not give is zero. The change is that of its status, which unlike
// the time of modification also shows an older file that was renamed into place.
func fileTimes(name string) (created, changed time.Time) {
	var st unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, name, 0, unix.STATX_BTIME|unix.STATX_CTIME, &st)
	if err != nil {
		return created, changed
	}
	if st.Mask&unix.STATX_BTIME != 0 && st.Btime.Sec > 0 {
		created = time.Unix(st.Btime.Sec, int64(st.Btime.Nsec))
	}
	return created, time.Unix(st.Ctime.Sec, int64(st.Ctime.Nsec))
}
