package revision

import (
	"bytes"
	"context"
	"crypto/sha1" //nolint:gosec // It is how git names a file.
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/host"
)

// overlay writes the files in which the revision differs from the working tree, and
// the go command's -overlay that puts them in place. It reports false, and has
// written nothing, where the go command would not build the revision that way.
func (c *Copy) overlay(ctx context.Context) (bool, error) {
	// The go command knows files by the path of its own folder, links and all.
	top := filepath.Clean(strings.TrimSuffix(c.revision.dir+string(filepath.Separator), c.revision.prefix))
	if real, err := filepath.EvalSymlinks(top); err != nil || real != c.revision.top {
		return false, nil //nolint:nilerr // A copy needs no such path.
	}
	replaced, added, err := c.differences(ctx)
	if err != nil || !c.fitsOverlay(ctx, replaced, added) {
		return false, err
	}
	if err := c.writeAll(ctx, c.revision.top, replaced); err != nil {
		return false, err
	}
	replace := map[string]string{}
	for _, root := range []string{top, c.revision.top} {
		for _, name := range added {
			replace[filepath.Join(root, name)] = ""
		}
		for _, e := range replaced {
			if written := filepath.Join(c.root.Name(), e.name); exists(written) {
				replace[filepath.Join(root, e.name)] = written
			}
		}
	}
	c.Dir = c.revision.dir
	c.Overlay = filepath.Join(c.temp, "overlay.json")
	return true, host.WriteJSON(c.Overlay, host.Overlay{Replace: replace})
}

// differences returns the revision's entries that the working tree lacks or has
// changed, and the names that only the working tree has, but for ignored ones.
func (c *Copy) differences(ctx context.Context) (replaced []entry, added []string, err error) {
	// Unlike git diff, this never writes the index.
	changed, err := output(ctx, c.revision.top, "diff-index", "-z", "--name-only", "--ignore-submodules=none", c.revision.commit, "--")
	if err != nil {
		return nil, nil, err
	}
	suspects := map[string]bool{}
	for _, name := range records(changed) {
		suspects[name] = true
	}
	for _, record := range c.index {
		// git vouches only for the files that it tags H. Others are untracked, or assumed to be unchanged.
		if tag, name, _ := strings.Cut(record, " "); tag != "H" && exists(c.original(name)) {
			suspects[strings.TrimSuffix(name, "/")] = true
		}
	}
	for _, e := range c.entries {
		if suspects[e.name] && !c.isOnDisk(e) {
			replaced = append(replaced, e)
		}
		delete(suspects, e.name)
	}
	for name := range suspects {
		if c.isLeftOut(name) {
			continue
		}
		// A go.work that is not committed serves both sides.
		if strings.HasPrefix(path.Base(name), "go.work") && !slices.Contains(c.index, "H "+name) {
			continue
		}
		// A module cache can lie in the checkout, and the go command refuses to overlay it.
		isSource := (path.Ext(name) == ".go" || path.Ext(name) == ".s") && !strings.Contains(name, "@")
		if isSource || c.isBuilt(name) && !strings.Contains("/"+name, "/pkg/mod/") {
			added = append(added, name)
		}
	}
	return replaced, added, nil
}

// isOnDisk looks at the content, since git also suspects a file whose times have changed.
func (c *Copy) isOnDisk(e entry) bool {
	data, err := os.ReadFile(c.original(e.name))
	if e.mode == modeLink {
		var target string
		target, err = os.Readlink(c.original(e.name))
		data = []byte(filepath.ToSlash(target))
	}
	hash := sha1.New() //nolint:gosec // See the import.
	if len(e.id) == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00%s", len(data), data)
	return err == nil && fmt.Sprintf("%x", hash.Sum(nil)) == e.id
}

// readPastOverlay are the endings of the files that the assembler, a C compiler or
// the go command's PGO would read from the disk all the same.
var readPastOverlay = strings.Fields(".h .hh .hpp .hxx .inc .c .cc .cpp .cxx .m .f .for .f90 .swig .swigcxx .syso .pgo")

