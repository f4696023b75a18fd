package policy

import (
	"fmt"
	"iter"
	"maps"

	"github.com/gcgate/gcgate/facts"
)

// This file counts findings, and holds the counts against the baseline.

// A weight is what a finding adds to the counts of its function. The two are
// kept apart, so that an accepted doubt never excuses a violation.
type weight struct{ violated, unproven int }

// A report is a finding that the baseline has yet to see.
type report struct {
	Finding
	// weight is zero if nothing can excuse it.
	weight weight
	// instance is the symbol of a generic function's shape.
	instance string
}

// debts yields the counts that r is part of, with its share in each.
func (r *report) debts(target Target, test bool) iter.Seq2[DebtKey, int] {
	return func(yield func(DebtKey, int) bool) {
		key := DebtKey{Target: target, Package: r.Package, Func: r.Func, Check: r.Check, Test: test && r.instance != ""}
		for _, share := range [...]int{r.weight.violated, r.weight.unproven} {
			if r.Level == Error && share > 0 && !yield(key, share) {
				return
			}
			key.Unproven = true
		}
	}
}

// count adds up the reports of one compile. A generic function counts as its
// worst shape, so that a new use of it is no new debt.
func (j *judge) count(target Target, test bool) Debt {
	type shape struct {
		DebtKey
		instance string
	}
	// Several rules can report one site.
	type site struct {
		Location
		message string
	}
	tallies := map[shape]map[site]int{}
	for i := range j.reports {
		r := &j.reports[i]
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
	counts := Debt{}
	for shape, tally := range tallies {
		sum := 0
		for _, share := range tally {
			sum += share
		}
		counts[shape.DebtKey] = max(counts[shape.DebtKey], sum)
	}
	return counts
}

// settle holds the reports of one compile against the baseline. Doing so per
// compile gives the same verdict whether or not the whole build is in view.
func (j *judge) settle(u *unit, excused map[findingKey]bool) {
	if len(j.reports) == 0 {
		return
	}
	target := TargetOf(u.facts)
	counts := j.count(target, u.Test)
	for key, count := range counts {
		j.result.Debt[key] = max(j.result.Debt[key], count)
	}
	for i := range j.reports {
		r := &j.reports[i]
		accepted := r.Level == Error && r.weight != weight{}
		for key := range r.debts(target, u.Test) {
			if count := counts[key]; count > j.policy.Baseline.allowance(key) {
				accepted, r.Related = false, append(r.Related, j.baselineNotes(key, count)...)
			}
		}
		if accepted {
			excused[r.key()] = true
		} else {
			j.result.Findings = append(j.result.Findings, r.Finding)
		}
	}
}

func (j *judge) baselineNotes(key DebtKey, count int) []Note {
	var note string
	switch allowed := j.policy.Baseline.allowance(key); {
	case allowed > 0 && key.Unproven:
		note = fmt.Sprintf("the baseline allows %d unproven in this function, and there are now %d", allowed, count)
	case allowed > 0:
		note = fmt.Sprintf("the baseline allows %d in this function, and there are now %d", allowed, count)
	case j.isDebtElsewhere(key):
		note = fmt.Sprintf("the baseline has this for another release or target: gcgate baseline records it for %s %s", key.Release, key.Platform)
	default:
		return nil
	}
	return []Note{{Message: note}}
}

func (j *judge) isDebtElsewhere(key DebtKey) bool {
	if j.anyTarget == nil {
		j.anyTarget = Debt{}
		for k, count := range j.policy.Baseline {
			k.Target = Target{}
			j.anyTarget[k] += count
		}
	}
	key.Target = Target{}
	return j.anyTarget[key] > 0
}

// dropTestDebt keeps the counts of tests only where they exceed the ordinary ones.
func (j *judge) dropTestDebt() {
	debt := j.result.Debt
	maps.DeleteFunc(debt, func(key DebtKey, count int) bool { return key.Test && count <= debt[key.ordinary()] })
}

// uncounted records that the build does not settle a function's count for a check.
func (j *judge) uncounted(path, name string, check *Check, statuses ...Status) {
	for _, status := range statuses {
		j.result.uncounted[DebtKey{Package: path, Func: name, Check: check.Name, Unproven: status == Unproven}] = true
	}
}

// uncountGeneric allows for the instances of f that other builds have, or lack.
func (j *judge) uncountGeneric(u *unit, f *facts.Decl, withTests bool) {
	for _, check := range Checks() {
		if j.build.Partial {
			j.uncounted(u.Path, f.Name, check, Violated, Unproven)
		} else if withTests {
			j.uncounted(u.Path, f.Name, check, Unproven)
		}
	}
}

// Counted reports whether r.Debt has the whole count for key, given that its
// package was judged. If not, a baseline must keep what it has.
func (r *Result) Counted(key DebtKey) bool {
	key.Target, key.Test = Target{}, false
	return !r.uncounted[key]
}
