package revision

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/host"
)

// A Copy is the files of a revision in a temporary folder: all of them, or with
// Overlay those in which it differs from the working tree. The go command then
// takes it for an earlier state of that tree, whose packages it may have cached.
type Copy struct {
	// Dir stands for the folder that was given to Resolve.
	Dir string
	// Overlay is the file for the go command's flag, or "".
	Overlay string
	// GOWORK is the value of that variable under which the copy builds, or "" for the working tree's.
	GOWORK string
	// Warnings say where the copy differs from the revision, which may explain a failure to build.
	Warnings []string

	revision *Revision
	entries  []entry
	// index is what "git ls-files -v" says of the working tree, and isLeftOut tests for what a sparse checkout lacks.
	index     []string
	isLeftOut func(name string) bool
	temp      string
	// root keeps a tree with odd names or links from writing anywhere else.
	root *os.Root
	// manifests are the go.mod and go.work files in root.
	manifests []string
}

// Copy writes the revision's files, as an overlay if it may and can. gowork is what "go
// env GOWORK" says in the working tree. Unless there is an error, the caller must call Remove.
func (r *Revision) Copy(ctx context.Context, gowork string, mayOverlay bool) (_ *Copy, err error) {
	c := &Copy{revision: r}
	if c.entries, err = listTree(ctx, r.top, "", r.commit); err != nil {
		return nil, err
	}
	index, err := output(ctx, r.top, "ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	c.index = records(index)
	if c.isLeftOut, err = c.leftOut(ctx, c.index); err != nil {
		return nil, err
	}
	c.entries = slices.DeleteFunc(c.entries, func(e entry) bool { return c.isLeftOut(e.name) })
	if !c.Holds(".", true) {
		return nil, fmt.Errorf("nothing to compare: %s has no Go file in or below %s", r.Name, filepath.ToSlash(filepath.Clean(r.prefix)))
	}
	if c.temp, err = host.TempDir(""); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.Remove()
		}
	}()
	tree := filepath.Join(c.temp, "tree")
	if err = os.Mkdir(tree, 0o777); err != nil {
		return nil, err
	}
	if c.root, err = os.OpenRoot(tree); err != nil {
		return nil, err
	}
	defer c.root.Close()
	if mayOverlay {
		done, err := c.overlay(ctx)
		if done || err != nil {
			return c, err
		}
	}
	c.Dir = filepath.Join(tree, r.prefix)
	if err = c.extract(ctx, "", c.entries); err != nil {
		return nil, err
	}
	if err = c.borrowIgnored(ctx); err != nil {
		return nil, err
	}
	return c, c.relocate(gowork)
}

// Holds reports whether the revision may have Go files in the folder dir, or with
// below also under it. dir is absolute, or relative to the folder that was given to Resolve.
func (c *Copy) Holds(dir string, below bool) bool {
	if filepath.IsAbs(dir) {
		dir = finding.Relative(c.revision.dir, dir)
	}
	dir = filepath.Join(c.revision.prefix, dir)
	if !filepath.IsLocal(dir) {
		return true // What lies outside the repository is the same for every revision.
	}
	dir = filepath.ToSlash(dir)
	return slices.ContainsFunc(c.entries, func(e entry) bool {
		if e.mode == modeLink || e.mode == modeSubmodule {
			return isIn(dir, e.name) || isIn(e.name, dir) // Its content is not among the entries.
		}
		return path.Ext(e.name) == ".go" && (path.Dir(e.name) == dir || below && isIn(e.name, dir))
	})
}

// Remove deletes the copy.
func (c *Copy) Remove() { host.RemoveTemp(c.temp) }

// The modes of git's tree entries that are not plain files.
const (
	modeLink      = "120000"
	modeSubmodule = "160000"
)

// An entry is a line of git ls-tree. Its name is slash-separated, and starts at the root of the repository.
type entry struct{ mode, id, name string }

// listTree returns the files of a commit of the repository at sub, which is "" or a submodule.
func listTree(ctx context.Context, top, sub, commit string) (entries []entry, err error) {
	out, err := output(ctx, filepath.Join(top, sub), "ls-tree", "-r", "-z", "--full-tree", commit)
	for _, record := range records(out) {
		head, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(head)
		if len(fields) != 3 {
			return nil, fmt.Errorf("git ls-tree printed %q", record)
		}
		entries = append(entries, entry{fields[0], fields[2], path.Join(sub, name)})
	}
	return entries, err
}

