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

	"github.com/gcgate/gcgate/internal/host"
)

// go list uses a PGO profile only if the build cache holds its preprocessed form.
// Otherwise it silently compiles without the profile, which is not the code that
// ships. Only go build preprocesses a profile, so this file runs that first.

// profileOf returns the profile for which p and its imports are built, or "".
// It follows setPGOProfilePath in cmd/go/internal/load.
func (s *Session) profileOf(p *Package) string {
	switch flag := s.flags.last("pgo"); {
	case flag == "off" || p.listed.DepOnly || p.listed.ForTest != "":
	case flag != "" && flag != "auto":
		return host.Abs(s.Workspace.Cwd, flag)
	case p.listed.Name == "main":
		if _, err := os.Stat(filepath.Join(p.Dir, "default.pgo")); err == nil {
			return filepath.Join(p.Dir, "default.pgo")
		}
	}
	return ""
}

// profilesOf returns the distinct profiles with which the packages are built.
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
	switch flag := s.flags.last("pgo"); {
	case flag == "off":
		return nil
	case flag != "" && flag != "auto":
		return []string{host.Abs(s.Workspace.Cwd, flag)}
	}
	for _, pattern := range s.opts.Patterns {
		// Commands are nearly always at the top, or one or two folders down.
		dir, wild := strings.CutSuffix(filepath.ToSlash(pattern), "/...")
		for _, below := range []string{"", "*", "cmd/*"} {
			if build.IsLocalImport(dir) && (wild || below == "") {
				found, _ := fs.Glob(os.DirFS(filepath.Join(s.Workspace.Cwd, dir)), path.Join(below, "default.pgo")) // Only a bad pattern is an error.
				for _, name := range found {
					profiles = append(profiles, filepath.Join(s.Workspace.Cwd, dir, name))
				}
			}
		}
	}
	return profiles
}

// prepare puts the profiles into the build cache, and adds them to s.prepared.
func (s *Session) prepare(ctx context.Context, profiles []string) error {
	for _, name := range profiles {
		if slices.Contains(s.prepared, name) {
			continue
		}
		if s.flags.isOn("a") {
			return errors.New("under -a, go list compiles without its PGO profile: leave out -a")
		}
		// Package unsafe has nothing to compile, so this only preprocesses the profile.
		args := append(s.flags.locating(), "-buildmode=default", "-toolexec="+joinQuoted(s.toolexec), "-pgo="+name, "unsafe")
		if err := s.runGo(ctx, append([]string{"build"}, args...), io.Discard); err != nil {
			return err
		}
		s.prepared = append(s.prepared, name)
	}
	return nil
}
