package workspace

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A Catalog is the audit.Catalog of a workspace. It reads the main modules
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
	// err is the first error of a method that cannot return one.
	err error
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

// Err returns the first error that an iterator of c has met. The iterator has then
// yielded too little, so a verdict that relies on c must not be used.
func (c *Catalog) Err() error { return c.err }

// goCommand returns the go command that is running the build.
func goCommand(goroot string) string {
	if path, err := exec.LookPath(filepath.Join(goroot, "bin", "go")); err == nil && filepath.IsAbs(path) {
		return path
	}
	return "go"
}

// Packages implements audit.Catalog.
func (c *Catalog) Packages(pattern policy.Pattern, root string) ([]policy.Package, error) {
	query := catalogQuery{pattern.Text, root}
	packages, known := c.packages[query]
	var err error
	if !known {
		packages, err = c.find(pattern, root)
		c.packages[query] = packages
	}
	return packages, err
}

// find looks for the packages of a pattern on disk where it can, since the go command is slow to start.
func (c *Catalog) find(pattern policy.Pattern, root string) ([]policy.Package, error) {
	switch {
	case pattern.Relative && pattern.Wild():
		return c.below(filepath.Join(root, pattern.Base()))
	case pattern.Relative:
		dir := filepath.Join(root, pattern.Text)
		if !hasGoFiles(dir) || !spelledAsOnDisk(root, dir) {
			return nil, nil
		}
		for _, m := range c.w.Modules {
			if importPath, ok := m.importPath(dir); ok && c.w.IsMain(importPath, dir) {
				return []policy.Package{c.w.Package(importPath, importPath, dir, false)}, nil
			}
		}
		return []policy.Package{{Dir: dir}}, nil
	}
	if pkg := c.w.Locate(pattern.Text); pkg != nil {
		if !spelledAsOnDisk(c.w.Root, pkg.Dir) {
			return nil, nil
		}
		return []policy.Package{*pkg}, nil
	}
	packages, err := c.list(pattern.Text)
	if err != nil || !pattern.Wild() {
		return packages, err
	}
	// The go command's wildcard passes over a package that build constraints leave out.
	for _, dir := range c.w.dirsOf(pattern.Base()) {
		own, err := c.below(dir)
		if err != nil {
			return nil, err
		}
		packages = append(packages, own...)
	}
	return packages, nil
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

// below returns at least the packages of the main modules that are in or below dir.
func (c *Catalog) below(dir string) (packages []policy.Package, err error) {
	for _, m := range c.w.Modules {
		start := dir
		if _, inside := m.importPath(dir); !inside {
			start = m.Dir
		} else if !spelledAsOnDisk(m.Dir, dir) {
			continue
		}
		err := m.walk(start, func(importPath, dir string, _ []string) error {
			packages = append(packages, c.w.Package(importPath, importPath, dir, false))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return packages, nil
}

// list asks the go command for the packages of a pattern.
func (c *Catalog) list(pattern string) (packages []policy.Package, err error) {
	type listed struct {
		ImportPath, Dir string
		Standard        bool
	}
	all, err := goList[listed](c, nil, []string{"-e", "-find", "-toolexec=", "-buildvcs=false", "-json=Standard,ImportPath,Dir"}, pattern)
	if err != nil {
		return nil, fmt.Errorf("go list %s: %w", pattern, err)
	}
	for _, l := range all {
		if hasGoFiles(l.Dir) {
			packages = append(packages, c.w.Package(l.ImportPath, l.ImportPath, l.Dir, l.Standard))
		}
	}
	return packages, nil
}

// goList runs go list with more environment variables. The user's flags go between flags and args.
func goList[T any](c *Catalog, env, flags []string, args ...string) ([]T, error) {
	cmd := exec.CommandContext(c.ctx, c.goCmd, slices.Concat([]string{"list"}, flags, c.flags, args)...)
	var stderr bytes.Buffer
	cmd.Dir = c.w.Cwd
	cmd.Env = append(cmd.Environ(), env...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return host.DecodeAll[T](out)
}

// Decls implements audit.Catalog.
func (c *Catalog) Decls(u policy.Package, needle string) (decls []*source.Func, err error) {
	if _, err := c.filesIn(u.Dir); err != nil {
		return nil, err
	}
	parsed := slices.Collect(c.Outlines(u, func(src []byte) bool { return bytes.Contains(src, []byte(needle)) }))
	source.ResolveAliases(parsed)
	for _, f := range parsed {
		decls = append(decls, f.Funcs...)
	}
	return decls, c.err
}