// extract writes the entries of the repository at sub. It reads objects, since
// git archive would obey export-ignore and export-subst.
func (c *Copy) extract(ctx context.Context, sub string, entries []entry) error {
	var files []entry
	for _, e := range entries {
		switch {
		case e.mode != modeSubmodule:
			files = append(files, e)
		case !exists(filepath.Join(c.revision.top, e.name, ".git")):
			c.Warnings = append(c.Warnings, fmt.Sprintf("the submodule %s is not checked out, so %s is built without it", e.name, c.revision.Name))
		default:
			inside, err := listTree(ctx, c.revision.top, e.name, e.id)
			if err == nil {
				err = c.extract(ctx, e.name, inside)
			}
			if err != nil {
				return fmt.Errorf("the submodule %s at %s: %w", e.name, c.revision.Name, err)
			}
		}
	}
	return c.writeAll(ctx, filepath.Join(c.revision.top, sub), files)
}

// writeAll writes the files into the copy, with one git process for all of them.
func (c *Copy) writeAll(ctx context.Context, repository string, files []entry) error {
	var ids, stderr bytes.Buffer
	for _, e := range files {
		ids.WriteString(e.id + "\n")
	}
	cmd := command(ctx, repository, "cat-file", "--batch", "--buffer")
	cmd.Stdin, cmd.Stderr = &ids, &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	objects := bufio.NewReader(stdout)
	for i := 0; i < len(files) && err == nil; i++ {
		err = c.writeNext(objects, files[i])
	}
	stdout.Close() // This ends git if it has more to say.
	err = errors.Join(err, cmd.Wait())
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return fmt.Errorf("copying %s: %w %s", c.revision.Name, err, strings.TrimSpace(stderr.String()))
	}
	return nil
}

// writeNext reads one answer of git cat-file: "ID blob SIZE", the content and a newline.
func (c *Copy) writeNext(objects *bufio.Reader, e entry) error {
	header, err := objects.ReadString('\n')
	if err != nil {
		return err
	}
	size, err := strconv.ParseInt(strings.TrimSpace(strings.TrimPrefix(header, e.id+" blob ")), 10, 64)
	if err != nil && path.Ext(e.name) == ".go" && c.isBuilt(e.name) {
		return fmt.Errorf("the repository lacks the content of %s", e.name)
	} else if err != nil {
		// Mirrors leave out large data files, which a compile seldom needs.
		c.Warnings = append(c.Warnings, fmt.Sprintf("the repository lacks the content of %s at %s", e.name, c.revision.Name))
		return nil
	}
	content := make([]byte, size+1)
	if _, err := io.ReadFull(objects, content); err != nil {
		return err
	}
	return c.write(e, content[:size])
}

// write writes a file or link of the copy, and notes a go.mod or go.work for relocate.
func (c *Copy) write(e entry, content []byte) error {
	dir := path.Dir(e.name)
	if err := c.root.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if e.mode == modeLink {
		// Git stores the target of a link as its content.
		return c.root.Symlink(c.retarget(c.original(dir), filepath.FromSlash(string(content))), e.name)
	}
	if base := path.Base(e.name); base == "go.mod" || base == "go.work" {
		c.manifests = append(c.manifests, e.name)
	}
	return c.root.WriteFile(e.name, content, 0o666)
}

// original returns where the file name of the copy is in the working tree.
func (c *Copy) original(name string) string { return filepath.Join(c.revision.top, name) }

// borrowIgnored takes from the working tree the sources that git ignores, such
// as generated code and vendor: no revision has them, and none builds without.
// A vendor folder for other requirements is left out, so the module cache serves instead.
func (c *Copy) borrowIgnored(ctx context.Context) error {
	out, err := output(ctx, c.revision.top, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--",
		"*.go", "*.s", "*.c", "*.h", "*.pgo", ":(glob)**/go.mod", ":(glob)**/go.sum", ":(glob)**/vendor/**",
		":(exclude,glob)**/.*/**", ":(exclude,glob)**/pkg/mod/**")
	if err != nil {
		return err
	}
	var otherVendors []string
	for _, e := range c.entries {
		if path.Base(e.name) == "go.mod" && c.vendorOf(e.name) != "" && !c.isOnDisk(e) {
			otherVendors = append(otherVendors, c.vendorOf(e.name))
		}
	}
	for _, name := range records(out) {
		if slices.ContainsFunc(otherVendors, func(vendor string) bool { return isIn(name, vendor) }) {
			continue
		}
		if info, err := os.Stat(c.original(name)); err != nil || !info.Mode().IsRegular() || exists(filepath.Join(c.root.Name(), name)) {
			continue
		}
		content, err := os.ReadFile(c.original(name))
		if err := errors.Join(err, c.write(entry{name: name}, content), context.Cause(ctx)); err != nil {
			return err
		}
	}
	return nil
}
