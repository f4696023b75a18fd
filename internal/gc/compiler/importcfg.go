package compiler

import (
	"os"
	"strings"
)

// Imports returns the link paths and the archives of the package's direct imports.
func (c *Call) Imports() (paths, archives []string, err error) {
	name := c.Value("importcfg")
	if name == "" {
		return nil, nil, nil
	}
	data, err := os.ReadFile(name)
	for line := range strings.Lines(string(data)) {
		if entry, ok := strings.CutPrefix(line, "packagefile "); ok {
			path, file, _ := strings.Cut(strings.TrimSpace(entry), "=")
			paths, archives = append(paths, path), append(archives, file)
		}
	}
	return paths, archives, err
}
