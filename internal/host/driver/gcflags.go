package driver

import (
	"context"
	"go/build"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/wild"
	"github.com/gcgate/gcgate/policy"
)

// A gcflag is one of the user's -gcflags. Without a pattern it is for the
// packages that are named on the command line.
type gcflag struct {
	pattern, flags string
	// tools are the packages behind the pattern "tool".
	tools []policy.Package
}

// readGcflags splits each -gcflags, such as "all=-N -l", into its pattern and its flags.
func (s *Session) readGcflags(ctx context.Context) (err error) {
	s.gcflags = nil
	for _, value := range s.flags.values("gcflags") {
		f := gcflag{flags: strings.TrimSpace(value)}
		if pattern, flags, ok := strings.Cut(f.flags, "="); ok && !strings.HasPrefix(pattern, "-") {
			f.pattern, f.flags = strings.TrimSpace(pattern), flags
		}
		if f.pattern == "tool" {
			if f.tools, err = s.Catalog(ctx).Packages(policy.Pattern{Text: f.pattern}, ""); err != nil {
				return err
			}
		}
		s.gcflags = append(s.gcflags, f)
	}
	return nil
}

// gcflagsFor returns the user's -gcflags for a package. The last value whose
// pattern matches wins, so ours has to repeat it.
func (s *Session) gcflagsFor(p *Package) string {
	for _, f := range slices.Backward(s.gcflags) {
		if f.matches(p, s.Workspace.Cwd) {
			return f.flags
		}
	}
	return ""
}

// addGcflags returns a flag for the go command that compiles p with more compiler flags.
func (s *Session) addGcflags(p *Package, more string) string {
	return "-gcflags=" + p.gcflagsPattern(s.Workspace.Cwd) + "=" + strings.TrimSpace(s.gcflagsFor(p)+" "+more)
}

// matches reports whether f applies to p. It follows MatchPackage in cmd/go/internal/load.
// Unlike in a rule, a relative pattern here reaches into other modules.
func (f gcflag) matches(p *Package, cwd string) bool {
	pattern, name := f.pattern, p.basePath()
	switch {
	case pattern == "":
		return p.Named
	case pattern == "all":
		return true
	case pattern == "std":
		return p.Std
	case pattern == "cmd":
		return p.Std && strings.HasPrefix(name, "cmd/")
	case pattern == "work":
		return p.Main
	case pattern == "tool":
		return slices.ContainsFunc(f.tools, func(u policy.Package) bool { return u.Path == name })
	case build.IsLocalImport(filepath.ToSlash(pattern)):
		pattern, name = filepath.ToSlash(filepath.Join(cwd, pattern)), filepath.ToSlash(p.Dir)
	}
	// A wildcard does not stand for a vendor folder.
	return wild.Path(pattern, name) && strings.Count("/"+name, "/vendor/") <= strings.Count("/"+pattern, "/vendor/")
}
