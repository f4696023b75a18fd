//go:build unix

package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestWriteKeepsLinkAndMode(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(file, []byte("old"), 0o600), os.Symlink("file", link), Write(link, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(file)
	entries, _ := os.ReadDir(dir)
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o600 || string(data) != "new" || len(entries) != 2 {
		t.Errorf("got %q in %v (%v), among %v", data, info, err, entries)
	}
}
