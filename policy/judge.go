package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/facts"
)

type judge struct {
	*world
	result        Result
	outcomes      map[outcomeKey]*outcome
	allows        map[outcomeKey]*outcome
	matched       map[selector]bool
	directiveRule *Rule
	graph         callGraph
	instances     map[string]*node
	concerned     map[*unit]bool
	demanded      *Demands
	withAllows    []*function
	// anyTarget is the baseline with its targets merged.
	anyTarget Debt
	// reports are the findings of the unit being judged.
	reports []report
}

// A findingKey is equal for findings that would read the same.
type findingKey struct {
	Location
	check, fn, message string
}

func (f *Finding) key() findingKey { return findingKey{f.Location, f.Check, f.Func, f.Message} }

func newJudge(p *Policy, b *Build) *judge {
	return &judge{
		world:         newWorld(p, b),
		result:        Result{Root: p.Dir, Debt: Debt{}, uncounted: map[DebtKey]bool{}},
		outcomes:      map[outcomeKey]*outcome{},
		allows:        map[outcomeKey]*outcome{},
		matched:       map[selector]bool{},
		concerned:     map[*unit]bool{},
		directiveRule: &Rule{Level: Error},
	}
}

// Judge returns the verdict on a build. With a catalog, it also looks for names
// and patterns that match nothing. An error means that there is no verdict.
func (p *Policy) Judge(b *Build, catalog Catalog) (*Result, error) {
	j := newJudge(p, b)
	judged := j.units[:len(b.Units)]
	reports := make([][]report, len(judged))
	for i, u := range judged {
		j.reports = nil
		j.judgeUnit(u)
		reports[i] = j.reports
	}
	excused := map[findingKey]bool{}
	withTests := slices.ContainsFunc(b.Units, func(u *Unit) bool { return u.Test })
	for i, u := range judged {
		if j.reports = reports[i]; u.facts != nil && j.isConcerned(u) {
			j.judgeUnseen(u, withTests)
		}
		j.settle(u, excused)
	}
	j.dropTestDebt()
	if catalog != nil {
		j.audit(catalog)
	}
	if len(j.errs) > 0 {
		return nil, errors.Join(slices.CompactFunc(j.errs, func(a, b error) bool { return a.Error() == b.Error() })...)
	}
	j.summarise(len(excused))
	return &j.result, nil
}

// isConcerned reports whether rules or directives may speak of u's functions.
func (j *judge) isConcerned(u *unit) bool {
	if u == nil {
		return false
	}
	concerned, known := j.concerned[u]
	if !known {
		concerned = u.Directives || j.policy.Covers(u.Unit)
		j.concerned[u] = concerned
	}
	return concerned
}

func (j *judge) judgeUnit(u *unit) {
	if !j.isConcerned(u) && u.Depth < facts.DepthFull {
		return
	}
	pkg := j.load(u)
	switch {
	case pkg != nil && pkg.Unjudged != "":
		j.errs = append(j.errs, fmt.Errorf("%s is built with %s, which is not the code that ships: check without it", u.Path, pkg.Unjudged))
		return
	case pkg == nil || pkg.Depth < facts.DepthFull:
		j.errs = append(j.errs, fmt.Errorf("%s must be judged, but its archive holds no facts", u.Path))
		return
	}
	own := j.obligationsOf(u)
	for _, fn := range pkg.Funcs {
		var f *function
		if fn.Decl >= 0 && fn.Decl < len(own.funcs) {
			f = own.funcs[fn.Decl]
		} else if j.isConcerned(j.lookup(u, fn.Origin)) {
			f = j.functionOf(u, fn.Symbol, fn.Pos)
		}
		if f != nil {
			for _, a := range f.assertions {
				j.newSubject(u, f, fn, a).judge()
			}
		}
		j.judgeCallers(u, f, fn)
	}
	j.judgeGeneratedCallers(u)
}

// judgeUnseen settles the assertions of u for which no code turned up.
func (j *judge) judgeUnseen(u *unit, withTests bool) {
	for _, f := range j.obligationsOf(u).funcs {
		for _, a := range f.assertions {
			if !a.outcome.judged && !a.outcome.skipped {
				j.newSubject(u, f, nil, a).judgeWithoutCode()
			}
		}
		if f.Generic {
			j.uncountGeneric(u, f.Decl, withTests)
		}
		if len(f.mustInline()) > 0 && j.build.Partial {
			j.result.Summary.Skipped++
			j.noteSkip("calls of must-inline functions from packages outside this run were not seen")
		}
	}
	for _, f := range u.obligations.funcs {
		for _, a := range f.allows {
			// Another package's compile may yet need it.
			usedElsewhere := f.Generic || a.check.OnStatements && f.code != nil && (f.code.Inlinable || a.check.Name == noalloc)
			if a.outcome.judged || usedElsewhere && (!j.build.Whole || j.build.Partial) || slices.Contains(u.obligations.dormant, a.check) {
				continue
			}
			j.reports = append(j.reports, report{Finding: Finding{
				Status: Violated, Level: Warning, Check: AllowCheck, Package: u.Path, Func: f.Name, Location: j.locate(u, u.LinkPath, a.pos),
				Message: "allow " + a.check.Name + " excuses nothing", Hint: "remove the directive",
			}})
		}
	}
}

func (j *judge) noteSkip(why string) {
	if !slices.Contains(j.result.Skips, why) {
		j.result.Skips = append(j.result.Skips, why)
	}
}

func (j *judge) summarise(baselined int) {
	r := &j.result
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
			cmp.Compare(a.Check, b.Check), cmp.Compare(a.Func, b.Func), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Level, b.Level))
	})
	r.Findings = slices.CompactFunc(r.Findings, func(a, b Finding) bool { return a.key() == b.key() })
	if r.Findings == nil {
		r.Findings = []Finding{}
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		if f.Related == nil {
			f.Related = []Note{}
		}
		if f.Status == Unproven {
			r.Summary.Unproven++
		} else if f.Check != AllowCheck {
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
}
