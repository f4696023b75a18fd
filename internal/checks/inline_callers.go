package checks

import (
	"iter"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
)

// This file has the second half of the check inline. A function can be inlinable and still
// be called, as from a very large caller or in a defer statement. So every package of the
// main module is searched for calls of the functions that must be inlined.

// mustInline returns the assertions that forbid a call of symbol in the package from.
func (r *Runner) mustInline(from *program.Package, symbol string) []*rules.Assertion {
	home := r.rules.Of(from.Lookup(sym.Package(symbol)))
	if home.Funcs == nil {
		return nil // This spares the parsing of most symbols.
	}
	_, name := sym.Split(symbol)
	for _, f := range home.Named(name) {
		if list := f.MustInline(); list != nil {
			return list
		}
	}
	return nil
}

// countsDictionaries reports whether a call through a generic's dictionary breaks a. For gcassert it does not.
func countsDictionaries(a *rules.Assertion) bool { return !a.Gcassert }

// callersOfMustInline returns at least the code in pkg that calls a function which must be inlined.
func (r *Runner) callersOfMustInline(pkg *program.Package, demands demands) []*program.Code {
	callers := pkg.Users(func(symbol string) bool { return r.mustInline(pkg, symbol) != nil })
	for _, c := range pkg.MayCallMethodsOf(demands.receivers) {
		if !slices.Contains(callers, c) {
			callers = append(callers, c)
		}
	}
	return slices.DeleteFunc(callers, (*program.Code).Inherited)
}

// checkCallers reports the calls in codes of the functions that must be inlined.
func (r *Runner) checkCallers(pkg *program.Package, codes []*program.Code) {
	// Machine code that was not understood may hide such a call.
	implied := rules.Implied(inline)
	for _, gap := range pkg.Gaps() {
		if gap.Kind == facts.GapListing {
			for _, d := range pkg.Decls() {
				r.newPass(pkg, pkg, d, nil, implied).reportGap(gap.Text)
			}
			return
		}
	}
	// A function and its closures share a pass, so that their calls on one line make one finding.
	type caller struct {
		assertion *rules.Assertion
		fn        *program.Func
		decl      source.Pos
	}
	passes := map[caller]*Pass{}
	for _, c := range codes {
		d, home := writerOf(c)
		if d == nil || d.Test || !home.Main {
			continue
		}
		if unknown := c.Machine().Unknown; unknown != "" {
			r.newPass(pkg, home, d, c.Func(), implied).reportGap(unknown)
		}
		for _, site := range c.Sites() {
			for callee, a := range r.brokenBy(site) {
				key := caller{a, c.Func(), d.Pos}
				if passes[key] == nil {
					passes[key] = r.newPass(pkg, home, d, c.Func(), a)
				}
				passes[key].reportCallOf(site, callee)
			}
		}
	}
}

// brokenBy yields the inline assertions that a site breaks, each with the callee that it is about.
func (r *Runner) brokenBy(site *program.Site) iter.Seq2[string, *rules.Assertion] {
	return func(yield func(string, *rules.Assertion) bool) {
		pkg := site.Code.Package
		callees := []string{site.Callee}
		if r.demandsOf(pkg).receivers != nil {
			callees = append(site.Methods(), site.Callee)
		}
		for _, callee := range callees {
			for _, a := range r.mustInline(pkg, callee) {
				counts := callee == site.Callee || countsDictionaries(a)
				if !counts || strings.HasSuffix(site.File, "_test.go") || site.Callee != "" && neverInlines(site) {
					continue
				}
				if !yield(callee, a) {
					return
				}
			}
		}
	}
}

// reportCallOf reports a call of callee, which the site makes by name or through a dictionary.
func (pass *Pass) reportCallOf(site *program.Site, callee string) {
	if callee == site.Callee {
		pass.ReportSite(site, callRemains(pass, site))
		return
	}
	pass.ReportSite(site, Diagnostic{
		Message: "the call to " + pass.short(callee) + " in " + pass.Decl.Name + " is not inlined: a method of a type parameter is called through a dictionary",
		Hint:    "write the function for the concrete type, or pass the method's work in some other way",
	})
}

// writerOf returns the function in which the calls of c are written, or nil for a wrapper
// and for code that cannot run. The initialisers of variables go by "init".
func writerOf(c *program.Code) (*source.Func, *program.Package) {
	if c.Func() == nil && sym.IsVarInit(c.Name()) {
		return &source.Func{Name: sym.Init, Pos: c.Pos}, c.Package
	}
	d, home := c.Decl()
	// Inlining copies a closure, and the inliner may have inlined that copy at its only use.
	isCopy := d != nil && c.Func() == nil
	if isCopy && len(c.Package.Users(func(symbol string) bool { return symbol == c.Symbol })) == 0 {
		return nil, nil
	}
	return d, home
}

// neverInlines reports whether the callee of a site cannot be inlined at all. That is
// reported once, at its declaration, and not at each call.
func neverInlines(site *program.Site) bool {
	target := site.Target()
	if target == nil || !target.Package.Fetchable() {
		// The compile of the callee's package is over, and has left word.
		return slices.Contains(site.Code.Package.Lookup(sym.Package(site.Callee)).NotInlinable, site.Callee)
	}
	if target.IsInlined() {
		return false
	}
	// Without the inliner's verdict, the declaration is unproven.
	return target.Assembly || !target.Package.Want(output.Verdicts) || target.Verdict().Known() && !target.Verdict().Inlinable
}
