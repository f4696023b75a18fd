package check

import (
	"bytes"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// staysGeneric reports whether no later compile can instantiate d, of which home
// has no instance. A single compile goes by the source of the main modules: a
// generic function is unused if only unused generic code spells its name.
func (j *judge) staysGeneric(home *program.Package, d *source.Func) bool {
	if j.prog.Whole || j.library == nil || !home.Main {
		return j.prog.Whole
	}
	// A method is instantiated with its type.
	name, _, _ := strings.Cut(sym.PlainName(d.Name), ".")
	key := source.Name{Package: home.Dir, Name: name}
	if _, known := j.unused[key]; !known {
		j.unused[key] = !j.mayInstantiate(home.Package, name, map[source.Name]bool{})
	}
	return j.unused[key]
}

func (j *judge) mayInstantiate(home policy.Package, name string, seen map[source.Name]bool) bool {
	key := source.Name{Package: home.Dir, Name: name}
	if seen[key] {
		return false
	}
	seen[key] = true
	usesIt := func(u policy.Package) bool {
		for f := range j.library.Outlines(u, func(src []byte) bool { return bytes.Contains(src, []byte(name)) }) {
			if u.Dir != home.Dir && !f.Imports(home.Path) {
				continue
			}
			for generic := range f.Mentions(name) {
				if generic == "" || j.mayInstantiate(u, generic, seen) {
					return true
				}
			}
		}
		return false
	}
	if usesIt(home) {
		return true
	}
	for u := range j.library.MainPackages() {
		if u.Dir != home.Dir && usesIt(u) {
			return true
		}
	}
	return false
}
