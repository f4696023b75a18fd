package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/module"

	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A Catalog is the audit.Catalog and audit.Library of a workspace. It reads the main modules
// from disk, and asks the go command about other packages.
type Catalog struct {
	ctx          context.Context
	w            *Workspace
	goroot       string
	flags        []string
	packages     map[catalogQuery][]policy.Package
	sources      map[string][]sourceFile
	modules      map[Module][]policy.Package
	dependencies func() []Module
	// err is the first error of a method that cannot return one.
	err error
}

type catalogQuery struct{ pattern, root string }

// Catalog returns the catalog of w. flags are the go command's that bear on
// where packages are, such as -modfile.
func (w *Workspace) Catalog(ctx context.Context, goroot string, flags []string) *Catalog {
	c := &Catalog{
		ctx: ctx, w: w, goroot: goroot, flags: flags,
		packages: map[catalogQuery][]policy.Package{}, sources: map[string][]sourceFile{}, modules: map[Module][]policy.Package{},
	}
	c.dependencies = sync.OnceValue(c.listDependencies)
	return c
}

// Err returns the first error that an iterator of c has met. The iterator has then
// yielded too little, so a verdict that relies on c must not be used.
func (c *Catalog) Err() error { return c.err }

// Packages implements audit.Catalog.
func (c *Catalog) Packages(pattern policy.Pattern, root string) (_ []policy.Package, err error) {
	query := catalogQuery{pattern.Text, root}
	if _, known := c.packages[query]; !known {
		c.packages[query], err = c.find(pattern, root)
	}
	return c.packages[query], err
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
		own, err := m.packages(start)
		if err != nil {
			return nil, err
		}
		for _, p := range own {
			packages = append(packages, c.w.Package(p.Path, p.Path, p.Dir, false))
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

// offline is the environment in which the go command downloads nothing.
var offline = []string{"GOPROXY=off", "GOTOOLCHAIN=local"}

// goList runs go list with more environment variables. The user's flags go between flags and args.
func goList[T any](c *Catalog, env, flags []string, args ...string) ([]T, error) {
	// Under -toolexec, the go command that runs the build need not be the one in PATH.
	goCmd, err := exec.LookPath(filepath.Join(c.goroot, "bin", "go"))
	if err != nil || !filepath.IsAbs(goCmd) {
		goCmd = "go"
	}
	cmd := exec.CommandContext(c.ctx, goCmd, slices.Concat([]string{"list"}, flags, c.flags, args)...)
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
		packages, err := m.packages(m.Dir)
		c.fail(err)
		c.modules[m] = packages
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
			if wanted(f.text()) && !isStray(f, files) && !yield(f.outline()) {
				return
			}
		}
	}
}

// isStray reports whether a file with a build constraint is not of the package that the
// other files of its folder are, and so cannot be compiled with them. A generator with
// "package main" often stands beside the code that it writes.
func isStray(f sourceFile, folder []sourceFile) bool {
	if !source.IsConstrained(f.text()) {
		return false
	}
	for _, other := range folder {
		if name := source.PackageName(other.text()); name != "" && !source.IsConstrained(other.text()) {
			return name != source.PackageName(f.text())
		}
	}
	return false
}

// Texts yields the path and the text of each Go file of u, under any build constraint.
func (c *Catalog) Texts(u policy.Package) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		files, err := c.filesIn(u.Dir)
		c.fail(err)
		for _, f := range files {
			if !yield(f.name, f.text()) {
				return
			}
		}
	}
}

// FilesRead returns the Go files of the folders in which c has looked for declarations.
func (c *Catalog) FilesRead() (names []string) {
	for _, files := range c.sources {
		for _, f := range files {
			names = append(names, f.name)
		}
	}
	return names
}

// DirsOf returns the folders in which a build may find each of the packages of other modules,
// whatever its -mod flag: below vendor, and in the module cache or the folder of a replace.
func (c *Catalog) DirsOf(importPaths ...string) (map[string][]string, error) {
	dirs := map[string][]string{}
	for _, importPath := range importPaths {
		dirs[importPath] = []string{filepath.Join(c.w.Root, "vendor", importPath)}
	}
	type listed struct{ ImportPath, Dir string }
	flags := []string{"-e", "-find", "-toolexec=", "-buildvcs=false", "-json=ImportPath,Dir"}
	all, err := goList[listed](c, offline, flags, append([]string{"-mod=readonly"}, importPaths...)...)
	for _, l := range all {
		if l.Dir != "" {
			dirs[l.ImportPath] = append(dirs[l.ImportPath], l.Dir)
		}
	}
	// With a vendor folder, the modules need not be on disk, and the go command may then refuse.
	if err != nil && !isFile(filepath.Join(c.w.Root, "vendor", "modules.txt")) {
		return nil, fmt.Errorf("looking for the source of %s: go list: %w", importPaths[0], err)
	}
	return dirs, nil
}

// Vacant implements audit.Library.
func (c *Catalog) Vacant(importPath string) (policy.Package, bool) {
	// A path such as "m/v2" is that of another major version.
	if _, major, _ := module.SplitPathVersion(importPath); major != "" || !c.w.Gone(importPath) {
		return policy.Package{}, false
	}
	return policy.Package{Path: importPath, LinkPath: importPath, Dir: c.w.dirsOf(importPath)[0], Main: true}, true
}

// A sourceFile is read and parsed when it is first needed.
type sourceFile struct {
	name    string
	text    func() []byte
	outline func() *source.Parsed
}

// filesIn returns the Go files of a folder, whatever their build constraints.
func (c *Catalog) filesIn(dir string) ([]sourceFile, error) {
	if files, known := c.sources[dir]; known {
		return files, nil
	}
	folder, err := readFolder(dir)
	for _, name := range folder.GoFiles {
		text := sync.OnceValue(func() []byte {
			src, err := c.w.ReadFile(name)
			c.fail(err)
			return src
		})
		outline := sync.OnceValue(func() *source.Parsed { return source.Outline(filepath.Base(name), text()) })
		c.sources[dir] = append(c.sources[dir], sourceFile{name, text, outline})
	}
	return c.sources[dir], err
}
