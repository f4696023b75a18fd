package policy

import (
	"slices"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// inLoop adds the source's view to the machine code's, which misses the code
// on the way out of a loop, and closures.
func (s *subject) inLoop(site facts.Site) bool {
	if site.Loop || s.decl != nil && s.decl.Loops.Contains(site.Pos) {
		return true
	}
	return slices.ContainsFunc(site.Stack, func(frame facts.Frame) bool {
		return sym.IsRangeBody(frame.Func) || frame.Own && s.decl != nil && s.decl.Loops.Contains(frame.Pos)
	}) || slices.ContainsFunc(s.fn.Closures, func(c *facts.Func) bool { return hasSite(c, site) && s.isRepeated(c) })
}

func hasSite(code *facts.Func, site facts.Site) bool {
	same := func(other facts.Site) bool { return other.PC == site.PC && other.SameLine(site.Pos) }
	sameCall := func(c facts.Call) bool { return same(c.Site) }
	return slices.ContainsFunc(code.Bounds, same) || slices.ContainsFunc(code.Calls, sameCall) || slices.ContainsFunc(code.Upkeep, sameCall)
}

// isRepeated reports whether a loop calls a closure that was not inlined: by
// name, or as the callback of a function that was.
func (s *subject) isRepeated(closure *facts.Func) bool {
	if closure == s.fn {
		return false
	}
	repeated := s.decl != nil && s.decl.Repeated.Contains(closure.Pos)
	for code := range s.fn.Code() {
		repeated = repeated || code != closure && slices.ContainsFunc(code.Calls, func(c facts.Call) bool {
			return c.Loop && (c.Callee == closure.Symbol || c.Callee == "" && len(c.Callees()) > 0 && c.SameLine(closure.Pos))
		})
	}
	return repeated
}
