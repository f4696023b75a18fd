package check

import (
	"slices"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// An allow excuses one check in a function, or in span.
type allow struct {
	check *Check
	pos   source.Pos
	span  source.Span
	// outcome.judged records that it excused something.
	outcome *outcome
}

// excuses reports whether an allow covers check at pos.
func (f *function) excuses(check *Check, pos source.Pos) (excused bool) {
	for _, a := range f.allows {
		if a.check == check && (a.span == nil || a.span.Contains(pos)) {
			excused, a.outcome.judged = true, true
		}
	}
	return excused
}

// excused reports whether an allow covers the site in its own function, or in one that was inlined there.
func (j *judge) excused(check *Check, site *program.Site) (excused bool) {
	if site.Stack[0].MayHaveDirectives() {
		f := j.functionOf(site.Code.Decl())
		excused = f.excuses(check, site.Pos)
		for _, frame := range site.Stack {
			excused = frame.Own && f.excuses(check, frame.Pos) || excused
		}
	}
	for _, frame := range site.Callees() {
		excused = frame.MayHaveDirectives() && j.functionOf(frame.Decl()).excuses(check, frame.Pos) || excused
	}
	return excused
}

// placeAllocation asks for the compiler's messages where an allow or trust depends
// on whose allocation a site is, and machine code does not show that. It reports
// false while the allocation may also be of a variable that no allow covers.
func (j *judge) placeAllocation(site *program.Site, check *Check, trust []policy.Glob) bool {
	if site.Role != sym.Boxes {
		return true
	}
	pkg := site.Code.Package
	hasAllow := func(frame program.Frame, applies func(*allow) bool) bool {
		return frame.MayHaveDirectives() && slices.ContainsFunc(j.functionOf(frame.Decl()).allows, func(a *allow) bool { return a.check == check && applies(a) })
	}
	// The allocation may also be of a variable that the allow does not cover.
	shared := site.MayBeShared() && hasAllow(site.Stack[0], func(a *allow) bool { return a.span.Contains(site.Pos) })
	// It may be of the parameter of a function that was inlined, which the compiler gives to the caller.
	borrowed := slices.ContainsFunc(site.MayBeParamOf(), func(callee *program.Code) bool {
		return matchCallee(trust, callee.Symbol, pkg.LinkPath) || hasAllow(callee.StackAt(0)[0], func(*allow) bool { return true })
	})
	if shared || borrowed {
		pkg.Want(output.Messages)
	}
	return !shared || pkg.Has(output.Messages)
}

// prepareForImporters fetches now what placeAllocation will want of pkg when an
// importer follows calls into it. By then the compile of pkg is over.
func (j *judge) prepareForImporters(pkg *program.Package) {
	if !j.prog.FollowsCalls || !pkg.Main {
		return
	}
	var trust []policy.Glob
	for _, r := range j.gates.rules {
		trust = append(trust, r.Trust...)
	}
	for _, c := range pkg.Users(func(symbol string) bool { return sym.RoleOf(symbol) == sym.Boxes }) {
		for _, site := range c.Sites() {
			for _, check := range registry {
				if check.followsCalls {
					j.placeAllocation(site, check, trust)
				}
			}
		}
	}
}

func (j *judge) warnOfIdleAllows(pkg *program.Package) {
	o := j.obligationsOf(pkg)
	for _, f := range o.funcs {
		for _, a := range f.allows {
			if a.outcome.judged || pkg.Inherits(f.Func) || slices.Contains(o.dormant, a.check.Name) || j.servesDiff(pkg, f, a) || j.mayBeUsedElsewhere(pkg, f, a) {
				continue
			}
			j.reports = append(j.reports, &report{gate: j.gates[0], Finding: finding.Finding{
				Status: finding.Violated, Level: policy.Warning, Check: finding.AllowCheck, Package: pkg.Path, Func: f.Name, Location: j.locate(a.pos),
				Message: "allow " + a.check.Name + " excuses nothing", Hint: "remove the directive",
			}})
		}
	}
}

// mayBeUsedElsewhere reports whether a package that is not in the build may yet need an allow.
func (j *judge) mayBeUsedElsewhere(pkg *program.Package, f *function, a *allow) bool {
	if j.prog.Whole && !j.prog.Partial {
		return false
	}
	return f.Generic || a.check.followsCalls || a.check.OnStatements && slices.ContainsFunc(pkg.FuncsOf(pkg, f.Func), func(fn *program.Func) bool {
		return fn.Main.IsInlined() || !pkg.Want(output.Verdicts) || fn.Verdict().Inlinable
	})
}
