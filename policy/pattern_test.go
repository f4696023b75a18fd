package policy

import (
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestPatternMatches(t *testing.T) {
	// The policy is in the folder x/conf of the module m.
	module := t.TempDir()
	root := filepath.Join(module, "x", "conf")
	units := map[string]*Unit{
		"vendored": {ID: "dep", Path: "dep", Dir: filepath.Join(module, "vendor", "dep")},
		"fmt":      {ID: "fmt", Path: "fmt", Std: true, Dir: filepath.Join(module, "..", "go", "fmt")},
		"xtest":    {ID: "m/y_test [m/y.test]", Path: "m/y_test", Main: true, Dir: filepath.Join(module, "y")},
	}
	for _, dir := range []string{"x", "xy", "x/conf", "x/conf/gen", "x/gen", "y"} {
		units[dir] = &Unit{ID: "m/" + dir, Path: "m/" + dir, Main: true, Dir: filepath.Join(module, dir)}
	}
	for text, want := range map[string]string{
		".":            "x/conf",
		"./...":        "x/conf x/conf/gen",
		`.\gen\`:       "x/conf/gen",
		"..":           "x",
		"../conf":      "x/conf",
		"../...":       "x x/conf x/conf/gen x/gen",
		"../.../gen":   "x/conf/gen",
		"../../x/...":  "x x/conf x/conf/gen x/gen",
		"../../...":    "x xy x/conf x/conf/gen x/gen y xtest",
		"m/x/...":      "x x/conf x/conf/gen x/gen",
		"m/x...":       "x xy x/conf x/conf/gen x/gen",
		"m/y":          "y xtest",
		"dep":          "vendored",
		"std":          "fmt",
		"gen":          "",
		"../../vendor": "",
	} {
		pattern, err := NewPattern(text, 1)
		if err != nil {
			t.Fatal(err)
		}
		for name, u := range units {
			if got := pattern.Matches(u, root); got != strings.Contains(" "+want+" ", " "+name+" ") {
				t.Errorf("%q matches %s: %v", text, name, got)
			}
		}
	}
}

func checkWildAgainstRegexp(t *testing.T, pattern, name string) {
	t.Helper()
	for _, wild := range []string{"*", "..."} {
		literals := strings.Split(pattern, wild)
		for i := range literals {
			literals[i] = regexp.QuoteMeta(literals[i])
		}
		want := regexp.MustCompile(`(?s)\A` + strings.Join(literals, ".*") + `\z`).MatchString(name)
		if got := matchWild(pattern, name, wild); got != want {
			t.Fatalf("matchWild(%q, %q, %q) = %v", pattern, name, wild, got)
		}
	}
}

func TestWildcardsAgreeWithRegexps(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	text := func(parts ...string) (s string) {
		for range random.IntN(7) {
			s += parts[random.IntN(len(parts))]
		}
		return s
	}
	for range 5000 {
		checkWildAgainstRegexp(t, text("a", "b", ".", "*", "..."), text("a", "b", "."))
	}
}

func FuzzPattern(f *testing.F) {
	for _, seed := range [][2]string{{"./a/...", "a/b"}, {`..\x\`, "x"}, {"(*T[K]).M*", "T.Mix"}, {"a*a*a", "aa"}, {"./..", "."}} {
		f.Add(seed[0], seed[1])
	}
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, text, name string) {
		if !utf8.ValidString(text + " " + name) {
			return
		}
		checkWildAgainstRegexp(t, text, name)
		if g, err := NewGlob(text, 1); err == nil && !g.matches(strings.ReplaceAll(g.plain, "*", name)) {
			t.Errorf("the glob %q does not match its own expansion by %q", text, name)
		}
		p, err := NewPattern(text, 1)
		if err != nil || !p.Relative {
			return
		}
		u := &Unit{Main: true, Dir: filepath.Join(root, strings.ReplaceAll(p.Text, "...", "x"))}
		if !p.Matches(u, root) {
			t.Errorf("the pattern %q does not match %s", text, u.Dir)
		}
	})
}
