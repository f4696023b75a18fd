package check

import (
	"go/build/constraint"
	"maps"
	"slices"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// This file decides which entries of a baseline a build may rewrite, and to what.

// RecordOptions say how to bring a baseline up to date.
type RecordOptions struct {
	// Prune reports whether nothing is to be accepted that a gate's baseline does not excuse. It may be nil.
	Prune func(*Gate, baseline.Target) bool
	// Tests says that the build has all the tests of its packages.
	Tests bool
}

// A Record is a change to the baseline of one gate.
type Record struct {
	Gate *Gate
	baseline.Update
}

// Record judges a whole build, and returns the changes by which it would pass.
// The result is the verdict without them.
func (gs Gates) Record(b *program.Build, catalog Catalog, opts RecordOptions) (result *finding.Result, records []Record, err error) {
	result, err = gs.judge(b, func(j *judge) *finding.Result {
		j.recording, records = true, nil
		result := j.run(catalog)
		for _, l := range j.allLedgers() {
			update, _ := l.update(opts.Prune != nil && opts.Prune(l.gate, l.target), opts.Tests)
			records = append(records, Record{l.gate, update})
		}
		return result
	})
	return result, records, err
}

// allLedgers adds those of the gates and targets that have no findings.
func (j *judge) allLedgers() []*ledger {
	for _, g := range j.gates {
		for _, pkg := range j.prog.Packages {
			if pkg.Judged && (pkg.Main || j.isConcerned(pkg)) && (j.recording || len(g.Baseline.Targets) > 0) {
				if j.ledgerOf(g, pkg); pkg.Target == nil {
					break // The go command builds for one target.
				}
			}
		}
	}
	return j.ledgers
}

// countUnused returns how many entries a run with Prune would remove or lower.
func (j *judge) countUnused(withTests bool) (n int) {
	for _, l := range j.allLedgers() {
		_, unused := l.update(true, withTests)
		n += unused
	}
	return n
}

func (l *ledger) update(prune, tests bool) (u baseline.Update, unused int) {
	u = baseline.Update{Target: l.target, Debt: baseline.Debt{}}
	old, current := baseline.Debt{}, map[baseline.Func]baseline.Func{}
	for is, was := range l.formerly {
		current[was] = is
	}
	for key, entries := range l.old {
		if is, renamed := current[key.Func]; renamed {
			u.Debt[key], key.Func = nil, is
			u.Debt[key] = entries
		}
		old[key] = entries
	}
	keys := maps.Clone(old)
	maps.Copy(keys, l.now)
	notInlined := l.j.notInlined(prune)
	for key := range keys {
		now := l.now[key]
		if key.Test && len(l.now[key.Ordinary()].Excuse(now, nil).Worse) == 0 {
			now = nil // Tests have entries only for the shapes that are worse.
		}
		switch {
		case prune && l.worse[key]:
		case (tests || !key.Test) && l.settles(key, now != nil) && !l.j.callsAny(key.Func, notInlined):
			here, elsewhere := l.j.splitByConstraint(key.Func, old[key], now)
			u.Debt[key] = elsewhere.Union(now)
			if verdict := here.Excuse(now, nil); len(verdict.Worse) == 0 {
				unused += len(verdict.Eased)
			}
		case l.worse[key]:
			u.Debt[key] = old[key].Union(now)
		}
	}
	return u, unused
}

// settles reports whether this build saw every site of a key, so that its entries may be replaced.
func (l *ledger) settles(key baseline.Key, found bool) bool {
	j, g := l.j, l.gate
	if key.Test = false; j.uncountedKeys[key] {
		return false
	}
	variants := slices.DeleteFunc(slices.Clone(j.variantsOf(key.Package)), func(pkg *program.Package) bool {
		return !pkg.Judged || baseline.TargetOf(pkg.Toolchain()) != l.target
	})
	if len(variants) > 0 && (found || slices.ContainsFunc(variants, func(pkg *program.Package) bool { return declOf(pkg, key.Name) != nil })) {
		return true
	}
	// Only -test, other tags or other patterns may compile it.
	declared, known := false, false
	if g.Declares != nil {
		declared, known = g.Declares(key.Func)
	}
	// The initialisers of variables go by "init", and are not declared.
	return known && !declared && (key.Name != "init" || len(variants) > 0) || !known && len(variants) > 0
}

// splitByConstraint sets apart the entries for files that this build may have left out.
func (j *judge) splitByConstraint(fn baseline.Func, old, now baseline.Entries) (here, elsewhere baseline.Entries) {
	here, elsewhere = baseline.Entries{}, baseline.Entries{}
	for site, count := range old {
		if site.When == "" || now[site] > 0 || j.satisfies(fn, site.When) {
			here[site] = count
		} else {
			elsewhere[site] = count
		}
	}
	return here, elsewhere
}

func (j *judge) satisfies(fn baseline.Func, when string) bool {
	variants := j.variantsOf(fn.Package)
	if len(variants) == 0 {
		return true // The function is gone.
	}
	if constraintOf([]*source.Func{declOf(variants[0], fn.Name)}) == when {
		return true
	}
	// An object file does not say whether cgo is on.
	expr, _ := constraint.Parse("//go:build " + when)
	t, rule := variants[0].Toolchain(), policy.Rule{When: expr}
	build := policy.Build{Go: t.Version, GOOS: t.GOOS, GOARCH: t.GOARCH, Features: t.Features, Tags: variants[0].Tags}
	withCgo := build
	withCgo.Tags = append(slices.Clip(build.Tags), "cgo")
	return rule.Applies(build) && rule.Applies(withCgo)
}

// notInlined returns the functions that fail to inline. Their sites have left their
// callers, and come back with the fix, so pruning keeps the callers' entries.
func (j *judge) notInlined(prune bool) map[baseline.Func]bool {
	funcs := map[baseline.Func]bool{}
	for _, f := range j.result.Findings {
		if prune && f.Level == policy.Error && (f.Check == inline || f.Check == "inlinable") {
			funcs[baseline.Func{Package: f.Package, Name: f.Func}] = true
		}
	}
	return funcs
}

func (j *judge) callsAny(caller baseline.Func, callees map[baseline.Func]bool) bool {
	if len(callees) == 0 {
		return false
	}
	for _, pkg := range j.variantsOf(caller.Package) {
		for _, d := range pkg.DeclsNamed(caller.Name) {
			for _, fn := range pkg.FuncsOf(pkg, d) {
				for site := range fn.Sites {
					linkPath, name := sym.Split(site.Callee)
					if home := pkg.Lookup(linkPath); home != nil && callees[baseline.Func{Package: home.Path, Name: name}] {
						return true
					}
				}
			}
		}
	}
	return false
}

// uncounted records that the build does not show all of a function's sites for a check.
func (j *judge) uncounted(path, name string, check string, statuses ...finding.Status) {
	for _, status := range statuses {
		j.uncountedKeys[baseline.Key{Func: baseline.Func{Package: path, Name: name}, Check: check, Unproven: status == finding.Unproven}] = true
	}
}

// uncountGeneric allows for the instances of f that other builds have, or lack.
func (j *judge) uncountGeneric(pkg *program.Package, f *source.Func, withTests bool) {
	for _, check := range names() {
		if j.prog.Partial {
			j.uncounted(pkg.Path, f.Name, check, finding.Violated, finding.Unproven)
		} else if withTests {
			j.uncounted(pkg.Path, f.Name, check, finding.Unproven)
		}
	}
}
