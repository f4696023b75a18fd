package facts

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/atomicfile"
)

// WriteJSON writes p as one line of JSON. Generic functions of other packages
// are kept only where wanted says so of their origin.
func (p *Package) WriteJSON(w io.Writer, wanted func(origin string) bool) error {
	shown := *p
	shown.Funcs = slices.DeleteFunc(append([]*Func{}, p.Funcs...), func(f *Func) bool {
		return f.Origin != "" && !wanted(f.Origin)
	})
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc.Encode(&shown)
}

// FileName returns the name of the file in which WriteFile stores the package id.
func FileName(id string) string { return url.PathEscape(id) + ".json" }

// WriteFile stores p in dir, in a file named after id: the import path, with
// the go command's suffix for a test or PGO variant.
func (p *Package) WriteFile(dir, id string, wanted func(origin string) bool) error {
	var buf bytes.Buffer
	if err := p.WriteJSON(&buf, wanted); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, FileName(id)), buf.Bytes())
}

// ReadFile reads one facts file.
func ReadFile(name string) (*Package, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	p := new(Package)
	// A newer schema may not fit the types, so its number is reported first.
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), p)
	switch {
	case p.Schema > Schema:
		return nil, fmt.Errorf("%s: facts of schema %d are newer than this gcgate, which reads schema %d: upgrade gcgate", name, p.Schema, Schema)
	case err != nil:
		return nil, fmt.Errorf("%s: not a facts file: %w", name, err)
	case p.Schema < 1 || p.Path == "":
		return nil, fmt.Errorf("%s: not a facts file: it has no schema or no package", name)
	case slices.ContainsFunc(p.Funcs, func(f *Func) bool { return f == nil || slices.Contains(f.Closures, nil) }):
		return nil, fmt.Errorf("%s: not a facts file: a function is null", name)
	}
	return p, nil
}

// Prune removes from dir the facts files of packages that are gone. It leaves
// alone every file that WriteFile did not make.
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
		if p, err := ReadFile(filepath.Join(dir, name)); err == nil && p.Path == path {
			if err := os.Remove(filepath.Join(dir, name)); err != nil && !os.IsNotExist(err) {
				return err
			}
		}
	}
	return nil
}
