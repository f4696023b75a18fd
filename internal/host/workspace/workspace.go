// Package workspace finds the main modules, their packages and their policies.
//
// The go command tells a -toolexec wrapper none of this, and asking it from every
// compile would be too slow. So this package reads go.work, go.mod and the folders
// itself, by the go command's rules. The driver uses the same answers, so that
// both hosts reach the same verdict.
//
// A [Catalog] goes further, and knows packages and functions that are not in the
// build. That is how a misspelt name in a policy is told from one that is only
// compiled for another platform.
package workspace

import (
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"

	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/policy"
)

// A Module is a main module.
type Module struct{ Path, Dir string }

// A Workspace is where a go command runs.
type Workspace struct {
	// Cwd is the go command's folder, and Root that of go.work, else of go.mod, else Cwd.
	Cwd, Root string
	Modules   []Module
	// Folders returns the folders of the main modules that "..." reaches. It reads them once.
	Folders func() ([]Folder, error)
	// ReadFile is how a Catalog reads source. A host may replace it.
	ReadFile func(name string) ([]byte, error)

	moduleDirs []string
}

// Find returns the workspace of a go command that runs in the absolute folder cwd.
// work, if it is not empty, takes the place of $GOWORK.
func Find(cwd, work string) (*Workspace, error) {
	if os.Getenv("GO111MODULE") == "off" {
		return nil, errors.New("GO111MODULE=off is not supported: without a main module, no directive would count")
	}
	w := &Workspace{Cwd: cwd, Root: cwd, ReadFile: os.ReadFile}
	if work = cmp.Or(work, os.Getenv("GOWORK")); work == "" || work == "auto" {
		work = nearest(cwd, "", "go.work")
	}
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
			w.moduleDirs = append(w.moduleDirs, host.Abs(w.Root, use.Path))
		}
	} else if mod := nearest(cwd, "", "go.mod"); mod != "" {
		w.Root = filepath.Dir(mod)
		w.moduleDirs = []string{w.Root}
	}
	for _, dir := range w.moduleDirs {
		data, err := os.ReadFile(filepath.Join(dir, "go.mod"))
		if err != nil {
			return nil, err
		}
		w.Modules = append(w.Modules, Module{modfile.ModulePath(data), dir})
	}
	w.Folders = sync.OnceValues(func() ([]Folder, error) { return walk(skippedByWildcard, w.moduleDirs...) })
	return w, nil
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

// importPath returns the import path that a package in dir has in m, and reports whether dir is in m's folder.
func (m Module) importPath(dir string) (string, bool) {
	rel, ok := host.Within(m.Dir, dir)
	if m.Path == "std" {
		return filepath.ToSlash(rel), ok
	}
	return path.Join(m.Path, filepath.ToSlash(rel)), ok
}

// DefaultPatterns returns "./..." or, in a folder of a workspace that is in no
// module and where the go command refuses that, the modules below it.
func (w *Workspace) DefaultPatterns() (patterns []string) {
	for _, m := range w.Modules {
		if _, inside := m.importPath(w.Cwd); inside {
			return []string{"./..."}
		}
		if rel, ok := host.Within(w.Cwd, m.Dir); ok {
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
		own, ok := m.importPath(dir)
		if !ok {
			continue
		}
		// A vendor folder, or a module cache inside the checkout, can hold other modules that have no go.mod.
		foreign := strings.Contains(own, "/vendor/") || strings.Contains(own, "@")
		if foreign && own != importPath && own+"_test" != importPath {
			continue
		}
		if mod := nearest(dir, m.Dir, "go.mod"); mod == "" || filepath.Dir(mod) == m.Dir {
			return true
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
		if hasGoFiles(dir) && w.IsMain(importPath, dir) {
			return new(w.Package(importPath, importPath, dir, false))
		}
	}
	return nil
}

// Gone reports whether importPath would be in a main module, and is not there.
func (w *Workspace) Gone(importPath string) bool {
	dirs := w.dirsOf(importPath)
	return len(dirs) > 0 && !slices.ContainsFunc(dirs, hasGoFiles)
}

// dirsOf returns the folders in which the main modules would have the package
// importPath. There are several if the path of one module starts with another's.
func (w *Workspace) dirsOf(importPath string) (dirs []string) {
	for _, m := range w.Modules {
		if rest, ok := strings.CutPrefix(importPath+"/", m.Path+"/"); ok {
			dirs = append(dirs, filepath.Join(m.Dir, filepath.FromSlash(rest)))
		}
	}
	return dirs
}
