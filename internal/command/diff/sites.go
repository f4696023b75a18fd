package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/wording"
)

// of returns a new list of the sites of a kind.
func (b *body) of(kind Kind) (sites []site) {
	for _, s := range b.sites {
		if s.kind == kind {
			sites = append(sites, s)
		}
	}
	return sites
}

func inSourceOrder(sites []site) []site {
	slices.SortStableFunc(sites, func(a, b site) int { return a.at.Line - b.at.Line })
	return sites
}

// isSpared reports whether a site of the new side never regresses.
func (e *edit) isSpared(s site) bool {
	// A closure that is made at the start can run at any time.
	inClosure := s.model != nil && s.model.Code != modelOf(e.now).Main && !sym.IsRangeBody(s.model.Code.Symbol)
	return s.spared || s.Frequency == program.Cold || !inClosure && runsOnlyAtStart(e.now)
}

// A finding is the sites of one kind by which a function regressed.
type finding struct {
	*edit
	siteKind
	// old and now have all the sites that were compared.
	old, now []site
	worse    []worse
	// garbage says that they are those that make garbage, in callees too.
	garbage bool
}

type worse struct {
	site
	was *compare.Site
	// in are the functions, besides the one compared, in which the site is written or through which it is reached.
	in []funcKey
	// notes replace the one that describes it.
	notes []Note
}

// sites records the improvements of a function, and returns its regressions.
func (c *comparison) sites(e *edit) (findings []finding) {
	for _, k := range siteKinds {
		if k.onRequest() && !slices.Contains(c.FailOn, k.Kind) {
			continue
		}
		f := finding{edit: e, siteKind: k}
		if k.Kind == Alloc {
			f = c.allocations(e, k)
		} else {
			f.old, f.now = c.comparable(e, e.before.of(k.Kind), e.after.of(k.Kind))
			f.worse = c.worse(e, f.old, f.now)
		}
		if f.worse != nil {
			findings = append(findings, f)
		} else {
			c.improvement(f)
		}
	}
	return findings
}

// comparable leaves out the sites that came in with a callee, or went out with one:
// they run on both sides, here or there. Code that moved into a helper stays.
func (c *comparison) comparable(e *edit, before, after []site) (old, now []site) {
	lines := map[string]bool{}
	for _, s := range before {
		if !slices.ContainsFunc(s.through, func(symbol string) bool { return e.wentOut[c.newKey(e.old, symbol)] }) {
			old, lines[s.Text+s.Via], lines[compare.Shape(s.Text)] = append(old, s), true, true
		}
	}
	for _, s := range after {
		switch cameIn := slices.ContainsFunc(s.through, func(symbol string) bool { return e.cameIn[e.now.calleeKey(symbol)] }); {
		case !cameIn:
		case s.Text == "" || lines[s.Text+s.Via]:
			s.spared = true
		case s.inner != "" && lines[compare.Shape(s.inner)]:
			s.Text, s.Via, s.spared = s.inner, "", true
		default:
			continue
		}
		now = append(now, s)
	}
	return old, now
}

func (c *comparison) outcome(old, now []site) compare.Outcome {
	plain := func(sites []site) (list []compare.Site) {
		for _, s := range sites {
			if s.model == nil && c.newRelease {
				s.Text = s.After // The source is likely to be the same.
			}
			list = append(list, s.Site)
		}
		return list
	}
	return compare.Sites(plain(old), plain(now), c.newRelease)
}

func (c *comparison) worse(e *edit, old, now []site) (list []worse) {
	for _, w := range c.outcome(old, now).Worse {
		if s := now[w.Index]; !e.isSpared(s) {
			found := worse{site: s, was: w.Was}
			for _, symbol := range s.through {
				found.in = append(found.in, e.now.calleeKey(symbol))
			}
			list = append(list, found)
		}
	}
	return list
}

func (c *comparison) improvement(f finding) {
	top := program.Cold
	for _, w := range c.outcome(f.now, f.old).Worse {
		top = max(top, f.old[w.Index].Frequency)
	}
	// A site that is gone is no gain if another has become more frequent.
	if before, after := countFrom(f.old, top), countFrom(f.now, top); top > program.Cold && after < before && c.outcome(f.old, f.now).Worse == nil {
		c.add(f.pair, Improved, f.Kind, before, after, "%s has %s, was %d", f.edit.now.title(), f.phrase(after, top), before)
	}
}

// countFrom counts the sites that run at least so often.
func countFrom(sites []site, least program.Frequency) (n int) {
	for _, s := range sites {
		if s.Frequency >= least {
			n++
		}
	}
	return n
}

