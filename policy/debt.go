package policy

import (
	"fmt"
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

// debts returns the counts that r is part of, with its share in each.
func (r *report) debts(u *unit) Debt {
	debts := Debt{}
	key := DebtKey{Target: TargetOf(u.facts), Package: r.Package, Func: r.Func, Check: r.Check, Test: u.Test && r.instance != ""}
	if r.Level == Error && r.weight.violated > 0 {
		debts[key] = r.weight.violated
	}
	if key.Unproven = true; r.Level == Error && r.weight.unproven > 0 {
		debts[key] = r.weight.unproven
	}
	return debts
}

// count adds up the reports of one compile. A generic function counts as its
// worst shape, so that a new use of it is no new debt.
func (j *judge) count(u *unit) Debt {
	type shape struct {
		DebtKey
		instance string
	}
	type site struct {
		shape
		findingKey
	}
	counts, byShape, bySite := Debt{}, map[shape]int{}, map[site]int{}
	for i := range j.reports {
		r := &j.reports[i]
		for key, share := range r.debts(u) {
			// Several rules can report one site.
			if at := (site{shape{key, r.instance}, r.key()}); share > bySite[at] {
				byShape[at.shape] += share - bySite[at]
				bySite[at], counts[key] = share, max(counts[key], byShape[at.shape])
			}
		}
	}
	return counts
}

// settle holds the reports of one compile against the baseline. Doing so per
// compile gives the same verdict whether or not the whole build is in view.
func (j *judge) settle(u *unit, excused map[findingKey]bool) {
	counts := j.count(u)
	for key, count := range counts {
		j.result.Debt[key] = max(j.result.Debt[key], count)
	}
	for _, r := range j.reports {
		debts := r.debts(u)
		maps.DeleteFunc(debts, func(key DebtKey, _ int) bool { return counts[key] <= j.policy.Baseline.allowance(key) })
		if len(debts) == 0 && r.Level == Error && r.weight != (weight{}) {
			excused[r.key()] = true
			continue
		}
		for _, key := range debts.sorted() {
			if note := j.baselineNote(key, counts[key]); note != "" {
				r.Related = append(r.Related, Note{Message: note})
			}
		}
		j.result.Findings = append(j.result.Findings, r.Finding)
	}
}

func (j *judge) baselineNote(key DebtKey, count int) string {
	switch allowed := j.policy.Baseline.allowance(key); {
	case allowed > 0 && key.Unproven:
		return fmt.Sprintf("the baseline allows %d unproven in this function, and there are now %d", allowed, count)
	case allowed > 0:
		return fmt.Sprintf("the baseline allows %d in this function, and there are now %d", allowed, count)
	case j.isDebtElsewhere(key):
		return fmt.Sprintf("the baseline has this for another release or target: gcgate baseline records it for %s %s", key.Release, key.Platform)
	}
	return ""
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
