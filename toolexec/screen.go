package toolexec

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/archive"
	"github.com/gcgate/gcgate/internal/objfile"
	"github.com/gcgate/gcgate/policy"
)

// NeedsCapture reports whether u, compiled plainly into the archive name, has
// to be compiled again with diagnostics to settle other packages' demands.
func NeedsCapture(name string, u *policy.Unit, d *policy.Demands) (bool, error) {
	if len(d.Packages) == 0 {
		return false, nil
	}
	// The object file does not name the runtime's functions.
	if u.Main && slices.Contains(d.Packages, "runtime") {
		return true, nil
	}
	file, err := archive.Open(name)
	if err != nil {
		return false, err
	}
	defer file.Close()
	screen := objfile.Screen{Defines: d.MustJudge, Calls: func(symbol string) bool { return u.Main && d.MustInline(symbol) }}
	for _, path := range d.Packages {
		screen.Prefixes = append(screen.Prefixes, []byte(unescapedPrefix(path)))
	}
	return screen.Picks(file.Member(archive.Object)), nil
}

// unescapedPrefix returns as much of a package's symbol prefix as is sure to
// stand unchanged: the linker escapes odd bytes, and dots after the last slash.
func unescapedPrefix(path string) string {
	lastElement := strings.LastIndexByte(path, '/') + 1
	for i := range len(path) {
		if c := path[i]; c <= ' ' || c >= 0x7f || c == '%' || c == '"' || c == '.' && i >= lastElement {
			return path[:i] + "%"
		}
	}
	return path + "."
}
