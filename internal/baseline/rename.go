package baseline

import (
	"cmp"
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
	if len(m.old) == 0 {
		return
	}
	found, listed := Section{}, map[Func]bool{}
	var newFuncs []Func
	for _, g := range groups {
		fn := g.key.Func
		_, hasEntries := slices.BinarySearchFunc(m.oldFuncs, fn, compareFuncs)
		if _, renamed := m.formerly[fn]; hasEntries || renamed {
			continue
		}
		found[g.key] = found[g.key].Union(g.entries)
		if !listed[fn] {
			listed[fn] = true
			newFuncs = append(newFuncs, fn)
		}
	}
	if newFuncs == nil {
		return
	}
	if m.oldFeatures == nil {
		m.oldFeatures = featuresOf(m.oldFuncs, m.old)
	}
	mayBeSame := func(old, now int, likeness float64) bool {
		was, is := m.oldFuncs[old], newFuncs[now]
		sameName := strings.EqualFold(sym.LastName(was.Name), sym.LastName(is.Name))
		return likeness >= 0.5 && (was.Package == is.Package || sameName) && !m.exists(was)
	}
	for old, now := range compare.Likest(m.oldFeatures, featuresOf(newFuncs, found), mayBeSame) {
		m.formerly[newFuncs[now]] = m.oldFuncs[old]
	}
}

func compareFuncs(a, b Func) int {
	return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Name, b.Name))
}

// funcsOf returns the functions that have entries in s, sorted.
func funcsOf(s Section) (funcs []Func) {
	for key := range s {
		funcs = append(funcs, key.Func)
	}
	slices.SortFunc(funcs, compareFuncs)
	return slices.Compact(funcs)
}

// featuresOf returns what each of the functions is recognised by: the check and the shape
// of the code of each of its sites in s.
func featuresOf(funcs []Func, s Section) (features [][]string) {
	byFunc := map[Func][]string{}
	for key, entries := range s {
		for site := range entries {
			if !site.Unknown {
				byFunc[key.Func] = append(byFunc[key.Func], key.Check+" "+compare.Shape(site.Text))
			}
		}
	}
	for _, fn := range funcs {
		features = append(features, byFunc[fn])
	}
	return features
}

// exists reports whether a function is known to exist, in this build or another.
func (m *Matcher) exists(fn Func) bool {
	if declared, known := m.askHost(fn); known {
		return declared
	}
	return slices.ContainsFunc(m.variants[fn.Package], func(pkg *program.Package) bool { return declOf(pkg, fn.Name) != nil })
}

func (m *Matcher) askHost(fn Func) (declared, known bool) {
	if m.Declares == nil {
		return false, false
	}
	return m.Declares(fn)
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
