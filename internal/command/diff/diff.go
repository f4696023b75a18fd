package diff

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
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

// A Kind says what changed.
type Kind string

// The kinds, in the order in which they are listed.
const (
	// Inlinable is a function that the compiler can inline on one side only.
	Inlinable Kind = "inlinable"
	// Inline is a call that is inlined on one side only. Old and New count the calls that remain.
	Inline Kind = "inline"
	Alloc  Kind = "alloc"
	Bounds Kind = "bounds"
	// Gap is compiler output that was not understood.
	Gap     Kind = "gap"
	Added   Kind = "added"
	Removed Kind = "removed"
	Cost    Kind = "cost"
	Size    Kind = "size"
)

func kinds() []Kind { return []Kind{Inlinable, Inline, Alloc, Bounds, Gap, Added, Removed, Cost, Size} }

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

// ErrNothingInCommon reports a comparison that could not have failed.
var ErrNothingInCommon = errors.New("nothing to compare")

type comparison struct {
	changes []*Change
	// flips are the changes of kind Inlinable, which collect the calls that they explain.
	flips map[funcKey]*Change
}

// Compare returns what changed from old to now.
func Compare(old, now *Snapshot) (*Report, error) {
	c := &comparison{flips: map[funcKey]*Change{}}
	inOld, inNew := old.paths(), now.paths()
	before, after := old.index(), now.index()
	var keys []funcKey
	for key := range before {
		keys = append(keys, key)
	}
	for key := range after {
		if before[key] == nil {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b funcKey) int {
		return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.name, b.name), cmp.Compare(a.variant, b.variant))
	})
	var pairs [][2]function
	for _, key := range keys {
		paired, removed, added := pair(before[key], after[key])
		pairs = append(pairs, paired...)
		if inOld[key.path] != inNew[key.path] {
			continue // The package is listed as a whole.
		}
		for _, f := range removed {
			c.add(f, Changed, Removed, f.TotalSize(), 0, "%s is no longer compiled", f.title())
		}
		for _, f := range added {
			c.add(f, Changed, Added, 0, f.TotalSize(), "%s is new%s", f.title(), describeNew(f))
		}
	}
	if len(pairs) == 0 {
		return nil, fmt.Errorf("%w: %s and %s have no function in common", ErrNothingInCommon, old.Label, now.Label)
	}
	c.packages(old, inNew, Removed, "is gone")
	c.packages(now, inOld, Added, "is new")
	understood := slices.DeleteFunc(slices.Clone(pairs), func(p [2]function) bool { return c.gaps(p[0], p[1]) })
	for _, p := range understood {
		c.declaration(p[0], p[1])
	}
	for _, p := range understood {
		flipped := c.calls(p[0], p[1])
		c.sites(p[0], p[1], flipped)
		c.unknownCalls(p[0], p[1])
	}
	return c.report(old, now, Summary{Compared: len(pairs), Skipped: now.uninstantiated(after)}), nil
}

func (s *Snapshot) paths() map[string]bool {
	paths := map[string]bool{}
	for _, p := range s.Packages {
		paths[p.Path] = true
	}
	return paths
}

func (c *comparison) add(f function, status Status, kind Kind, old, now int, format string, args ...any) *Change {
	change := &Change{
		Status: status, Kind: kind, Package: f.key.path, Func: f.Name, Location: f.locate(f.Pos),
		Old: old, New: now, Message: fmt.Sprintf(format, args...), Related: []Note{},
	}
	if f.key.variant != "" {
		change.Message += ", as built for" + f.key.variant
	}
	c.changes = append(c.changes, change)
	return change
}

// packages lists those of s that the other side lacks, and the gaps of the rest.
func (c *comparison) packages(s *Snapshot, inOther map[string]bool, kind Kind, verb string) {
	for _, p := range s.Packages {
		change := &Change{Package: p.Path, Related: []Note{}}
		if gap, found := firstGap(p.Gaps); found && inOther[p.Path] {
			change.Status, change.Kind, change.Message = Unproven, Gap, describeGap("package "+p.Path, s, gap)
		} else if !inOther[p.Path] {
			change.Status, change.Kind, change.Message = Changed, kind, "package "+p.Path+" "+verb
		} else {
			continue
		}
		c.changes = append(c.changes, change)
	}
}

// firstGap passes over unknown lines, which no count depends on.
func firstGap(gaps []facts.Gap) (facts.Gap, bool) {
	if i := slices.IndexFunc(gaps, func(g facts.Gap) bool { return g.Kind != facts.GapLines }); i >= 0 {
		return gaps[i], true
	}
	return facts.Gap{}, false
}

func describeGap(what string, s *Snapshot, gap facts.Gap) string {
	return fmt.Sprintf("cannot compare %s: the compiler's output for %s was not understood (%s): upgrade gcgate", what, s.Label, gap.Text)
}

// gaps reports a function whose facts cannot be trusted on one side.
func (c *comparison) gaps(old, now function) bool {
	for _, f := range []function{now, old} {
		for code := range f.Code() {
			if gap, found := firstGap(code.Gaps); found {
				c.add(now, Unproven, Gap, 0, 0, "%s", describeGap(now.title(), f.snapshot, gap))
				return true
			}
		}
	}
	return false
}

// declaration compares what the compiler decided of the function as a whole.
func (c *comparison) declaration(old, now function) {
	var flip *Change
	switch {
	case old.Inlinable && !now.Inlinable:
		flip = c.add(now, Regressed, Inlinable, old.Cost, now.Cost, "%s stopped inlining: %s; its cost was %d", now.title(), reason(now), old.Cost)
	case !old.Inlinable && now.Inlinable:
		flip = c.add(now, Improved, Inlinable, old.Cost, now.Cost, "%s began inlining at cost %d; before: %s", now.title(), now.Cost, reason(old))
	case old.Cost != now.Cost && old.Cost > 0 && now.Cost > 0:
		c.add(now, Changed, Cost, old.Cost, now.Cost, "%s has an inline cost of %d, was %d", now.title(), now.Cost, old.Cost)
	}
	if flip != nil && c.flips[now.key] == nil {
		c.flips[now.key] = flip
	}
	if before, after := old.TotalSize(), now.TotalSize(); before != after {
		c.add(now, Changed, Size, before, after, "%s is %d bytes of code, was %d", now.title(), after, before)
	}
}

func reason(f function) string { return strings.TrimPrefix(f.Reason, "function too complex: ") }

func (c *comparison) report(old, now *Snapshot, summary Summary) *Report {
	side := func(s *Snapshot) Side {
		return Side{s.Label, s.Packages[0].Go, s.Packages[0].GOOS, s.Packages[0].GOARCH}
	}
	r := &Report{Schema: facts.Schema, Old: side(old), New: side(now), Changes: []Change{}, Summary: summary}
	slices.SortStableFunc(c.changes, func(a, b *Change) int {
		return cmp.Or(
			slices.Index(statuses(), a.Status)-slices.Index(statuses(), b.Status), slices.Index(kinds(), a.Kind)-slices.Index(kinds(), b.Kind),
			b.interest()-a.interest(), cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Package, b.Package), cmp.Compare(a.Message, b.Message))
	})
	counts := map[Status]*int{Regressed: &r.Summary.Regressed, Unproven: &r.Summary.Unproven, Improved: &r.Summary.Improved, Changed: &r.Summary.Changed}
	for _, change := range slices.CompactFunc(c.changes, func(a, b *Change) bool { return a.Location == b.Location && a.Message == b.Message }) {
		change.Related = slices.Compact(change.Related)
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
