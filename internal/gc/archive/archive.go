// Package archive reads and extends the ar files that hold compiled packages.
//
// Such a file is a list of members, each behind a header with its name and size:
// the export data, the compiler's object, and an object for each assembly file.
// A file can run to many megabytes of which a check needs little, so it is mapped
// into memory where the system allows.
package archive

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Member names. The linker skips a member whose name is shorter than 16 bytes
// and does not end in ".o" or ".syso".
const (
	Object   = "_go_.o"
	Evidence = "gcgate.evidence"
	Manifest = "gcgate.imports"
)

const (
	magic      = "!<arch>\n"
	headerSize = 60
)

var errDamaged = errors.New("the archive is truncated or damaged")

// A File is an open archive.
type File struct {
	members map[string][]byte
	release func()
}

// Open maps the archive name into memory.
func Open(name string) (*File, error) {
	data, release, err := load(name)
	if err != nil {
		return nil, err
	}
	members, err := Parse(data)
	if err != nil {
		release()
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &File{members, release}, nil
}

// Member returns the contents of a member, or nil. They are valid until Close.
func (f *File) Member(name string) []byte { return f.members[name] }

// Others returns the members but one, in the order of their names.
func (f *File) Others(except string) (members [][]byte) {
	for _, name := range slices.Sorted(maps.Keys(f.members)) {
		if name != except {
			members = append(members, f.members[name])
		}
	}
	return members
}

// Close releases the archive.
func (f *File) Close() { f.release() }

// Parse returns the members of an archive by name.
func Parse(data []byte) (map[string][]byte, error) {
	rest, ok := bytes.CutPrefix(data, []byte(magic))
	if !ok {
		return nil, errDamaged
	}
	members := map[string][]byte{}
	for len(rest) > 0 {
		if len(rest) < headerSize || string(rest[headerSize-2:headerSize]) != "`\n" {
			return nil, errDamaged
		}
		name := strings.TrimRight(string(rest[:16]), " ")
		size, err := strconv.Atoi(strings.TrimSpace(string(rest[48:58])))
		rest = rest[headerSize:]
		if err != nil || size < 0 || size > len(rest) {
			return nil, errDamaged
		}
		// Names are cut to 16 bytes, so the objects of two files can share one.
		for members[name] != nil {
			name += "'"
		}
		members[name] = rest[:size:size]
		rest = rest[min(size+size&1, len(rest)):]
	}
	return members, nil
}

// Append adds a member to the archive name.
func Append(name, member string, data []byte) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	header := fmt.Appendf(nil, "%-16s%-12d%-6d%-6d%-8o%-10d`\n", member, 0, 0, 0, 0o644, len(data))
	for _, part := range [][]byte{header, data, make([]byte, len(data)&1)} {
		if _, err = f.Write(part); err != nil {
			break
		}
	}
	return errors.Join(err, f.Close())
}
