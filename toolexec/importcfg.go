package toolexec

import (
	"os"
	"strings"
)

// ImportPaths returns the link paths of the package's direct imports.
func (c *Compile) ImportPaths() (paths []string, err error) {
	name := c.value("importcfg")
	if name == "" {
		return nil, nil
	}
	data, err := os.ReadFile(name)
	for line := range strings.Lines(string(data)) {
		if entry, ok := strings.CutPrefix(line, "packagefile "); ok {
			path, _, _ := strings.Cut(entry, "=")
			paths = append(paths, path)
		}
	}
	return paths, err
}
