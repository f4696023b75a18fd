package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A job is a command to time. It runs in the copy of the module, unless it has a dir.
type job struct {
	name, dir string
	argv, env []string
	// before runs, untimed, ahead of each run.
	before func()
	// mayFail accepts exit status 1, which is a verdict.
	mayFail bool
}

func withBefore(before func(), jobs ...job) []job {
	for i := range jobs {
		jobs[i].before = before
	}
	return jobs
}

// output runs a job, and returns all that it prints.
func (b *bench) output(j job) (string, error) {
	cmd := exec.CommandContext(b.ctx, j.argv[0], j.argv[1:]...)
	cmd.Dir = cmp.Or(j.dir, b.module)
	// gcassert leaves a log in the temporary folder.
	cmd.Env = slices.Concat(cmd.Environ(), []string{"TMPDIR=" + b.temp}, j.env)
	out, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || !j.mayFail || exit.ExitCode() != 1) {
		return "", fmt.Errorf("%q: %w\n%s", j.argv, err, out[max(len(out)-2000, 0):])
	}
	return string(bytes.TrimSpace(out)), nil
}

// do runs a command that is not timed, and returns what it prints.
func (b *bench) do(argv ...string) string { return must(b.output(job{argv: argv})) }

// measure returns the median time of each job. It takes turns between them, so that
// a slow spell of the machine hits all alike. The first warmups rounds do not count.
func (b *bench) measure(warmups, runs int, jobs ...job) (medians []time.Duration) {
	times := make([][]time.Duration, len(jobs))
	for range warmups + runs {
		for i, j := range jobs {
			if j.before != nil {
				j.before()
			}
			start := time.Now()
			must(b.output(j))
			times[i] = append(times[i], time.Since(start))
		}
	}
	for _, samples := range times {
		slices.Sort(samples[warmups:])
		medians = append(medians, samples[warmups+runs/2])
	}
	return medians
}

// compare prints the first job's time against that of each other.
func (b *bench) compare(scenario string, warmups, runs int, jobs ...job) {
	times := b.measure(warmups, runs, jobs...)
	for i := 1; i < len(jobs); i++ {
		timeRow(scenario, times[0], jobs[i].name, times[i])
	}
}

// peakMemory runs a job, and returns the highest resident size, in bytes, of its
// gcgate check. It polls Linux's /proc, because
// rusage would count the compiler's memory too.
func (b *bench) peakMemory(j job) (peak float64) {
	done := make(chan error, 1)
	go func() {
		_, err := b.output(j)
		done <- err
	}()
	for ; len(done) == 0; time.Sleep(time.Millisecond) {
		for _, dir := range must(filepath.Glob("/proc/[0-9]*")) {
			// A process may be gone by now.
			if cmdline, _ := os.ReadFile(dir + "/cmdline"); strings.HasPrefix(string(cmdline), b.gcgate+"\x00check") {
				status, _ := os.ReadFile(dir + "/status")
				_, rest, _ := strings.Cut(string(status), "VmHWM:")
				number, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
				kibibytes, _ := strconv.ParseFloat(number, 64)
				peak = max(peak, kibibytes*1024)
			}
		}
	}
	stopOn(<-done)
	if peak == 0 {
		stopOn(errors.New("saw no gcgate check in /proc"))
	}
	return peak
}

func timeRow(scenario string, own time.Duration, other string, others time.Duration) {
	fmt.Printf("| %s | %.2f ms | %s | %.2f ms | %.2f |\n", scenario, 1000*own.Seconds(), other, 1000*others.Seconds(), float64(own)/float64(others))
}

func sizeRow(scenario string, own float64, other string, others float64) {
	fmt.Printf("| %s | %.3g MB | %s | %.3g MB | %.2f |\n", scenario, own/1e6, other, others/1e6, own/others)
}
