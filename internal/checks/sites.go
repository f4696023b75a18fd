package checks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/wording"
)

// This file has what the checks of one kind of site share.

// forbid reports each site of a kind.
func (pass *Pass) forbid(kind program.Kind, what string) {
	for site := range pass.Func.Sites {
		if site.Kind == kind {
			pass.ReportSite(site, Diagnostic{Message: what + " remains in " + pass.Decl.Name + pass.fromInlined(site)})
		}
	}
}

// limitSites holds the number of sites of a kind against the limit.
func (pass *Pass) limitSites(kind program.Kind, one, many string) {
	total, counts := 0, map[source.Pos]int{}
	for site := range pass.Func.Sites {
		if site.Kind != kind {
			continue
		}
		if pos, ok := pass.Counts(site); ok {
			counts[pos]++
			total++
		}
	}
	quantity := func(n int) string { return wording.Quantity(n, one, many) }
	var notes []finding.Note
	for _, pos := range slices.SortedFunc(maps.Keys(counts), source.Pos.Compare) {
		notes = append(notes, pass.note(pos, strings.TrimPrefix(quantity(counts[pos]), "1 ")))
	}
	pass.ReportOverLimit(total, Diagnostic{Message: pass.Decl.Name + " has " + quantity(total), Notes: notes})
}

// fromInlined returns the end of a message that names the inlined function which has a site, if any.
func (pass *Pass) fromInlined(site *program.Site) string {
	if callees := site.Callees(); len(callees) > 0 {
		return ", from the inlined " + pass.short(callees[0].Symbol)
	}
	return ""
}

// canFind reports whether the target's code shows sites of a kind. If not, the assertion is unproven.
func (pass *Pass) canFind(kind program.Kind, what string) bool {
	if !pass.Pkg.Shows(kind) {
		pass.reportUnusable(fmt.Sprintf("gcgate cannot find %s in code for %s", what, pass.Pkg.Toolchain().GOARCH), pass.limitToTargets("amd64 || arm64"))
	}
	return pass.Pkg.Shows(kind)
}

// limitToTargets returns a hint on how to make the assertion only for some targets.
func (pass *Pass) limitToTargets(targets string) string {
	if pass.Assertion.IsDirective() {
		return fmt.Sprintf("assert it in a rule with when = %q, or in a file with that build constraint", targets)
	}
	return fmt.Sprintf("limit the rule with when = %q", targets)
}

// describeCall says what a call site does, for a reader of the package from.
func describeCall(site *program.Site, from string) string {
	switch {
	case site.Deferred && site.Callee == "":
		return "defers a call through a func value"
	case site.Deferred:
		return "defers a call"
	case site.Callee == "":
		return "calls through an interface or func value"
	}
	return "calls " + sym.ShortName(site.Callee, from)
}

// clip keeps a long expression from filling the screen.
func clip(text string) string { return wording.Clip(text, 80) }
