package workspace

import (
	"bytes"
	"encoding/json"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/module"

	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// This file makes a Catalog a check.Library.

// Importable implements check.Library. It starts with the package that has just that path.
func (c *Catalog) Importable(prefix string) iter.Seq[policy.Package] {
	return func(yield func(policy.Package) bool) {
		std := Module{"std", filepath.Join(c.goroot, "src")}
		host, _, isPath := strings.Cut(prefix, "/")
		mayBeStd := c.goroot != "" && (!isPath || !strings.Contains(host, "."))
		if u := c.w.Locate(prefix); u != nil && !yield(*u) {
			return
		}
		if dir := filepath.Join(std.Dir, prefix); mayBeStd && prefix != "" && spelledAsOnDisk(std.Dir, dir) {
			if files, _ := goFiles(dir); len(files) > 0 && !yield(policy.Package{Path: prefix, Dir: dir, Std: true}) {
				return
			}
		}
		each := func(modules ...Module) bool {
			for _, m := range modules {
				if !isPath || m == std || m.Path == "" || strings.HasPrefix(prefix, m.Path) || strings.HasPrefix(m.Path, prefix) {
					if slices.ContainsFunc(c.packagesOf(m), func(u policy.Package) bool { return !yield(u) }) {
						return false
					}
				}
			}
			return true
		}
		_ = each(c.w.Modules...) && (!mayBeStd || each(std)) && each(c.dependencies()...)
	}
}

// MainPackages implements check.Library.
func (c *Catalog) MainPackages() iter.Seq[policy.Package] {
	var packages []policy.Package
	for _, m := range c.w.Modules {
		packages = append(packages, c.packagesOf(m)...)
	}
	return slices.Values(packages)
}

func (c *Catalog) packagesOf(m Module) []policy.Package {
	if m.Dir == "" {
		return []policy.Package{{Path: m.Path}}
	}
	if _, known := c.modules[m]; !known {
		c.modules[m] = nil
		// A folder that cannot be read holds nothing that could be imported.
		_ = m.walk(m.Dir, func(importPath, dir string, _ []string) error {
			c.modules[m] = append(c.modules[m], policy.Package{Path: importPath, Dir: dir})
			return nil
		})
	}
	return c.modules[m]
}

// listDependencies returns the other modules of the build list. It downloads none.
func (c *Catalog) listDependencies() (modules []Module) {
	if vendor := filepath.Join(c.w.Root, "vendor"); isFile(filepath.Join(vendor, "modules.txt")) {
		modules = append(modules, Module{Dir: vendor})
	}
	cmd := exec.CommandContext(c.ctx, c.goCmd, slices.Concat([]string{"list", "-m", "-e", "-json=Path,Dir,Main"}, c.flags, []string{"-mod=readonly", "all"})...)
	cmd.Dir = c.w.Cwd
	cmd.Env = append(cmd.Environ(), "GOPROXY=off", "GOTOOLCHAIN=local")
	// What it cannot list offline counts as outside the build list, and needs its full path.
	out, _ := cmd.Output()
	for dec := json.NewDecoder(bytes.NewReader(out)); ; {
		var listed struct {
			Module
			Main bool
		}
		if dec.Decode(&listed) != nil {
			return modules
		}
		if !listed.Main {
			modules = append(modules, listed.Module)
		}
	}
}

// Outlines implements check.Library.
func (c *Catalog) Outlines(u policy.Package, wanted func(src []byte) bool) iter.Seq[*source.Parsed] {
	return func(yield func(*source.Parsed) bool) {
		files, _ := c.filesIn(u.Dir)
		for _, f := range files {
			if wanted(f.text()) && !yield(f.outline()) {
				return
			}
		}
	}
}

// Vacant implements check.Library.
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

func (c *Catalog) filesIn(dir string) ([]sourceFile, error) {
	if files, known := c.sources[dir]; known {
		return files, nil
	}
	names, err := goFiles(dir)
	for _, name := range names {
		text := sync.OnceValue(func() []byte {
			src, _ := os.ReadFile(name) // A file that cannot be read declares nothing that could be compiled.
			return src
		})
		c.sources[dir] = append(c.sources[dir], sourceFile{text, sync.OnceValue(func() *source.Parsed { return source.Outline(filepath.Base(name), text()) })})
	}
	return c.sources[dir], err
}
