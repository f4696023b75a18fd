package diff

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/host/workspace"
)

// Build compiles a snapshot. Its paths are relative to opts.Dir, and its
// sources must stay in place until it has been compared.
func Build(ctx context.Context, label string, opts driver.Options) (*Snapshot, error) {
	opts.NoPolicy, opts.CaptureNamed = true, true
	session, err := driver.Open(opts)
	if err != nil {
		return nil, err
	}
	built, err := session.Load(ctx)
	if err != nil {
		return nil, err
	}
	named, err := built.Named()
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
			src, _ := os.ReadFile(session.SourceFile(name)) // A //line comment can name a file that is not there.
			sources[name] = strings.Split(string(src), "\n")
		}
		if pos.Line < 1 || pos.Line > len(sources[name]) {
			return ""
		}
		return sources[name][pos.Line-1]
	}
	isMain := built.IsMain()
	for _, p := range named {
		pkg, err := p.Load()
		if err != nil {
			return nil, err
		}
		// As in a facts file, the generic code of other modules is nobody's.
		own := *pkg
		own.Funcs = slices.DeleteFunc(slices.Clone(pkg.Funcs), func(f *facts.Func) bool { return f.Origin != "" && !isMain(f.Origin) })
		s.Packages = append(s.Packages, Package{p.ID, &own})
	}
	return s, nil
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
