package toolexec

import (
	"time"

	"golang.org/x/sys/unix"
)

// createdAt returns when a file was created, and false if the file system does not record that.
func createdAt(name string) (time.Time, bool) {
	var st unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, name, 0, unix.STATX_BTIME, &st)
	return time.Unix(st.Btime.Sec, int64(st.Btime.Nsec)), err == nil && st.Mask&unix.STATX_BTIME != 0 && st.Btime.Sec > 0
}

// changedAt returns the time of a file's last change of status. Unlike the time of
// modification, that also shows an older file that was renamed into place.
func changedAt(name string) (time.Time, bool) {
	var st unix.Stat_t
	err := unix.Stat(name, &st)
	return time.Unix(st.Ctim.Unix()), err == nil
}
