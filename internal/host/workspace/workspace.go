// Package workspace finds the main modules, their packages and their policy.
// The wrapper is told none of this by the go command, and check uses the same
// answers so that both reach the same verdict.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/policy"
)

// A Module is a main module.
type Module struct{ Path, Dir string }

// A Workspace is where a go command runs.
type Workspace struct {
	// Cwd is the go command's folder, and Root that of go.work, else of go.mod, else Cwd.
	Cwd, Root string
	Modules   []Module
}

// Find returns the workspace of a go command that runs in the absolute folder cwd.
func Find(cwd string) (*Workspace, error) { return FindWith(cwd, os.Getenv("GOWORK")) }

// FindWith is Find for a go command whose GOWORK is work.
func FindWith(cwd, work string) (*Workspace, error) {
	if os.Getenv("GO111MODULE") == "off" {
		return nil, errors.New("GO111MODULE=off is not supported: without a main module, no directive would count")
	}
	w := &Workspace{Cwd: cwd, Root: cwd}
	if work == "" || work == "auto" {
		work = nearest(cwd, "", "go.work")
	}
	var dirs []string
	if work != "" && work != "off" {
		data, err := os.ReadFile(work)
		if err != nil {
			return nil, err
		}
		file, err := modfile.ParseWork(work, data, nil)
		if err != nil {
			return nil, err
		}
		w.Root = filepath.Dir(work)
		for _, use := range file.Use {
			dirs = append(dirs, Abs(w.Root, use.Path))
		}
	} else if mod := nearest(cwd, "", "go.mod"); mod != "" {
		w.Root = filepath.Dir(mod)
		dirs = []string{w.Root}
	}
	for _, dir := range dirs {
		data, err := os.ReadFile(filepath.Join(dir, "go.mod"))
		if err != nil {
			return nil, err
		}
		w.Modules = append(w.Modules, Module{modfile.ModulePath(data), dir})
	}
	return w, nil
}

// Abs resolves name against dir.
func Abs(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

// nearest looks for a file in dir and its parents, as far as stop.
func nearest(dir, stop, name string) string {
	for ; ; dir = filepath.Dir(dir) {
		if isFile(filepath.Join(dir, name)) {
			return filepath.Join(dir, name)
		}
		if dir == stop || dir == filepath.Dir(dir) {
			return ""
		}
	}
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.IsDir()
}

func (m Module) importPath(dir string) (string, bool) {
	rel, err := filepath.Rel(m.Dir, dir)
	if err != nil || !filepath.IsLocal(rel) {
		return "", false
	}
	if m.Path == "std" {
		return filepath.ToSlash(rel), true
	}
	return path.Join(m.Path, filepath.ToSlash(rel)), true
}

// DefaultPatterns returns "./..." or, in a folder of a workspace that is in no
// module and where the go command refuses that, the modules below it.
func (w *Workspace) DefaultPatterns() (patterns []string) {
	for _, m := range w.Modules {
		if _, inside := m.importPath(w.Cwd); inside {
			return []string{"./..."}
		}
		if rel, err := filepath.Rel(w.Cwd, m.Dir); err == nil && filepath.IsLocal(rel) {
			patterns = append(patterns, "./"+filepath.ToSlash(rel)+"/...")
		}
	}
	if patterns == nil {
		return []string{"./..."}
	}
	return patterns
}

// IsMain reports whether the package importPath, in dir, is part of a main module.
func (w *Workspace) IsMain(importPath, dir string) bool {
	if strings.TrimSuffix(importPath, "_test") == "command-line-arguments" {
		return true
	}
	for _, m := range w.Modules {
		// The folder decides, since -modfile can give the module another path.
		// Only vendor, or a module cache inside the checkout, holds other modules with no go.mod.
		if own, ok := m.importPath(dir); ok && (own == importPath || own+"_test" == importPath || !strings.Contains(own, "/vendor/") && !strings.Contains(own, "@")) {
			if mod := nearest(dir, m.Dir, "go.mod"); mod == "" || filepath.Dir(mod) == m.Dir {
				return true
			}
		}
	}
	return false
}

// Package describes a package, for judging. id may have the suffix of a variant.
func (w *Workspace) Package(id, linkPath, dir string, std bool) policy.Package {
	importPath, _, _ := strings.Cut(id, " [")
	return policy.Package{Path: importPath, LinkPath: linkPath, Dir: dir, Std: std, Main: w.IsMain(importPath, dir), Test: strings.HasSuffix(id, ".test]")}
}

// Locate returns the package importPath of a main module, or nil if there is none.
func (w *Workspace) Locate(importPath string) *policy.Package {
	for _, dir := range w.dirsOf(importPath) {
		if files, _ := goFiles(dir); len(files) > 0 && w.IsMain(importPath, dir) {
			return new(w.Package(importPath, importPath, dir, false))
		}
	}
	return nil
}

// Gone reports whether importPath would be in a main module, and is not there.
func (w *Workspace) Gone(importPath string) bool {
	dirs := w.dirsOf(importPath)
	for _, dir := range dirs {
		if files, _ := goFiles(dir); len(files) > 0 {
			return false
		}
	}
	return len(dirs) > 0
}

func (w *Workspace) dirsOf(importPath string) (dirs []string) {
	for _, m := range w.Modules {
		if rest, ok := strings.CutPrefix(importPath+"/", m.Path+"/"); ok {
			dirs = append(dirs, filepath.Join(m.Dir, filepath.FromSlash(rest)))
		}
	}
	return dirs
}

func isHidden(name string) bool { return name[0] == '.' || name[0] == '_' }

func goFiles(dir string) (files []string, err error) {
	entries, err := os.ReadDir(dir)
	return goFilesIn(dir, entries), err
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
	return walkFolders(dir, passedOver, func(dir string, entries []fs.DirEntry) error {
		files := goFilesIn(dir, entries)
		if len(files) == 0 {
			return nil
		}
		importPath, _ := m.importPath(dir)
		return visit(importPath, dir, files)
	})
}

// passedOver reports whether a "..." pattern stays out of a folder.
func passedOver(name string) bool { return isHidden(name) || name == "testdata" || name == "vendor" }

// walkFolders visits dir and the folders below it, but for other modules and those that skip accepts.
func walkFolders(dir string, skip func(name string) bool, visit func(dir string, entries []fs.DirEntry) error) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			return nil // The go command builds nothing from there either.
		}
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
		err := walkFolders(m.Dir, func(name string) bool { return found || name[0] == '.' || name == "vendor" }, func(dir string, entries []fs.DirEntry) error {
			found = found || slices.ContainsFunc(goFilesIn(dir, entries), func(name string) bool {
				src, _ := os.ReadFile(name) // A file that cannot be read cannot be compiled.
				return check.MayFollowCalls(src)
			})
			return nil
		})
		if err != nil {
			return false, err
		}
	}
	return found, nil
}
