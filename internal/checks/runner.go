package checks

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/gcgate/gcgate/internal/calltree"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
)

// A Runner runs the checks on one round of a program.
type Runner struct {
	// Skipped counts the assertions that could not be judged in full, and Skips says why.
	Skipped int
	Skips   []string
	// Unjudged lists the assertions whose findings may be incomplete.
	Unjudged []rules.FuncCheck
	// NotInlinable has the symbols of the functions that were asserted to inline, and cannot.
	NotInlinable []string
	// Assumptions are what the verdicts rest on, besides trust.
	Assumptions []finding.Note

	prog  *program.Program
	rules *rules.Set
	// reports are those that have been made since the last call of takeReports.
	reports []*Report
	// steady has the passes of the present package that make up its steady state.
	steady []*Pass

	// The rest is work that passes share.
	demands  map[*program.Package]demands
	graphs   map[graphKey]*calltree.Graph
	trees    map[treeKey]*tree
	patterns map[*regexp.Regexp]pattern
}

// NewRunner returns a runner for the assertions in set.
func NewRunner(prog *program.Program, set *rules.Set) *Runner {
	return &Runner{
		prog: prog, rules: set,
		demands:  map[*program.Package]demands{},
		graphs:   map[graphKey]*calltree.Graph{},
		trees:    map[treeKey]*tree{},
		patterns: map[*regexp.Regexp]pattern{},
	}
}

// newPass returns the pass for a function that pkg compiles and home declares. fn may be nil.
func (r *Runner) newPass(pkg, home *program.Package, d *source.Func, fn *program.Func, a *rules.Assertion) *Pass {
	return &Pass{Check: Named(a.Check), Assertion: a, Pkg: pkg, Home: home, Decl: d, Func: fn, runner: r, from: home}
}

// takeReports returns the reports that passes have made, and forgets them.
func (r *Runner) takeReports() []*Report {
	reports := r.reports
	r.reports = nil
	return reports
}

// A DebugBuildError refuses to judge code that is not the code that ships.
type DebugBuildError struct{ Package, Flag string }

func (e *DebugBuildError) Error() string {
	return fmt.Sprintf("%s is built with %s, which is not the code that ships: check without it", e.Package, e.Flag)
}

// Check judges all the code that pkg compiles. That is more than its own functions with
// assertions: see demands.
func (r *Runner) Check(pkg *program.Package) []*Report {
	demands := r.demandsOf(pkg)
	funcs := r.funcsWithAssertions(pkg, demands)
	var callers []*program.Code
	checksCallers := demands.inlining && pkg.Main && !pkg.ProbesOnly
	if checksCallers {
		callers = r.callersOfMustInline(pkg, demands)
	}
	if pkg.Unjudged != "" && (r.rules.Concerns(pkg) || funcs != nil || callers != nil) {
		r.prog.Fail(&DebugBuildError{pkg.Path, pkg.Unjudged})
		return nil
	}
	pkg.DecodeAhead(funcs)
	for _, fn := range funcs {
		for _, a := range r.rules.FuncOf(fn.Decl, fn.Home).Assertions {
			r.newPass(pkg, fn.Home, fn.Decl, fn, a).run()
		}
	}
	if checksCallers {
		r.checkCallers(pkg, callers)
	}
	if demands.contracts && pkg.Main {
		r.checkContracts(pkg)
	}
	r.checkSteadyState(pkg)
	if !r.prog.Whole {
		r.attributeForImporters(pkg)
	}
	return r.takeReports()
}

// funcsWithAssertions returns those that pkg compiles. A test's variant of a package leaves
// out what was judged in the package itself.
func (r *Runner) funcsWithAssertions(pkg *program.Package, demands demands) (funcs []*program.Func) {
	hasAssertions := func(f *rules.Func) bool { return f.Assertions != nil }
	for _, f := range r.rules.Of(pkg).Funcs {
		if hasAssertions(f) {
			funcs = append(funcs, pkg.FuncsOf(pkg, f.Decl)...)
		}
	}
	if demands.instances {
		funcs = append(funcs, pkg.Instances(func(home *program.Package, name string) bool {
			// The shapes that tests make of ordinary code are judged only under -test.
			return home.ProbesOnly == pkg.ProbesOnly && slices.ContainsFunc(r.rules.Of(home).Named(name), hasAssertions)
		})...)
	}
	return slices.DeleteFunc(funcs, func(fn *program.Func) bool { return fn.Main.Inherited() })
}

