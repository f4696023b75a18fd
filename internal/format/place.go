package format

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/policy"
)

func position(file string, at finding.Location) string {
	return facts.Pos{File: file, Line: at.Line, Column: at.Column}.String()
}

func resolve(root, file string) string {
	if file = filepath.FromSlash(file); filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(root, file)
}

// localPlace writes a location so that an editor started in Cwd finds it.
func (v verdict) localPlace(at finding.Location) string {
	name := at.File
	full := resolve(v.Root, name)
	if rel, err := filepath.Rel(v.Cwd, full); err == nil && len(rel) <= len(full) {
		name = rel
	} else if err == nil {
		name = full
	}
	return position(name, at)
}

// FindRepository returns the top of the checkout that holds the absolute folder
// dir. Without git data it is the CI job's folder, else dir.
func FindRepository(dir string) string {
	dir = realPath(dir)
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
		top := realPath(os.Getenv(name))
		if rel, err := filepath.Rel(top, dir); err == nil && filepath.IsLocal(rel) {
			return top
		}
	}
	return dir
}

func realPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}

// A repository writes locations as a code host knows them.
type repository struct {
	top, root string
	anchors   []string
	sources   map[string][][]byte
	// resolved remembers the answers of real.
	resolved map[string]string
}

func (v verdict) repository() repository {
	return repository{realPath(cmp.Or(v.Repository, v.Root)), v.Root, v.Anchors, map[string][][]byte{}, map[string]string{}}
}

func (r repository) real(name string) string {
	if r.resolved[name] == "" {
		r.resolved[name] = realPath(name)
	}
	return r.resolved[name]
}

// path returns at's file from the top of the repository or, if it is not inside, in full.
func (r repository) path(at finding.Location) (name string, inside bool) {
	if at.File == "" {
		return "", false
	}
	name = resolve(r.root, at.File)
	// A code host shows no lines of a symbolic link, so its target comes first. That
	// can be outside, and a //line directive can name a file or folder that does not exist.
	for _, resolved := range []string{r.real(name), filepath.Join(r.real(filepath.Dir(name)), filepath.Base(name)), resolve(r.real(r.root), at.File)} {
		if rel, err := filepath.Rel(r.top, resolved); err == nil && filepath.IsLocal(rel) {
			return filepath.ToSlash(rel), true
		}
	}
	return filepath.ToSlash(name), false
}

func (r repository) place(at finding.Location) string {
	name, _ := r.path(at)
	return position(name, at)
}

// pin returns where a code host is to show f, which has to be a line of a file
// of the repository, and whether that is f's own place.
func (r repository) pin(f *finding.Finding) (at finding.Location, own bool) {
	if at, inside := r.locate(f.Location); inside {
		return at, true
	}
	for _, anchor := range r.anchors {
		if at, inside := r.locate(finding.Location{File: anchor}); inside {
			return at, false
		}
	}
	return finding.Location{File: policy.FileName, Line: 1}, false
}

// headline is f's headline where it is pinned.
func (r repository) headline(f *finding.Finding) string {
	if _, inside := r.path(f.Location); inside {
		return headline(f)
	}
	return r.placed(f)
}

// placed is f's headline after its place.
func (r repository) placed(f *finding.Finding) string {
	if f.File == "" {
		return headline(f)
	}
	return r.place(f.Location) + ": " + headline(f)
}

// locate counts the column in characters, as hosts do, where the compiler counts bytes.
func (r repository) locate(at finding.Location) (_ finding.Location, inside bool) {
	name, inside := r.path(at)
	if !inside || at.Line <= 0 {
		return finding.Location{File: name, Line: 1}, inside
	}
	lines, read := r.sources[name]
	if !read {
		data, _ := os.ReadFile(filepath.Join(r.top, name)) // Without it, bytes are the best guess.
		lines = bytes.Split(data, []byte("\n"))
		r.sources[name] = lines
	}
	if at.Line <= len(lines) && at.Column > 0 && at.Column <= len(lines[at.Line-1]) {
		at.Column = 1 + utf8.RuneCount(lines[at.Line-1][:at.Column-1])
	}
	at.File = name
	return at, true
}

// Place writes a location as "file:line:column", without the parts that are zero.
func Place(at finding.Location) string { return facts.Pos(at).String() }
