package diff

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/source"
)

// Options say which regressions fail.
type Options struct {
	FailOn []Kind
	// Profile, if set, lets only hot code fail.
	Profile *hotspots.Profile
}

// hotPercent is the share of a profile from which a function is hot.
const hotPercent = 1

// A comparison is the state of one run of compareSnapshots.
type comparison struct {
	opts     Options
	old, now *snapshot
	changes  []*Change
	// renamed maps the old key of each renamed function to its new one.
	renamed map[funcKey]funcKey
	// causes has the changes of callees, under which their effects on callers are listed.
	causes map[cause]*Change
	// costlier has the functions that are still inlinable, but at a higher cost.
	costlier map[funcKey]bool
}

// A cause is one kind of change in one function.
type cause struct {
	fn   funcKey
	kind Kind
}

// An edit is a pair of functions whose machine code may differ.
type edit struct {
	pair
	before, after *body
	// nowInlined has the callees that are inlined in more places than before, and nowCalled
	// those that are called where they were inlined. Both have the keys of the new side.
	nowInlined, nowCalled map[funcKey]bool
}

// compareSnapshots runs the steps that the package comment lists.
func compareSnapshots(old, now *snapshot, opts Options) (*Report, error) {
	c := &comparison{opts: opts, old: old, now: now, renamed: map[funcKey]funcKey{}, causes: map[cause]*Change{}, costlier: map[funcKey]bool{}}
	pairs, removed, added := match(old, now)

	// A comparison that cannot fail must not look like one that passed.
	if len(pairs) == 0 {
		return nil, fmt.Errorf("nothing to compare: %s and %s have no function in common", old.side.Label, now.side.Label)
	}
	if opts.Profile != nil && !slices.ContainsFunc(pairs, func(p pair) bool { return c.share(p, Alloc) > 0 }) {
		return nil, errors.New("the profile has no samples in the functions that are compared, so nothing could fail")
	}
	c.listUnpaired(removed, added)
	c.listPackages(old, now, Removed, "is gone")
	c.listPackages(now, old, Added, "is new")

	// All declarations go first, because a caller needs to know which of its
	// callees were renamed, and which stopped inlining.
	var edits []*edit
	for _, p := range pairs {
		if e := c.compareFunction(p); e != nil {
			edits = append(edits, e)
		}
	}
	var regressions []siteDiff
	for _, e := range edits {
		c.compareInlining(e)
		regressions = append(regressions, c.compareSites(e)...)
		c.checkRuntimeCalls(e)
	}
	c.blame(regressions)
	c.wantCallerVerdicts(pairs)

	for _, change := range c.changes {
		isHot := opts.Profile == nil || hotspots.Percent(change.share) >= hotPercent
		if fails := isHot && slices.Contains(opts.FailOn, change.Kind); change.Status == Regressed && !fails {
			change.Status = Changed
			change.Worse = true
		}
	}
	return c.report(len(pairs)), nil
}

// compareFunction compares a pair as a whole. It returns nil if there are no sites
// to compare: because the code is the same, or because it was not understood.
func (c *comparison) compareFunction(p pair) *edit {
	if p.old.key != p.now.key {
		c.renamed[p.old.key] = p.now.key
		oldName := p.old.title()
		if p.old.key.path != p.now.key.path {
			oldName += " of " + p.old.key.path
		}
		c.add(p, Changed, Renamed, 0, 0, "%s was %s", p.now.title(), oldName)
	}
	// Equal code can still call something that changed. If that callee is compared it is
	// reported itself, but if not, only the sites of its callers can show the change.
	if old, now := p.old.built(), p.now.built(); now != nil && !now.state.importsEdited {
		if !now.state.recompiled && old.fn.Package.ID == now.fn.Package.ID {
			return nil
		}
		if hasSameCode(old.fn, now.fn) {
			c.compareDeclaration(p)
			return nil
		}
	}
	e := &edit{pair: p, before: p.old.body(), after: p.now.body(), nowInlined: map[funcKey]bool{}, nowCalled: map[funcKey]bool{}}
	switch {
	case e.after.gap != "":
		c.add(p, Unproven, Gap, 0, 0, "%s", describeGap(p.now.title(), c.now, e.after.gap))
	case e.before.gap != "":
		c.add(p, Unproven, Gap, 0, 0, "%s", describeGap(p.now.title(), c.old, e.before.gap))
	default:
		c.compareDeclaration(p)
		return e
	}
	return nil
}

