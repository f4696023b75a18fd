package check

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// doubtUnknownRuntime reports the calls of unknown runtime functions that might
// be what the check looks for under a new name.
func (s *subject) doubtUnknownRuntime(suspect func(*program.Site) bool) {
	for site := range s.fn.Sites {
		if s.isUnknownRuntime(site) && suspect(site) {
			s.atSite(site, problem{status: finding.Unproven, message: s.decl.Name + " calls " + site.Callee + ", which gcgate does not know", hint: "upgrade gcgate"})
		}
	}
}

func (s *subject) isUnknownRuntime(site *program.Site) bool {
	if strings.HasPrefix(site.Callee, "internal/runtime/") {
		// Only the compiler can put such a call into code that may not import the package.
		return s.pkg.Main && s.home.LinkPath != "runtime" && len(site.Callees()) == 0
	}
	return site.Role == sym.UnknownRuntime && s.home.LinkPath != "runtime"
}

// isImplicit reports whether the compiler added a call, as against the source
// naming it or a function of the runtime that was inlined.
func isImplicit(site *program.Site) bool {
	return (!sym.IsWritten(site.Callee) || strings.HasPrefix(site.Callee, "internal/runtime/")) &&
		!slices.ContainsFunc(site.Callees(), func(f program.Frame) bool {
			_, inRuntime := sym.RuntimeName(f.Symbol)
			return inRuntime
		})
}

// doubtUnknownPanics lets pass a new runtime function after which the code goes on.
func (s *subject) doubtUnknownPanics() {
	s.doubtUnknownRuntime(func(site *program.Site) bool { return isImplicit(site) && !site.GoesOn() })
}
