package judge

import (
	"maps"
	"slices"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/policy"
)

// baselines has a matcher for each gate and target of one round.
type baselines struct {
	gates     Gates
	prog      *program.Program
	recording bool
	matchers  []gateMatcher
	// excused has the findings that the baselines have excused.
	excused map[finding.Key]bool
}

type gateMatcher struct {
	gate    *Gate
	matcher *baseline.Matcher
}

// inUse reports whether g has a baseline, or is about to get one.
func (b *baselines) inUse(g *Gate) bool { return b.recording || len(g.Baseline.Targets) > 0 }

// matcher returns that of g, for the target that pkg was compiled for.
func (b *baselines) matcher(g *Gate, pkg *program.Package) *baseline.Matcher {
	target := baseline.TargetOf(pkg.Toolchain())
	for _, m := range b.matchers {
		if m.gate == g && m.matcher.Target == target {
			return m.matcher
		}
	}
	m := baseline.NewMatcher(baseline.Config{
		Baseline: g.Baseline, Target: target, Program: b.prog, Root: b.gates[0].Dir, Declares: g.Declares, Recording: b.recording,
	})
	b.matchers = append(b.matchers, gateMatcher{g, m})
	return m
}

// filter returns those reports of one compile that no baseline excuses, with notes that say why not.
func (b *baselines) filter(pkg *program.Package, reports []*checks.Report) (remaining []*checks.Report) {
	byPolicy := map[*policy.Policy][]*baseline.Report{}
	for _, r := range reports {
		byPolicy[r.Policy] = append(byPolicy[r.Policy], &r.Report)
	}
	matches := map[*baseline.Report]baseline.Match{}
	for _, g := range b.gates {
		if own := byPolicy[g.Policy]; own != nil && b.inUse(g) {
			maps.Copy(matches, b.matcher(g, pkg).Match(own, pkg.Test))
		}
	}
	for _, r := range reports {
		match := matches[&r.Report]
		if match.Excused() {
			b.excused[r.Finding.Key()] = true
			continue
		}
		// The message must not lead the reader to an old cause while a new one fails the build.
		if match.Known && match.NewCauses != nil {
			r.NarrowTo(match.NewCauses)
		}
		r.Finding.Related = slices.Concat(r.Finding.Related, match.Notes)
		remaining = append(remaining, r)
	}
	return remaining
}

// all returns the matchers, with those of the gates and targets that had no reports.
// Their baselines may have entries that are no longer needed.
func (b *baselines) all(set *rules.Set) []gateMatcher {
	for _, g := range b.gates {
		for _, pkg := range b.prog.Packages {
			if !b.inUse(g) || !pkg.Judged || !pkg.Main && !set.Concerns(pkg) {
				continue
			}
			b.matcher(g, pkg)
			if pkg.Target == nil {
				break // The go command builds for one target, so the other archives need not be opened.
			}
		}
	}
	return b.matchers
}

// records returns the changes by which the build would pass.
func (b *baselines) records(set *rules.Set, record RecordOptions, opts baseline.UpdateOptions) (records []Record) {
	opts.Tests = record.Tests
	for _, m := range b.all(set) {
		opts.Prune = record.Prune != nil && record.Prune(m.gate, m.matcher.Target)
		update, _ := m.matcher.Update(opts)
		records = append(records, Record{m.gate, update})
	}
	return records
}

// countUnused returns how many entries pruning would remove or lower.
func (b *baselines) countUnused(set *rules.Set, opts baseline.UpdateOptions) (n int) {
	opts.Prune = true
	for _, m := range b.all(set) {
		_, unused := m.matcher.Update(opts)
		n += unused
	}
	return n
}

// updateOptions works out what this round could not show, and so must leave as it is in the baselines.
func updateOptions(set *rules.Set, runner *checks.Runner, judged []*program.Package, findings []finding.Finding) baseline.UpdateOptions {
	opts := baseline.UpdateOptions{
		Tests:      slices.ContainsFunc(judged, func(pkg *program.Package) bool { return pkg.Test && !pkg.ProbesOnly }),
		Probes:     probeKeys(set, judged),
		Incomplete: map[baseline.Key]bool{},
		NotInlined: map[baseline.Func]bool{},
	}
	// Only the entries for what is unproven are kept, unless violations may be missing too.
	keep := func(c rules.FuncCheck, violations bool) {
		key := baseline.Key{Func: baseline.Func{Package: c.Package, Name: c.Func}, Check: c.Check}
		opts.Incomplete[key] = opts.Incomplete[key] || violations
		key.Unproven = true
		opts.Incomplete[key] = true
	}
	for _, c := range slices.Concat(set.SwitchedOff, runner.Unjudged) {
		keep(c, true)
	}
	// Packages outside the build may have other instances of a generic function. Tests may
	// have the only one, and then a build without them reports that there is none.
	for _, pkg := range judged {
		for _, f := range set.Of(pkg).Funcs {
			if partial := pkg.Program.Partial; f.Decl.Generic && (partial || opts.Tests) {
				for _, c := range checks.All() {
					keep(rules.FuncCheck{Package: pkg.Path, Func: f.Decl.Name, Check: c.Name}, partial)
				}
			}
		}
	}
	for _, f := range findings {
		if f.Level == policy.Error && checks.Named(f.Check).Trait == rules.Inlinability {
			opts.NotInlined[baseline.Func{Package: f.Package, Name: f.Func}] = true
		}
	}
	return opts
}
