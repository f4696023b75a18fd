package checks

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/wild"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "forbid_calls", Argument: policy.GlobsArgument, OnStatements: true, Run: runForbidCalls,
		Summary: "no code remains of a call that matches one of the globs",
		Help: "A callee is written with its import path or the last element of that: \"runtime.mapaccess*\", \"fmt.*\", \"sync.Mutex.Lock\".\n" +
			"It counts whether it is called or inlined. One that names no function is unproven.\n" +
			"Bounds checks, write barriers and stack growth count only for a glob that singles them out, such as \"runtime.gcWriteBarrier*\".",
		Hint: "move the call out of the hot code",
	})
}

// runForbidCalls looks for a forbidden callee in each of the forms that a call can take: a call
// instruction, a call through a dictionary or func value, an inlined body, and an intrinsic.
func runForbidCalls(pass *Pass) {
	f := forbidder{pass, pass.runner.rules.Callees(pass.Assertion.Globs, pass.from)}
	if slices.ContainsFunc(pass.Assertion.Globs, func(g policy.Glob) bool { return sym.InRuntime(g.Text) }) {
		pass.reportUnknownRuntime(func(site *program.Site) bool { return isImplicit(site) && !f.forbids(site.Callee) })
	}
	// Few functions take the address of a forbidden one, and only those need their types checked.
	takesAddress := slices.ContainsFunc(pass.Func.Codes(), func(c *program.Code) bool {
		return slices.ContainsFunc(c.Machine().Refs, func(ref code.Ref) bool { return f.forbids(ref.Symbol) })
	})
	for site := range pass.Func.Sites {
		if !site.Shared && site.Callee != "" && !f.isInsideForbidden(site) {
			f.checkCall(site)
		}
		callees := append(site.Methods(), f.hiddenBy(site)...)
		if takesAddress {
			callees = append(callees, site.FuncValues()...)
		}
		for _, callee := range callees {
			if f.forbids(callee) {
				f.report(site, "calls", callee)
			}
		}
	}
	f.checkRemnants()
}

// A forbidder is a pass with its globs.
type forbidder struct {
	pass    *Pass
	callees rules.Callees
}

func (f forbidder) forbids(symbol string) bool {
	return f.callees.Match(symbol) || singlesOut(f.callees.Globs, symbol)
}

// mayName reports whether one of the globs could name a function of a package, with a qualifier.
func (f forbidder) mayName(importPath string) bool {
	return slices.ContainsFunc(f.callees.Globs, func(g policy.Glob) bool { return rules.MayName(g, importPath) })
}

// checkCall judges a call instruction.
func (f forbidder) checkCall(site *program.Site) {
	switch {
	case site.Kind == program.Bounds:
		if singlesOut(f.callees.Globs, site.Callee) {
			message := f.pass.Decl.Name + " has a bounds check, whose call into the runtime is forbidden"
			f.pass.ReportSite(site, Diagnostic{Message: message, Hint: Named(nobounds).Hint})
		}
	case site.Kind == program.Barrier || site.Kind == program.Growth:
		if singlesOut(f.callees.Globs, site.Callee) {
			f.report(site, "calls", site.Callee)
		}
	case f.forbids(site.Callee):
		f.report(site, "calls", site.Callee)
	case f.forbids(sym.MakeSlice) && site.MakesSliceToCopy():
		f.report(site, "calls", sym.MakeSlice)
	case f.forbids(site.Started()):
		f.report(site, "starts", site.Started())
	default:
		if method := f.pass.Pkg.Promoted(site.Callee); f.forbids(method) {
			f.report(site, "calls", method)
		}
	}
}

// checkRemnants judges the calls that became plain instructions. Each is reported once, at
// the first of its instructions that is in scope.
func (f forbidder) checkRemnants() {
	for _, c := range f.pass.Func.Codes() {
		calls := c.InlinedCalls(f.forbids)
		if slices.ContainsFunc(sym.IntrinsicPackages, f.mayName) {
			calls = append(calls, c.Intrinsics()...)
		}
		for _, call := range calls {
			i := slices.IndexFunc(call, f.pass.InScope)
			if i >= 0 && f.forbids(call[i].Callee) && !f.isInsideForbidden(call[i]) {
				f.report(call[i], "calls", call[i].Callee)
			}
		}
	}
}

// isInsideForbidden reports whether site is part of an inlined call that is reported as a whole.
func (f forbidder) isInsideForbidden(site *program.Site) bool {
	return slices.ContainsFunc(site.Callees(), func(frame program.Frame) bool {
		// The allocation of an inlined function's parameter is in none of its instructions.
		return slices.Contains(site.Stack, frame) && f.forbids(frame.DeclSymbol())
	})
}

// hiddenBy returns the inlined functions of which only the allocation at site may be left,
// as of "func To(v T) *T { return &v }". Only the compiler's messages name those.
func (f forbidder) hiddenBy(site *program.Site) (callees []string) {
	mayHave := func(pkg *program.Package, name string) bool {
		return slices.ContainsFunc(f.callees.Globs, func(g policy.Glob) bool {
			return wild.Match(sym.LastName(g.String()), name, "*") && (pkg.LinkPath == f.callees.From || rules.MayName(g, pkg.LinkPath))
		})
	}
	if !site.MayHideCall(mayHave, f.forbids) || !f.pass.Need(output.Messages) {
		return nil
	}
	for _, owner := range site.ParamOwners() {
		callees = append(callees, owner.Symbol)
	}
	return callees
}

func (f forbidder) report(site *program.Site, verb, callee string) {
	message := f.pass.Decl.Name + " " + verb + " " + f.pass.short(callee) + ", which is forbidden"
	// If the policy has it under another name, say which.
	written := rules.Callees{Globs: f.pass.Assertion.Globs, From: f.callees.From}
	if !written.Match(callee) {
		i := slices.IndexFunc(f.callees.Globs, func(g policy.Glob) bool {
			return forbidder{callees: rules.Callees{Globs: []policy.Glob{g}, From: f.callees.From}}.forbids(callee)
		})
		message += " as " + f.callees.Globs[i].Text
	}
	f.pass.ReportSite(site, Diagnostic{Message: message})
}

// singlesOut reports whether a glob singles out symbol among the functions of the runtime,
// under any of its names. Those vary by release, target and type. "runtime.*" singles out
// nothing, or nearly every function would fail for its stack check.
func singlesOut(globs []policy.Glob, symbol string) bool {
	if !sym.InRuntime(symbol) {
		return false
	}
	kind, names := sym.Kind(symbol), sym.Synonyms(symbol)
	return slices.ContainsFunc(globs, func(g policy.Glob) bool {
		sameKind := kind != "" && sym.Kind(strings.TrimRight(g.String(), "*")) == kind
		matchesAll := g.Match(sym.Join(sym.Runtime, "_"))
		return sameKind || !matchesAll && slices.ContainsFunc(names, g.Match)
	})
}
