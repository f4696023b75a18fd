package diff

import (
	"cmp"
	"slices"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/hotspots"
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

// A Change is one difference in one function or, if Func is empty, in a whole package.
type Change struct {
	Status  Status `json:"status"`
	Kind    Kind   `json:"kind"`
	Package string `json:"package"`
	Func    string `json:"func"`
	// Location is a line of the new side, or of the old one for what was removed.
	finding.Location
	// Old and New are the number that Kind measures: a count, a cost or a size.
	Old     int            `json:"old"`
	New     int            `json:"new"`
	Message string         `json:"message"`
	Related []finding.Note `json:"related"`
	// Worse marks a regression that passes, for its kind or because its code is not hot.
	Worse bool `json:"worse,omitempty"`
	// Percent is the function's share of the profile.
	Percent float64 `json:"percent,omitempty"`

	// share is Percent before rounding, from 0 to 1.
	share float64
}

// A Side says which build is on one side of a comparison.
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

// A section is a part of a report, and has the changes of one status.
type section struct {
	title  string
	status Status
	worse  bool
}

// sections are in the order in which they are written.
var sections = []section{
	{"Regressions", Regressed, false},
	{"Could not be compared", Unproven, false},
	{"Improvements", Improved, false},
	{"Worse, but not failing", Changed, true},
	{"Other changes", Changed, false},
}

func (s section) has(c Change) bool { return c.Status == s.status && c.Worse == s.worse }

// report sorts the changes, so that the same input always gives the same bytes.
func (c *comparison) report(compared int) *Report {
	kinds := append(FailingKinds(), Gap, Added, Removed, Renamed, Cost, Size)
	sectionOf := func(c *Change) int { return slices.IndexFunc(sections, func(s section) bool { return s.has(*c) }) }
	slices.SortStableFunc(c.changes, func(a, b *Change) int {
		return cmp.Or(
			sectionOf(a)-sectionOf(b), cmp.Compare(b.share, a.share), slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind), b.movement()-a.movement(),
			cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Package, b.Package), cmp.Compare(a.Message, b.Message))
	})
	r := &Report{Schema: 1, Old: c.old.side, New: c.now.side, Changes: []Change{}, Summary: Summary{Compared: compared, Skipped: c.now.skipped}}
	counts := map[Status]*int{Regressed: &r.Summary.Regressed, Unproven: &r.Summary.Unproven, Improved: &r.Summary.Improved, Changed: &r.Summary.Changed}
	// Two shapes of a generic function can have changes that read the same.
	readsSame := func(a, b *Change) bool { return a.Location == b.Location && a.Message == b.Message }
	for _, change := range slices.CompactFunc(c.changes, readsSame) {
		change.Related = append([]finding.Note{}, slices.Compact(change.Related)...) // JSON is to have [], not null.
		change.Percent = hotspots.Percent(change.share)
		r.Changes = append(r.Changes, *change)
		*counts[change.Status]++
	}
	return r
}

// movement orders the long lists of costs and sizes, of which readers see only the start.
func (c *Change) movement() int {
	if c.Kind != Cost && c.Kind != Size {
		return 0
	}
	return max(c.New-c.Old, c.Old-c.New)
}
