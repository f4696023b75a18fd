package format

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/policy"
)

func position(file string, at policy.Location) string {
	return facts.Pos{File: file, Line: at.Line, Column: at.Column}.String()
}

func resolve(root, file string) string {
	if file = filepath.FromSlash(file); filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(root, file)
}

// localPlace writes a location so that an editor started in Cwd finds it.
func (v verdict) localPlace(at policy.Location) string {
	name := at.File
	if rel, err := filepath.Rel(v.Cwd, resolve(v.Root, name)); err == nil && (filepath.IsLocal(rel) || !filepath.IsAbs(name)) {
		name = rel
	}
	return position(name, at)
}

// FindRepository returns the top of the checkout that holds the absolute folder
// dir. Without git data it is the CI job's folder, else dir.
func FindRepository(dir string) string {
	dir = realDir(dir)
	for top := dir; ; top = filepath.Dir(top) {
		// In a worktree or a submodule, .git is a file.
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			return top
		}
		if top == filepath.Dir(top) {
			break
		}
	}
	for _, name := range []string{"GITHUB_WORKSPACE", "CI_PROJECT_DIR"} {
		top := realDir(os.Getenv(name))
		if rel, err := filepath.Rel(top, dir); err == nil && filepath.IsLocal(rel) {
			return top
		}
	}
	return dir
}

func realDir(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}

// A repository writes locations as a code host knows them.
type repository struct {
	top, root string
	anchors   []string
}

func (v verdict) repository() repository {
	return repository{realDir(cmp.Or(v.Repository, v.Root)), v.Root, v.Anchors}
}

// path returns at's file from the top of the repository or, if it is not inside, in full.
func (r repository) path(at policy.Location) (name string, inside bool) {
	if at.File == "" {
		return "", false
	}
	name = resolve(r.root, at.File)
	// A //line directive can name a folder that does not exist.
	for _, resolved := range []string{filepath.Join(realDir(filepath.Dir(name)), filepath.Base(name)), resolve(realDir(r.root), at.File)} {
		if rel, err := filepath.Rel(r.top, resolved); err == nil && filepath.IsLocal(rel) {
			return filepath.ToSlash(rel), true
		}
	}
	return filepath.ToSlash(name), false
}

func (r repository) place(at policy.Location) string {
	name, _ := r.path(at)
	return position(name, at)
}

// pin returns where a code host is to show f, and the headline to show there.
// Hosts need a file of the repository and a line.
func (r repository) pin(f *policy.Finding) (policy.Location, string) {
	if name, inside := r.path(f.Location); inside {
		return policy.Location{File: name, Line: max(f.Line, 1), Column: f.Column}, headline(f)
	}
	text := headline(f)
	if f.File != "" {
		text = r.place(f.Location) + ": " + text
	}
	for _, anchor := range r.anchors {
		if name, inside := r.path(policy.Location{File: anchor}); inside {
			return policy.Location{File: name, Line: 1}, text
		}
	}
	return policy.Location{File: policy.FileName, Line: 1}, text
}
