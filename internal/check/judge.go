package check

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A judge is one reading of a program by its gates.
type judge struct {
	gates Gates
	prog  *program.Program
	// library may be nil.
	library Library
	result  finding.Result
	// reports are the findings of the package being judged.
	reports []*report

	outcomes, allows map[outcomeKey]*outcome
	matched          map[selector]bool
	// applied has the rules that when has left on for some package.
	applied map[*policy.Rule]bool
	skips   map[string]bool
	// unused holds the results of staysGeneric.
	unused  map[source.Name]bool
	callees calleeCache
	// directiveRule stands in for the rule of a directive.
	directiveRule *policy.Rule
	obligations   map[*program.Package]*obligations
	concerned     map[*program.Package]bool
	demanding     map[*program.Package]demands
	budgets       map[*tree]*budget
	trees         map[treeKey]*tree
	searches      map[searchKey]*search
	patterns      map[*regexp.Regexp]pattern
	gateOf        map[*policy.Rule]*Gate

	// recording says that sites are wanted even where there is no baseline yet.
	recording     bool
	ledgers       []*ledger
	uncountedKeys map[baseline.Key]bool
	// variants has the packages by import path.
	variants map[string][]*program.Package
}

func newJudge(gates Gates, p *program.Program) *judge {
	j := &judge{
		gates: gates, prog: p, result: finding.Result{Root: gates[0].Dir},
		outcomes: map[outcomeKey]*outcome{}, allows: map[outcomeKey]*outcome{}, matched: map[selector]bool{},
		patterns:      map[*regexp.Regexp]pattern{},
		directiveRule: &policy.Rule{Level: policy.Error},
		obligations:   map[*program.Package]*obligations{}, concerned: map[*program.Package]bool{},
		demanding: map[*program.Package]demands{}, budgets: map[*tree]*budget{}, trees: map[treeKey]*tree{}, searches: map[searchKey]*search{},
		applied: map[*policy.Rule]bool{}, skips: map[string]bool{}, unused: map[source.Name]bool{}, callees: newCalleeCache(),
		gateOf: map[*policy.Rule]*Gate{}, uncountedKeys: map[baseline.Key]bool{},
	}
	for _, g := range gates {
		for _, r := range g.Rules {
			j.gateOf[r] = g
		}
	}
	return j
}

func (j *judge) run(catalog Catalog) *finding.Result {
	if library, ok := catalog.(Library); ok {
		j.library = library
	}
	judged := j.prog.Packages[:len(j.prog.Units)]
	reports := make([][]*report, len(judged))
	for i, pkg := range judged {
		j.reports = nil
		j.judgePackage(pkg)
		reports[i] = j.reports
	}
	excused := map[finding.Key]bool{}
	withTests := slices.ContainsFunc(judged, func(pkg *program.Package) bool { return pkg.Test })
	for i, pkg := range judged {
		if j.reports = reports[i]; j.isConcerned(pkg) && pkg.Unjudged == "" {
			j.judgeUnseen(pkg, withTests)
			j.warnOfIdleAllows(pkg)
			j.auditCallees(pkg, catalog == nil)
		}
		j.settle(pkg, excused)
	}
	if j.prog.Whole && !j.recording {
		j.result.Summary.Unused = j.countUnused(withTests)
	}
	if catalog != nil {
		j.audit(catalog)
	}
	j.summarise(len(excused))
	return &j.result
}

func (j *judge) isConcerned(pkg *program.Package) bool {
	if pkg == nil {
		return false
	}
	concerned, known := j.concerned[pkg]
	if !known {
		concerned = j.gates.Concerns(pkg.Unit)
		j.concerned[pkg] = concerned
	}
	return concerned
}

// demands are what a package, and those below it, ask of their importers.
type demands struct {
	// inlining says that a function must be inlined, instances that a generic one has
	// assertions, and contracts that a method of an interface has.
	inlining, instances, contracts bool
	// receivers are the types with a method that must be inlined, spelt as in symbols.
	receivers []string
}

func (j *judge) demandsOf(pkg *program.Package) demands {
	d, known := j.demanding[pkg]
	if known || pkg == nil {
		return d
	}
	d.contracts = len(j.obligationsOf(pkg).contracts) > 0
	for _, f := range j.obligationsOf(pkg).funcs {
		d.inlining, d.instances = d.inlining || f.mustInline() != nil, d.instances || f.Generic && f.assertions != nil
		if typ, _, isMethod := strings.Cut(sym.PlainName(f.Name), "."); isMethod && slices.ContainsFunc(f.mustInline(), (*assertion).countsDictionaries) {
			d.receivers = append(d.receivers, sym.Join(pkg.LinkPath, typ))
		}
	}
	for _, u := range pkg.Imports {
		below := j.demandsOf(j.prog.Package(u))
		d = demands{d.inlining || below.inlining, d.instances || below.instances, d.contracts || below.contracts, append(d.receivers, below.receivers...)}
	}
	slices.Sort(d.receivers)
	d.receivers = slices.Compact(d.receivers)
	j.demanding[pkg] = d
	return d
}

