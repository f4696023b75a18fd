package check

import (
	"cmp"
	"fmt"
	"go/build/constraint"
	"maps"
	"slices"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// This file turns findings into the sites that a baseline knows, and holds them against it.

// A weight is how many sites a problem stands for, of each status.
type weight struct{ violated, unproven int }

// A cause is a site below a call, to which a problem is due.
type cause struct {
	*program.Site
	// frequency is in one run of that call.
	frequency program.Frequency
	unproven  bool
}

// A report is a finding that the baseline has yet to see.
type report struct {
	finding.Finding
	// gate has the baseline that can excuse it.
	gate *Gate
	// problems all read as this finding. With none, nothing can excuse it.
	problems []problem
	decl     *source.Func
	// instance is the symbol of a generic function's shape.
	instance string
	wishes   []wish

	// unexcused are the notes that say why the baseline does not excuse it.
	unexcused []finding.Note
	// newCauses are those of its causes that the baseline lacks, and hasOld says that there are others.
	newCauses []*program.Site
	hasOld    bool
}

// A debt is one site of a report.
type debt struct {
	baseline.Site
	id    debtID
	count int
	// cause is the site in a callee that it is due to, if any, and line the last of the user's there.
	cause               *program.Site
	line                source.Pos
	unproven, allocator bool
}

// A debtID is equal where several rules report one site.
type debtID struct {
	at, cause instruction
	what      string
}

type instruction struct {
	code *program.Code
	pc   int32
	// line tells defer statements apart, which have no instruction of their own.
	line int
}

func instructionOf(s *program.Site) instruction { return instruction{s.Code, s.PC, s.Stack[0].Line} }

// allocationOf returns the site whose instruction a shared one is. Only messages
// show the latter, and a baseline must not depend on whether they are at hand.
func allocationOf(s *program.Site) *program.Site {
	if s.Shared {
		return s.Code.Sites()[slices.IndexFunc(s.Code.Sites(), func(other *program.Site) bool { return other.PC == s.PC && other.Callee == s.Callee })]
	}
	return s
}

// A counting is a way to turn a finding into sites.
type counting int

const (
	exactly counting = iota
	// atWorst does not ask whether a site in a loop is on an error path, which takes the types of its function.
	atWorst
	// throughAll also counts the causes in callees that have entries of their own.
	throughAll
)

func (how counting) frequencyOf(site *program.Site) program.Frequency {
	if how == atWorst && site.InLoop() {
		return program.Loop
	}
	return site.Frequency()
}

func (r *report) debtsOf(p problem, how counting) (debts []debt) {
	own := debt{Site: baseline.Site{Frequency: program.Always, Text: r.decl.Signature(), Via: p.what}, id: debtID{what: p.message}}
	files := []*source.Func{r.decl}
	if site := p.site; site != nil {
		if p.what == "" {
			site = allocationOf(site)
		}
		described := compare.Describe(site, how.frequencyOf(site))
		_, inlined := compare.LinesOf(site)
		own.Site = baseline.Site{Frequency: described.Frequency, Text: described.Text, Via: cmp.Or(p.what, described.Via)}
		own.id, own.allocator, files = debtID{at: instructionOf(site), what: p.what}, described.Allocator, append(files, inlined.Decl)
	}
	if p.causes != nil {
		for _, c := range p.causes(how == throughAll) {
			site := allocationOf(c.Site)
			line, inlined := compare.LinesOf(site)
			d, last := own, inlined
			if inlined.Decl == nil {
				last = line
			}
			d.Frequency, d.Via, d.When = compare.Through(own.Frequency, c.frequency), last.String(), constraintOf(append(slices.Clip(files), line.Decl, last.Decl))
			d.id.cause, d.count, d.cause, d.line, d.unproven, d.allocator = instructionOf(site), 1, c.Site, last.Pos, c.unproven, site.Kind == program.Alloc
			debts = append(debts, d)
		}
		if debts != nil {
			return debts
		}
	}
	own.When = constraintOf(files)
	for _, count := range []int{p.weight.violated, p.weight.unproven} {
		if own.count = count; count > 0 {
			debts = append(debts, own)
		}
		own.unproven = true
	}
	return debts
}

// constraintOf returns the build constraint under which all the functions are compiled.
func constraintOf(decls []*source.Func) string {
	var all constraint.Expr
	var seen []string
	for _, d := range decls {
		if d == nil || d.Constraint() == nil || slices.Contains(seen, d.Constraint().String()) {
			continue
		}
		if seen = append(seen, d.Constraint().String()); all == nil {
			all = d.Constraint()
		} else {
			all = &constraint.AndExpr{X: all, Y: d.Constraint()}
		}
	}
	if all == nil {
		return ""
	}
	return all.String()
}

// A group is the debts that are compared together: those of one key in one shape.
type group struct {
	key        baseline.Key
	members    []member
	entries    baseline.Entries
	allocators map[baseline.Site]bool
}

type member struct {
	*report
	debt
}

func groupDebts(reports []*report, test bool, how counting) (groups []*group) {
	type shape struct {
		baseline.Key
		instance string
	}
	type counted struct {
		*group
		debtID
	}
	byShape, counts := map[shape]*group{}, map[counted]int{}
	for _, r := range reports {
		if r.Level != policy.Error {
			continue
		}
		for _, p := range r.problems {
			for _, d := range r.debtsOf(p, how) {
				key := baseline.Key{Func: baseline.Func{Package: r.Package, Name: r.Func}, Check: r.Check, Unproven: d.unproven, Test: test && r.instance != ""}
				g := byShape[shape{key, r.instance}]
				if g == nil {
					g = &group{key: key, entries: baseline.Entries{}, allocators: map[baseline.Site]bool{}}
					byShape[shape{key, r.instance}], groups = g, append(groups, g)
				}
				if id := (counted{g, d.id}); d.count > counts[id] {
					g.entries[d.Site] += d.count - counts[id]
					counts[id] = d.count
				}
				g.members, g.allocators[d.Site] = append(g.members, member{r, d}), d.allocator || g.allocators[d.Site]
			}
		}
	}
	return groups
}

// settle holds the reports of one compile against the baselines. Doing so per
// compile gives the same verdict whether or not the whole build is in view.
func (j *judge) settle(pkg *program.Package, excused map[finding.Key]bool) {
	byGate := map[*Gate][]*report{}
	for _, r := range j.reports {
		byGate[r.gate] = append(byGate[r.gate], r)
	}
	failing := map[*report]bool{}
	for _, g := range j.gates {
		if reports := byGate[g]; reports != nil && (j.recording || len(g.Baseline.Targets) > 0) {
			l := j.ledgerOf(g, pkg)
			groups := groupDebts(reports, pkg.Test, atWorst)
			if j.recording || !l.excusesAll(groups) {
				groups = groupDebts(reports, pkg.Test, exactly)
			}
			l.settle(groups, failing)
		}
	}
	for _, r := range j.reports {
		if fails, seen := failing[r]; seen && !fails {
			excused[r.Key()] = true
		} else {
			r.leadToNew()
			j.result.Findings = append(j.result.Findings, r.Finding)
			j.explain(r)
		}
	}
}

// leadToNew words r for the causes that the baseline does not excuse.
func (r *report) leadToNew() {
	if i := slices.IndexFunc(r.problems, func(p problem) bool { return p.only != nil }); i >= 0 && r.hasOld && r.newCauses != nil {
		if p := r.problems[i].only(r.newCauses); p.message != "" {
			r.Status, r.Message, r.Hint, r.Related, r.wishes = p.status, p.message, cmp.Or(p.hint, r.Hint), p.notes, p.wishes
		}
	}
	r.Related = append(slices.Clip(r.Related), r.unexcused...)
}

// explain asks for the evidence that would say more of a failure. While code is
// missing, it is too soon to know that there is one.
func (j *judge) explain(r *report) {
	if r.Level == policy.Error && r.wishes != nil && !j.prog.AwaitsCode() && !j.recording {
		for _, w := range r.wishes {
			w.pkg.Wish(w.need)
		}
	}
}

func (l *ledger) excusesAll(groups []*group) bool {
	return !slices.ContainsFunc(groups, func(g *group) bool { return len(l.allowance(g.key).Excuse(g.entries, nil).Worse) > 0 })
}

// settle says of each report in the groups whether it fails, and notes why.
func (l *ledger) settle(groups []*group, failing map[*report]bool) {
	l.followRenames(groups)
	for _, g := range groups {
		allowance := l.allowance(g.key)
		if l.from == l.target {
			g.allocators = nil
		}
		counted, total := allowance[baseline.Site{Unknown: true}], 0
		if counted > 0 {
			total = g.countAsInSchema1()
		}
		if total > counted {
			allowance = maps.Clone(allowance)
			delete(allowance, baseline.Site{Unknown: true})
		}
		verdict := allowance.Excuse(g.entries, g.allocators)
		l.enter(g, len(verdict.Worse) > 0)
		for _, m := range g.members {
			was, worse := verdict.Worse[m.Site]
			if failing[m.report] = failing[m.report] || worse; !worse {
				m.hasOld = true
				continue
			}
			note := finding.Note{Message: l.whyNotExcused(g, m.Site, was, allowance)}
			if counted > 0 {
				note.Message = fmt.Sprintf("the baseline allows %d in this function, and there are now %d", counted, total)
			} else if m.cause != nil && len(allowance) > 0 && len(m.newCauses) < mostUnexcused {
				note.Location, m.newCauses = l.j.locate(m.line), append(m.newCauses, m.cause)
			}
			if note.Message != "" && len(m.unexcused) < mostUnexcused && !slices.Contains(m.unexcused, note) {
				m.unexcused = append(m.unexcused, note)
			}
		}
	}
}

// mostUnexcused is how many sites of one finding are pointed out.
const mostUnexcused = 20

func (g *group) countAsInSchema1() int {
	var reports []*report
	for _, m := range g.members {
		reports = append(reports, m.report)
	}
	for _, other := range groupDebts(slices.Compact(reports), g.key.Test, throughAll) {
		if other.key == g.key {
			return other.entries.Total()
		}
	}
	return g.entries.Total()
}

func (l *ledger) whyNotExcused(g *group, site baseline.Site, was *compare.Site, allowance baseline.Entries) string {
	switch {
	case was != nil:
		return fmt.Sprintf("the baseline has this as %q, and it is now %q", was.Frequency, site.Frequency)
	case allowance[site] > 0:
		return fmt.Sprintf("the baseline allows %d like this, and there are now %d", allowance[site], g.entries[site])
	case len(allowance) > 0 && !slices.ContainsFunc(allowance.Sorted(), func(old baseline.Site) bool { return old.When == "" || old.When == site.When }):
		return fmt.Sprintf("the baseline has this for the build constraint %q: gcgate baseline records it for this build too", allowance.Sorted()[0].When)
	case len(allowance) > 0:
		return "new since the baseline was recorded"
	}
	for _, debt := range l.gate.Baseline.Targets {
		if debt[g.key] != nil {
			return fmt.Sprintf("the baseline has this for another release or target: gcgate baseline records it for %s", l.target)
		}
	}
	return ""
}
