package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// peakMemory runs a job, and returns the highest resident size, in bytes, of a
// gcgate process whose first argument starts with arg. It polls Linux's /proc, because
// rusage would count the compiler's memory too.
func (b *bench) peakMemory(j job, arg string) (peak float64, err error) {
	done := make(chan error)
	go func() {
		_, err := b.once(j)
		done <- err
	}()
	for {
		select {
		case err := <-done:
			if err == nil && peak == 0 {
				err = fmt.Errorf("saw no gcgate %s in /proc", arg)
			}
			return peak, err
		case <-time.After(time.Millisecond):
		}
		processes, _ := filepath.Glob("/proc/[0-9]*")
		for _, dir := range processes {
			// A process may be gone by now.
			if cmdline, _ := os.ReadFile(dir + "/cmdline"); strings.HasPrefix(string(cmdline), b.gcgate+"\x00"+arg) {
				status, _ := os.ReadFile(dir + "/status")
				_, rest, _ := strings.Cut(string(status), "VmHWM:")
				number, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
				kibibytes, _ := strconv.ParseFloat(number, 64)
				peak = max(peak, kibibytes*1024)
			}
		}
	}
}
