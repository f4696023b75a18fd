package policy

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

func judgeForbidCalls(s *subject) {
	if slices.ContainsFunc(s.Globs, func(g Glob) bool { return strings.HasPrefix(g.Text, "runtime.") }) {
		s.doubtUnknownRuntime(func(c call) bool { return isImplicit(c.Call) && !matchCallee(s.Globs, c.Callee, s.linkPath) })
	}
	for _, c := range callsOf(s.fn, s.decl) {
		if matchCallee(s.Globs, c.Callee, s.linkPath) {
			s.atSite(c.Site, problem{message: s.fn.Name + " calls " + s.short(c.Callee) + ", which is forbidden"})
		} else if method := s.promotedBy(c.Callee); matchCallee(s.Globs, method, s.linkPath) {
			s.atSite(c.Site, problem{message: s.fn.Name + " calls " + s.short(method) + " through a wrapper, which is forbidden"})
		} else if started := startedBy(c); matchCallee(s.Globs, started, s.linkPath) {
			s.atSite(c.Site, problem{message: s.fn.Name + " starts " + s.short(started) + ", which is forbidden"})
		}
	}
	bounds := namesRole(s.Globs, "runtime.panicBounds") || namesRole(s.Globs, "runtime.panicIndex")
	for code := range s.fn.Code() {
		for _, c := range code.Upkeep {
			if namesRole(s.Globs, c.Callee) {
				s.atSite(c.Site, problem{message: s.fn.Name + " calls " + c.Callee + ", which is forbidden"})
			}
		}
		for _, site := range code.Bounds {
			if bounds {
				s.atSite(site, problem{message: s.fn.Name + " has a bounds check, whose call into the runtime is forbidden", hint: CheckNamed(nobounds).Hint})
			}
		}
	}
}

// namesRole reports whether a glob singles out symbol, or another function with
// its role. Such names vary by release and target, and "runtime.*" would
// otherwise fail nearly every function for its stack check.
func namesRole(globs []Glob, symbol string) bool {
	return slices.ContainsFunc(globs, func(g Glob) bool {
		return g.matches(symbol) && !g.matches("runtime._") || sym.RoleOf(strings.TrimRight(g.plain, "*")) == sym.RoleOf(symbol)
	})
}

// promotedBy returns the method of an embedded field that callee passes on to,
// if it is a wrapper that this package compiles, or else "".
func (s *subject) promotedBy(callee string) string {
	n := s.j.symbolsOf(s.unit)[callee]
	if n == nil || n.holder.Decl >= 0 || n.holder.Origin != "" {
		return ""
	}
	for _, c := range n.code.Calls {
		if path.Ext(c.Callee) == path.Ext(callee) {
			return c.Callee
		}
	}
	return ""
}

// startedBy returns the function that c runs as a goroutine with no wrapper, or "".
func startedBy(c call) string {
	i := slices.IndexFunc(c.code.Refs, func(ref facts.Ref) bool { return c.Callee == "runtime.newproc" && ref.SameLine(c.Pos) })
	if i < 0 || sym.IsClosure(c.code.Refs[i].Func) {
		return ""
	}
	return c.code.Refs[i].Func
}

func judgeForbidDiagnostics(s *subject) {
	for _, m := range s.fn.Messages {
		if !slices.ContainsFunc(s.Regexps, func(re *regexp.Regexp) bool { return re.MatchString(m.Text) }) {
			continue
		}
		for _, site := range s.sitesOf(m) {
			if pos, ok := s.counts(site); ok {
				if s.span == nil || s.span.Contains(m.Pos) {
					pos = m.Pos
				}
				s.add(pos, problem{message: fmt.Sprintf("the compiler says %q in %s", clip(m.Text), s.fn.Name)})
				break
			}
		}
	}
}

// sitesOf returns the code that a message is about. Its own position does not
// tell whether that is in a loop, nor where it is written if it was inlined.
func (s *subject) sitesOf(m facts.Message) []facts.Site {
	var inlined []facts.Site
	written := facts.Site{Pos: m.Pos}
	consider := func(site facts.Site) {
		if len(site.Stack) > 0 && site.Stack[0].Pos == m.Pos {
			inlined = append(inlined, site)
		} else if site.SameLine(m.Pos) {
			written.Loop = written.Loop || s.rule.InLoops && s.inLoop(site)
		}
	}
	for code := range s.fn.Code() {
		for _, site := range code.Bounds {
			if strings.HasPrefix(m.Text, "Found ") {
				consider(site)
			}
		}
		for _, e := range code.Escapes {
			if e.Allocated && (strings.HasPrefix(m.Text, e.What+" escapes to heap") || m.Text == "moved to heap: "+e.What) {
				consider(e.Site)
			}
		}
	}
	if inlined == nil {
		return []facts.Site{written}
	}
	return inlined
}
