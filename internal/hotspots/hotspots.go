// Package hotspots finds the hot functions in a pprof CPU profile.
package hotspots

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A Func is a function of a profile. Its closures count as part of it.
type Func struct {
	// Package is an import path, or "main". Name is "F" or "T.M".
	Package, Name string
	// Own is the share of samples, from 0 to 1, in its own instructions.
	// WithInlined adds those in the calls that were inlined into it.
	Own, WithInlined float64
}

// A Profile lists functions by falling Own.
type Profile struct{ Funcs []Func }

func weigh(samples []*profile.Sample, column int) *Profile {
	funcs := map[Func]*Func{}
	total := 0.0
	for _, sample := range samples {
		weight := float64(sample.Value[column])
		if weight <= 0 || len(sample.Location) == 0 {
			continue
		}
		total += weight
		var seen []*Func
		// The first location's lines are the inline stack, innermost first.
		for depth, line := range sample.Location[0].Line {
			if line.Function == nil {
				continue
			}
			pkg, name := sym.Split(line.Function.Name)
			// Go 1.27 escapes the path twice in the copy of a closure.
			pkg = strings.ReplaceAll(pkg, "%2e", ".")
			key := Func{Package: pkg, Name: sym.PlainName(sym.TrimClosure(name))}
			if funcs[key] == nil {
				funcs[key] = new(key)
			}
			if depth == 0 {
				funcs[key].Own += weight
			}
			if !slices.Contains(seen, funcs[key]) {
				funcs[key].WithInlined += weight
				seen = append(seen, funcs[key])
			}
		}
	}
	p := new(Profile)
	for _, f := range funcs {
		p.Funcs = append(p.Funcs, Func{f.Package, f.Name, f.Own / total, f.WithInlined / total})
	}
	slices.SortFunc(p.Funcs, func(a, b Func) int {
		return cmp.Or(cmp.Compare(b.Own, a.Own), cmp.Compare(a.Package, b.Package), cmp.Compare(a.Name, b.Name))
	})
	return p
}

// Within returns the part of p in the packages that keep accepts.
func (p *Profile) Within(keep func(pkg string) bool) *Profile {
	return &Profile{slices.DeleteFunc(slices.Clone(p.Funcs), func(f Func) bool { return !keep(f.Package) })}
}

// Hottest returns the fewest functions that together have percent of p's
// samples, and those that are as hot through what was inlined into them: that
// is where the hot code is compiled.
func (p *Profile) Hottest(percent float64) (hot []Func) {
	const rounding = 1e-9
	total, sum, coolest := 0.0, 0.0, 0.0
	for _, f := range p.Funcs {
		total += f.Own
	}
	for _, f := range p.Funcs {
		switch {
		case sum < total*(percent/100-rounding) && f.Own > 0:
			sum, coolest = sum+f.Own, f.Own
			hot = append(hot, f)
		case f.WithInlined >= coolest && f.WithInlined > f.Own:
			hot = append(hot, f)
		}
	}
	return hot
}

// ByPackage returns the sorted names of funcs by package.
func ByPackage(funcs []Func) map[string][]string {
	names := map[string][]string{}
	for _, f := range funcs {
		names[f.Package] = append(names[f.Package], f.Name)
	}
	for _, list := range names {
		slices.Sort(list)
	}
	return names
}
