// Package diff compares two builds, function by function and site by site.
package diff

import (
	"cmp"
	"errors"
	"fmt"
	"go/version"
	"maps"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/hotspots"
)

// Options say which regressions fail.
type Options struct {
	FailOn []Kind
	// Profile, if set, lets only hot code fail.
	Profile *hotspots.Profile
}

// HotPercent is the share of a profile from which a function is hot.
const HotPercent = 1

// ErrNothingInCommon reports a comparison that could not have failed.
var ErrNothingInCommon = errors.New("nothing to compare")

type comparison struct {
	Options
	old, now *snapshot
	// newRelease says that the sides have different releases of Go.
	newRelease bool
	changes    []*Change
	// renamed has the new keys of functions by their old ones.
	renamed map[funcKey]funcKey
	// causes are the changes of a function that explain others in its callers.
	causes map[causeKey]*Change
	// dearer has the functions whose inline cost rose.
	dearer map[funcKey]bool
}

type causeKey struct {
	funcKey
	Kind
}

func compareSnapshots(old, now *snapshot, opts Options) (*Report, error) {
	c := &comparison{
		Options: opts, old: old, now: now, newRelease: version.Lang(old.Go) != version.Lang(now.Go),
		renamed: map[funcKey]funcKey{}, causes: map[causeKey]*Change{}, dearer: map[funcKey]bool{},
	}
	pairs, removed, added := match(old, now)
	if len(pairs) == 0 {
		return nil, fmt.Errorf("%w: %s and %s have no function in common", ErrNothingInCommon, old.Label, now.Label)
	} else if opts.Profile != nil && !slices.ContainsFunc(pairs, func(p pair) bool { return c.share(p, Alloc) > 0 }) {
		return nil, errors.New("the profile has no samples in the functions that are compared, so nothing could fail")
	}
	c.comings(removed, added)
	c.packages(old, now, Removed, "is gone")
	c.packages(now, old, Added, "is new")
	var edits []*edit
	for _, p := range pairs {
		if e := c.function(p); e != nil {
			edits = append(edits, e)
		}
	}
	var findings []finding
	for _, e := range edits {
		c.calls(e)
		findings = append(findings, c.sites(e)...)
		c.unknownCalls(e)
	}
	c.blame(findings)
	c.askOfCallers(pairs)
	for _, change := range c.changes {
		isHot := c.Profile == nil || hotspots.Percent(change.share) >= HotPercent
		if change.Status == Regressed && (!isHot || !slices.Contains(c.FailOn, change.Kind)) {
			change.Status, change.Worse = Changed, true
		}
	}
	return c.report(old.Side, now.Side, Summary{Compared: len(pairs)}), nil
}

// An edit is a function whose sites may differ.
type edit struct {
	pair
	before, after *body
	// cameIn has the callees that are inlined more often than they were, and
	// wentOut those that are called instead of being inlined. The keys are the new side's.
	cameIn, wentOut map[funcKey]bool
}

// function compares what belongs to a function as a whole, and returns its sites unless they are the same.
func (c *comparison) function(p pair) *edit {
	if p.old.key != p.now.key {
		c.renamed[p.old.key] = p.now.key
		name := p.old.title()
		if p.old.key.path != p.now.key.path {
			name += " of " + p.old.key.path
		}
		c.add(p, Changed, Renamed, 0, 0, "%s was %s", p.now.title(), name)
	}
	if old, now := modelOf(p.old), modelOf(p.now); now != nil {
		switch s := now.states[now.Package.Unit]; {
		case s.belowEdited:
		case !s.recompiled && old.Package.ID == now.Package.ID:
			return nil
		case hasSameCode(old, now):
			c.declaration(p)
			return nil
		}
	}
	e := &edit{pair: p, before: p.old.body(), after: p.now.body()}
	if gap, side := cmp.Or(e.after.gap, e.before.gap), c.now; gap != "" {
		if e.after.gap == "" {
			side = c.old
		}
		c.add(p, Unproven, Gap, 0, 0, "%s", describeGap(p.now.title(), side, gap))
		return nil
	}
	c.declaration(p)
	return e
}

