package diff

import (
	"cmp"
	"go/version"
	"slices"

	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// A siteDiff is the comparison of the sites of one kind in one function.
type siteDiff struct {
	siteKind
	edit *edit
	// old and now are all the sites that were compared.
	old, now []site
	// worse are the sites of the new side by which the function regressed.
	worse []site
	// ofGarbage says that old and now are the results of garbageOf, which look into callees.
	ofGarbage bool
}

// compareSites records the improvements of a function, and returns its regressions
// for blame to report. Package compare decides which site became which.
func (c *comparison) compareSites(e *edit) (regressions []siteDiff) {
	for _, k := range siteKinds {
		if k.kind.isOnRequest() && !slices.Contains(c.opts.FailOn, k.kind) {
			continue
		}
		d := siteDiff{siteKind: k, edit: e}
		if k.kind == Alloc {
			d = c.compareAllocations(d)
		} else {
			d.old, d.now = c.discountInlining(e, e.before.of(k.kind), e.after.of(k.kind))
			d.worse = c.worseSites(e, d.old, d.now)
		}
		if len(d.worse) > 0 {
			regressions = append(regressions, d)
		} else {
			c.reportImprovement(d)
		}
	}
	return regressions
}

// discountInlining leaves out the sites that only a change of inlining moved into or
// out of the function. They run on both sides, either here or in the callee.
//
// A site in a newly inlined callee is kept if the old function had its line, as when
// code was moved into a helper:
//
//	before: n += s[i]
//	after:  n += at(s, i)    // func at(s []int, i int) int { return s[i] }
//
// It then stands in for the old site, which would otherwise seem to be gone and pay for a new one.
func (c *comparison) discountInlining(e *edit, before, after []site) (old, now []site) {
	old = filter(before, func(s site) bool {
		return !slices.ContainsFunc(s.through, func(symbol string) bool { return e.nowCalled[c.newKey(e.old, symbol)] })
	})
	oldLines := map[string]bool{}
	for _, s := range old {
		oldLines[s.Text+s.Via] = true
		oldLines[compare.Shape(s.Text)] = true
	}
	isNowInlined := func(symbol string) bool { return e.nowInlined[e.now.calleeKey(symbol)] }
	for _, s := range after {
		if slices.ContainsFunc(s.through, isNowInlined) {
			// Facts have no text, so there any line may be an old one.
			onOldLine := s.Text == "" || oldLines[s.Text+s.Via]
			movedToHelper := !onOldLine && s.innerText != "" && oldLines[compare.Shape(s.innerText)]
			if movedToHelper {
				s.Text, s.Via = s.innerText, ""
			} else if !onOldLine {
				continue
			}
			s.exempt = true
		}
		now = append(now, s)
	}
	return old, now
}

// worseSites returns the sites of now that are new or run more often, and are not exempt.
// It returns none if the function is no worse as a whole: see compare.Sites.
func (c *comparison) worseSites(e *edit, old, now []site) (worse []site) {
	for _, w := range c.matchSites(old, now) {
		if s := now[w.Index]; !e.isExempt(s) {
			s.was = w.Was
			worse = append(worse, s)
		}
	}
	return worse
}

// matchSites calls compare.Sites. With its arguments swapped, it finds what got better.
func (c *comparison) matchSites(old, now []site) []compare.Worse {
	if len(now) == 0 {
		return nil
	}
	newRelease := version.Lang(c.old.side.Go) != version.Lang(c.now.side.Go)
	convert := func(sites []site) (list []compare.Site) {
		for _, s := range sites {
			// Facts from two releases are probably of the same source, so a line's offset identifies it.
			if s.model == nil && newRelease {
				s.Text = s.After
			}
			list = append(list, s.Site)
		}
		return list
	}
	return compare.Sites(convert(old), convert(now), newRelease).Worse
}

// addedSites returns the sites of after that have no counterpart in before, in source order.
// Unlike worseSites, it ignores how often they run.
func addedSites(before, after []site) (added []site) {
	linesOnly := func(sites []site) (list []compare.Site) {
		for _, s := range sites {
			list = append(list, compare.Site{Text: s.Text, After: s.After, Count: 1})
		}
		return list
	}
	for _, w := range compare.Sites(linesOnly(before), linesOnly(after), false).Worse {
		added = append(added, after[w.Index])
	}
	slices.SortStableFunc(added, func(a, b site) int { return a.pos.Line - b.pos.Line })
	return added
}

// isOnSameLine reports whether s and a site of the other side have the same line, whatever its variables are called.
func (s site) isOnSameLine(other site) bool {
	return compare.Shape(s.Text) == compare.Shape(other.Text) && (s.Text != "" || s.After == other.After)
}

// isExempt reports whether a site of the new side never regresses: it is allowed,
// came with a newly inlined callee, is cold, or runs only while the program starts.
func (e *edit) isExempt(s site) bool {
	// A closure that is made at start-up can be called at any time.
	mayRunLater := s.model != nil && !runsWithItsFunction(s.model.Code)
	return s.exempt || s.Frequency == program.Cold || !mayRunLater && e.now.runsOnlyAtStartup()
}

// reportImprovement reports that a function has fewer sites, counted from the highest frequency at which it lost one.
func (c *comparison) reportImprovement(d siteDiff) {
	highest := program.Cold
	for _, gone := range c.matchSites(d.now, d.old) {
		highest = max(highest, d.old[gone.Index].Frequency)
	}
	before, after := countAtLeast(d.old, highest), countAtLeast(d.now, highest)
	// An exempt site that got worse is no regression, but it does cancel an improvement.
	if highest > program.Cold && after < before && len(c.matchSites(d.old, d.now)) == 0 {
		c.add(d.edit.pair, Improved, d.kind, before, after, "%s has %s, was %d", d.edit.now.title(), d.phrase(after, highest), before)
	}
}

// countAtLeast counts the sites that run at least so often.
func countAtLeast(sites []site, least program.Frequency) int {
	return len(filter(sites, func(s site) bool { return s.Frequency >= least }))
}

// checkRuntimeCalls leaves a function unproven if another version of the compiler has begun
// to call a runtime function that gcgate does not know. That could be a new allocator or a
// new kind of bounds check, and would pass as a plain call.
func (c *comparison) checkRuntimeCalls(e *edit) {
	if c.old.side.Go == c.now.side.Go || e.now.key.path == "runtime" {
		return
	}
	seen := map[string]bool{}
	for _, s := range e.before.sites {
		seen[s.callee] = true
	}
	for _, s := range slices.SortedStableFunc(slices.Values(e.after.sites), func(a, b site) int { return cmp.Compare(a.callee, b.callee) }) {
		if seen[s.callee] || sym.RoleOf(s.callee) != sym.UnknownRuntime {
			continue
		}
		addedByCompiler := !sym.IsWritten(s.callee) && !slices.ContainsFunc(s.through, sym.InRuntime)
		// On a line that allocated before, it is taken for the same allocation under a new name.
		if addedByCompiler && !slices.ContainsFunc(e.before.of(Alloc), s.isOnSameLine) {
			seen[s.callee] = true
			change := c.add(e.pair, Unproven, Gap, 0, 0, "cannot compare %s: it now calls %s, which gcgate does not know: upgrade gcgate", e.now.title(), s.callee)
			change.Location = c.now.locate(s.pos)
		}
	}
}
