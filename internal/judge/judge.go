// Package judge gives the verdict on a build. It is what the hosts call, and it only puts
// the work of other packages in order:
//
//  1. Package rules says what is asserted of each function.
//  2. Package checks tests each assertion against the compiled code, and writes reports.
//  3. Package baseline says which of those a team has accepted. The rest are findings.
//  4. Package audit adds a finding for each name in a policy that matches nothing.
//  5. The findings are sorted and counted, in a finding.Result.
//
// Every package is checked before step 3 starts on any. Only then is it known which
// assertions found no code, as one on a generic function may, and which allows were not used.
//
// These steps are one round. A check may find that it needs evidence which is not at hand,
// such as the compiler's messages. It then says so and reports "unproven", Build.Settle
// fetches the evidence, and a new round starts from nothing. The last round is the verdict.
//
// The same code serves gcgate check, which sees a whole build, and the wrapper and Bazel,
// which see one compile at a time. That is why they all agree.
package judge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/internal/audit"
	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// ErrNothingToCheck reports a whole build of which nothing was asserted.
var ErrNothingToCheck = errors.New("nothing to check: there is no rule and no directive; gcgate init writes a policy")

// Judge returns the verdict on a build, and fetches the evidence that it takes.
// With a catalog, it also looks for names and patterns that match nothing.
func (gs Gates) Judge(b *program.Build, catalog audit.Catalog) (*finding.Result, error) {
	result, _, err := gs.run(b, options{catalog: catalog, auditPolicies: catalog != nil})
	return result, err
}

// JudgeCompile is Judge for one package of a build whose policies have been audited
// already. It looks only for the callees that such an audit has to leave out.
func (gs Gates) JudgeCompile(b *program.Build, catalog audit.Catalog) (*finding.Result, error) {
	result, _, err := gs.run(b, options{catalog: catalog})
	return result, err
}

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
func (gs Gates) Record(b *program.Build, catalog audit.Catalog, opts RecordOptions) (*finding.Result, []Record, error) {
	return gs.run(b, options{catalog: catalog, auditPolicies: catalog != nil, record: &opts})
}

// options are what the ways to judge differ in.
type options struct {
	// catalog may be nil.
	catalog       audit.Catalog
	auditPolicies bool
	// record is nil unless baselines are to be recorded.
	record *RecordOptions
}

// run goes through rounds until no more evidence is wanted, and returns what the last one gave.
func (gs Gates) run(b *program.Build, opts options) (result *finding.Result, records []Record, err error) {
	if err := b.Settle(func(p *program.Program) { result, records = gs.round(p, opts) }); err != nil {
		return nil, nil, err
	}
	// A baseline with unused entries does not make up for having no assertion.
	counts := result.Summary
	counts.Unused = 0
	if b.Whole && counts == (finding.Summary{}) {
		return result, records, ErrNothingToCheck
	}
	return result, records, nil
}

// round reads the program once, in the order that the package comment gives.
func (gs Gates) round(p *program.Program, opts options) (*finding.Result, []Record) {
	set := gs.ruleSet(p)
	auditor := audit.New(p, set, opts.catalog)
	runner := checks.NewRunner(p, set)
	baselines := &baselines{gates: gs, prog: p, recording: opts.record != nil, excused: map[finding.Key]bool{}}
	result := &finding.Result{Root: gs[0].Dir}

	judged := p.Packages[:len(p.Units)]
	reports := map[*program.Package][]*checks.Report{}
	for _, pkg := range judged {
		reports[pkg] = runner.Check(pkg)
	}
	for _, pkg := range judged {
		if set.Concerns(pkg) && pkg.Unjudged == "" {
			reports[pkg] = append(reports[pkg], runner.CheckWithoutCode(pkg, auditor.StaysGeneric)...)
			result.Findings = append(result.Findings, set.UnusedAllows(pkg)...)
			auditor.Directives(pkg)
			if opts.catalog != nil && !opts.auditPolicies {
				auditor.ConditionalRules(pkg)
			}
		}
		for _, r := range baselines.filter(pkg, reports[pkg]) {
			result.Findings = append(result.Findings, r.Finding)
			// A failure is worth another compile to explain it. While code is missing, it
			// is too soon to know that there is one.
			if r.Finding.Level == policy.Error && opts.record == nil {
				r.AskForExplanation(p)
			}
		}
	}

	// The baselines can be compared with the build as a whole, now that they have seen all of it.
	var records []Record
	limits := updateOptions(set, runner, judged, result.Findings)
	if opts.record != nil {
		records = baselines.records(set, *opts.record, limits)
	} else if p.Whole {
		result.Summary.Unused = baselines.countUnused(set, limits)
	}
	if opts.auditPolicies {
		auditor.Policies()
	}

	result.Findings = sortAndMerge(append(result.Findings, auditor.Findings...))
	result.Summary.Baselined = len(baselines.excused)
	summarise(result, p, set, runner, auditor)
	return result, records
}

// sortAndMerge sorts findings by place, and joins those that read the same. Two rules can
// report the same thing, and so can two shapes of a generic function.
func sortAndMerge(findings []finding.Finding) []finding.Finding {
	slices.SortStableFunc(findings, func(a, b finding.Finding) int {
		return cmp.Or(
			source.Pos(a.Location).Compare(source.Pos(b.Location)),
			cmp.Compare(a.Check, b.Check),
			cmp.Compare(a.Func, b.Func),
			cmp.Compare(a.Message, b.Message),
			cmp.Compare(a.Level, b.Level), // An error comes before the same warning.
		)
	})
	// No list is nil, since JSON would show that as null.
	distinct := []finding.Finding{}
	for _, f := range findings {
		if last := len(distinct) - 1; last >= 0 && distinct[last].Key() == f.Key() {
			distinct[last].Shapes = append(distinct[last].Shapes, f.Shapes...)
			continue
		}
		if f.Related == nil {
			f.Related = []finding.Note{}
		}
		distinct = append(distinct, f)
	}
	return distinct
}

// summarise counts how the assertions ended, and gathers what each step has to say of itself.
func summarise(r *finding.Result, p *program.Program, set *rules.Set, runner *checks.Runner, auditor *audit.Auditor) {
	for _, f := range r.Findings {
		if f.Status == finding.Unproven {
			r.Summary.Unproven++
		} else if f.Check != finding.AllowCheck {
			r.Summary.Violated++
		}
	}
	r.Summary.Held, r.Summary.Skipped = set.Count()
	r.Summary.Skipped += runner.Skipped + auditor.Skipped + p.LeftOut
	r.Trusted, r.Assumed = runner.Trusted(), runner.Assumptions
	r.NotInlinable = runner.NotInlinable

	seen := map[string]bool{}
	for _, why := range slices.Concat(set.Skips, runner.Skips, auditor.Skips) {
		if !seen[why] {
			seen[why] = true
			r.Skips = append(r.Skips, why)
		}
	}
	if p.LeftOut > 0 {
		r.Skips = append(r.Skips, fmt.Sprintf("%d directives are in test files, or in files that build constraints leave out", p.LeftOut))
	}
}
