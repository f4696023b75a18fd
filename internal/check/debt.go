package check

import (
	"fmt"
	"iter"
	"maps"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// This file counts findings, and holds the counts against the baseline.

// A weight is what a finding adds to the counts of its function. The two are
// kept apart, so that an accepted doubt never excuses a violation.
type weight struct{ violated, unproven int }

// A report is a finding that the baseline has yet to see.
type report struct {
	Finding
	// gate has the baseline that can excuse it.
	gate *Gate
	// weight is zero if nothing can excuse it.
	weight weight
	// instance is the symbol of a generic function's shape.
	instance string
	wishes   []wish
}

// debts yields the counts that r is part of, with its share in each.
func (r *report) debts(target baseline.Target, test bool) iter.Seq2[baseline.Key, int] {
	return func(yield func(baseline.Key, int) bool) {
		key := baseline.Key{Target: target, Package: r.Package, Func: r.Func, Check: r.Check, Test: test && r.instance != ""}
		for _, share := range [...]int{r.weight.violated, r.weight.unproven} {
			if r.Level == policy.Error && share > 0 && !yield(key, share) {
				return
			}
			key.Unproven = true
		}
	}
}

// count adds up the reports of one compile. A generic function counts as its
// worst shape, so that a new use of it is no new debt.
func countReports(reports []*report, target baseline.Target, test bool) baseline.Debt {
	type shape struct {
		baseline.Key
		instance string
	}
	// Several rules can report one site.
	type site struct {
		Location
		message string
	}
	tallies := map[shape]map[site]int{}
	for _, r := range reports {
		for key, share := range r.debts(target, test) {
			tally := tallies[shape{key, r.instance}]
			if tally == nil {
				tally = map[site]int{}
				tallies[shape{key, r.instance}] = tally
			}
			at := site{r.Location, r.Message}
			tally[at] = max(tally[at], share)
		}
	}
	counts := baseline.Debt{}
	for shape, tally := range tallies {
		sum := 0
		for _, share := range tally {
			sum += share
		}
		counts[shape.Key] = max(counts[shape.Key], sum)
	}
	return counts
}

// settle holds the reports of one compile against the baselines. Doing so per
// compile gives the same verdict whether or not the whole build is in view.
func (j *judge) settle(pkg *program.Package, excused map[findingKey]bool) {
	byGate := map[*Gate][]*report{}
	for _, r := range j.reports {
		byGate[r.gate] = append(byGate[r.gate], r)
	}
	for _, g := range j.gates {
		if reports := byGate[g]; reports != nil {
			j.settleUnder(g, reports, pkg, excused)
		}
	}
}

func (j *judge) settleUnder(g *Gate, reports []*report, pkg *program.Package, excused map[findingKey]bool) {
	target := baseline.TargetOf(pkg.Toolchain())
	counts := countReports(reports, target, pkg.Test)
	for key, count := range counts {
		j.result.Debt[g][key] = max(j.result.Debt[g][key], count)
	}
	for _, r := range reports {
		accepted := r.Level == policy.Error && r.weight != weight{}
		for key := range r.debts(target, pkg.Test) {
			if count := counts[key]; count > g.Baseline.Allowance(key) {
				accepted, r.Related = false, append(r.Related, j.baselineNotes(g, key, count)...)
			}
		}
		if accepted {
			excused[r.key()] = true
		} else {
			j.result.Findings = append(j.result.Findings, r.Finding)
			j.explain(r)
		}
	}
}

// explain asks for the evidence that would say more of a failure. While code is
// missing, it is too soon to know that there is one.
func (j *judge) explain(r *report) {
	if r.Level == policy.Error && r.wishes != nil && !j.prog.AwaitsCode() {
		for _, w := range r.wishes {
			w.pkg.Wish(w.need)
		}
	}
}

func (j *judge) baselineNotes(g *Gate, key baseline.Key, count int) []Note {
	var note string
	switch allowed := g.Baseline.Allowance(key); {
	case allowed > 0 && key.Unproven:
		note = fmt.Sprintf("the baseline allows %d unproven in this function, and there are now %d", allowed, count)
	case allowed > 0:
		note = fmt.Sprintf("the baseline allows %d in this function, and there are now %d", allowed, count)
	case j.isDebtElsewhere(g, key):
		note = fmt.Sprintf("the baseline has this for another release or target: gcgate baseline records it for %s %s", key.Release, key.Platform)
	default:
		return nil
	}
	return []Note{{Message: note}}
}

func (j *judge) isDebtElsewhere(g *Gate, key baseline.Key) bool {
	if j.anyTarget[g] == nil {
		j.anyTarget[g] = baseline.Debt{}
		for k, count := range g.Baseline {
			k.Target = baseline.Target{}
			j.anyTarget[g][k] += count
		}
	}
	key.Target = baseline.Target{}
	return j.anyTarget[g][key] > 0
}

// dropTestDebt keeps the counts of tests only where they exceed the ordinary ones.
func (j *judge) dropTestDebt() {
	for _, debt := range j.result.Debt {
		maps.DeleteFunc(debt, func(key baseline.Key, count int) bool { return key.Test && count <= debt[key.Ordinary()] })
	}
}

// uncounted records that the build does not settle a function's count for a check.
func (j *judge) uncounted(path, name string, check string, statuses ...Status) {
	for _, status := range statuses {
		j.result.uncounted[baseline.Key{Package: path, Func: name, Check: check, Unproven: status == Unproven}] = true
	}
}

// uncountGeneric allows for the instances of f that other builds have, or lack.
func (j *judge) uncountGeneric(pkg *program.Package, f *source.Func, withTests bool) {
	for _, check := range names() {
		if j.prog.Partial {
			j.uncounted(pkg.Path, f.Name, check, Violated, Unproven)
		} else if withTests {
			j.uncounted(pkg.Path, f.Name, check, Unproven)
		}
	}
}

// Counted reports whether r.Debt has the whole count for key, given that its
// package was judged. If not, a baseline must keep what it has.
func (r *Result) Counted(key baseline.Key) bool {
	key.Target, key.Test = baseline.Target{}, false
	return !r.uncounted[key]
}
