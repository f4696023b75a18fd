package rules

import (
	"slices"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// An Allow excuses one check in a function, or in one statement of it.
type Allow struct {
	Check string
	// Span is nil for the whole function.
	Span   source.Span
	origin origin
}

func (a *Allow) covers(pos source.Pos) bool { return a.Span == nil || a.Span.Contains(pos) }

// AllowsAt reports whether an allow in f excuses a check at pos. Every allow that does
// is marked as used, so ask only about something that would otherwise be reported.
func (s *Set) AllowsAt(f *Func, check string, pos source.Pos) (allowed bool) {
	for _, a := range f.Allows {
		if a.Check == check && a.covers(pos) {
			s.usedAllows[a.origin] = true
			allowed = true
		}
	}
	return allowed
}

// AllowsSite is AllowsAt for a site of machine code. The allow can be in the function
// that has the site, or in one that was inlined there:
//
//	func at(s []byte, i int) byte {
//		return s[i] //gcgate:allow nobounds the index comes from the input
//	}
//
// This excuses the bounds check in every function into which at is inlined.
func (s *Set) AllowsSite(check string, site *program.Site) (allowed bool) {
	// No test ends the search early, since each allow that applies has to be marked.
	try := func(f *Func, pos source.Pos) {
		allowed = s.AllowsAt(f, check, pos) || allowed
	}
	if site.Stack[0].MayHaveDirectives() {
		f := s.FuncOf(site.Code.Decl())
		if pkg := site.Code.Package; site.Code.InitialisesVariables() {
			f = s.FuncOf(pkg.Initialiser(), pkg)
		}
		try(f, site.Pos)
		for _, frame := range site.Stack {
			if frame.Own {
				try(f, frame.Pos)
			}
		}
	}
	for _, frame := range site.Callees() {
		if frame.MayHaveDirectives() {
			try(s.FuncOf(frame.Decl()), frame.Pos)
		}
	}
	return allowed
}

// AllowsSiteOfKind reports whether a site is allowed for any check that objects to sites of
// its kind. It serves gcgate diff, which compares sites and runs no check.
func (s *Set) AllowsSiteOfKind(site *program.Site) bool {
	return slices.ContainsFunc(s.specs, func(spec *Spec) bool {
		return slices.Contains(spec.Kinds, site.Kind) && s.AllowsSite(spec.Name, site)
	})
}

// AllowsTrait is AllowsSiteOfKind for a function as a whole.
func (s *Set) AllowsTrait(fn *program.Func, trait Trait) bool {
	return slices.ContainsFunc(s.specs, func(spec *Spec) bool {
		return spec.Trait == trait && s.AllowsAt(s.FuncOf(fn.Decl, fn.Home), spec.Name, fn.Decl.Pos)
	})
}

// UnusedAllows returns a warning for each allow in pkg that excuses nothing. Such an allow
// would hide the next regression in its place. Call it once every check has run.
func (s *Set) UnusedAllows(pkg *program.Package) (warnings []finding.Finding) {
	p := s.Of(pkg)
	for _, f := range p.Funcs {
		for _, a := range f.Allows {
			// A test's variant leaves the warning to the package itself. A rule that is
			// switched off may need the allow in another build.
			if s.usedAllows[a.origin] || pkg.Inherits(f.Decl) || slices.Contains(p.switchedOff, a.Check) {
				continue
			}
			// Without -test, only a probe's own checks can show that an allow in a test is not needed.
			if pkg.ProbesOnly && !(p.probes[f.Decl] && slices.ContainsFunc(f.Assertions, func(other *Assertion) bool { return other.Check == a.Check })) {
				continue
			}
			if s.servesDiff(pkg, f, a) || s.mayServeImporters(pkg, f, a) {
				continue
			}
			warnings = append(warnings, finding.Finding{
				Status: finding.Violated, Level: policy.Warning, Check: finding.AllowCheck,
				Package: pkg.Path, Func: f.Decl.Name, Location: s.Locate(a.origin.directive),
				Message: "allow " + a.Check + " excuses nothing", Hint: "remove the directive",
			})
		}
	}
	return warnings
}

// servesDiff reports whether an allow covers something that gcgate diff could find,
// although no assertion needs it.
func (s *Set) servesDiff(pkg *program.Package, f *Func, a *Allow) bool {
	// If the whole function has this check, then the check has seen all that diff would.
	if slices.ContainsFunc(f.Assertions, func(other *Assertion) bool { return other.Check == a.Check && !other.Rule.InLoops && other.Span == nil }) {
		return false
	}
	spec := s.specs.Named(a.Check)
	if spec.Trait != 0 && a.covers(f.Decl.Pos) {
		return true
	}
	// A site that only another compile could show is taken to be there.
	if slices.ContainsFunc(spec.Kinds, func(kind program.Kind) bool { return kind.Needs() != 0 || f.Decl.Generic }) {
		return true
	}
	if spec.Kinds == nil {
		return false
	}
	for _, fn := range pkg.FuncsOf(pkg, f.Decl) {
		for site := range fn.Sites {
			mayLeadToOne := spec.FollowsCalls && site.Kind == program.Call && site.Role == sym.Ordinary
			if (slices.Contains(spec.Kinds, site.Kind) || mayLeadToOne) && a.covers(site.Pos) {
				return true
			}
		}
	}
	return false
}

// mayServeImporters reports whether a package that is not in this build may yet need an
// allow. It can instantiate f, follow a call into f, or inline f.
func (s *Set) mayServeImporters(pkg *program.Package, f *Func, a *Allow) bool {
	if s.prog.Whole && !s.prog.Partial {
		return false
	}
	spec := s.specs.Named(a.Check)
	if f.Decl.Generic || spec.FollowsCalls {
		return true
	}
	return spec.OnStatements && slices.ContainsFunc(pkg.FuncsOf(pkg, f.Decl), func(fn *program.Func) bool {
		return fn.Main.IsInlined() || !pkg.Want(output.Verdicts) || fn.Verdict().Inlinable
	})
}
