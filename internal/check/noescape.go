package check

import (
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

const noescape = "noescape"

func init() {
	register(&Check{
		Name: noescape, OnStatements: true, judge: judgeNoEscape,
		Summary: "nothing in the function both escapes and is really allocated",
		Help: "A constant, bool or byte put in an interface escapes without allocating, and passes.\n" +
			"Allocation in callees, or of values that do not escape, is the business of noalloc.",
		Hint: "copy the value instead of keeping its address, or let the caller supply the memory",
	})
}

func judgeNoEscape(s *subject) {
	if !s.mayHaveEscapes() || !s.need(output.Messages) {
		return
	}
	for site := range s.fn.Sites {
		if !site.Escapes() {
			continue
		}
		v := site.Escaping()
		verb := " escapes to the heap in "
		if v.Moved {
			verb = " is moved to the heap in "
		}
		p := s.flowOf(site)
		p.what, p.message = clip(v.What), clip(v.What)+verb+s.decl.Name
		s.atSite(site, p)
	}
	unallocated := map[source.Pos]bool{}
	for _, v := range s.fn.Unallocated() {
		unallocated[v.WholeLine()] = true
	}
	s.doubtUnknownRuntime(func(site *program.Site) bool { return unallocated[site.Stack[0].WholeLine()] })
}

// mayHaveEscapes reports whether it takes the compiler's messages to tell. Without
// a call of an allocator, nothing that escapes is allocated.
func (s *subject) mayHaveEscapes() bool {
	for site := range s.fn.Sites {
		if !site.MayEscape() && (!s.isUnknownRuntime(site) || !isImplicit(site)) {
			continue
		}
		// A message can place the value on any line of the statement.
		if _, ok := s.counts(site); ok || s.firstLine && s.decl.SameStatement(site.Pos, source.Pos{File: s.span[0].File, Line: s.span[0].From}) {
			return true
		}
	}
	return false
}
