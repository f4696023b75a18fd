package driver

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/host"
)

// A Change is a way to build that differs from the user's, such as with one function
// rewritten. gcgate measure compares such builds. The user's files are not touched.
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

// loadChanged is With, for other options than those of b.
func (b *Build) loadChanged(ctx context.Context, opts Options, c Change, dir string) (*Build, error) {
	s := b.session
	opts.BuildFlags = slices.Clone(opts.BuildFlags)
	for _, p := range b.Packages {
		if flags := c.Gcflags[p.Path]; flags != nil {
			opts.BuildFlags = append(opts.BuildFlags, s.addGcflags(p, joinQuoted(flags)))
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

// writeOverlay writes the files into a new folder in dir. It returns an overlay
// file that puts them in place, on top of the user's own overlay.
func (s *sources) writeOverlay(files map[string][]byte, dir string) (string, error) {
	dir, err := host.TempDir(dir)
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
	name := filepath.Join(dir, "overlay.json")
	return name, host.WriteJSON(name, host.Overlay{Replace: replace})
}

// UsesPGO reports whether any package is compiled with a profile.
func (b *Build) UsesPGO() bool { return len(b.session.profilesOf(b.Packages)) > 0 }

// Test runs go test with the flags of b, and without the gate. ldflag is added to the user's.
func (b *Build) Test(ctx context.Context, stdout io.Writer, ldflag string, args ...string) error {
	s := b.session
	defer s.showGoOutput()
	// Only the last -ldflags whose pattern matches counts, so ldflag is added to each.
	flags := []string{"-toolexec=" + joinQuoted(s.toolexec), "-a=false", "-json=false", "-vet=off", "-ldflags=" + ldflag}
	for _, value := range s.flags.values("ldflags") {
		flags = append(flags, "-ldflags="+strings.TrimSpace(value+" "+ldflag))
	}
	return s.runGo(ctx, slices.Concat([]string{"test"}, s.flags.passed, flags, args), stdout)
}
