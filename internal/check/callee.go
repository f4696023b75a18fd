package check

import (
	"path"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/policy"
)

func anyGlob(globs []policy.Glob, name string) bool {
	for _, g := range globs {
		if g.Match(name) {
			return true
		}
	}
	return false
}

// matchCallee accepts a callee by its import path, by the last element of that,
// or, inside the package from, by its bare name.
func matchCallee(globs []policy.Glob, symbol, from string) bool {
	if len(globs) == 0 || symbol == "" {
		return false
	}
	pkg, name := sym.Split(symbol)
	for _, stub := range []string{"_Cfunc_", "_C2func_"} {
		if cName, ok := strings.CutPrefix(name, stub); ok && anyGlob(globs, "C."+cName) {
			return true
		}
	}
	name = sym.PlainName(name)
	last := lastElement(pkg)
	return anyGlob(globs, pkg+"."+name) || anyGlob(globs, last+"."+name) || anyGlob(globs, usualName(last)+"."+name) ||
		pkg == from && anyGlob(globs, name)
}

// usualName guesses the name of a package in a folder such as "yaml.v3", "go-isatty" or "roaring-go".
func usualName(folder string) string {
	name, _, _ := strings.Cut(folder, ".")
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(name, "go-"), "-go"), "-", "")
}

// lastElement passes over a major version.
func lastElement(importPath string) string {
	dir, last := path.Split(importPath)
	if dir != "" && len(last) > 1 && strings.TrimRight(last, "0123456789") == "v" {
		return path.Base(dir)
	}
	return last
}
