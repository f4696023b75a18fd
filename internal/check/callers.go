package check

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// mustInline returns the assertions that reach to the function's callers.
func (f *function) mustInline() (list []*assertion) {
	for _, a := range f.assertions {
		if a.Check == inline && a.span == nil && !f.Literal {
			list = append(list, a)
		}
	}
	return list
}

// mustInline returns the assertions that forbid a call of symbol in the package from.
func (j *judge) mustInline(from *program.Package, symbol string) []*assertion {
	o := j.obligationsOf(from.Lookup(sym.Package(symbol)))
	if o.funcs == nil {
		return nil
	}
	_, name := sym.Split(symbol)
	for _, f := range o.byName[sym.PlainName(name)] {
		if list := f.mustInline(); list != nil {
			return list
		}
	}
	return nil
}

// countsDictionaries reports whether a call through a generic's dictionary breaks a. For gcassert it does not.
func (a *assertion) countsDictionaries() bool { return !a.gcassert }

// judgeCallers reports the calls in codes of functions that must be inlined.
func (j *judge) judgeCallers(pkg *program.Package, codes []*program.Code) {
	// Machine code that was not understood may hide such a call.
	doubt := &assertion{Term: policy.Term{Check: inline}, check: Named(inline), rule: j.directiveRule, outcome: new(outcome)}
	for _, gap := range pkg.Gaps() {
		if gap.Kind == facts.GapListing {
			for _, d := range pkg.Decls() {
				j.newSubject(pkg, pkg, d, nil, doubt).reportGap(gap.Text)
			}
			return
		}
	}
	type caller struct {
		*assertion
		fn   *program.Func
		decl source.Pos
	}
	subjects := map[caller]*subject{}
	for _, c := range codes {
		d, home := callerOf(c)
		if d == nil || d.Test || !home.Main {
			continue
		}
		if c.Machine().Unknown != "" {
			j.newSubject(pkg, home, d, c.Func(), doubt).reportGap(c.Machine().Unknown)
		}
		for _, site := range c.Sites() {
			callees := []string{site.Callee}
			if j.demandsOf(pkg).receivers != nil {
				callees = append(site.Methods(), site.Callee)
			}
			for _, callee := range callees {
				for _, a := range j.mustInline(pkg, callee) {
					if callee != site.Callee && !a.countsDictionaries() || strings.HasSuffix(site.File, "_test.go") || site.Callee != "" && neverInlines(site) {
						continue
					}
					key := caller{a, c.Func(), d.Pos}
					if subjects[key] == nil {
						subjects[key] = j.newSubject(pkg, home, d, c.Func(), a)
					}
					subjects[key].atSite(site, subjects[key].callOfRemains(site, callee))
				}
			}
		}
	}
}

// callerOf returns the function in which the calls of c are written, or nil for a
// wrapper and for code that cannot run. The initialisers of variables go by "init".
func callerOf(c *program.Code) (*source.Func, *program.Package) {
	if name := c.Name(); c.Func() == nil && (name == "init" || sym.TrimClosure(name) == "map.init" && !strings.Contains(name, ".func")) {
		return &source.Func{Name: "init", Pos: c.Pos}, c.Package
	}
	d, home := c.Decl()
	// In a closure that inlining copied, the inliner may have decided otherwise.
	if d != nil && c.Func() == nil && len(c.Package.Users(func(symbol string) bool { return symbol == c.Symbol })) == 0 {
		return nil, nil
	}
	return d, home
}

// neverInlines reports whether the callee cannot be inlined at all. That is
// reported once, at its declaration.
func neverInlines(site *program.Site) bool {
	target := site.Target()
	switch {
	case target == nil || !target.Package.Fetchable():
		linkPath, _ := sym.Split(site.Callee)
		return slices.Contains(site.Code.Package.Lookup(linkPath).NotInlinable, site.Callee)
	case target.IsInlined():
		return false
	}
	// Without the verdict, the declaration is unproven.
	return target.Assembly || !target.Package.Want(output.Verdicts) || target.Verdict().Known() && !target.Verdict().Inlinable
}
