package check

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/wild"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "forbid_calls", Argument: policy.GlobsArgument, OnStatements: true, judge: judgeForbidCalls,
		Summary: "no code remains of a call that matches one of the globs",
		Help: "A callee is written with its import path or the last element of that: \"runtime.mapaccess*\", \"fmt.*\", \"sync.Mutex.Lock\".\n" +
			"It counts whether it is called or inlined. One that names no function is unproven.\n" +
			"Bounds checks, write barriers and stack growth count only for a glob that singles them out, such as \"runtime.gcWriteBarrier*\".",
		Hint: "move the call out of the hot code",
	})
}

func judgeForbidCalls(s *subject) {
	f := forbidder{s, s.j.calleeGlobs(s.Globs, s.from)}
	if slices.ContainsFunc(s.Globs, func(g policy.Glob) bool { return strings.HasPrefix(g.Text, "runtime.") }) {
		s.doubtUnknownRuntime(func(site *program.Site) bool { return isImplicit(site) && !f.forbids(site.Callee) })
	}
	// Few functions take the address of a forbidden one, and only those need their types checked.
	asValue := slices.ContainsFunc(s.fn.Codes(), func(c *program.Code) bool {
		return slices.ContainsFunc(c.Machine().Refs, func(ref code.Ref) bool { return f.forbids(ref.Symbol) })
	})
	for site := range s.fn.Sites {
		if !site.Shared && site.Callee != "" && !f.isInsideForbidden(site) {
			f.judgeCall(site)
		}
		callees := append(site.Methods(), f.hiddenBy(site)...)
		if asValue {
			callees = append(callees, site.FuncValues()...)
		}
		for _, callee := range callees {
			if f.forbids(callee) {
				f.report(site, "calls", callee)
			}
		}
	}
	intrinsics := slices.ContainsFunc(sym.IntrinsicPackages, func(pkg string) bool {
		return slices.ContainsFunc(f.globs, func(g policy.Glob) bool { return mayHold(g, pkg) })
	})
	for _, c := range s.fn.Codes() {
		calls := c.InlinedCalls(f.forbids)
		if intrinsics {
			calls = append(calls, c.Intrinsics()...)
		}
		for _, call := range calls {
			i := slices.IndexFunc(call, s.inScope)
			if i >= 0 && f.forbids(call[i].Callee) && !f.isInsideForbidden(call[i]) {
				f.report(call[i], "calls", call[i].Callee)
			}
		}
	}
}

const makeSlice = "runtime.makeslice"

type forbidder struct {
	*subject
	// globs are the subject's, with the other names of its methods.
	globs []policy.Glob
}

func (f forbidder) forbids(symbol string) bool {
	return matchCallee(f.globs, symbol, f.from.LinkPath) || namesKind(f.globs, symbol)
}

// isInsideForbidden reports whether site is part of an inlined call that is reported as a whole.
func (f forbidder) isInsideForbidden(site *program.Site) bool {
	frames := site.Callees()
	// The allocation of an inlined function's parameter is in none of its instructions.
	return slices.ContainsFunc(frames, func(frame program.Frame) bool { return slices.Contains(site.Stack, frame) && f.forbids(frame.Writer()) })
}

// hiddenBy returns the inlined functions of which only the allocation at site may be left.
func (f forbidder) hiddenBy(site *program.Site) (callees []string) {
	mayHave := func(pkg *program.Package, name string) bool {
		return slices.ContainsFunc(f.globs, func(g policy.Glob) bool {
			lastWord := g.String()[strings.LastIndexByte(g.String(), '.')+1:]
			return wild.Match(lastWord, name, "*") && (pkg.LinkPath == f.from.LinkPath || mayHold(g, pkg.LinkPath))
		})
	}
	if site.MayHideCall(mayHave, f.forbids) && f.need(output.Messages) {
		for _, owner := range site.ParamOwners() {
			callees = append(callees, owner.Symbol)
		}
	}
	return callees
}

func (f forbidder) judgeCall(site *program.Site) {
	switch {
	case site.Kind == program.Bounds:
		if namesKind(f.globs, site.Callee) {
			f.atSite(site, problem{message: f.decl.Name + " has a bounds check, whose call into the runtime is forbidden", hint: Named(nobounds).Hint})
		}
	case site.Kind == program.Barrier || site.Kind == program.Growth:
		if namesKind(f.globs, site.Callee) {
			f.report(site, "calls", site.Callee)
		}
	case f.forbids(site.Callee):
		f.report(site, "calls", site.Callee)
	case f.forbids(makeSlice) && site.MakesSliceToCopy():
		f.report(site, "calls", makeSlice)
	case f.forbids(site.Started()):
		f.report(site, "starts", site.Started())
	default:
		if method := f.pkg.Promoted(site.Callee); f.forbids(method) {
			f.report(site, "calls", method)
		}
	}
}

func (f forbidder) report(site *program.Site, verb, callee string) {
	message := f.decl.Name + " " + verb + " " + f.short(callee) + ", which is forbidden"
	if !matchCallee(f.Globs, callee, f.from.LinkPath) {
		i := slices.IndexFunc(f.globs, func(g policy.Glob) bool { return forbidder{f.subject, []policy.Glob{g}}.forbids(callee) })
		message += " as " + f.globs[i].Text
	}
	f.atSite(site, problem{message: message})
}

// namesKind reports whether a glob singles out a function of the runtime that is of
// the same kind as symbol. Their names vary by release, target and type, and
// "runtime.*" would otherwise fail nearly every function for its stack check.
func namesKind(globs []policy.Glob, symbol string) bool {
	name, inRuntime := sym.RuntimeName(symbol)
	if !inRuntime {
		return false
	}
	kind := sym.Kind(symbol)
	// The map functions have variants, as in "mapaccess1_fast64".
	general, _, _ := strings.Cut(name, "_fa")
	names := []string{name, general, kind, map[string]string{"panicBounds": "panicIndex", "newobject": "mallocgc"}[kind]}
	return slices.ContainsFunc(globs, func(g policy.Glob) bool {
		return kind != "" && sym.Kind(strings.TrimRight(g.String(), "*")) == kind ||
			!g.Match("runtime._") && slices.ContainsFunc(names, func(name string) bool { return name != "" && g.Match("runtime."+name) })
	})
}
