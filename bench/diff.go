package main

import (
	"os"
	"path/filepath"
)

// diff compares the module with its previous commit, once both have been built.
func (b *bench) diff() error {
	if _, err := os.Stat(filepath.Join(b.module, ".git")); err != nil {
		return nil //nolint:nilerr // There is no revision to compare with.
	}
	// Other scenarios leave edits behind.
	if _, err := b.once(job{argv: []string{"git", "clean", "-fq", "--", "*bench_edit.go"}}); err != nil {
		return err
	}
	list := job{name: "go list -export -deps ./...", argv: []string{"go", "list", "-export", "-deps", "./..."}}
	diff := job{argv: []string{b.gcgate, "diff", "HEAD~1"}, mayFail: true}
	if err := b.compare("diff HEAD~1, messages cached", 1, b.runs, diff, list); err != nil {
		return err
	}
	first, err := b.forgetful(diff)
	if err != nil {
		return err
	}
	return b.compare("diff HEAD~1, with the compiles for messages", 0, 1, first, list)
}
