package driver

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Change is a way to build other than the user does. It leaves their files alone.
type Change struct {
	// Files replaces source, by absolute path.
	Files map[string][]byte
	// Gcflags adds compiler flags, by import path. A package shares them with its tests.
	Gcflags map[string][]string
}

// With compiles the packages of b with a change. The result relies on files in dir.
func (b *Build) With(ctx context.Context, c Change, dir string) (*Build, error) {
	return b.loadChanged(ctx, b.session.opts, c, dir)
}

func (b *Build) loadChanged(ctx context.Context, opts Options, c Change, dir string) (*Build, error) {
	s := b.session
	opts.BuildFlags = slices.Clone(opts.BuildFlags)
	for _, p := range b.Packages {
		if flags := c.Gcflags[p.Path]; flags != nil {
			opts.BuildFlags = append(opts.BuildFlags, "-gcflags="+p.gcflagsPattern(s.Workspace.Cwd)+"="+strings.TrimSpace(s.gcflagsFor(p)+" "+joinQuoted(flags)))
		}
	}
	if len(c.Files) > 0 {
		overlay, err := s.sources.writeOverlay(c.Files, dir)
		if err != nil {
			return nil, err
		}
		opts.BuildFlags = append(opts.BuildFlags, "-overlay="+overlay)
	}
	_, changed, err := Load(ctx, opts)
	return changed, err
}

// writeOverlay returns a new overlay file below dir, which adds files to the user's.
func (s *sources) writeOverlay(files map[string][]byte, dir string) (string, error) {
	dir, err := os.MkdirTemp(dir, "")
	if err != nil {
		return "", err
	}
	replace := maps.Clone(s.overlay)
	for i, name := range slices.Sorted(maps.Keys(files)) {
		copied := filepath.Join(dir, fmt.Sprint(i, ".go"))
		if err := os.WriteFile(copied, files[name], 0o666); err != nil {
			return "", err
		}
		replace[filepath.FromSlash(name)] = copied
	}
	data, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	name := filepath.Join(dir, "overlay.json")
	return name, os.WriteFile(name, data, 0o666)
}

// UsesPGO reports whether any package is compiled with a profile.
func (b *Build) UsesPGO() bool { return len(b.session.profilesOf(b.Packages)) > 0 }

// Test runs go test with the flags of b, and without the gate. ldflag is added to the user's.
func (b *Build) Test(ctx context.Context, stdout io.Writer, ldflag string, args ...string) error {
	s := b.session
	defer s.showGoOutput()
	other, err := s.flags.otherWrapper(s.opts.Self, s.Workspace.Cwd)
	if err != nil {
		return err
	}
	// The last value whose pattern matches wins.
	flags := []string{"-toolexec=" + joinQuoted(other), "-a=false", "-json=false", "-vet=off", "-ldflags=" + ldflag}
	for _, value := range s.flags.values("ldflags") {
		flags = append(flags, "-ldflags="+strings.TrimSpace(value+" "+ldflag))
	}
	return s.runGo(ctx, slices.Concat([]string{"test"}, s.flags.passed, flags, args), stdout)
}
