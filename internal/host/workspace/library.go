package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/module"

	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// This file makes a Catalog a audit.Library.

// Importable implements audit.Library. Callers mostly stop at the first match, so
// it yields what is cheap to find first: the package whose path is prefix, then the
// main modules, the standard library, and the dependencies.
func (c *Catalog) Importable(prefix string) iter.Seq[policy.Package] {
	return func(yield func(policy.Package) bool) {
		std := Module{"std", filepath.Join(c.goroot, "src")}
		first, _, isPath := strings.Cut(prefix, "/")
		mayBeStd := c.goroot != "" && (!isPath || !strings.Contains(first, "."))
		if u := c.w.Locate(prefix); u != nil && !yield(*u) {
			return
		}
		if dir := filepath.Join(std.Dir, prefix); mayBeStd && prefix != "" && spelledAsOnDisk(std.Dir, dir) {
			if hasGoFiles(dir) && !yield(policy.Package{Path: prefix, Dir: dir, Std: true}) {
				return
			}
		}
		// each yields the packages of the modules that prefix can lead into, and reports whether to go on.
		each := func(modules ...Module) bool {
			for _, m := range modules {
				related := !isPath || m == std || m.Path == "" || strings.HasPrefix(prefix, m.Path) || strings.HasPrefix(m.Path, prefix)
				if related && slices.ContainsFunc(c.packagesOf(m), func(u policy.Package) bool { return !yield(u) }) {
					return false
				}
			}
			return true
		}
		// Listing the dependencies runs the go command, so they come last.
		if each(c.w.Modules...) && (!mayBeStd || each(std)) {
			each(c.dependencies()...)
		}
	}
}

// MainPackages implements audit.Library.
func (c *Catalog) MainPackages() iter.Seq[policy.Package] {
	var packages []policy.Package
	for _, m := range c.w.Modules {
		packages = append(packages, c.packagesOf(m)...)
	}
	return slices.Values(packages)
}

// packagesOf returns the packages of a module. One that has not been downloaded
// gives a single package without a folder, whose functions are unknown.
func (c *Catalog) packagesOf(m Module) []policy.Package {
	if m.Dir == "" {
		return []policy.Package{{Path: m.Path}}
	}
	if _, known := c.modules[m]; !known {
		c.modules[m] = nil
		c.fail(m.walk(m.Dir, func(importPath, dir string, _ []string) error {
			c.modules[m] = append(c.modules[m], policy.Package{Path: importPath, Dir: dir})
			return nil
		}))
	}
	return c.modules[m]
}

// listDependencies returns the other modules of the build list. It downloads none.
func (c *Catalog) listDependencies() (modules []Module) {
	if vendor := filepath.Join(c.w.Root, "vendor"); isFile(filepath.Join(vendor, "modules.txt")) {
		modules = append(modules, Module{Dir: vendor})
	}
	if len(c.w.Modules) == 0 {
		return modules // Outside a module there is no build list.
	}
	type listed struct {
		Module
		Main bool
	}
	// With -e, a module that is not on disk is listed without a folder, and is no error.
	offline := []string{"GOPROXY=off", "GOTOOLCHAIN=local"}
	all, err := goList[listed](c, offline, []string{"-m", "-e", "-json=Path,Dir,Main"}, "-mod=readonly", "all")
	if err != nil {
		// Without the list, a misspelt callee would look like one in a module that is not required.
		c.fail(fmt.Errorf("listing the dependencies, to check the names of callees: go list -m all: %w", err))
	}
	for _, l := range all {
		if !l.Main {
			modules = append(modules, l.Module)
		}
	}
	return modules
}

// fail records err for Err, unless it only says that a file or folder is not there.
func (c *Catalog) fail(err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Op == "open" && errors.Is(err, fs.ErrNotExist) {
		return
	}
	c.err = cmp.Or(c.err, err)
}

// Outlines implements audit.Library.
func (c *Catalog) Outlines(u policy.Package, wanted func(src []byte) bool) iter.Seq[*source.Parsed] {
	return func(yield func(*source.Parsed) bool) {
		files, err := c.filesIn(u.Dir)
		c.fail(err)
		for _, f := range files {
			if wanted(f.text()) && !yield(f.outline()) {
				return
			}
		}
	}
}

// Vacant implements audit.Library.
func (c *Catalog) Vacant(importPath string) (policy.Package, bool) {
	if !c.w.Gone(importPath) || lastIsVersion(importPath) {
		return policy.Package{}, false
	}
	return policy.Package{Path: importPath, LinkPath: importPath, Dir: c.w.dirsOf(importPath)[0], Main: true}, true
}

// lastIsVersion reports whether a path such as "m/v2" is that of another major version.
func lastIsVersion(importPath string) bool {
	_, major, _ := module.SplitPathVersion(importPath)
	return major != ""
}

// A sourceFile is read and parsed when it is first needed.
type sourceFile struct {
	text    func() []byte
	outline func() *source.Parsed
}

// filesIn returns the Go files of a folder, whatever their build constraints.
func (c *Catalog) filesIn(dir string) ([]sourceFile, error) {
	if files, known := c.sources[dir]; known {
		return files, nil
	}
	names, err := goFiles(dir)
	for _, name := range names {
		text := sync.OnceValue(func() []byte {
			src, err := os.ReadFile(name)
			c.fail(err)
			return src
		})
		outline := sync.OnceValue(func() *source.Parsed { return source.Outline(filepath.Base(name), text()) })
		c.sources[dir] = append(c.sources[dir], sourceFile{text, outline})
	}
	return c.sources[dir], err
}
