package baseline

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// followRenames lets a function that has no entries take over those of a function that is
// gone, if at least half of their sites read alike. Renaming or moving a function then
// needs no new baseline. One that has changed its package must keep its name.
//
// Suppose that the baseline has `out[n] = in[i]` for Decode, no file declares Decode any more,
// and the build has that site in a new decodeBlock. Then the entry counts for decodeBlock.
func (m *Matcher) followRenames(groups []*group) {
	found := Section{}
	for _, g := range groups {
		if _, renamed := m.formerly[g.key.Func]; !renamed && !m.hasEntries[g.key.Func] {
			found[g.key] = found[g.key].Union(g.entries)
		}
	}
	if len(found) == 0 {
		return
	}
	if m.oldFuncs == nil {
		m.oldFuncs, m.oldFeatures = featuresOf(m.old)
	}
	newFuncs, newFeatures := featuresOf(found)
	mayBeSame := func(old, now int, likeness float64) bool {
		was, is := m.oldFuncs[old], newFuncs[now]
		sameName := strings.EqualFold(sym.LastName(was.Name), sym.LastName(is.Name))
		return likeness >= 0.5 && (was.Package == is.Package || sameName) && !m.exists(was)
	}
	for old, now := range compare.Likest(m.oldFeatures, newFeatures, mayBeSame) {
		m.formerly[newFuncs[now]] = m.oldFuncs[old]
	}
}

// featuresOf returns the functions of s in order, and what each is recognised by: the check and the shape of the code of each of its sites.
func featuresOf(s Section) (funcs []Func, features [][]string) {
	byFunc := map[Func][]string{}
	for key, entries := range s {
		for site := range entries {
			if !site.Unknown {
				byFunc[key.Func] = append(byFunc[key.Func], key.Check+" "+compare.Shape(site.Text))
			}
		}
	}
	funcs = slices.SortedFunc(maps.Keys(byFunc), func(a, b Func) int { return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Name, b.Name)) })
	for _, fn := range funcs {
		features = append(features, byFunc[fn])
	}
	return funcs, features
}

// exists reports whether a function is known to exist, in this build or another.
func (m *Matcher) exists(fn Func) bool {
	if declared, known := m.Declares(fn); known {
		return declared
	}
	return slices.ContainsFunc(m.variants[fn.Package], func(pkg *program.Package) bool { return declOf(pkg, fn.Name) != nil })
}

// declOf returns the function that pkg declares under just that name, or nil.
func declOf(pkg *program.Package, name string) *source.Func {
	for _, d := range pkg.DeclsNamed(name) {
		if d.Name == name {
			return d
		}
	}
	return nil
}
