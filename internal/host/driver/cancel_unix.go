//go:build unix

package driver

import (
	"os"
	"os/exec"
	"syscall"
)

// cancelWithChildren makes the end of cmd's context stop what it has started, too.
// That takes a process group of its own, which could not ask a terminal for a
// password. With a terminal it stays in ours, where Ctrl-C reaches it anyway.
func cancelWithChildren(cmd *exec.Cmd) {
	if tty, err := os.Open("/dev/tty"); err == nil {
		tty.Close()
		return
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
