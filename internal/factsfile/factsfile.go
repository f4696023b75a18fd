// Package factsfile writes facts, and keeps a folder of them up to date.
package factsfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/atomicfile"
)

// Encode writes p as one line of JSON.
func Encode(w io.Writer, p *facts.Package) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc.Encode(p)
}

// Write stores p in dir, in a file named after id: the import path, with the go
// command's suffix for a test or PGO variant.
func Write(dir, id string, p *facts.Package) error {
	var buf bytes.Buffer
	if err := errors.Join(Encode(&buf, p), os.MkdirAll(dir, 0o777)); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, Name(id)), buf.Bytes())
}

// Name returns the name of the file in which Write stores the package id.
func Name(id string) string { return url.PathEscape(id) + ".json" }

// Prune removes from dir the facts files of packages that are gone. It leaves
// alone every file that Write did not make.
func Prune(dir string, gone func(path string) bool) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		id, err := url.PathUnescape(strings.TrimSuffix(name, ".json"))
		path, owner, isVariant := strings.Cut(strings.TrimSuffix(id, "]"), " [")
		// A variant goes with the test or command that it was built for. An external test has no folder of its own.
		owner = strings.TrimSuffix(owner, ".test")
		stale := isVariant && gone(owner) || path != owner+"_test" && gone(path)
		if err != nil || filepath.Ext(name) != ".json" || !stale {
			continue
		}
		if p, err := facts.ReadFile(filepath.Join(dir, name)); err == nil && p.Path == path {
			if err := os.Remove(filepath.Join(dir, name)); err != nil && !os.IsNotExist(err) {
				return err
			}
		}
	}
	return nil
}
