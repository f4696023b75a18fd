package driver

import (
	"cmp"
	"context"
	"go/build"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/wild"
	"github.com/gcgate/gcgate/policy"
)

// goFlags are the user's build flags, from GOFLAGS and then the command line.
type goFlags struct {
	// passed are those of the command line. The go command reads GOFLAGS itself.
	passed []string
	// values has the values of each flag from both places, in the order in which a
	// later one overrides an earlier one. A flag without a value counts as "true".
	values map[string][]string
}

// readGoFlags takes GOFLAGS, and flags in the form -name or -name=value.
func readGoFlags(env string, commandLine []string) goFlags {
	g := goFlags{commandLine, map[string][]string{}}
	for _, flag := range append(splitQuoted(env), commandLine...) {
		name, value, given := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		if !given {
			value = "true"
		}
		g.values[name] = append(g.values[name], value)
	}
	return g
}

// last returns the value of a flag that counts, or "" if it is not given.
func (g goFlags) last(name string) string {
	if values := g.values[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// isOn reports whether a flag is given, and not as false.
func (g goFlags) isOn(name string) bool {
	on, err := strconv.ParseBool(g.last(name))
	return on || err != nil && g.last(name) != ""
}

// tags returns -tags. The go command still accepts the old form, with spaces.
func (g goFlags) tags() []string {
	return strings.FieldsFunc(g.last("tags"), func(c rune) bool { return c == ',' || c == ' ' })
}

// unjudged returns a flag that instruments the whole build, or "". Such a build
// inlines and allocates differently from the one that ships.
func (g goFlags) unjudged() string {
	for _, name := range []string{"race", "msan", "asan", "cover", "covermode", "coverpkg"} {
		if g.isOn(name) {
			return "-" + name
		}
	}
	return ""
}

// locating returns the flags that decide where packages are found.
func (g goFlags) locating() (flags []string) {
	for _, name := range []string{"mod", "modfile", "overlay", "tags"} {
		if g.values[name] != nil {
			flags = append(flags, "-"+name+"="+g.last(name))
		}
	}
	return flags
}

// otherWrapper returns the user's -toolexec without gcgate and gcgate's own flags.
// With GOFLAGS=-toolexec=gcgate, the build that gcgate check runs would otherwise
// be gated, and stop at the first finding. For example:
//
//	gcgate -facts out other -x    gives    other -x
//	go tool gcgate                gives    nothing
func (g goFlags) otherWrapper(self, cwd string) []string {
	words := splitQuoted(g.last("toolexec"))
	i := slices.IndexFunc(words, func(word string) bool {
		name, _, _ := strings.Cut(filepath.Base(word), "@")
		return strings.TrimSuffix(name, ".exe") == "gcgate" || host.Abs(cwd, word) == self
	})
	if i < 0 {
		return words
	}
	before, after := words[:i], words[i+1:]
	if len(before) == 2 && (before[1] == "tool" || before[1] == "run") {
		before = nil
	}
	for len(after) > 0 && strings.HasPrefix(after[0], "-") {
		// A flag without "=" takes the next word as its value, unless it is the boolean one.
		if !strings.Contains(after[0], "=") && !strings.HasSuffix(after[0], "-skip-debug-builds") && len(after) > 1 {
			after = after[1:]
		}
		after = after[1:]
	}
	return slices.Concat(before, after)
}

var quotedWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'([^']*)'|"([^"]*)"|(\S+)`) })

// splitQuoted splits as the go command does: at spaces, unless a word starts with a
// quote, and with no escapes. The go command itself reports a quote that is not closed.
func splitQuoted(s string) (words []string) {
	for _, match := range quotedWord().FindAllStringSubmatch(s, -1) {
		words = append(words, cmp.Or(match[1:]...))
	}
	return words
}

// joinQuoted is the reverse of splitQuoted.
func joinQuoted(words []string) string {
	var quoted []string
	for _, word := range words {
		quote := "'"
		if strings.Contains(word, quote) {
			quote = `"`
		}
		quoted = append(quoted, quote+word+quote)
	}
	return strings.Join(quoted, " ")
}

// A gcflag is one of the user's -gcflags. Without a pattern it is for the
// packages that are named on the command line.
type gcflag struct {
	pattern, flags string
	// tools are the packages behind the pattern "tool".
	tools []policy.Package
}

// readGcflags splits each -gcflags, such as "all=-N -l", into its pattern and its flags.
func (s *Session) readGcflags(ctx context.Context) (err error) {
	for _, value := range s.flags.values["gcflags"] {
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

func (s *Session) hasGcflagsWithoutPattern() bool {
	return slices.ContainsFunc(s.gcflags, func(f gcflag) bool { return f.pattern == "" })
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
