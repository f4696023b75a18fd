package main

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"
)

// A job is a command to time.
type job struct {
	name string
	argv []string
	dir  string
	env  []string
	// before runs, untimed, ahead of each run.
	before func() error
	// mayFail accepts exit status 1, which is a verdict.
	mayFail bool
}

// A sample is the median of a job's runs.
type sample struct {
	name    string
	elapsed time.Duration
}

func (b *bench) command(j job) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, j.argv[0], j.argv[1:]...)
	if cmd.Dir = j.dir; j.dir == "" {
		cmd.Dir = b.module
	}
	// gcassert leaves a log in the temporary folder.
	cmd.Env = slices.Concat(cmd.Environ(), []string{"TMPDIR=" + b.temp}, j.env)
	return cmd
}

// once runs a job, and returns its time.
func (b *bench) once(j job) (time.Duration, error) {
	if j.before != nil {
		if err := j.before(); err != nil {
			return 0, err
		}
	}
	cmd := b.command(j)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	start := time.Now()
	err := cmd.Run()
	elapsed := time.Since(start)
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || !j.mayFail || exit.ExitCode() != 1) {
		return 0, fmt.Errorf("%q: %w\n%s", j.argv, err, stderr.Bytes()[max(stderr.Len()-2000, 0):])
	}
	return elapsed, nil
}

// measure takes turns between the jobs, so that a slow spell of the machine
// hits all alike. The first warmups rounds do not count.
func (b *bench) measure(warmups, runs int, jobs ...job) ([]sample, error) {
	times := make([][]time.Duration, len(jobs))
	for round := range warmups + runs {
		for i, j := range jobs {
			elapsed, err := b.once(j)
			if err != nil {
				return nil, err
			}
			if round >= warmups {
				times[i] = append(times[i], elapsed)
			}
		}
	}
	samples := make([]sample, len(jobs))
	for i, j := range jobs {
		slices.Sort(times[i])
		samples[i] = sample{j.name, times[i][runs/2]}
	}
	return samples, nil
}

// compare prints the first job's time against that of each other.
func (b *bench) compare(scenario string, warmups, runs int, jobs ...job) error {
	samples, err := b.measure(warmups, runs, jobs...)
	if err != nil {
		return err
	}
	for _, other := range samples[1:] {
		row(scenario, seconds(samples[0].elapsed), other.name, seconds(other.elapsed), float64(samples[0].elapsed)/float64(other.elapsed))
	}
	return nil
}

func row(scenario, figure, other, otherFigure string, ratio float64) {
	fmt.Printf("| %s | %s | %s | %s | %.2f |\n", scenario, figure, other, otherFigure, ratio)
}

func seconds(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}
