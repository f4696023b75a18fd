package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/internal/program"
)

// blame reports each regression once, in the function where it is written.
//
// A new bounds check in a helper that is inlined into twenty callers makes all
// twenty-one functions worse. The report has one regression, in the helper, and a note
// under it for each caller. If the helper itself is not worse, because the caller
// passes other arguments or the helper is not compared, the caller keeps the regression.
func (c *comparison) blame(regressions []siteDiff) {
	// A function is a cause if one of its worse sites is in its own code.
	causes := map[cause]bool{}
	for _, d := range regressions {
		if slices.ContainsFunc(d.worse, func(s site) bool { return len(d.calleesOf(s)) == 0 }) {
			causes[d.asCause()] = true
		}
	}
	// It is also one if nothing that it calls can take the blame, as when it now calls strings.ToLower.
	for _, d := range regressions {
		if len(d.unexplained(causes)) == len(d.worse) {
			causes[d.asCause()] = true
		}
	}
	for _, d := range regressions {
		if own := d.unexplained(causes); len(own) > 0 {
			c.causes[d.asCause()] = c.reportRegression(d, own)
		}
	}
	for _, d := range regressions {
		for _, s := range d.worse {
			if change := c.causes[d.causeOf(s, causes)]; change != nil {
				c.addNote(change, s.pos, "this also affects "+d.edit.now.title())
				// A regression in a cold helper must still fail if it reaches a hot caller.
				change.share = max(change.share, c.share(d.edit.pair, d.kind))
			}
		}
	}
}

func (d siteDiff) asCause() cause { return cause{d.edit.now.key, d.kind} }

// calleesOf returns the symbols of the functions on the way to a site, outermost first:
// those that were inlined there and, for garbage, those that are called.
func (d siteDiff) calleesOf(s site) []string {
	if s.garbage == nil {
		return s.through
	}
	return symbolsOf(framesTo(s.garbage))
}

// causeOf returns the innermost callee on the way to a site that is one of causes, or the zero cause.
func (d siteDiff) causeOf(s site, causes map[cause]bool) cause {
	for _, symbol := range slices.Backward(d.calleesOf(s)) {
		// A recursive function cannot pass the blame to itself.
		if callee := (cause{d.edit.now.calleeKey(symbol), d.kind}); causes[callee] && callee != d.asCause() {
			return callee
		}
	}
	return cause{}
}

// unexplained returns the worse sites for which no callee takes the blame.
func (d siteDiff) unexplained(causes map[cause]bool) []site {
	return filter(d.worse, func(s site) bool { return d.causeOf(s, causes) == cause{} })
}

// reportRegression records a regression, with a note for each of its sites. The
// message and the place are those of the site that runs most often.
func (c *comparison) reportRegression(d siteDiff, sites []site) *Change {
	slices.SortStableFunc(sites, func(a, b site) int { return cmp.Or(cmp.Compare(b.Frequency, a.Frequency), a.pos.Line-b.pos.Line) })
	frequency := sites[0].Frequency
	before, after := countAtLeast(d.old, frequency), countAtLeast(d.now, frequency)
	var message string
	switch {
	case d.ofGarbage && len(d.old) == 0:
		message = "now makes garbage" + howOften(frequency) + ", and made none"
	case d.ofGarbage:
		message = "now makes garbage" + howOften(frequency) + ", more often than before"
	case after > before:
		message = fmt.Sprintf("has %s, was %d", d.phrase(after, frequency), before)
	case d.kind == Copy:
		message = "copies more bytes" + howOften(frequency) + " than it did"
	default:
		message = "has " + d.phrase(1, frequency) + " that is new or runs more often"
	}
	change := c.add(d.edit.pair, Regressed, d.kind, before, after, "%s %s", d.edit.now.title(), message)
	change.Location = c.now.locate(sites[0].pos)
	for _, s := range sites {
		if s.garbage != nil {
			c.addGarbageNotes(change, d.edit.now, s)
		} else {
			c.addNote(change, s.pos, d.describe(s))
		}
	}
	return change
}

// describe says what a worse site is, as in "bounds check, from the inlined get, in a loop".
func (d siteDiff) describe(s site) string {
	text := cmp.Or(s.what, d.one)
	if s.kind == Call {
		text = "call to " + d.edit.now.short(s.callee)
	}
	if len(s.through) > 0 {
		text += ", from the inlined " + d.edit.now.short(s.through[0])
	}
	words := [...]string{program.Cold: "only on the way to an error", program.Branch: "in some calls", program.Always: "in every call", program.Loop: "in a loop"}
	switch {
	case s.was != nil && s.model != nil:
		return text + ", now " + words[s.Frequency] + " and before " + words[s.was.Frequency]
	case s.Frequency == program.Loop:
		return text + ", in a loop"
	default:
		return text
	}
}

// addGarbageNotes leads the reader from a site of f to the last line on the way to
// its garbage that is in the main module, since that is the last line they can change:
//
//	p.go:7: calls helper
//	helper.go:5: calls strings.ToLower, which allocates a slice
func (c *comparison) addGarbageNotes(change *Change, f *function, s site) {
	// outside is the function by which the chain leaves the main module for the last time.
	outside := ""
	for _, frame := range framesTo(s.garbage) {
		if frame.Home().Main {
			outside = ""
		} else if outside == "" {
			outside = f.short(frame.Symbol)
		}
	}
	what := s.garbage.Message
	if outside != "" {
		what = "calls " + outside + ", which " + what
	}
	if !s.garbage.Pos.SameLine(s.pos) {
		c.addNote(change, s.pos, "calls "+f.short(s.writtenCallee()))
	}
	c.addNote(change, s.garbage.Pos, what)
}

// describeNew tells a reviewer what a new function brings, as in ", with 1 allocation
// and 2 bounds checks". It has nothing to be compared with, so nothing in it can fail.
func describeNew(f *function) (text string) {
	b := f.body()
	separator := ", with "
	for _, k := range siteKinds {
		if n := len(b.of(k.kind)); n > 0 && slices.Contains(DefaultKinds(), k.kind) {
			text += separator + k.phrase(n, program.Cold)
			separator = " and "
		}
	}
	return text
}
