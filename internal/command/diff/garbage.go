package diff

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// This file compares allocation, for which the model can look into callees.

// A garbage is a site by which a warm call that succeeds can allocate, there or in a callee.
type garbage struct {
	// site has the frequency of the allocation itself.
	site
	cause check.Garbage
}

func (g garbage) isCall() bool { return g.model.Kind != program.Alloc }

func garbageOf(f *function) (list []garbage) {
	m := modelOf(f)
	if m == nil {
		return nil
	}
	for _, found := range m.garbage.In(m.Func) {
		if found.Site.Shared {
			continue
		}
		g := garbage{m.site(found.Site), found}
		for _, below := range found.Chain[1:] {
			// An error that a caller swallows is not rare. The chain is only one of the ways
			// through other people's code, so a loop on it says little.
			frequency := max(below.Frequency(), program.Branch)
			if !below.Code.Entry().Home().Main && frequency == program.Loop {
				frequency = program.Branch
			}
			g.Frequency = compare.Through(g.Frequency, frequency)
		}
		g.kind = Alloc
		list = append(list, g)
	}
	return list
}

// allocations compares the calls of allocators, and then what the function's callees add.
func (c *comparison) allocations(e *edit, k siteKind) finding {
	after := garbageOf(e.now)
	var before []garbage
	if len(after) > 0 || len(e.before.of(Alloc)) > 0 {
		before = garbageOf(e.old)
	}
	f := finding{edit: e, siteKind: k}
	f.old, f.now = c.comparable(e, withoutKept(e.before.of(Alloc), before), withoutKept(e.after.of(Alloc), after))
	replaced := slices.DeleteFunc(fresh(callsAmong(after), callsAmong(before)), func(s site) bool { return e.cameIn[c.newKey(e.old, s.callee)] })
	if f.worse = c.worseThan(e, f.old, replaced, f.now); f.worse == nil {
		// A buffer that leaves the stack calls the same allocator as before.
		stays := func(s site) bool { return !s.escapes }
		heap := finding{edit: e, siteKind: siteKind{Kind: Alloc, one: "value on the heap", many: "values on the heap"}}
		heap.old, heap.now = slices.DeleteFunc(slices.Clone(f.old), stays), slices.DeleteFunc(slices.Clone(f.now), stays)
		if heap.worse = c.worseThan(e, heap.old, replaced, heap.now); heap.worse != nil {
			return heap
		}
	}
	more := c.moreGarbage(e, before, after, f.worse)
	if f.worse == nil && more != nil {
		f.old, f.now, f.garbage = sitesOf(before), sitesOf(after), true
	}
	f.worse = append(f.worse, more...)
	return f
}

// worseThan lets an allocation on a new line take the place of a call that allocated.
func (c *comparison) worseThan(e *edit, old, replaced, now []site) []worse {
	list := c.worse(e, old, now)
	if list == nil || replaced == nil {
		return list
	}
	oldLines, unpaid := map[string]bool{}, c.worse(e, slices.Concat(old, replaced), now)
	for line := range modelOf(e.old).Decl.Span.Lines {
		oldLines[compare.Line{Decl: modelOf(e.old).Decl, Pos: line}.Text()] = true
	}
	return slices.DeleteFunc(list, func(w worse) bool { return !oldLines[w.Text] && unpaid == nil })
}

// withoutKept leaves out the growth of buffers that are kept, and the like. Facts cannot tell those.
func withoutKept(sites []site, found []garbage) []site {
	isGarbage := map[*program.Site]bool{}
	for _, g := range found {
		isGarbage[g.model] = true
	}
	return slices.DeleteFunc(sites, func(s site) bool {
		return s.model != nil && !isGarbage[s.model] && !s.spared && s.Frequency != program.Cold
	})
}

func sitesOf(list []garbage) (sites []site) {
	for _, g := range list {
		sites = append(sites, g.site)
	}
	return sites
}

// callsAmong gives each call its own frequency.
func callsAmong(list []garbage) (sites []site) {
	for _, g := range list {
		if g.isCall() {
			g.Frequency = g.model.Frequency()
			sites = append(sites, g.site)
		}
	}
	return sites
}

// moreGarbage returns the new or more frequent sites that make garbage more often than anything in the old function did.
func (c *comparison) moreGarbage(e *edit, before, after []garbage, known []worse) (list []worse) {
	top, calledBefore := program.Cold, map[funcKey]program.Frequency{}
	for _, g := range before {
		top = max(top, g.Frequency)
		for _, symbol := range append(slices.Clip(g.through), g.callee) {
			key := c.newKey(e.old, symbol)
			calledBefore[key] = max(calledBefore[key], g.model.Frequency())
		}
	}
	for _, g := range after {
		callee := append(slices.Clip(g.through), g.callee)[0]
		// What an old callee does is reported there, but how often it is called is the caller's doing.
		was, isOld := calledBefore[e.now.calleeKey(callee)]
		calledMore := g.isCall() && g.through == nil && g.model.Frequency() > was
		switch {
		case g.Frequency <= top || e.isSpared(g.site) || slices.ContainsFunc(known, func(w worse) bool { return w.model == g.model }):
		case before != nil && (!g.isCall() && g.through == nil || isOld && !calledMore):
		case e.calledDynamically(callee):
		default:
			list = append(list, e.follow(g))
		}
	}
	return list
}

// calledDynamically reports whether the old function called a method of that name
// through an interface, where its garbage could not be seen.
func (e *edit) calledDynamically(symbol string) bool {
	_, name := sym.Split(symbol)
	dot := strings.LastIndexByte(name, '.')
	return dot >= 0 && slices.ContainsFunc(e.before.of(Kind(program.Dynamic)), func(s site) bool { return strings.Contains(s.Text, name[dot:]+"(") })
}

// follow leads from a site to the last line of the main module on the way to its garbage.
func (e *edit) follow(g garbage) worse {
	w, m := worse{site: g.site}, modelOf(e.now)
	var outside []string
	for i, s := range g.cause.Chain {
		frames := s.Callees()
		if i > 0 {
			frames = slices.Concat(s.Stack[:1], frames)
		}
		for _, frame := range frames {
			if w.in = append(w.in, e.now.calleeKey(frame.Symbol)); frame.Home().Main {
				outside = nil
			} else {
				outside = append(outside, e.now.short(frame.Symbol))
			}
		}
	}
	what := g.cause.Message
	if len(outside) > 0 {
		what = "calls " + outside[0] + ", which " + what
	}
	if at := m.locate(g.cause.Pos); at != g.at {
		w.notes = []Note{{g.at, "calls " + e.now.short(append(slices.Clip(g.through), g.callee)[0])}, {at, what}}
	} else {
		w.notes = []Note{{at, what}}
	}
	return w
}
