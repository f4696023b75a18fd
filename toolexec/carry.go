package toolexec

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gcgate/gcgate/internal/gc/archive"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A carry describes a package and all below it. A compile sees only its direct
// imports, so each passes on in its archive what it was given. The entries are
// JSON, by import path, and only a compile that has something to judge decodes them.
type carry map[string]string

// These keys are of no package, and speak of all that the carry describes.
const (
	// coverageMark says that one was built with -cover, so that its counters may be inlined.
	coverageMark = "-cover"
	// concernMark says that one has rules or directives.
	concernMark = "-concern"
)

func (c carry) has(mark string) bool {
	_, ok := c[mark]
	return ok
}

// An entry describes one package. The go command compiles an importer again only
// if the archive has changed, so an entry must change when an importer's verdict
// can, and should not otherwise.
type entry struct {
	// Package has its folder as portable writes it.
	policy.Package
	Files, Imports []string
	// Overlaid holds the text of the files that are not on disk.
	Overlaid map[string][]byte `json:",omitempty"`
	// Directives is a digest of them, since a comment leaves the code as it was.
	Directives   string   `json:",omitempty"`
	NotInlinable []string `json:",omitempty"`
	// ActionID is set where checks follow calls, and for a dependency. HasEvidence says that the archive holds some.
	ActionID    string `json:",omitempty"`
	HasEvidence bool   `json:",omitempty"`
}

var errDamaged = errors.New("what gcgate stored in it is damaged")

// readCarry merges the carries of archives.
func readCarry(archives []string) (carry, error) {
	c := carry{}
	for _, name := range archives {
		file, err := archive.Open(name)
		if err == nil {
			err = c.merge(file.Member(archive.Carry))
			file.Close()
		}
		if err != nil {
			return nil, fmt.Errorf("reading the import %s: %w: run go clean -cache", name, err)
		}
	}
	return c, nil
}

// merge reads a checksum, and then lines of a key, a tab and an entry.
func (c carry) merge(member []byte) error {
	if member == nil {
		return nil
	}
	if len(member) < crc32.Size || binary.LittleEndian.Uint32(member) != crc32.ChecksumIEEE(member[crc32.Size:]) {
		return errDamaged
	}
	for line := range bytes.Lines(member[crc32.Size:]) {
		key, text, _ := bytes.Cut(line[:len(line)-1], []byte("\t"))
		if _, seen := c[string(key)]; !seen {
			c[string(key)] = string(text)
		}
	}
	return nil
}

func (c carry) encode() []byte {
	member := make([]byte, crc32.Size)
	for _, key := range slices.Sorted(maps.Keys(c)) {
		member = fmt.Appendf(member, "%s\t%s\n", key, c[key])
	}
	binary.LittleEndian.PutUint32(member, crc32.ChecksumIEEE(member[crc32.Size:]))
	return member
}

func (c carry) add(e entry, root string) error {
	e.Dir = portable(e.Dir, root)
	text, err := json.Marshal(e)
	c[e.Path] = string(text)
	return err
}

// anchors are the variables that name the folders in which the go command keeps packages.
var anchors = []string{"GOMODCACHE", "GOROOT"}

// portable names dir so that it holds on another machine: under -trimpath,
// checkouts in different places share their archives.
func portable(dir, root string) string {
	for _, name := range anchors {
		if rel, err := filepath.Rel(os.Getenv(name), dir); err == nil && filepath.IsLocal(rel) {
			return "$" + name + "/" + filepath.ToSlash(rel)
		}
	}
	if rel, err := filepath.Rel(root, dir); err == nil {
		return "./" + filepath.ToSlash(rel)
	}
	return dir
}

func local(dir, root string) string {
	for _, name := range anchors {
		if rel, ok := strings.CutPrefix(dir, "$"+name+"/"); ok {
			return filepath.Join(os.Getenv(name), rel)
		}
	}
	return workspace.Abs(root, dir)
}

// units returns the packages by import path. open gives the archive of one, or nil.
func (c carry) units(root string, open func(*entry) (*object.Archive, error)) (map[string]*program.Unit, error) {
	units, imports := map[string]*program.Unit{}, map[*program.Unit][]string{}
	for key, text := range c {
		if text == "" {
			continue
		}
		e := new(entry)
		if err := json.Unmarshal([]byte(text), e); err != nil {
			return nil, err
		}
		e.Dir = local(e.Dir, root)
		u := &program.Unit{Package: e.Package, ID: key, Directives: e.Directives != "", NotInlinable: e.NotInlinable}
		u.Archive = sync.OnceValues(func() (*object.Archive, error) { return open(e) })
		for _, base := range e.Files {
			u.Source.Files = append(u.Source.Files, source.NewFile(filepath.Join(e.Dir, base), func() ([]byte, error) {
				if src, ok := e.Overlaid[base]; ok {
					return src, nil
				}
				return os.ReadFile(filepath.Join(e.Dir, base))
			}))
		}
		if e.HasEvidence {
			a, err := u.Archive()
			if err == nil {
				u.Evidence, err = output.Decode(a.Member(archive.Evidence))
			}
			if err != nil {
				return nil, fmt.Errorf("reading the import %s: %w: run go clean -cache", key, err)
			}
		}
		units[key], imports[u] = u, e.Imports
	}
	for u, paths := range imports {
		u.Imports = among(units, paths)
	}
	return units, nil
}

// among passes over "unsafe", which is not compiled.
func among(units map[string]*program.Unit, paths []string) (found []*program.Unit) {
	for _, path := range paths {
		if u := units[path]; u != nil {
			found = append(found, u)
		}
	}
	return found
}
