package format

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/policy"
)

// Place writes a location as "file:line:column", without the parts that are zero.
func Place(at finding.Location) string { return facts.Pos(at).String() }

// Placed puts a place, if there is one, in front of a message.
func Placed(at finding.Location, message string) string {
	if at.File == "" {
		return message
	}
	return Place(at) + ": " + message
}

// localPlace writes a location so that an editor started in Cwd finds it. The path
// is relative unless the absolute one is shorter, as it is for a file in GOROOT.
func (w *writer) localPlace(at finding.Location) string {
	full := host.Abs(w.result.Root, at.File)
	if rel, err := filepath.Rel(w.opts.Cwd, full); err == nil && len(rel) <= len(full) {
		at.File = rel
	} else if err == nil {
		at.File = full
	}
	return Place(at)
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
		if _, inside := host.Within(top, dir); inside {
			return top
		}
	}
	return dir
}

// realPath resolves symbolic links. A name that does not exist stays as it is.
func realPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}

// A repository writes locations as a code host knows them: from the top of the checkout.
type repository struct {
	// top is the checkout, and root the folder that locations are relative to.
	top, root string
	anchors   []string
	// lines and realPaths remember what was read from disk, by file name.
	lines     map[string][][]byte
	realPaths map[string]string
	// err is the first failure to read a file. Write returns it.
	err error
}

func (r *repository) real(name string) string {
	if r.realPaths[name] == "" {
		r.realPaths[name] = realPath(name)
	}
	return r.realPaths[name]
}

// path returns at's file from the top of the repository or, if it is not inside, in full.
func (r *repository) path(at finding.Location) (name string, inside bool) {
	if at.File == "" {
		return "", false
	}
	name = host.Abs(r.root, at.File)
	for _, candidate := range []string{
		// A code host shows no lines of a symbolic link, so its target is best.
		r.real(name),
		// If that is outside the repository, the link itself will do.
		filepath.Join(r.real(filepath.Dir(name)), filepath.Base(name)),
		// A //line comment can name a folder that does not exist.
		host.Abs(r.real(r.root), at.File),
	} {
		if rel, inside := host.Within(r.real(r.top), candidate); inside {
			return filepath.ToSlash(rel), true
		}
	}
	return filepath.ToSlash(name), false
}

func (r *repository) place(at finding.Location) string {
	at.File, _ = r.path(at)
	return Place(at)
}

// anchor returns where a code host is to show f, and whether that is f's own place. A host
// shows only lines of the repository, so a finding in a dependency goes on a file such as the policy.
func (r *repository) anchor(f finding.Finding) (at finding.Location, own bool) {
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

// headline is the text to show at f's anchor. It starts with f's place if the anchor is elsewhere.
func (r *repository) headline(f finding.Finding) string {
	if _, inside := r.path(f.Location); inside {
		return headline(f)
	}
	return r.placed(f)
}

// placed is f's headline after its place.
func (r *repository) placed(f finding.Finding) string {
	f.File, _ = r.path(f.Location)
	return Placed(f.Location, headline(f))
}

// locate converts a location for a code host, which counts columns in characters where the compiler counts bytes.
func (r *repository) locate(at finding.Location) (_ finding.Location, inside bool) {
	at.File, inside = r.path(at)
	if !inside || at.Line <= 0 {
		return finding.Location{File: at.File, Line: 1}, inside
	}
	if at.Column > 0 && r.lines[at.File] == nil {
		// A file that only an overlay or a //line comment has is not on the host either.
		data, err := os.ReadFile(filepath.Join(r.top, at.File))
		if !errors.Is(err, fs.ErrNotExist) {
			r.err = cmp.Or(r.err, err)
		}
		r.lines[at.File] = bytes.Split(data, []byte("\n"))
	}
	if lines := r.lines[at.File]; at.Column > 0 && at.Line <= len(lines) && at.Column <= len(lines[at.Line-1]) {
		at.Column = 1 + utf8.RuneCount(lines[at.Line-1][:at.Column-1])
	}
	return at, true
}
