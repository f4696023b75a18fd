package revision

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/gcgate/gcgate/internal/host"
)

// Path returns what stands for an absolute path of the working tree: its place
// in the copy if it is in the repository, and else the path itself.
func (c *Copy) Path(name string) string {
	if c.Overlay != "" {
		return name
	}
	// git gives the root without symbolic links.
	real, err := filepath.EvalSymlinks(name)
	if err != nil {
		real = name
	}
	if rel, ok := host.Within(c.revision.top, real); ok {
		return filepath.Join(c.root.Name(), rel)
	}
	return name
}

// retarget rewrites a path that is written in the working tree's folder dir,
// so that it means the same in the copy.
func (c *Copy) retarget(dir, target string) string {
	if moved := c.Path(host.Abs(dir, target)); moved != host.Abs(c.Path(dir), target) {
		return moved
	}
	return target
}

// relocate mends the paths in go.mod and go.work files that lead out of the
// repository, or into it from outside.
func (c *Copy) relocate(gowork string) error {
	for _, name := range c.manifests {
		// Vendored modules are not read from their folders, and must be spelt as in modules.txt.
		if exists(filepath.Join(c.root.Name(), path.Dir(name), "vendor", "modules.txt")) {
			continue
		}
		data, err := c.root.ReadFile(name)
		if err != nil {
			return err
		}
		dir := c.original(path.Dir(name))
		if err := c.root.WriteFile(name, rewritePaths(name, data, func(target string) string { return c.retarget(dir, target) }), 0o666); err != nil {
			return err
		}
	}
	if gowork == "" && !slices.ContainsFunc(c.manifests, func(name string) bool { return path.Base(name) == "go.work" }) {
		gowork = "off" // One above the temporary folder is not the revision's.
	}
	if gowork == "" || gowork == "off" {
		c.GOWORK = gowork
		return nil
	}
	if own := c.Path(gowork); own != gowork && exists(own) {
		c.GOWORK = own
		return nil
	}
	return c.borrowWork(gowork)
}

// borrowWork lends the copy a go.work that the revision does not have.
func (c *Copy) borrowWork(gowork string) error {
	data, err := os.ReadFile(gowork)
	if err != nil {
		return err
	}
	data = rewritePaths("go.work", data, func(target string) string { return c.Path(host.Abs(filepath.Dir(gowork), target)) })
	work, err := modfile.ParseWork(gowork, data, nil)
	if err != nil {
		return err
	}
	// The revision may be older than some of the modules.
	for _, use := range work.Use {
		if !exists(filepath.Join(use.Path, "go.mod")) {
			if err := work.DropUse(use.Path); err != nil {
				return err
			}
		}
	}
	work.Cleanup()
	c.GOWORK = filepath.Join(c.temp, "go.work")
	sums, err := os.ReadFile(gowork + ".sum")
	if err == nil {
		err = os.WriteFile(c.GOWORK+".sum", sums, 0o666)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(c.GOWORK, modfile.Format(work.Syntax), 0o666)
}

// rewritePaths maps the folders in the use and replace lines of a go.mod or
// go.work. A file that does not parse is left for the go command to judge.
func rewritePaths(name string, data []byte, mapped func(string) string) []byte {
	work, err := modfile.ParseWork(name, data, nil)
	if path.Base(name) == "go.mod" {
		// Treat it as a go.work that uses nothing, and accept every version as it is written.
		var mod *modfile.File
		if mod, err = modfile.Parse(name, data, func(_, version string) (string, error) { return version, nil }); err == nil {
			work = &modfile.WorkFile{Syntax: mod.Syntax, Replace: mod.Replace}
		}
	}
	if err != nil {
		return data
	}
	rewrite := func(line *modfile.Line, target string) {
		line.Token[len(line.Token)-1] = modfile.AutoQuote(mapped(target))
	}
	for _, use := range work.Use {
		rewrite(use.Syntax, use.Path)
	}
	for _, replace := range work.Replace {
		if replace.New.Version == "" {
			rewrite(replace.Syntax, replace.New.Path)
		}
	}
	return modfile.Format(work.Syntax)
}