func (j *judge) judgePackage(pkg *program.Package) {
	var funcs []*program.Func
	for _, f := range j.obligationsOf(pkg).funcs {
		if f.assertions != nil {
			funcs = append(funcs, pkg.FuncsOf(pkg, f.Func)...)
		}
	}
	asked := j.demandsOf(pkg)
	if asked.instances {
		funcs = append(funcs, pkg.Instances(func(home *program.Package, name string) bool {
			return slices.ContainsFunc(j.obligationsOf(home).byName[sym.PlainName(name)], func(f *function) bool { return f.assertions != nil })
		})...)
	}
	var callers []*program.Code
	if asked.inlining && pkg.Main {
		callers = pkg.Users(func(symbol string) bool { return j.mustInline(pkg, symbol) != nil })
		callers = append(callers, slices.DeleteFunc(pkg.MayCallMethodsOf(asked.receivers), func(c *program.Code) bool { return slices.Contains(callers, c) })...)
	}
	funcs = slices.DeleteFunc(funcs, func(fn *program.Func) bool { return fn.Main.Inherited() })
	callers = slices.DeleteFunc(callers, (*program.Code).Inherited)
	if pkg.Unjudged != "" && (j.isConcerned(pkg) || funcs != nil || callers != nil) {
		j.prog.Fail(&DebugBuildError{pkg.Path, pkg.Unjudged})
		return
	}
	pkg.DecodeAhead(funcs)
	for _, fn := range funcs {
		for _, a := range j.functionOf(fn.Decl, fn.Home).assertions {
			j.newSubject(pkg, fn.Home, fn.Decl, fn, a).judge()
		}
	}
	if asked.inlining && pkg.Main {
		j.judgeCallers(pkg, callers)
	}
	if asked.contracts && pkg.Main {
		j.judgeContracts(pkg)
	}
	if !j.prog.Whole {
		j.prepareForImporters(pkg)
	}
}

// A DebugBuildError refuses to judge code that is not the code that ships.
type DebugBuildError struct{ Package, Flag string }

func (e *DebugBuildError) Error() string {
	return fmt.Sprintf("%s is built with %s, which is not the code that ships: check without it", e.Package, e.Flag)
}

// judgeUnseen settles the assertions of pkg for which no code turned up.
func (j *judge) judgeUnseen(pkg *program.Package, withTests bool) {
	for _, f := range j.obligationsOf(pkg).funcs {
		for _, a := range f.assertions {
			if !a.outcome.judged && !a.outcome.skipped && !pkg.Inherits(f.Func) {
				j.newSubject(pkg, pkg, f.Func, nil, a).judgeWithoutCode()
			}
		}
		if f.Generic {
			j.uncountGeneric(pkg, f.Func, withTests)
		}
		if f.mustInline() != nil && j.prog.Partial {
			j.result.Summary.Skipped++
			j.noteSkip("calls of must-inline functions from packages outside this run were not seen")
		}
	}
}

func (j *judge) noteSkip(why string) {
	if !j.skips[why] {
		j.result.Skips, j.skips[why] = append(j.result.Skips, why), true
	}
}

// locate names the file of pos from the root.
func (j *judge) locate(pos source.Pos) finding.Location {
	return finding.Locate(j.result.Root, pos)
}

func (j *judge) summarise(baselined int) {
	r := &j.result
	slices.SortStableFunc(r.Findings, func(a, b finding.Finding) int {
		return cmp.Or(source.Pos(a.Location).Compare(source.Pos(b.Location)),
			cmp.Compare(a.Check, b.Check), cmp.Compare(a.Func, b.Func), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Level, b.Level))
	})
	distinct := []finding.Finding{}
	for _, f := range r.Findings {
		if last := len(distinct) - 1; last >= 0 && distinct[last].Key() == f.Key() {
			distinct[last].Shapes = append(distinct[last].Shapes, f.Shapes...)
		} else {
			distinct = append(distinct, f)
		}
	}
	r.Findings = distinct
	for i := range r.Findings {
		f := &r.Findings[i]
		if f.Related == nil {
			f.Related = []finding.Note{}
		}
		if f.Status == finding.Unproven {
			r.Summary.Unproven++
		} else if f.Check != finding.AllowCheck {
			r.Summary.Violated++
		}
	}
	r.Summary.Baselined = baselined
	for _, o := range j.outcomes {
		switch {
		case o.failed:
		case o.judged:
			r.Summary.Held++
		case o.skipped:
			r.Summary.Skipped++
		}
	}
	if n := j.prog.LeftOut; n > 0 {
		r.Summary.Skipped += n
		j.noteSkip(fmt.Sprintf("%d directives are in test files, or in files that build constraints leave out", n))
	}
}
