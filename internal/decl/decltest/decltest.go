// Package decltest gives tests the standard library as packages of decl, with no compiler.
package decltest

import (
	"go/build"
	"os"
	"path/filepath"

	"github.com/gcgate/gcgate/internal/decl"
)

// File is the path of the one file of the package "p".
const File = "/p.go"

// Load returns a package "p" with the source src. Its Import finds the standard library.
func Load(src string) *decl.Package {
	world := decl.NewWorld(build.Default.GOARCH)
	context := build.Default
	context.CgoEnabled = false
	packages := map[string]*decl.Package{}
	var load func(path string) *decl.Package
	load = func(path string) *decl.Package {
		if p, known := packages[path]; known {
			return p
		}
		packages[path] = nil
		for _, linkPath := range []string{path, "vendor/" + path} {
			found, err := context.ImportDir(filepath.Join(context.GOROOT, "src", linkPath), 0)
			if err != nil {
				continue
			}
			p := &decl.Package{World: world, LinkPath: linkPath, Std: true, Import: load, Lookup: load}
			for _, name := range found.GoFiles {
				name = filepath.Join(found.Dir, name)
				p.Files = append(p.Files, decl.File{Path: name, Read: func() ([]byte, error) { return os.ReadFile(name) }})
			}
			packages[path] = p
			break
		}
		return packages[path]
	}
	file := decl.File{Path: File, Read: func() ([]byte, error) { return []byte(src), nil }}
	packages["p"] = &decl.Package{World: world, LinkPath: "p", Import: load, Lookup: load, Files: []decl.File{file}}
	return packages["p"]
}