// fitsOverlay reports whether the go command, given these differences as an
// overlay, would build exactly the revision.
func (c *Copy) fitsOverlay(ctx context.Context, replaced []entry, added []string) bool {
	changed := slices.Clone(added)
	// An overlay cannot move the boundary of a module.
	if slices.ContainsFunc(added, func(name string) bool { return c.isBuilt(name) && path.Base(name) == "go.mod" }) {
		return false
	}
	for _, e := range replaced {
		changed = append(changed, e.name)
		info, err := os.Lstat(c.original(e.name))
		missing := errors.Is(err, fs.ErrNotExist)
		// Only a plain file can be overlaid, and only onto a file or onto nothing.
		if e.mode == modeLink || e.mode == modeSubmodule || !missing && (err != nil || info.IsDir()) {
			return false
		}
		if path.Base(e.name) == "go.mod" && c.isBuilt(e.name) && !missing && !c.canOverlayModule(ctx, e) {
			return false
		}
		if missing && c.isBuilt(e.name) {
			if path.Base(e.name) == "go.mod" || !exists(c.original(path.Dir(e.name))) && c.needsFolder(ctx, e) {
				return false
			}
		}
	}
	for _, name := range changed {
		listsModules := path.Base(name) == "go.work" || strings.HasSuffix("/"+name, "/vendor/modules.txt")
		if c.isBuilt(name) && (listsModules || slices.Contains(readPastOverlay, strings.ToLower(path.Ext(name)))) {
			return false
		}
	}
	// A file is overlaid under its own name, and not under that of a link to it.
	return !slices.ContainsFunc(c.entries, func(e entry) bool {
		if e.mode != modeLink || !c.isBuilt(e.name) {
			return false
		}
		link, err := os.Readlink(c.original(e.name))
		if err != nil {
			return true // Its target is unknown, so only a copy is safe.
		}
		target := host.Abs(c.original(path.Dir(e.name)), link)
		return slices.ContainsFunc(changed, func(name string) bool {
			_, behindLink := host.Within(target, c.original(name))
			return behindLink
		})
	})
}

// canOverlayModule reports whether the go command would heed all of a go.mod in an overlay.
// It chooses its toolchain by the file on disk, and requires vendor/modules.txt on disk to agree with it.
func (c *Copy) canOverlayModule(ctx context.Context, e entry) bool {
	toolchainLines := func(data []byte) (lines []string) {
		for line := range strings.Lines(string(data)) {
			if words := strings.Fields(line); len(words) > 1 && (words[0] == "go" || words[0] == "toolchain") {
				lines = append(lines, words[1])
			}
		}
		return lines
	}
	old, oldErr := command(ctx, c.revision.top, "cat-file", "blob", e.id).Output()
	now, err := os.ReadFile(c.original(e.name))
	return errors.Join(oldErr, err) == nil && c.vendorOf(e.name) == "" && slices.Equal(toolchainLines(old), toolchainLines(now))
}

// vendorOf returns the working tree's vendor folder for a go.mod, or "".
// It is beside that file or, in a workspace, beside a go.work further up.
func (c *Copy) vendorOf(goMod string) string {
	for dir := path.Dir(goMod); ; dir = path.Dir(dir) {
		isRoot := dir == path.Dir(goMod) || exists(c.original(path.Join(dir, "go.work")))
		if vendor := path.Join(dir, "vendor"); isRoot && exists(c.original(vendor+"/modules.txt")) {
			return vendor
		} else if dir == "." {
			return ""
		}
	}
}

// isBuilt passes over the folders that "./..." does, unless the run is in one.
func (c *Copy) isBuilt(name string) bool {
	for part := range strings.SplitSeq(strings.TrimPrefix(name, filepath.ToSlash(c.revision.prefix)), "/") {
		if part == "testdata" || part[0] == '.' || part[0] == '_' {
			return false
		}
	}
	return true
}

// needsFolder reports whether a file is for the assembler or cgo, which run in the folder of its package.
func (c *Copy) needsFolder(ctx context.Context, e entry) bool {
	if path.Ext(e.name) != ".go" {
		return strings.EqualFold(path.Ext(e.name), ".s")
	}
	src, err := command(ctx, c.revision.top, "cat-file", "blob", e.id).Output()
	return err != nil || bytes.Contains(src, []byte(`"C"`))
}
