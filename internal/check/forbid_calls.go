package check

import (
	"path"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "forbid_calls", Argument: policy.GlobsArgument, OnStatements: true, judge: judgeForbidCalls,
		Summary: "no remaining call matches one of the globs",
		Help: "A callee is written with its import path or the last element of that: \"runtime.mapaccess*\", \"fmt.*\", \"sync.Mutex.Lock\".\n" +
			"A call that was inlined does not remain; the calls inside it do.\n" +
			"Bounds checks, write barriers and stack growth count only for a glob that singles them out, such as \"runtime.gcWriteBarrier*\".",
		Hint: "move the call out of the hot code",
	})
}

func judgeForbidCalls(s *subject) {
	forbids := func(symbol string) bool { return matchCallee(s.Globs, symbol, s.home.LinkPath) }
	if slices.ContainsFunc(s.Globs, func(g policy.Glob) bool { return strings.HasPrefix(g.Text, "runtime.") }) {
		s.doubtUnknownRuntime(func(site *program.Site) bool { return isImplicit(site) && !forbids(site.Callee) })
	}
	for site := range s.fn.Sites {
		report := func(what string) { s.atSite(site, problem{message: s.decl.Name + " " + what + ", which is forbidden"}) }
		switch {
		case site.Shared || site.Callee == "":
		case site.Kind == program.Bounds:
			if namesRole(s.Globs, "runtime.panicBounds") || namesRole(s.Globs, "runtime.panicIndex") {
				s.atSite(site, problem{message: s.decl.Name + " has a bounds check, whose call into the runtime is forbidden", hint: Named(nobounds).Hint})
			}
		case site.Kind == program.Barrier || site.Kind == program.Growth:
			if namesRole(s.Globs, site.Callee) {
				report("calls " + site.Callee)
			}
		case forbids(site.Callee):
			report("calls " + s.short(site.Callee))
		case forbids(promotedBy(site)):
			report("calls " + s.short(promotedBy(site)) + " through a wrapper")
		case forbids(site.Started()):
			report("starts " + s.short(site.Started()))
		}
	}
}

// namesRole reports whether a glob singles out symbol, or another function with
// its role. Such names vary by release and target, and "runtime.*" would
// otherwise fail nearly every function for its stack check.
func namesRole(globs []policy.Glob, symbol string) bool {
	return slices.ContainsFunc(globs, func(g policy.Glob) bool {
		return g.Match(symbol) && !g.Match("runtime._") || sym.RoleOf(strings.TrimRight(g.String(), "*")) == sym.RoleOf(symbol)
	})
}

// promotedBy returns the method of an embedded field that the callee passes on
// to, if it is a wrapper that this package compiles, or else "".
func promotedBy(site *program.Site) string {
	if wrapper := site.Code.Package.Code(site.Callee); wrapper != nil && wrapper.Pos.File == "" {
		for _, inner := range wrapper.Sites() {
			if path.Ext(inner.Callee) == path.Ext(site.Callee) {
				return inner.Callee
			}
		}
	}
	return ""
}
