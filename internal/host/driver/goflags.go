package driver

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/host"
)

// goFlags are the user's build flags, from GOFLAGS and then the command line.
type goFlags struct {
	// passed are those of the command line. The go command reads GOFLAGS itself.
	passed []string
	// all has both, in the order in which a later flag overrides an earlier one.
	all []string
}

// readGoFlags takes GOFLAGS, and flags in the form -name or -name=value.
func readGoFlags(env string, commandLine []string) (goFlags, error) {
	fromEnv, err := splitQuoted(env)
	if err != nil {
		return goFlags{}, fmt.Errorf("GOFLAGS: %w", err)
	}
	return goFlags{commandLine, append(fromEnv, commandLine...)}, nil
}

func flagName(flag string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
	return name
}

// values returns each value of a flag, in order. A flag without one counts as "true".
func (g goFlags) values(name string) (values []string) {
	for _, flag := range g.all {
		if _, value, given := strings.Cut(flag, "="); flagName(flag) == name {
			if !given {
				value = "true"
			}
			values = append(values, value)
		}
	}
	return values
}

// last returns the value of a flag that counts, or "" if it is not given.
func (g goFlags) last(name string) string {
	if values := g.values(name); len(values) > 0 {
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
func (g goFlags) locating() []string {
	return slices.DeleteFunc(slices.Clone(g.passed), func(f string) bool {
		return !slices.Contains([]string{"mod", "modfile", "overlay", "tags"}, flagName(f))
	})
}

// otherWrapper returns the user's -toolexec without gcgate and gcgate's own flags.
// With GOFLAGS=-toolexec=gcgate, the build that gcgate check runs would otherwise
// be gated, and stop at the first finding. For example:
//
//	gcgate -facts out other -x    gives    other -x
//	go tool gcgate                gives    nothing
func (g goFlags) otherWrapper(self, cwd string) ([]string, error) {
	words, err := splitQuoted(g.last("toolexec"))
	if err != nil {
		return nil, fmt.Errorf("-toolexec: %w", err)
	}
	i := slices.IndexFunc(words, func(word string) bool {
		name, _, _ := strings.Cut(filepath.Base(word), "@")
		return strings.TrimSuffix(name, ".exe") == "gcgate" || host.Abs(cwd, word) == self
	})
	if i < 0 {
		return words, nil
	}
	before, after := words[:i], words[i+1:]
	if len(before) == 2 && (before[1] == "tool" || before[1] == "run") {
		before = nil
	}
	for len(after) > 0 && strings.HasPrefix(after[0], "-") {
		// A flag without "=" takes the next word as its value, unless it is the boolean one.
		if !strings.Contains(after[0], "=") && flagName(after[0]) != "skip-debug-builds" && len(after) > 1 {
			after = after[1:]
		}
		after = after[1:]
	}
	return slices.Concat(before, after), nil
}

// splitQuoted splits as the go command does: at spaces, unless a word starts
// with a quote, and with no escapes.
func splitQuoted(s string) (words []string, err error) {
	for s = strings.TrimSpace(s); s != ""; s = strings.TrimSpace(s) {
		var word string
		if s[0] == '"' || s[0] == '\'' {
			var closed bool
			word, s, closed = strings.Cut(s[1:], s[:1])
			if !closed {
				return nil, fmt.Errorf("no closing quote after %s", word)
			}
		} else if end := strings.IndexAny(s, " \t\r\n"); end >= 0 {
			word, s = s[:end], s[end:]
		} else {
			word, s = s, ""
		}
		words = append(words, word)
	}
	return words, nil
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
