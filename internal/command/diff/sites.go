package diff

import (
	"slices"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A site is a bounds check or an allocation.
type site struct {
	facts.Site
	what string
	// escapes marks the allocation of a value that escape analysis sent to the heap.
	escapes bool
}

func boundsOf(f function) (sites []site) {
	for code := range f.Code() {
		for _, s := range code.Bounds {
			sites = append(sites, site{Site: s, what: "bounds check"})
		}
	}
	return sites
}

func allocationsOf(f function) (sites []site) {
	for code := range f.Code() {
		for _, call := range code.Calls {
			if !sym.RoleOf(call.Callee).Allocating() {
				continue
			}
			s := site{Site: call.Site, what: "call to " + call.Callee}
			if i := slices.IndexFunc(code.Escapes, func(e facts.Escape) bool { return e.Allocated && e.PC == call.PC }); i >= 0 {
				s.what, s.escapes = clip(code.Escapes[i].What)+" escapes to the heap", true
			}
			sites = append(sites, s)
		}
	}
	return sites
}

// A measure counts some of the sites. A rise in any is a regression, so that a
// check that moves into a loop, or a buffer that leaves the stack, is not
// hidden by an equal total.
type measure struct {
	one, many string
	counts    func(site) bool
}

func (m measure) of(sites []site) []site {
	return slices.DeleteFunc(slices.Clone(sites), func(s site) bool { return !m.counts(s) })
}

func (m measure) phrase(n int) string { return format.Quantity(n, m.one, m.many) }

func measuresOf(kind Kind) []measure {
	every, inLoop := func(site) bool { return true }, func(s site) bool { return s.Loop }
	if kind == Bounds {
		return []measure{{"bounds check", "bounds checks", every}, {"bounds check in a loop", "bounds checks in loops", inLoop}}
	}
	return []measure{
		{"allocation", "allocations", every}, {"allocation in a loop", "allocations in loops", inLoop},
		{"value on the heap", "values on the heap", func(s site) bool { return s.escapes }},
	}
}

// sites compares bounds checks and allocations. Those of a callee that is
// inlined on one side only are left out: they run on both, here or there.
func (c *comparison) sites(old, now function, flipped map[funcKey]bool) {
	kept := func(f function, sites []site) []site {
		return slices.DeleteFunc(sites, func(s site) bool {
			return slices.ContainsFunc(s.Stack, func(frame facts.Frame) bool { return !f.isOwn(frame.Func) && flipped[f.calleeKey(frame.Func)] })
		})
	}
	c.measure(old, now, Alloc, kept(old, allocationsOf(old)), kept(now, allocationsOf(now)))
	c.measure(old, now, Bounds, kept(old, boundsOf(old)), kept(now, boundsOf(now)))
}

// measure reports the first measure that rose, or else the first that fell.
func (c *comparison) measure(old, now function, kind Kind, before, after []site) {
	for _, status := range []Status{Regressed, Improved} {
		for _, m := range measuresOf(kind) {
			b, a := m.of(before), m.of(after)
			if len(a) == len(b) || len(a) > len(b) != (status == Regressed) {
				continue
			}
			change := c.add(now, status, kind, len(b), len(a), "%s has %s, was %d", now.title(), m.phrase(len(a)), len(b))
			if status == Regressed {
				change.Related = siteNotes(now, unmatched(b, a, old.siteKey, now.siteKey))
			}
			return
		}
	}
}

func (f function) siteKey(s site) string { return f.anchor(s.Pos) + "\n" + f.inlinedFrom(s) }

// inlinedFrom names the callee through which a site came into f, if any.
func (f function) inlinedFrom(s site) (callee string) {
	for _, frame := range slices.Backward(s.Stack) {
		if f.isOwn(frame.Func) {
			break
		}
		callee = f.short(frame.Func)
	}
	return callee
}

func siteNotes(f function, sites []site) (notes []Note) {
	slices.SortStableFunc(sites, func(a, b site) int { return a.Line - b.Line })
	for _, s := range sites {
		if callee := f.inlinedFrom(s); callee != "" {
			s.what += ", from the inlined " + callee
		}
		if s.Loop {
			s.what += ", in a loop"
		}
		notes = append(notes, Note{f.locate(s.Pos), s.what})
	}
	return notes
}

// describeNew tells a reviewer what a new function brings, since nothing in it can fail.
func describeNew(f function) (text string) {
	joint := ", with "
	if n := len(boundsOf(f)); n > 0 {
		text, joint = joint+measuresOf(Bounds)[0].phrase(n), " and "
	}
	if n := len(allocationsOf(f)); n > 0 {
		text += joint + measuresOf(Alloc)[0].phrase(n)
	}
	return text
}
