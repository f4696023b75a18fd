package diff

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// compareAllocations fills in d for the kind Alloc. A function allocates more if any of these holds:
//
//  1. Its own calls of allocators are worse, as for any other kind of site.
//  2. More of its values are on the heap. That can leave the calls as they were:
//     s := a + b calls runtime.concatstring2 whether or not the result fits a buffer on the stack.
//  3. It makes garbage more often, counting what its callees allocate:
//     strings.TrimSpace(s) became strings.ToLower(s). Only a build can show this.
func (c *comparison) compareAllocations(d siteDiff) siteDiff {
	e := d.edit
	// Following calls takes time, so the old side is searched only if the answer can matter.
	var oldGarbage []site
	newGarbage := garbageOf(e.now)
	if len(newGarbage) > 0 || len(e.before.of(Alloc)) > 0 {
		oldGarbage = garbageOf(e.old)
	}
	// These calls made garbage and are gone. One that is now inlined still runs.
	deletedCalls := filter(addedSites(callsAmong(newGarbage), callsAmong(oldGarbage)), func(s site) bool {
		return !e.nowInlined[c.newKey(e.old, s.callee)]
	})

	d.old, d.now = c.discountInlining(e, withoutReuse(e.before.of(Alloc), oldGarbage), withoutReuse(e.after.of(Alloc), newGarbage))
	d.worse = c.worseAllocations(d, deletedCalls)

	if len(d.worse) == 0 {
		escapes := func(s site) bool { return s.escapes }
		heap := siteDiff{siteKind: siteKind{Alloc, "value on the heap", "values on the heap"}, edit: e, old: filter(d.old, escapes), now: filter(d.now, escapes)}
		heap.worse = c.worseAllocations(heap, deletedCalls)
		if len(heap.worse) > 0 {
			return heap
		}
	}

	more := c.moreGarbage(e, oldGarbage, newGarbage, d.worse)
	if len(d.worse) == 0 && len(more) > 0 {
		d.old, d.now = oldGarbage, newGarbage
		d.ofGarbage = true
	}
	d.worse = append(d.worse, more...)
	return d
}

// worseAllocations is worseSites, but lets an allocation on a new line replace a deleted call that made garbage:
//
//	before: return fmt.Sprint(n)
//	after:  return string(strconv.AppendInt(buf[:0], n, 10))
//
// The function now calls an allocator itself, and yet allocates no more than it did.
func (c *comparison) worseAllocations(d siteDiff, deletedCalls []site) []site {
	worse := c.worseSites(d.edit, d.old, d.now)
	if len(worse) == 0 || len(deletedCalls) == 0 || len(c.worseSites(d.edit, slices.Concat(d.old, deletedCalls), d.now)) > 0 {
		return worse
	}
	// A line that was not edited replaces nothing, so an allocation there still counts.
	old := d.edit.old.built()
	oldLines := map[string]bool{}
	for line := range old.fn.Decl.Span.Lines {
		oldLines[old.textAt(line)] = true
	}
	return filter(worse, func(s site) bool { return oldLines[s.Text] })
}

// withoutReuse leaves out the allocations that are not garbage, because their memory
// is kept and used again, as in e.buf = append(e.buf, b). Facts cannot tell those.
// Cold and allowed sites are not garbage either, but stay, so that they can be matched.
func withoutReuse(allocations, garbage []site) []site {
	return filter(allocations, func(s site) bool {
		return s.model == nil || s.exempt || s.Frequency == program.Cold || slices.ContainsFunc(garbage, s.isSame)
	})
}

// isSame reports whether two sites of one side are the same instruction.
func (s site) isSame(other site) bool { return s.model == other.model }

// garbageOf returns the sites of f that make garbage, directly or in a callee, as the
// nogarbage check defines it. The frequency of each is that of the allocation itself, so
// a call outside any loop has the frequency Loop if its callee allocates in a loop.
func garbageOf(f *function) (sites []site) {
	r := f.built()
	if r == nil {
		return nil
	}
	for _, g := range r.garbage.In(r.fn) {
		if g.Site.Shared {
			continue
		}
		s := r.site(g.Site)
		s.garbage = &g
		for _, link := range g.Chain[1:] {
			// An error path in a callee counts as garbage only if a caller ignores the error, and then it is not rare.
			frequency := max(link.Frequency(), program.Branch)
			// The chain is just one of many paths through other people's code, so a loop on it says little.
			if frequency == program.Loop && !link.Code.Entry().Home().Main {
				frequency = program.Branch
			}
			s.Frequency = compare.Through(s.Frequency, frequency)
		}
		sites = append(sites, s)
	}
	return sites
}

// callsAmong returns the results of garbageOf that are calls of other functions, each with the frequency of the call.
func callsAmong(garbage []site) []site {
	calls := filter(garbage, func(s site) bool { return s.kind != Alloc })
	for i := range calls {
		calls[i].Frequency = calls[i].model.Frequency()
	}
	return calls
}

// writtenCallee returns the symbol that the line of s calls in source, whether or not that was inlined.
func (s site) writtenCallee() string {
	if len(s.through) > 0 {
		return s.through[0]
	}
	return s.callee
}

// moreGarbage returns the sites of after that make garbage more often than anything in
// the old function did, and for which the function itself is to blame. It leaves out those in known.
func (c *comparison) moreGarbage(e *edit, before, after, known []site) []site {
	highest := program.Cold
	// oldCallees says how often the old function called each callee that made garbage.
	oldCallees := map[funcKey]program.Frequency{}
	for _, s := range before {
		highest = max(highest, s.Frequency)
		for _, symbol := range append(slices.Clip(s.through), s.callee) {
			key := c.newKey(e.old, symbol)
			oldCallees[key] = max(oldCallees[key], s.model.Frequency())
		}
	}
	// In a function that made garbage before, two kinds of site are judged elsewhere.
	// Its own allocations were compared one by one. And if a callee that made garbage now
	// makes more, that is reported in the callee, unless the function calls it more often.
	isJudgedElsewhere := func(s site) bool {
		wasCalled, isOldCallee := oldCallees[e.now.calleeKey(s.writtenCallee())]
		switch {
		case len(before) == 0:
			return false
		case len(s.through) > 0:
			return isOldCallee
		case s.kind == Alloc:
			return true
		default:
			return isOldCallee && s.model.Frequency() <= wasCalled
		}
	}
	return filter(after, func(s site) bool {
		isNew := s.Frequency > highest && !slices.ContainsFunc(known, s.isSame)
		return isNew && !e.isExempt(s) && !isJudgedElsewhere(s) && !e.wasCalledDynamically(s.writtenCallee())
	})
}

// wasCalledDynamically reports whether the old function called a method of this name
// through an interface. Its garbage was then there too, but could not be seen:
//
//	before: return s.next()
//	after:  if l, ok := s.(*list); ok { return l.next() }; return s.next()
func (e *edit) wasCalledDynamically(symbol string) bool {
	_, name := sym.Split(symbol)
	_, method, isMethod := sym.SplitMethod(name)
	return isMethod && slices.ContainsFunc(e.before.of(Dynamic), func(s site) bool { return strings.Contains(s.Text, "."+method+"(") })
}

// framesTo returns the functions on the way from a site to its garbage, inlined or not, outermost first.
func framesTo(g *checks.Garbage) (frames []program.Frame) {
	for i, link := range g.Chain {
		if i > 0 {
			frames = append(frames, link.Stack[0])
		}
		frames = append(frames, link.Callees()...)
	}
	return frames
}
