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
)

// This file walks the folders of a module by the rules of the go command.

// isHidden reports whether the go command ignores a file or folder because of its name.
func isHidden(name string) bool { return name[0] == '.' || name[0] == '_' }

// goFiles returns the paths of the Go files in dir, whatever their build constraints.
func goFiles(dir string) (files []string, err error) {
	entries, err := os.ReadDir(dir)
	return goFilesIn(dir, entries), err
}

// hasGoFiles reports whether dir is a package. A folder that cannot be read is
// not one, to the go command either.
func hasGoFiles(dir string) bool {
	files, _ := goFiles(dir)
	return len(files) > 0
}

func goFilesIn(dir string, entries []fs.DirEntry) (files []string) {
	for _, e := range entries {
		if name := e.Name(); !e.IsDir() && strings.HasSuffix(name, ".go") && !isHidden(name) {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files
}

// walk visits the packages of m in and below dir, as a "..." pattern does.
func (m Module) walk(dir string, visit func(importPath, dir string, files []string) error) error {
	return walkFolders(dir, skippedByWildcard, func(dir string, entries []fs.DirEntry) error {
		files := goFilesIn(dir, entries)
		if len(files) == 0 {
			return nil
		}
		importPath, _ := m.importPath(dir)
		return visit(importPath, dir, files)
	})
}

// skippedByWildcard reports whether a "..." pattern stays out of a folder.
func skippedByWildcard(name string) bool {
	return isHidden(name) || name == "testdata" || name == "vendor"
}

// walkFolders visits dir and the folders below it. It stays out of other modules,
// and out of the folders whose names skip accepts.
func walkFolders(dir string, skip func(name string) bool, visit func(dir string, entries []fs.DirEntry) error) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil // The go command builds nothing from there either.
	} else if err != nil {
		return fmt.Errorf("looking for packages: %w", err)
	}
	if err := visit(dir, entries); err != nil {
		return err
	}
	for _, e := range entries {
		name := e.Name()
		if !e.IsDir() || skip(name) || isFile(filepath.Join(dir, name, "go.mod")) {
			continue
		}
		if err := walkFolders(filepath.Join(dir, name), skip, visit); err != nil {
			return err
		}
	}
	return nil
}

// AnyPackage reports whether accept takes a package of a main module, given its folder and Go files.
func (w *Workspace) AnyPackage(accept func(dir string, files []string) bool) (bool, error) {
	for _, m := range w.Modules {
		err := m.walk(m.Dir, func(_, dir string, files []string) error {
			if accept(dir, files) {
				return fs.SkipAll
			}
			return nil
		})
		if errors.Is(err, fs.SkipAll) {
			return true, nil
		} else if err != nil {
			return false, err
		}
	}
	return false, nil
}

// MayFollowCalls reports whether a file of a main module may hold a directive that
// reads the code of callees. A build can name or import a package in testdata too.
func (w *Workspace) MayFollowCalls() (found bool, err error) {
	for _, m := range w.Modules {
		skip := func(name string) bool { return found || name[0] == '.' || name == "vendor" }
		err := walkFolders(m.Dir, skip, func(dir string, entries []fs.DirEntry) error {
			found = found || slices.ContainsFunc(goFilesIn(dir, entries), func(name string) bool {
				src, _ := os.ReadFile(name) // A file that cannot be read cannot be compiled.
				return judge.MayFollowCalls(src)
			})
			return nil
		})
		if err != nil {
			return false, err
		}
	}
	return found, nil
}
