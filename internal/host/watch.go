package host

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"time"
)

// A Watch notices the files that are edited while a build runs.
//
// A verdict rests on both machine code and source, and gcgate reads the source some
// time after the compiler has. If a file is saved in between, the two do not belong
// together, and a gated build would cache the mixed verdict under the old text.
// But a file that has not changed since the build started is the one that the go
// command hashed and the compiler read.
type Watch struct {
	// Started is a time before the go command read any file.
	Started time.Time
	// Generated are the folders that the go command fills during a build, such as the module cache.
	Generated []string
}

// Check fails if one of the files has changed since the build started.
func (w Watch) Check(names ...string) error {
	for _, name := range names {
		// A time in the future comes from another machine's clock.
		if _, changed := fileTimes(name); changed.After(w.Started) && !changed.After(time.Now()) && !w.isGenerated(name) {
			return ChangedError(name)
		}
	}
	return nil
}

func (w Watch) isGenerated(name string) bool {
	for _, dir := range w.Generated {
		if _, ok := Within(dir, name); ok {
			return true
		}
	}
	return false
}

// ReadFile returns the text that a file has had since the build started.
func (w Watch) ReadFile(name string) ([]byte, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	// In this order, no edit can slip in between the check and the reading.
	return data, w.Check(name)
}

// Stamp returns a text that changes whenever one of the files is edited, made or removed.
// It is reliable only if none has changed after since, or so shortly before that a second
// edit could have got the same time.
func Stamp(names []string, since time.Time) (stamp string, reliable bool) {
	const coarsestClock = 2 * time.Second
	recent, hash := since.Add(-coarsestClock), sha256.New()
	reliable = true
	for _, name := range names {
		_, changed := fileTimes(name)
		fmt.Fprintln(hash, name, changed.UnixNano())
		reliable = reliable && changed.Before(recent)
	}
	return hex.EncodeToString(hash.Sum(nil)), reliable
}

// ChangedError reports a file that was edited while a build ran.
func ChangedError(name string) error {
	return fmt.Errorf("%s changed during the build: run it again", name)
}

// Created returns when a folder was made. If the file system does not record that,
// it returns the time of the file first, which was written soon after, or else the present.
func Created(dir, first string) time.Time {
	if created, _ := fileTimes(dir); !created.IsZero() {
		return created
	}
	if _, changed := fileTimes(first); !changed.IsZero() {
		return changed
	}
	return time.Now()
}