// listUnpaired lists the functions that only one side has. It leaves out those
// whose whole package is new or gone, since listPackages reports that once.
func (c *comparison) listUnpaired(removed, added []*function) {
	packageDiffers := func(f *function) bool { return c.old.hasPackage(f.key.path) != c.now.hasPackage(f.key.path) }
	for _, f := range slices.DeleteFunc(removed, packageDiffers) {
		c.add(pair{old: f}, Changed, Removed, f.size(), 0, "%s is no longer compiled", f.title())
	}
	for _, f := range slices.DeleteFunc(added, packageDiffers) {
		c.add(pair{now: f}, Changed, Added, 0, f.size(), "%s is new%s", f.title(), describeNew(f))
	}
}

// listPackages lists the packages of s that the other side lacks, and those that were not understood.
func (c *comparison) listPackages(s, other *snapshot, kind Kind, verb string) {
	for _, path := range slices.Sorted(maps.Keys(s.packages)) {
		if !other.hasPackage(path) {
			c.changes = append(c.changes, &Change{Status: Changed, Kind: kind, Package: path, Message: "package " + path + " " + verb})
		} else if gap := s.packages[path]; gap != "" {
			c.changes = append(c.changes, &Change{Status: Unproven, Kind: Gap, Package: path, Message: describeGap("package "+path, s, gap)})
		}
	}
}

// describeGap words the message for compiler output on the side s that was not understood.
func describeGap(what string, s *snapshot, gap string) string {
	return fmt.Sprintf("cannot compare %s: the compiler's output for %s was not understood (%s): upgrade gcgate", what, s.side.Label, gap)
}

// add records a change, and returns it so that the caller can add details. Its
// place is the declaration of the new function, or of the old one if that was removed.
func (c *comparison) add(p pair, status Status, kind Kind, old, now int, format string, args ...any) *Change {
	f := p.now
	if f == nil {
		f = p.old
	}
	change := &Change{
		Status: status, Kind: kind, Package: f.key.path, Func: f.name, Location: f.at,
		Old: old, New: now, Message: fmt.Sprintf(format, args...), share: c.share(p, kind),
	}
	if f.key.variant != "" {
		change.Message += ", as built for" + f.key.variant
	}
	c.changes = append(c.changes, change)
	return change
}

// addNote lists a line of the new side under a change.
func (c *comparison) addNote(change *Change, pos source.Pos, message string) {
	change.Related = append(change.Related, finding.Note{Location: c.now.locate(pos), Message: message})
}

// newKey returns the key, on the new side, of a function that f calls on the old side.
func (c *comparison) newKey(f *function, symbol string) funcKey {
	key := f.calleeKey(symbol)
	if renamed, ok := c.renamed[key]; ok {
		return renamed
	}
	return key
}

// share returns the part of the profile, from 0 to 1, that a kind of change in p
// affects. The profile can be of either side, so both names are looked up.
func (c *comparison) share(p pair, kind Kind) (share float64) {
	profile := c.opts.Profile
	for _, f := range []*function{p.old, p.now} {
		if profile == nil || f == nil {
			continue
		}
		samples := profile.Func(profile.NameFor(f.key.path, f.linkPath(), f.name, sym.IsPackageLiteral(f.symbol)))
		if kind.isCheap() {
			share = max(share, samples.WithInlined)
		} else {
			share = max(share, samples.WithCallees)
		}
	}
	return share
}
