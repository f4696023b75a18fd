package toolexec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/archive"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/policy"
)

// A carry holds, by import path, what a package and all below it have exported.
// A compile sees only its direct imports, so each passes on what it was given.
type carry map[string]exported

type exported struct {
	linkPath, dir string
	traits        string
	facts         []byte
}

// The letters of exported.traits.
const (
	traitMain       = "m"
	traitStd        = "s"
	traitDirectives = "d"
)

// coverageMark is the key, of no package, that says that one below was built with -cover.
const coverageMark = "-cover"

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

func (c carry) merge(member []byte) error {
	if member == nil {
		return nil
	}
	if len(member) < crc32.Size || binary.LittleEndian.Uint32(member) != crc32.ChecksumIEEE(member[crc32.Size:]) {
		return facts.ErrCorrupt
	}
	for rest := member[crc32.Size:]; len(rest) > 0; {
		var fields [5][]byte
		for i := range fields {
			size, n := binary.Uvarint(rest)
			if n <= 0 || size > uint64(len(rest)-n) {
				return facts.ErrCorrupt
			}
			fields[i], rest = rest[n:n+int(size)], rest[n+int(size):]
		}
		if _, seen := c[string(fields[0])]; !seen {
			c[string(fields[0])] = exported{string(fields[1]), string(fields[2]), string(fields[3]), bytes.Clone(fields[4])}
		}
	}
	return nil
}

func (c carry) encode() []byte {
	member := make([]byte, crc32.Size)
	for _, path := range slices.Sorted(maps.Keys(c)) {
		e := c[path]
		for _, field := range [][]byte{[]byte(path), []byte(e.linkPath), []byte(e.dir), []byte(e.traits), e.facts} {
			member = append(binary.AppendUvarint(member, uint64(len(field))), field...)
		}
	}
	binary.LittleEndian.PutUint32(member, crc32.ChecksumIEEE(member[crc32.Size:]))
	return member
}

// add exports pkg. Under -trimpath checkouts share archives, so a folder that
// moves with the checkout is kept relative to root.
func (c carry) add(u *policy.Unit, pkg *facts.Package, root string) {
	e := exported{linkPath: u.LinkPath, dir: u.Dir, facts: pkg.Encode()}
	if rel, err := filepath.Rel(root, u.Dir); err == nil && !u.Std && !strings.Contains(rel, "@") {
		e.dir = rel
	}
	for _, t := range []struct {
		set    bool
		letter string
	}{{u.Main, traitMain}, {u.Std, traitStd}, {u.Directives, traitDirectives}} {
		if t.set {
			e.traits += t.letter
		}
	}
	c[u.Path] = e
}

func (c carry) units(root string) (units []*policy.Unit) {
	for _, path := range slices.Sorted(maps.Keys(c)) {
		if path == coverageMark {
			continue
		}
		e := c[path]
		units = append(units, &policy.Unit{
			ID: path, Path: path, LinkPath: e.linkPath, Dir: workspace.Abs(root, e.dir),
			Main: strings.Contains(e.traits, traitMain), Std: strings.Contains(e.traits, traitStd),
			Directives: strings.Contains(e.traits, traitDirectives),
			Load:       sync.OnceValues(func() (*facts.Package, error) { return facts.Decode(e.facts) }),
		})
	}
	return units
}