// askOfCallers wants the messages of packages that were not edited, where a callee
// that grew may have pushed a function over the budget for inlining.
func (c *comparison) askOfCallers(pairs []pair) {
	for _, p := range pairs {
		old, now := modelOf(p.old), modelOf(p.now)
		if len(c.dearer) == 0 || now == nil || !now.states[now.Package.Unit].recompiled || old.Verdict().Known() && now.Verdict().Known() {
			continue
		}
		for _, n := range old.Main.Machine().Tree {
			if c.dearer[c.newKey(p.old, n.Func)] && !now.Main.IsInlined() {
				old.Package.Want(output.Verdicts)
				now.Package.Want(output.Verdicts)
			}
		}
	}
}

// newKey identifies, as the new side would, a function that f of the old side calls.
func (c *comparison) newKey(f *function, symbol string) funcKey {
	key := f.calleeKey(symbol)
	if renamed, ok := c.renamed[key]; ok {
		return renamed
	}
	return key
}

// share returns how much of the profile a change of a kind bears on, under either name of the function.
func (c *comparison) share(p pair, kind Kind) (share float64) {
	for _, f := range []*function{p.old, p.now} {
		if c.Profile == nil || f == nil {
			continue
		}
		if samples := c.Profile.Func(c.Profile.NameFor(f.key.path, f.linkPath(), f.name)); kind.isInstruction() {
			share = max(share, samples.WithInlined)
		} else {
			share = max(share, samples.WithCallees)
		}
	}
	return share
}

// add records a change at the declaration of the new function, or else of the old one.
func (c *comparison) add(p pair, status Status, kind Kind, old, now int, format string, args ...any) *Change {
	f := p.now
	if f == nil {
		f = p.old
	}
	change := &Change{
		Status: status, Kind: kind, Package: f.key.path, Func: f.name, Location: f.at,
		Old: old, New: now, Message: fmt.Sprintf(format, args...), Related: []Note{}, share: c.share(p, kind),
	}
	if f.key.variant != "" {
		change.Message += ", as built for" + f.key.variant
	}
	c.changes = append(c.changes, change)
	return change
}

// comings lists the functions that one side has alone, unless their package is listed as a whole.
func (c *comparison) comings(removed, added []*function) {
	isListed := func(f *function) bool {
		_, inOld := c.old.packages[f.key.path]
		_, inNew := c.now.packages[f.key.path]
		return inOld != inNew
	}
	for _, f := range slices.DeleteFunc(removed, isListed) {
		c.add(pair{old: f}, Changed, Removed, f.size(), 0, "%s is no longer compiled", f.title())
	}
	for _, f := range slices.DeleteFunc(added, isListed) {
		c.add(pair{now: f}, Changed, Added, 0, f.size(), "%s is new%s", f.title(), describeNew(f))
	}
}

// packages lists those of s that the other side lacks, and the gaps of the rest.
func (c *comparison) packages(s, other *snapshot, kind Kind, verb string) {
	for _, path := range slices.Sorted(maps.Keys(s.packages)) {
		change := &Change{Package: path, Related: []Note{}}
		if _, inOther := other.packages[path]; !inOther {
			change.Status, change.Kind, change.Message = Changed, kind, "package "+path+" "+verb
		} else if gap := s.packages[path]; gap != "" {
			change.Status, change.Kind, change.Message = Unproven, Gap, describeGap("package "+path, s, gap)
		} else {
			continue
		}
		c.changes = append(c.changes, change)
	}
}

func describeGap(what string, s *snapshot, gap string) string {
	return fmt.Sprintf("cannot compare %s: the compiler's output for %s was not understood (%s): upgrade gcgate", what, s.Label, gap)
}
