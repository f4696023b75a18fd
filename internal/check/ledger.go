package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// A ledger is what one reading of a build finds of one baseline's entries for one target.
type ledger struct {
	j    *judge
	gate *Gate
	// old was recorded for from, which is target or an earlier release.
	old          baseline.Debt
	target, from baseline.Target
	// now has the sites of the build. A generic function has all that any shape has.
	now   baseline.Debt
	worse map[baseline.Key]bool
	// formerly has the names under which old knows functions that were renamed or moved.
	formerly map[baseline.Func]baseline.Func

	// funcs are those of old in order, and features what each is recognised by.
	funcs    []baseline.Func
	features map[baseline.Func][]string
}

func (j *judge) ledgerOf(g *Gate, pkg *program.Package) *ledger {
	target := baseline.TargetOf(pkg.Toolchain())
	if i := slices.IndexFunc(j.ledgers, func(l *ledger) bool { return l.gate == g && l.target == target }); i >= 0 {
		return j.ledgers[i]
	}
	l := &ledger{j: j, gate: g, target: target, now: baseline.Debt{}, worse: map[baseline.Key]bool{}, formerly: map[baseline.Func]baseline.Func{}}
	l.old, l.from = g.Baseline.For(target)
	j.ledgers = append(j.ledgers, l)
	return l
}

func (l *ledger) allowance(key baseline.Key) baseline.Entries {
	key.Func = cmp.Or(l.formerly[key.Func], key.Func)
	return l.old.Allowance(key)
}

func (l *ledger) enter(g *group, worse bool) {
	l.now[g.key], l.worse[g.key] = l.now[g.key].Union(g.entries), l.worse[g.key] || worse
}

func addFeatures(features []string, key baseline.Key, entries baseline.Entries) []string {
	for site := range entries {
		if !site.Unknown {
			features = append(features, key.Check+" "+compare.Shape(site.Text))
		}
	}
	return features
}

// followRenames gives a function that has no entries those of one that is gone, if
// most of their sites read alike. One that has changed its package must keep its name.
func (l *ledger) followRenames(groups []*group) {
	if l.features == nil {
		l.features = map[baseline.Func][]string{}
		for key := range l.old {
			l.features[key.Func] = nil
		}
	}
	var unknown []baseline.Func
	sites := map[baseline.Func]baseline.Debt{}
	for _, g := range groups {
		fn := g.key.Func
		if _, known := l.features[fn]; known || l.formerly[fn] != (baseline.Func{}) || len(l.old) == 0 {
			continue
		} else if sites[fn] == nil {
			sites[fn], unknown = baseline.Debt{}, append(unknown, fn)
		}
		sites[fn][g.key] = sites[fn][g.key].Union(g.entries)
	}
	if unknown == nil {
		return
	}
	if l.funcs == nil {
		for key, entries := range l.old {
			l.features[key.Func] = addFeatures(l.features[key.Func], key, entries)
		}
		l.funcs = slices.SortedFunc(maps.Keys(l.features), func(a, b baseline.Func) int {
			return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Name, b.Name))
		})
	}
	old, now := make([][]string, len(l.funcs)), make([][]string, len(unknown))
	for i, fn := range l.funcs {
		old[i] = l.features[fn]
	}
	for i, fn := range unknown {
		for key, entries := range sites[fn] {
			now[i] = addFeatures(now[i], key, entries)
		}
	}
	for i, k := range compare.Likest(old, now, func(i, k int, likeness float64) bool {
		was, is := l.funcs[i], unknown[k]
		return likeness >= 0.5 && (was.Package == is.Package || strings.EqualFold(sym.LastName(was.Name), sym.LastName(is.Name))) && !l.j.declares(l.gate, was)
	}) {
		l.formerly[unknown[k]] = l.funcs[i]
	}
}

// declares reports whether a function is known to exist, in this build or another.
func (j *judge) declares(g *Gate, fn baseline.Func) bool {
	if g.Declares != nil {
		if declared, known := g.Declares(fn); known {
			return declared
		}
	}
	return slices.ContainsFunc(j.variantsOf(fn.Package), func(pkg *program.Package) bool { return declOf(pkg, fn.Name) != nil })
}

func declOf(pkg *program.Package, name string) *source.Func {
	decls := pkg.DeclsNamed(name)
	if i := slices.IndexFunc(decls, func(d *source.Func) bool { return d.Name == name }); i >= 0 {
		return decls[i]
	}
	return nil
}

func (j *judge) variantsOf(importPath string) []*program.Package {
	if j.variants == nil {
		j.variants = map[string][]*program.Package{}
		for _, pkg := range j.prog.Packages {
			j.variants[pkg.Path] = append(j.variants[pkg.Path], pkg)
		}
	}
	return j.variants[importPath]
}
