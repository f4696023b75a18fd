package driver

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/gcgate/gcgate/facts"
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

// prepare puts the profiles into the build cache, and reports whether any was new to this run.
func (s *Session) prepare(ctx context.Context, profiles []string) (fresh bool, err error) {
	for _, name := range profiles {
		if slices.Contains(s.prepared, name) {
			continue
		}
		other, err := s.flags.otherWrapper(s.opts.Self, s.Workspace.Cwd)
		if err != nil {
			return false, err
		}
		// There is nothing to compile in unsafe.
		args := append(s.flags.locating(), "-buildmode=default", "-toolexec="+joinQuoted(other), "-pgo="+name, "unsafe")
		if err := s.runGo(ctx, append([]string{"build"}, args...), nil, io.Discard); err != nil {
			return false, err
		}
		s.prepared, fresh = append(s.prepared, name), true
	}
	return fresh, nil
}

// checkProfiled fails if a package was captured without the profile that go build would use.
func (b *Build) checkProfiled() error {
	seen := map[*Package]bool{}
	work := slices.DeleteFunc(slices.Clone(b.Packages), func(p *Package) bool { return b.session.profileOf(p) == "" })
	for ; len(work) > 0; work = work[1:] {
		p := work[0]
		if seen[p] {
			continue
		}
		if seen[p], work = true, append(work, p.imports...); p.Depth < facts.DepthFull {
			continue
		}
		if pkg, err := p.Load(); err != nil {
			return err
		} else if !pkg.Profiled && pkg.Unjudged == "" {
			return fmt.Errorf("the go command compiled %s without its PGO profile, as it does under -a or with a build cache that keeps nothing", p.Path)
		}
	}
	return nil
}
