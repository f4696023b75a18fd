// Package interrupt makes a signal end gcgate at once, and leave no file behind.
//
// A context stops the programs that gcgate runs, but not gcgate's own analysis,
// which can spend a long time on one function. So [Run] does not wait for that.
// It returns while the work is still going on, and the process then exits.
// The work's deferred calls never run, so Run itself removes the temporary files
// that the work has named with [Track].
package interrupt

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// grace is the time that the work gets to stop the programs that it has started.
const grace = 200 * time.Millisecond

// tracked has the paths of the temporary files and folders as its keys.
var tracked sync.Map

// Run calls work, and returns its error. If work does not end soon after a signal,
// Run returns an error that names the signal, and the caller must exit.
func Run(work func(context.Context) error) error {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// Under nohup, a closed terminal is to end nothing.
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(grace):
	}
	for path := range tracked.Range {
		Remove(path.(string))
	}
	return context.Cause(ctx)
}

// Track has a file or folder removed if a signal ends the process.
func Track(path string) { tracked.Store(path, nil) }

// Forget undoes Track.
func Forget(path string) { tracked.Delete(path) }

// Remove removes a file or folder, and forgets it. It retries for a second, because
// a compiler that has just been stopped may still write there. What is left behind
// changes no result, so failure is not reported.
func Remove(path string) {
	for tries := 0; os.RemoveAll(path) != nil && tries < 20; tries++ {
		time.Sleep(50 * time.Millisecond)
	}
	Forget(path)
}
