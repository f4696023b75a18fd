package audit

import (
	"bytes"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// StaysGeneric reports whether no later compile can instantiate the generic function d,
// of which its package home has no instance. Its assertions would then never be judged.
//
// In a whole build there is no later compile. A single compile goes by the source of the
// main modules: d is unused if only unused generic code spells its name.
func (a *Auditor) StaysGeneric(home *program.Package, d *source.Func) bool {
	if a.prog.Whole || a.names.library == nil || !home.Main {
		return a.prog.Whole
	}
	// A method is instantiated with its type.
	name, _, _ := sym.SplitMethod(d.Name)
	key := source.Name{Package: home.Dir, Name: name}
	if _, known := a.unused[key]; !known {
		a.unused[key] = !mayInstantiate(a.names.library, home.Package, name, map[source.Name]bool{})
	}
	return a.unused[key]
}

// mayInstantiate reports whether code that will be compiled may use a generic name of home.
func mayInstantiate(library Library, home policy.Package, name string, seen map[source.Name]bool) bool {
	key := source.Name{Package: home.Dir, Name: name}
	if seen[key] {
		return false
	}
	seen[key] = true
	usesIt := func(u policy.Package) bool {
		for f := range library.Outlines(u, func(src []byte) bool { return bytes.Contains(src, []byte(name)) }) {
			if u.Dir != home.Dir && !f.Imports(home.Path) {
				continue
			}
			// Each mention comes with the generic declaration that it is in, if any.
			for generic := range f.Mentions(name) {
				if generic == "" || mayInstantiate(library, u, generic, seen) {
					return true
				}
			}
		}
		return false
	}
	// The package itself is the likeliest user, and spares the walk of the module.
	if usesIt(home) {
		return true
	}
	for u := range library.MainPackages() {
		if u.Dir != home.Dir && usesIt(u) {
			return true
		}
	}
	return false
}
