package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/judge"
	"github.com/gcgate/gcgate/policy"
)

// This file walks the folders of a module by the rules of the go command.

// isHidden reports whether the go command ignores a file or folder because of its name.
func isHidden(name string) bool { return name[0] == '.' || name[0] == '_' }

// A Folder is a folder of a module.
type Folder struct {
	Dir string
	// GoFiles are the paths of its Go files, whatever their build constraints.
	GoFiles []string
	entries []fs.DirEntry
}

func readFolder(dir string) (f Folder, err error) {
	f.Dir = dir
	f.entries, err = os.ReadDir(dir)
	for _, e := range f.entries {
		if name := e.Name(); !e.IsDir() && strings.HasSuffix(name, ".go") && !isHidden(name) {
			f.GoFiles = append(f.GoFiles, filepath.Join(dir, name))
		}
	}
	return f, err
}

// hasGoFiles reports whether dir is a package. A folder that cannot be read is
// not one, to the go command either.
func hasGoFiles(dir string) bool {
	f, _ := readFolder(dir)
	return f.GoFiles != nil
}

// skippedByWildcard reports whether a "..." pattern stays out of a folder.
func skippedByWildcard(name string) bool {
	return isHidden(name) || name == "testdata" || name == "vendor"
}

// walk returns dirs and the folders below them. It stays out of other modules,
// and out of the folders whose names skip accepts.
func walk(skip func(name string) bool, dirs ...string) (folders []Folder, err error) {
	dirs = slices.Clone(dirs)
	for i := 0; i < len(dirs); i++ {
		f, err := readFolder(dirs[i])
		// The go command builds nothing from a folder that is missing or closed either.
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return nil, fmt.Errorf("looking for packages: %w", err)
		}
		folders = append(folders, f)
		for _, e := range f.entries {
			if e.IsDir() && !skip(e.Name()) && !isFile(filepath.Join(f.Dir, e.Name(), "go.mod")) {
				dirs = append(dirs, filepath.Join(f.Dir, e.Name()))
			}
		}
	}
	return folders, nil
}

// packages returns the packages of m in and below dir, as a "..." pattern does.
func (m Module) packages(dir string) (packages []policy.Package, err error) {
	folders, err := walk(skippedByWildcard, dir)
	for _, f := range folders {
		if importPath, _ := m.importPath(f.Dir); f.GoFiles != nil {
			packages = append(packages, policy.Package{Path: importPath, Dir: f.Dir})
		}
	}
	return packages, err
}

// MayFollowCalls reports whether a file of a main module may hold a directive that
// reads the code of callees. A build can name or import a package in testdata too.
func (w *Workspace) MayFollowCalls() (bool, error) {
	folders, err := walk(func(name string) bool { return name[0] == '.' || name == "vendor" }, w.moduleDirs...)
	for _, f := range folders {
		for _, name := range f.GoFiles {
			// A file that cannot be read cannot be compiled.
			if src, _ := os.ReadFile(name); judge.MayFollowCalls(src) {
				return true, nil
			}
		}
	}
	return false, err
}
