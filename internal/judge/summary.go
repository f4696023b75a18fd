package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/internal/audit"
	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
)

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
	r.Trusted = runner.Trusted()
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
