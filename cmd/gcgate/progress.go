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
	)
	show := func(text string) {
		fmt.Fprintf(w, "\r%-*s\r", width, text)
		width = len(text)
	}
	start := time.Now()
	go func() {
		for range time.Tick(time.Second) {
			mu.Lock()
			if current != "" {
				show(fmt.Sprintf("gcgate: %s (%s)", current, time.Since(start).Round(time.Second)))
			}
			mu.Unlock()
		}
	}()
	return func(stage string) {
		mu.Lock()
		defer mu.Unlock()
		current = stage
		if stage == "" && width > 0 {
			show("")
		}
	}
}
