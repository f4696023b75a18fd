package advise

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/wording"
)

// adviseOnAllocations advises on the lines that have time in the allocator beneath them.
func (a *adviser) adviseOnAllocations() {
	for _, alloc := range a.Profile.Allocations(a.isNamed) {
		if !a.isHot(alloc.Share) {
			break // The rest have less.
		}
		f := a.find(alloc.Name)
		if f == nil || f.decl.Test {
			continue
		}
		line := alloc.Line + f.shift
		sites := slices.DeleteFunc(f.sitesAt(line), func(s *program.Site) bool { return !leadsTo(s, alloc.Through) })
		if len(sites) == 0 {
			continue // The line has been edited since the profile was recorded.
		}
		switch s := sites[0]; {
		case s.Kind == program.Alloc && len(s.Callees()) == 0:
			// The line calls the allocator itself. The compiler's messages say for which value.
			if s.MayEscape() {
				s.Code.Package.Want(output.Messages)
			}
			a.add(f, line, program.Alloc, alloc.Share, describeAllocations(sites), allocationChange(s))
		case alloc.Growth > alloc.Share/2:
			a.add(f, line, program.Alloc, alloc.Share, "the call of "+f.short(alloc.Through)+" grows a slice",
				"give it a buffer with the capacity that it will need, or keep that buffer between calls")
		default:
			a.add(f, line, program.Alloc, alloc.Share, "the call of "+f.short(alloc.Through)+" allocates",
				"call it less often, keep and reuse its result, or use a variant that fills a buffer")
		}
	}
}

// leadsTo reports whether s can be the reason that a profile shows callee directly beneath its line.
func leadsTo(s *program.Site, callee string) bool {
	if inlined := s.Callees(); len(inlined) > 0 {
		return s.IsCall() && hotspots.NameOf(inlined[0].Symbol) == hotspots.NameOf(callee)
	}
	if s.Kind == program.Alloc {
		// The profile can be from a release of Go whose allocators have other names.
		return sym.RoleOf(callee) == s.Role
	}
	return s.Kind == program.Dynamic || s.Kind == program.Call && hotspots.NameOf(s.Callee).Func == hotspots.NameOf(callee).Func
}

// describeAllocations says, once each, what the sites of a line allocate.
func describeAllocations(sites []*program.Site) string {
	var list []string
	for _, s := range sites {
		what := s.Callee + " allocates"
		if s.Role == sym.Grows {
			what = "append grows its slice"
		} else if s.Value != nil {
			what = wording.Escape(s.Value.What, s.Value.Moved)
		}
		if !slices.Contains(list, what) {
			list = append(list, what)
		}
	}
	return strings.Join(list, "; ")
}

// allocationChange picks the advice by which allocator is called.
func allocationChange(s *program.Site) string {
	switch kind := sym.Kind(s.Callee); {
	case kind == sym.KindGrowSlice:
		return "make the slice with the capacity that it will need, or keep it between calls and reset it with [:0]"
	case kind == sym.KindMakeSlice:
		return "keep the slice between calls, take it from the caller, or use an array where its size has a small bound"
	case kind == sym.KindMakeMap || kind == sym.KindMapAssign:
		return "make the map with the size that it will need, or keep it between calls and clear it"
	case kind == sym.KindConvert:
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
