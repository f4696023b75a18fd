package driver

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// wrapperFor returns the executable to put in front of the compiles of packages.
//
// The go command passes long arguments in a file only to a program with the name
// of one of its tools (golang/go#70046), and Windows refuses a long command line.
// So for a package of many files, gcgate runs as "compile" from the folder temp.
func (s *Session) wrapperFor(packages []*Package, temp string) (string, error) {
	const long = 16_000
	hasLongArgs := func(p *Package) bool { return len(strings.Join(p.listed.files(), "")) > long }
	// Another wrapper could not take such a file, and has the same limit under go build.
	if len(s.toolexec) > 0 || !slices.ContainsFunc(packages, hasLongArgs) {
		return s.opts.Self, nil
	}
	name := filepath.Join(temp, "compile.exe")
	if _, err := os.Stat(name); err == nil || os.Link(s.opts.Self, name) == nil {
		return name, nil
	}
	// A hard link cannot lead to another volume, so copy the file.
	data, err := os.ReadFile(s.opts.Self)
	if err != nil {
		return "", err
	}
	return name, os.WriteFile(name, data, 0o777)
}
