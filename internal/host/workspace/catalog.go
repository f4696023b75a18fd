package workspace

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A Catalog is the check.Catalog of a workspace. It reads the main modules
// from disk, and asks the go command about other packages.
type Catalog struct {
	ctx           context.Context
	w             *Workspace
	goroot, goCmd string
	flags         []string
	packages      map[catalogQuery][]policy.Package
	sources       map[string][]sourceFile
	modules       map[Module][]policy.Package
	dependencies  func() []Module
}

type catalogQuery struct{ pattern, root string }

// Catalog returns the catalog of w. flags are the go command's that bear on
// where packages are, such as -modfile.
func (w *Workspace) Catalog(ctx context.Context, goroot string, flags []string) *Catalog {
	c := &Catalog{
		ctx: ctx, w: w, goroot: goroot, goCmd: goCommand(goroot), flags: flags,
		packages: map[catalogQuery][]policy.Package{}, sources: map[string][]sourceFile{}, modules: map[Module][]policy.Package{},
	}
	c.dependencies = sync.OnceValue(c.listDependencies)
	return c
}

// goCommand returns the go command that is running the build.
func goCommand(goroot string) string {
	if path, err := exec.LookPath(filepath.Join(goroot, "bin", "go")); err == nil && filepath.IsAbs(path) {
		return path
	}
	return "go"
}

// Packages implements check.Catalog.
func (c *Catalog) Packages(pattern policy.Pattern, root string) ([]policy.Package, error) {
	query := catalogQuery{pattern.Text, root}
	units, known := c.packages[query]
	var err error
	if !known {
		units, err = c.find(pattern, root)
		c.packages[query] = units
	}
	return units, err
}

func (c *Catalog) find(pattern policy.Pattern, root string) ([]policy.Package, error) {
	switch {
	case pattern.Relative && pattern.Wild():
		return c.below(filepath.Join(root, pattern.Base()))
	case pattern.Relative:
		dir := filepath.Join(root, pattern.Text)
		if files, _ := goFiles(dir); len(files) == 0 || !spelledAsOnDisk(root, dir) {
			return nil, nil
		}
		for _, m := range c.w.Modules {
			if importPath, ok := m.importPath(dir); ok && c.w.IsMain(importPath, dir) {
				return []policy.Package{c.w.Package(importPath, importPath, dir, false)}, nil
			}
		}
		return []policy.Package{{Dir: dir}}, nil
	}
	if u := c.w.Locate(pattern.Text); u != nil && spelledAsOnDisk(c.w.Root, u.Dir) {
		return []policy.Package{*u}, nil
	} else if u != nil {
		return nil, nil
	}
	units, err := c.list(pattern.Text)
	if err != nil || !pattern.Wild() {
		return units, err
	}
	// The go command's wildcard passes over a package that build constraints leave out.
	for _, dir := range c.w.dirsOf(pattern.Base()) {
		own, err := c.below(dir)
		if err != nil {
			return nil, err
		}
		units = append(units, own...)
	}
	return units, nil
}

// spelledAsOnDisk reports whether the part of dir below root has the letter case
// of the folders. Where the file system ignores case, a pattern that does not
// would find its package and yet never match it in a build.
func spelledAsOnDisk(root, dir string) bool {
	for ; strings.HasPrefix(dir, root+string(filepath.Separator)); dir = filepath.Dir(dir) {
		entries, err := os.ReadDir(filepath.Dir(dir))
		if err == nil && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == filepath.Base(dir) }) {
			return false
		}
	}
	return true
}

func (c *Catalog) below(dir string) (units []policy.Package, err error) {
	for _, m := range c.w.Modules {
		start := dir
		if _, inside := m.importPath(dir); !inside {
			start = m.Dir
		} else if !spelledAsOnDisk(m.Dir, dir) {
			continue
		}
		err := m.walk(start, func(importPath, dir string, _ []string) error {
			units = append(units, c.w.Package(importPath, importPath, dir, false))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return units, nil
}

func (c *Catalog) list(pattern string) (units []policy.Package, err error) {
	args := append([]string{"list", "-e", "-find", "-toolexec=", "-buildvcs=false", "-json=Standard,ImportPath,Dir"}, c.flags...)
	cmd := exec.CommandContext(c.ctx, c.goCmd, append(args, pattern)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = c.w.Cwd, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list %s: %w: %s", pattern, err, bytes.TrimSpace(stderr.Bytes()))
	}
	for dec := json.NewDecoder(bytes.NewReader(out)); dec.More(); {
		var listed struct {
			ImportPath, Dir string
			Standard        bool
		}
		if err := dec.Decode(&listed); err != nil {
			return nil, fmt.Errorf("go list %s: %w", pattern, err)
		}
		if files, _ := goFiles(listed.Dir); len(files) > 0 {
			units = append(units, c.w.Package(listed.ImportPath, listed.ImportPath, listed.Dir, listed.Standard))
		}
	}
	return units, nil
}

// Decls implements check.Catalog.
func (c *Catalog) Decls(u policy.Package, needle string) (decls []*source.Func, err error) {
	if _, err := c.filesIn(u.Dir); err != nil {
		return nil, err
	}
	parsed := slices.Collect(c.Outlines(u, func(src []byte) bool { return bytes.Contains(src, []byte(needle)) }))
	source.ResolveAliases(parsed)
	for _, f := range parsed {
		decls = append(decls, f.Funcs...)
	}
	return decls, nil
}
