package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// newProgress returns a function that shows the stage of a long build on one
// line of a terminal, and clears it when given "". It is nil for a file or pipe.
func newProgress(w io.Writer) func(stage string) {
	if !isTerminal(w) {
		return nil
	}
	var (
		mu      sync.Mutex
		current string
		width   int
		timer   *time.Timer
	)
	start := time.Now()
	show := func(text string) {
		fmt.Fprintf(w, "\r%-*s\r", width, text)
		width = len(text)
	}
	tick := func() {
		mu.Lock()
		defer mu.Unlock()
		if current != "" {
			show(fmt.Sprintf("gcgate: %s (%s)", current, time.Since(start).Round(time.Second)))
			timer.Reset(time.Second)
		}
	}
	return func(stage string) {
		mu.Lock()
		defer mu.Unlock()
		if current == "" && stage != "" {
			timer = time.AfterFunc(time.Second, tick)
		}
		current = stage
		if stage == "" && timer != nil {
			timer.Stop()
		}
		if stage == "" && width > 0 {
			show("")
		}
	}
}
