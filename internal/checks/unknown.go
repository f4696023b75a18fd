package checks

import (
	"slices"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// This file guards against a new Go release. If that renames the runtime's function for a
// bounds check, a check that knows only the old name would find none, and pass.

// reportUnknownRuntime reports the calls of unknown runtime functions that might
// be what the check looks for under a new name.
func (pass *Pass) reportUnknownRuntime(suspect func(*program.Site) bool) {
	for site := range pass.Func.Sites {
		if pass.isUnknownRuntime(site) && suspect(site) {
			pass.ReportSite(site, Diagnostic{Status: finding.Unproven, Message: pass.Decl.Name + " calls " + site.Callee + ", which gcgate does not know", Hint: "upgrade gcgate"})
		}
	}
}

func (pass *Pass) isUnknownRuntime(site *program.Site) bool {
	if sym.InRuntimeInternals(site.Callee) {
		// Only the compiler can put such a call into code that may not import the package.
		return pass.Pkg.Main && pass.Home.LinkPath != sym.Runtime && len(site.Callees()) == 0
	}
	return site.Role == sym.UnknownRuntime && pass.Home.LinkPath != sym.Runtime
}

// isImplicit reports whether the compiler added a call, as against the source
// naming it or a function of the runtime that was inlined.
func isImplicit(site *program.Site) bool {
	return (!sym.IsWritten(site.Callee) || sym.InRuntimeInternals(site.Callee)) &&
		!slices.ContainsFunc(site.Callees(), func(f program.Frame) bool { return sym.InRuntime(f.Symbol) })
}

// reportUnknownPanics reports the unknown functions that may be a failed check. One after
// which the code goes on is not.
func (pass *Pass) reportUnknownPanics() {
	pass.reportUnknownRuntime(func(site *program.Site) bool { return isImplicit(site) && !site.MayReturn() })
}
