// Package factsfile writes facts, and keeps a folder of them up to date.
//
// The folder has one file per package, named after the escaped import path, such
// as example.com%2Fm%2Fcodec.json. gcgate diff compares two such folders, so the
// file of a package that no longer exists has to go.
package factsfile

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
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
	if Name(id) != url.PathEscape(id)+".json" {
		p = new(*p)
		p.ID = id
	}
	var buf bytes.Buffer
	if err := errors.Join(Encode(&buf, p), os.MkdirAll(dir, 0o777)); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, Name(id)), buf.Bytes())
}

// Name returns the name of the file in which Write stores the package id.
// One that a file system would refuse is cut, and ends in a hash.
func Name(id string) string {
	const longest, kept = 255, 100
	name := url.PathEscape(id) + ".json"
	if len(name) > longest {
		return fmt.Sprintf("%s%s%.16x.json", name[:kept], cutMark, sha256.Sum256([]byte(id)))
	}
	return name
}

// cutMark is in no whole name, since PathEscape escapes it.
const cutMark = ","

// ID returns the id under which p was stored in the file name.
func ID(name string, p *facts.Package) string {
	id, err := url.PathUnescape(strings.TrimSuffix(name, ".json"))
	if err != nil || !strings.HasPrefix(id, p.Path+" [") || p.ID != "" {
		return cmp.Or(p.ID, p.Path)
	}
	return id
}

// Prepare makes the folder dir, and removes from it the facts files of packages
// that are gone. It leaves alone every file that Write did not make.
func Prepare(dir string, gone func(path string) bool) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); isStaleFile(dir, name, gone) {
			if err := os.Remove(filepath.Join(dir, name)); err != nil && !os.IsNotExist(err) {
				return err
			}
		}
	}
	return nil
}

// isStaleFile reports whether Write made the file, for a package that is gone.
// A file that cannot be read as facts is taken to be someone else's.
func isStaleFile(dir, name string, gone func(path string) bool) bool {
	// Unless it was cut, the name tells enough to spare reading most files.
	id, _ := url.PathUnescape(strings.TrimSuffix(name, ".json"))
	if filepath.Ext(name) != ".json" || !strings.Contains(name, cutMark) && !isStale(id, gone) {
		return false
	}
	p, err := facts.ReadFile(filepath.Join(dir, name))
	return err == nil && Name(ID(name, p)) == name && isStale(ID(name, p), gone)
}

// isStale reports whether the package id, such as "p" or "p_test [p.test]", is gone.
func isStale(id string, gone func(path string) bool) bool {
	path, owner, isVariant := strings.Cut(strings.TrimSuffix(id, "]"), " [")
	// A variant goes with the test or command that it was built for. An external test has no folder of its own.
	owner = strings.TrimSuffix(owner, ".test")
	return isVariant && gone(owner) || path != owner+"_test" && gone(path)
}
