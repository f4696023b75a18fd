package object

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/gcgate/gcgate/internal/gc/archive"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// This file finds data by the names of its symbols alone, so any format will do.
// Names stand one after another, with nothing to show where one ends.

// Implementers returns the types that the code converts to an interface, both spelt as in symbols.
func (a *Archive) Implementers(iface string) (types []string) {
	const longest = 1 << 10
	for i, rest := range bytes.Split(a.Member(archive.Object), []byte("go:itab.")) {
		if typ, _, found := bytes.Cut(rest[:min(len(rest), longest)], []byte(","+iface)); found && i > 0 && !bytes.Contains(typ, []byte(":")) {
			types = append(types, string(typ))
		}
	}
	return types
}

// A Dictionary is what generic code is told of one of its instances.
type Dictionary struct {
	// Name is "F[A]", "T[A]" for the methods of a type, or "(*T[A]).M[B]".
	Name string
	// before ends in the path of its package.
	before string
}

// IsIn reports whether d is of a function or type of a package.
func (d Dictionary) IsIn(linkPath string) bool {
	return strings.HasSuffix(d.before+".", sym.Join(linkPath, ""))
}

var toTypeArgs = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\(\*|\)?\.)?[\pL\pN_]+\[`) })

// Dictionaries returns one for each instance that the code uses.
func (a *Archive) Dictionaries() (found []Dictionary) {
	const longestPath, longestName = 300, 4 << 10
	parts := bytes.Split(a.Member(archive.Object), []byte("..dict."))
	for i, part := range parts[1:] {
		text, end := string(part[:min(len(part), longestName)]), 0
		for end == 0 || end < len(text) && (text[end] == ')' || text[end] == '.') {
			start := toTypeArgs().FindString(text[end:])
			if start == "" {
				break
			}
			end += len(start) - 1
			end += sym.TypeArgsLen(text[end:])
		}
		if end > 0 {
			found = append(found, Dictionary{strings.Clone(text[:end]), string(parts[i][max(len(parts[i])-longestPath, 0):])})
		}
	}
	return found
}
