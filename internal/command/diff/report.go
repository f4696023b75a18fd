package diff

import (
	"cmp"
	"slices"

	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/program"
)

// A Status says what a change means for the verdict.
type Status string

// The statuses. The first two fail.
const (
	Regressed Status = "regressed"
	// Unproven marks code that could not be compared.
	Unproven Status = "unproven"
	Improved Status = "improved"
	Changed  Status = "changed"
)

func statuses() []Status { return []Status{Regressed, Unproven, Improved, Changed} }

// A Location is a line on the new side, or on the old one for what was removed.
type Location struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// A Note points at a site that is part of a change.
type Note struct {
	Location
	Message string `json:"message"`
}

// A Change is one difference in one function, or with no Func in a whole package.
type Change struct {
	Status  Status `json:"status"`
	Kind    Kind   `json:"kind"`
	Package string `json:"package"`
	Func    string `json:"func"`
	Location
	// Old and New are the number that Kind measures: a count, a cost or a size.
	Old     int    `json:"old"`
	New     int    `json:"new"`
	Message string `json:"message"`
	Related []Note `json:"related"`
	// Worse marks a regression that passes, for its kind or because its code is not hot.
	Worse bool `json:"worse,omitempty"`
	// Percent is the function's share of the profile.
	Percent float64 `json:"percent,omitempty"`

	share float64
}

// A Side describes a snapshot.
type Side struct {
	Label  string `json:"label"`
	Go     string `json:"go"`
	GOOS   string `json:"goos"`
	GOARCH string `json:"goarch"`
}

// A Summary counts the changes by status.
type Summary struct {
	Regressed int `json:"regressed"`
	Unproven  int `json:"unproven"`
	Improved  int `json:"improved"`
	Changed   int `json:"changed"`
	// Compared counts the functions that are on both sides.
	Compared int `json:"compared"`
	// Skipped counts the generic functions of the working tree that have no instance.
	Skipped int `json:"skipped,omitempty"`
}

// A Report is the result of a comparison, regressions first.
type Report struct {
	Schema  int      `json:"schema"`
	Old     Side     `json:"old"`
	New     Side     `json:"new"`
	Changes []Change `json:"changes"`
	Summary Summary  `json:"summary"`
}

// Failed reports whether something got worse, or could not be compared.
func (r *Report) Failed() bool { return r.Summary.Regressed+r.Summary.Unproven > 0 }

func (c *comparison) report(old, now Side, summary Summary) *Report {
	r := &Report{Schema: 1, Old: old, New: now, Changes: []Change{}, Summary: summary}
	// Regressions that pass come first among the other changes.
	rank := func(c *Change) int {
		if c.Worse {
			return 2*slices.Index(statuses(), c.Status) - 1
		}
		return 2 * slices.Index(statuses(), c.Status)
	}
	slices.SortStableFunc(c.changes, func(a, b *Change) int {
		return cmp.Or(
			rank(a)-rank(b), cmp.Compare(b.share, a.share), slices.Index(kindOrder, a.Kind)-slices.Index(kindOrder, b.Kind),
			b.interest()-a.interest(), cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Package, b.Package), cmp.Compare(a.Message, b.Message))
	})
	counts := map[Status]*int{Regressed: &r.Summary.Regressed, Unproven: &r.Summary.Unproven, Improved: &r.Summary.Improved, Changed: &r.Summary.Changed}
	for _, change := range slices.CompactFunc(c.changes, func(a, b *Change) bool { return a.Location == b.Location && a.Message == b.Message }) {
		change.Related, change.Percent = slices.Compact(change.Related), hotspots.Percent(change.share)
		r.Changes = append(r.Changes, *change)
		*counts[change.Status]++
	}
	return r
}

// interest orders a list of which readers see only the start: the costs nearest
// to the budget, and the sizes that changed most.
func (c *Change) interest() int {
	distance := func(a, b int) int { return max(a-b, b-a) }
	switch c.Kind {
	case Cost:
		return -distance(c.New, program.InlineBudget)
	case Size:
		return distance(c.New, c.Old)
	default:
		return 0
	}
}
