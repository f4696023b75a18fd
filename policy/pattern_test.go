package policy

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestPatternMatches(t *testing.T) {
	// The policy is in the folder x/conf of the module m.
	module := t.TempDir()
	root := filepath.Join(module, "x", "conf")
	units := map[string]Package{
		"vendored": {Path: "dep", Dir: filepath.Join(module, "vendor", "dep")},
		"fmt":      {Path: "fmt", Std: true, Dir: filepath.Join(module, "..", "go", "fmt")},
		"xtest":    {Test: true, Path: "m/y_test", Main: true, Dir: filepath.Join(module, "y")},
	}
	for _, dir := range []string{"x", "xy", "x/conf", "x/conf/gen", "x/gen", "y"} {
		units[dir] = Package{Path: "m/" + dir, Main: true, Dir: filepath.Join(module, dir)}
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
			if got := pattern.Match(u, root); got != strings.Contains(" "+want+" ", " "+name+" ") {
				t.Errorf("%q matches %s: %v", text, name, got)
			}
		}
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
		if g, err := NewGlob(text, 1); err == nil && !g.Match(strings.ReplaceAll(g.plain, "*", name)) {
			t.Errorf("the glob %q does not match its own expansion by %q", text, name)
		}
		p, err := NewPattern(text, 1)
		if err != nil || !p.Relative {
			return
		}
		u := Package{Main: true, Dir: filepath.Join(root, strings.ReplaceAll(p.Text, "...", "x"))}
		if !p.Match(u, root) {
			t.Errorf("the pattern %q does not match %s", text, u.Dir)
		}
	})
}
