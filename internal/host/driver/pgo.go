package driver

import (
	"context"
	"errors"
	"go/build"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/host/workspace"
)

// go list compiles with a PGO profile only if the build cache holds its
// preprocessed form, and else without it and without a word. Only go build puts it there.

// profileOf returns the profile for which p and its imports are built, or "".
// It follows setPGOProfilePath in cmd/go/internal/load.
func (s *Session) profileOf(p *Package) string {
	switch flag := s.flags.last("pgo"); {
	case flag == "off" || p.listed.DepOnly || p.listed.ForTest != "":
	case flag != "" && flag != "auto":
		return workspace.Abs(s.Workspace.Cwd, flag)
	case p.listed.Name == "main":
		if _, err := os.Stat(filepath.Join(p.Dir, "default.pgo")); err == nil {
			return filepath.Join(p.Dir, "default.pgo")
		}
	}
	return ""
}

func (s *Session) profilesOf(packages []*Package) (profiles []string) {
	for _, p := range packages {
		if name := s.profileOf(p); name != "" && !slices.Contains(profiles, name) {
			profiles = append(profiles, name)
		}
	}
	return profiles
}

// likelyProfiles returns the profiles that the patterns are likely to use. Preparing
// those first spares a cold cache one build without them.
func (s *Session) likelyProfiles() (profiles []string) {
	if flag := s.flags.last("pgo"); flag == "off" {
		return nil
	} else if flag != "" && flag != "auto" {
		return []string{workspace.Abs(s.Workspace.Cwd, flag)}
	}
	for _, pattern := range s.opts.Patterns {
		// Commands are nearly always at the top, or one or two folders down.
		dir, wild := strings.CutSuffix(filepath.ToSlash(pattern), "/...")
		for _, below := range []string{"", "*", "cmd/*"} {
			if build.IsLocalImport(dir) && (wild || below == "") {
				found, _ := fs.Glob(os.DirFS(filepath.Join(s.Workspace.Cwd, dir)), path.Join(below, "default.pgo"))
				for _, name := range found {
					profiles = append(profiles, filepath.Join(s.Workspace.Cwd, dir, name))
				}
			}
		}
	}
	return profiles
}

// prepare puts the profiles into the build cache, and reports whether any was new to this run.
func (s *Session) prepare(ctx context.Context, profiles []string) (fresh bool, err error) {
	for _, name := range profiles {
		if slices.Contains(s.prepared, name) {
			continue
		}
		if s.flags.isOn("a") {
			return false, errors.New("under -a, go list compiles without its PGO profile: leave out -a")
		}
		other, err := s.flags.otherWrapper(s.opts.Self, s.Workspace.Cwd)
		if err != nil {
			return false, err
		}
		// There is nothing to compile in unsafe.
		args := append(s.flags.locating(), "-buildmode=default", "-toolexec="+joinQuoted(other), "-pgo="+name, "unsafe")
		if err := s.runGo(ctx, append([]string{"build"}, args...), io.Discard); err != nil {
			return false, err
		}
		s.prepared, fresh = append(s.prepared, name), true
	}
	return fresh, nil
}