// demands are what the assertions in a package, and in all that it imports, ask of its
// code. Most packages have none, and are passed over without being read.
type demands struct {
	// inlining says that some function must be inlined wherever it is called.
	inlining bool
	// receivers are the types with a method that must be inlined, spelt as in symbols.
	receivers []string
	// instances says that a generic function has assertions. Its users compile it.
	instances bool
	// contracts says that a method of an interface has assertions.
	contracts bool
}

// demandsOf returns those of pkg, which may be nil.
func (r *Runner) demandsOf(pkg *program.Package) demands {
	d, known := r.demands[pkg]
	if known || pkg == nil {
		return d
	}
	d.contracts = len(r.rules.Of(pkg).Contracts) > 0
	for _, f := range r.rules.Of(pkg).Funcs {
		d.inlining = d.inlining || f.MustInline() != nil
		d.instances = d.instances || f.Decl.Generic && f.Assertions != nil
		typ, _, isMethod := sym.SplitMethod(f.Decl.Name)
		if isMethod && slices.ContainsFunc(f.MustInline(), countsDictionaries) {
			d.receivers = append(d.receivers, sym.Join(pkg.LinkPath, typ))
		}
	}
	for _, u := range pkg.Imports {
		below := r.demandsOf(r.prog.Package(u))
		d.inlining = d.inlining || below.inlining
		d.instances = d.instances || below.instances
		d.contracts = d.contracts || below.contracts
		d.receivers = append(d.receivers, below.receivers...)
	}
	slices.Sort(d.receivers)
	d.receivers = slices.Compact(d.receivers)
	r.demands[pkg] = d
	return d
}

// CheckWithoutCode accounts for the assertions of pkg for which no code has turned up. It
// is for after Check has seen every package. staysGeneric reports whether a generic function
// that has no instance yet will never get one.
func (r *Runner) CheckWithoutCode(pkg *program.Package, staysGeneric func(*program.Package, *source.Func) bool) []*Report {
	for _, f := range r.rules.Of(pkg).Funcs {
		for _, a := range f.Assertions {
			if !a.Outcome.Judged && !a.Outcome.Skipped && !pkg.Inherits(f.Decl) {
				r.newPass(pkg, pkg, f.Decl, nil, a).runWithoutCode(staysGeneric)
			}
		}
		if f.MustInline() != nil && r.prog.Partial {
			r.Skipped++
			r.Skips = append(r.Skips, "calls of must-inline functions from packages outside this run were not seen")
		}
	}
	return r.takeReports()
}

// runWithoutCode accounts for one assertion that has no Go code. It never passes in silence:
// the assertion is judged from assembly, or is skipped, or is unproven. The exception is a
// generic function that a later compile may instantiate, which is judged there.
func (pass *Pass) runWithoutCode(staysGeneric func(*program.Package, *source.Func) bool) {
	switch a, d := pass.Assertion, pass.Decl; {
	case d.Bodyless && pass.Check.FollowsCalls && pass.codes() != nil:
		a.Outcome.Judged = true
		pass.Check.Run(pass)
	case d.Bodyless && !a.Named:
		a.Outcome.Skipped = true
		pass.runner.Skips = append(pass.runner.Skips, "functions without a Go body cannot be judged")
	case d.Bodyless:
		pass.ReportFunc(Diagnostic{Status: finding.Unproven, Message: d.Name + " has no Go body to judge", Hint: "exclude it, or limit the rule with when"})
	case d.Initialiser && len(pass.Pkg.Gaps()) == 0:
		// The variables take no code to initialise.
		a.Outcome.Judged = true
	case d.Name == "_":
		// A literal that nothing keeps is not compiled.
		a.Outcome.Skipped = true
	case !d.Generic:
		pass.reportGap("there is no listing of it")
	case staysGeneric(pass.Home, d):
		pass.ReportFunc(Diagnostic{
			Status:  finding.Unproven,
			Message: d.Name + " is generic and is never instantiated in this build, so there is no code to judge",
			Hint:    "check a package that uses it, pass -test if only tests do, or instantiate it beside its declaration, as in var _ = F[int]",
		})
	}
}
