package diff

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/program"
)

// Build compiles a snapshot. Its paths are relative to opts.Dir, and its
// sources must stay in place until it has been compared.
func Build(ctx context.Context, label string, opts driver.Options) (*Snapshot, error) {
	opts.NoPolicy = true
	session, built, err := driver.Load(ctx, opts)
	if err != nil {
		return nil, err
	}
	dirs := map[string]string{}
	for _, p := range built.Packages {
		dirs[p.Path] = p.Dir
	}
	s := &Snapshot{Label: label, File: func(importPath, name string) string { return relative(opts.Dir, dirs[importPath], name) }}
	sources := map[string][]string{}
	s.Line = func(importPath string, pos facts.Pos) string {
		name := filepath.Join(dirs[importPath], pos.File)
		if sources[name] == nil {
			src, _ := session.ReadSource(name) // A //line comment can name a file that is not there.
			sources[name] = strings.Split(string(src), "\n")
		}
		if pos.Line < 1 || pos.Line > len(sources[name]) {
			return ""
		}
		return sources[name][pos.Line-1]
	}
	return s, built.Facts(func(u *program.Unit, pkg *facts.Package) error {
		decls, err := u.Source.Funcs()
		s.Packages = append(s.Packages, Package{u.ID, pkg, decls})
		return err
	})
}

// Read reads a snapshot from the folder of facts files dir. The files of w's
// packages get paths relative to w.Cwd.
func Read(w *workspace.Workspace, dir string) (*Snapshot, error) {
	packages, err := readDir(workspace.Abs(w.Cwd, dir))
	dirs := map[string]string{}
	for _, p := range packages {
		if u := w.Locate(p.Path); u != nil {
			dirs[p.Path] = u.Dir
		}
	}
	return &Snapshot{Label: dir, Packages: packages, File: func(importPath, name string) string { return relative(w.Cwd, dirs[importPath], name) }}, err
}

func relative(cwd, dir, name string) string {
	rel, err := filepath.Rel(cwd, filepath.Join(dir, name))
	if err != nil || dir == "" {
		return ""
	}
	return filepath.ToSlash(rel)
}