// phrase words a result of countFrom.
func (k siteKind) phrase(n int, least program.Frequency) string {
	return wording.Quantity(n, k.one, k.many) + often(least)
}

func often(least program.Frequency) string {
	return [...]string{program.Always: " in every call", program.Loop: " in a loop"}[least]
}

// blame reports each regression once: in the callee, if that has regressed itself.
func (c *comparison) blame(findings []finding) {
	regressed := map[causeKey]bool{}
	for _, f := range findings {
		regressed[causeKey{f.edit.now.key, f.Kind}] = regressed[causeKey{f.edit.now.key, f.Kind}] || slices.ContainsFunc(f.worse, func(w worse) bool { return w.in == nil })
	}
	// A site that is left has no cause below it, so at least the last function of a chain keeps it.
	for _, f := range findings {
		if !regressed[causeKey{f.edit.now.key, f.Kind}] && !slices.ContainsFunc(f.worse, func(w worse) bool { return f.causeOf(w, regressed) != (causeKey{}) }) {
			regressed[causeKey{f.edit.now.key, f.Kind}] = true
		}
	}
	for _, f := range findings {
		if f.worse = slices.DeleteFunc(slices.Clone(f.worse), func(w worse) bool { return f.causeOf(w, regressed) != (causeKey{}) }); len(f.worse) > 0 {
			c.causes[causeKey{f.edit.now.key, f.Kind}] = c.regression(f)
		}
	}
	for _, f := range findings {
		for _, w := range f.worse {
			if change := c.causes[f.causeOf(w, regressed)]; change != nil {
				change.Related, change.share = append(change.Related, Note{w.at, "which " + f.edit.now.title() + " now has too"}), max(change.share, c.share(f.pair, f.Kind))
			}
		}
	}
}

// causeOf returns the last function on the way to a site that has regressed, or zero.
func (f finding) causeOf(w worse, regressed map[causeKey]bool) causeKey {
	for _, key := range slices.Backward(w.in) {
		if regressed[causeKey{key, f.Kind}] && key != f.edit.now.key {
			return causeKey{key, f.Kind}
		}
	}
	return causeKey{}
}

func (c *comparison) regression(f finding) *Change {
	slices.SortStableFunc(f.worse, func(a, b worse) int { return cmp.Or(cmp.Compare(b.Frequency, a.Frequency), a.at.Line-b.at.Line) })
	top, name := f.worse[0], f.edit.now.title()
	before, after := countFrom(f.old, top.Frequency), countFrom(f.now, top.Frequency)
	message := fmt.Sprintf("%s has %s, was %d", name, f.phrase(after, top.Frequency), before)
	switch {
	case f.garbage && len(f.old) == 0:
		message = name + " now makes garbage" + often(top.Frequency) + ", and made none"
	case f.garbage:
		message = name + " now makes garbage" + often(top.Frequency) + ", which is more often than it did"
	case after <= before && f.Kind == Kind(program.Copy):
		message = name + " copies more bytes" + often(top.Frequency) + " than it did"
	case after <= before:
		message = fmt.Sprintf("%s has %s that is new or runs more often", name, f.phrase(1, top.Frequency))
	}
	change := c.add(f.pair, Regressed, f.Kind, before, after, "%s", message)
	change.Location = top.at
	for _, w := range f.worse {
		if w.notes == nil {
			w.notes = []Note{{w.at, f.describe(w)}}
		}
		change.Related = append(change.Related, w.notes...)
	}
	return change
}

func (f finding) describe(w worse) string {
	text := cmp.Or(w.what, f.one)
	if w.kind == Kind(program.Call) {
		text = "call to " + f.edit.now.short(w.callee)
	}
	if len(w.through) > 0 {
		text += ", from the inlined " + f.edit.now.short(w.through[0])
	}
	words := [...]string{program.Cold: "only on the way to an error", program.Branch: "in some calls", program.Always: "in every call", program.Loop: "in a loop"}
	if w.was != nil && w.model != nil {
		return text + ", now " + words[w.Frequency] + " and before " + words[w.was.Frequency]
	} else if w.Frequency == program.Loop {
		return text + ", in a loop"
	}
	return text
}

// describeNew tells a reviewer what a new function brings, since nothing in it can fail.
func describeNew(f *function) (text string) {
	b, joint := f.body(), ", with "
	for _, k := range siteKinds {
		if n := len(b.of(k.Kind)); n > 0 && slices.Contains(DefaultKinds(), k.Kind) {
			text, joint = text+joint+k.phrase(n, program.Cold), " and "
		}
	}
	return text
}
