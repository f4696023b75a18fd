package advise

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/program"
)

// allocations advises on the lines with time in the allocator beneath them.
func (a *adviser) allocations() {
	for _, alloc := range a.Profile.Allocations(a.isNamed) {
		if !a.isHot(alloc.Share) {
			break
		}
		f := a.find(alloc.Name)
		if f == nil || f.decl.Test {
			continue
		}
		line := alloc.Line + a.Profile.Shift(f.name, f.decl.Line)
		// A line with no such site has been edited since the profile was recorded.
		sites := slices.DeleteFunc(f.sitesAt(line), func(s *program.Site) bool { return !leadsTo(s, alloc.Through) })
		if len(sites) == 0 {
			continue
		}
		s := sites[0]
		if s.Kind != program.Alloc || len(s.Callees()) > 0 {
			what, change := " allocates", "call it less often, keep and reuse its result, or use a variant that fills a buffer"
			if alloc.Growth > alloc.Share/2 {
				what, change = " grows a slice", "give it a buffer with the capacity that it will need, or keep that buffer between calls"
			}
			a.add(f, line, program.Alloc, alloc.Share, "the call of "+f.short(alloc.Through)+what, change)
			continue
		}
		if s.MayEscape() {
			s.Code.Package.Want(output.Messages)
		}
		var whats []string
		for _, s := range sites {
			if what := describeAllocation(s); !slices.Contains(whats, what) {
				whats = append(whats, what)
			}
		}
		a.add(f, line, program.Alloc, alloc.Share, strings.Join(whats, "; "), allocationChange(s))
	}
}

// leadsTo reports whether a profile can show callee beneath the line of s.
func leadsTo(s *program.Site, callee string) bool {
	if inlined := s.Callees(); len(inlined) > 0 {
		return s.IsCall() && hotspots.NameOf(inlined[0].Symbol) == hotspots.NameOf(callee)
	}
	if s.Kind == program.Alloc {
		return sym.RoleOf(callee) == s.Role
	}
	return s.Kind == program.Dynamic || s.Kind == program.Call && hotspots.NameOf(s.Callee).Func == hotspots.NameOf(callee).Func
}

func describeAllocation(s *program.Site) string {
	switch {
	case s.Role == sym.Grows:
		return "append grows its slice"
	case s.Value != nil:
		return annotate.Describe(s.Code.Func(), s)
	default:
		return s.Callee + " allocates"
	}
}

func allocationChange(s *program.Site) string {
	switch kind := sym.Kind(s.Callee); {
	case kind == "growslice":
		return "make the slice with the capacity that it will need, or keep it between calls and reset it with [:0]"
	case kind == "makeslice":
		return "keep the slice between calls, take it from the caller, or use an array where its size has a small bound"
	case kind == "makemap" || kind == "mapassign":
		return "make the map with the size that it will need, or keep it between calls and clear it"
	case kind == "convT":
		return "pass a pointer or the concrete type in place of an interface value"
	case s.Role == sym.Builds:
		return "append to a []byte that is kept, and convert it once at the end, if at all"
	case s.Value != nil && len(s.Value.Flow) > 0:
		last := s.Value.Flow[len(s.Value.Flow)-1]
		return fmt.Sprintf("keep it from reaching the heap through %s, let the caller supply it, or reuse it from a sync.Pool", last.Text)
	default:
		return "let the caller supply the value, or reuse it from a sync.Pool"
	}
}
