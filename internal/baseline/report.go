package baseline

import (
	"cmp"
	"go/build/constraint"
	"slices"

	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// This file turns findings into the sites that a baseline knows.

// A Report is a finding, with what a baseline needs to recognise it after the code has moved.
type Report struct {
	Finding finding.Finding
	// Decl is the function that it is in.
	Decl *source.Func
	// Instance is the symbol of the shape that has it, if the function is generic.
	Instance string
	// Occurrences all read as this one finding. If there is none, nothing can excuse it.
	Occurrences []Occurrence
}

// An Occurrence is one thing that a check has objected to.
type Occurrence struct {
	// Site is where it is. If that is nil, it is about the function as a whole, and Message
	// identifies it.
	Site    *program.Site
	Message string
	// What tells it from others at that site, as the name of a variable that escapes does.
	What string
	// Count is how many it counts for. For a limit, that is the excess.
	Count    int
	Unproven bool
	// Below, if it is set and returns a callee, gives the code whose sites count in its
	// place. With all set, it also enters the callees that have findings of their own.
	Below func(all bool) *Callee
}

// A foundSite is one Site of a report, as this build has it.
type foundSite struct {
	report *Report
	site   Site
	id     siteID
	count  int
	// call is set if it stands for a site in a callee. That site is cause, and causePos is its line.
	call     Site
	cause    *program.Site
	causePos source.Pos

	unproven, allocator bool
}

// A siteID is equal where several rules report one site, which must count only once.
type siteID struct {
	at    instruction
	cause stepID
	what  string
}

type instruction struct {
	code *program.Code
	pc   int32
	// line tells defer statements apart, which have no instruction of their own.
	line int
}

func instructionOf(s *program.Site) instruction { return instruction{s.Code, s.PC, s.Stack[0].Line} }

// allocationOf returns the site whose instruction a shared one is part of. Only the
// compiler's messages show shared sites, and a baseline must not depend on whether those
// are at hand.
func allocationOf(s *program.Site) *program.Site {
	if !s.Shared {
		return s
	}
	sites := s.Code.Sites()
	return sites[slices.IndexFunc(sites, func(other *program.Site) bool { return other.PC == s.PC && other.Callee == s.Callee })]
}

// A counting is a way to turn a finding into sites.
type counting int

const (
	exactly counting = iota
	// atWorst takes every site in a loop to be hot. To ask whether it is on an error path
	// means checking types, which can be spared if the baseline excuses even this.
	atWorst
	// asSchema1 also counts the causes in callees that have entries of their own.
	asSchema1
)

// sitesOf returns the sites that one of r's occurrences counts as.
func (r *Report) sitesOf(o Occurrence, how counting) (sites []foundSite) {
	own := foundSite{
		report: r, count: o.Count, unproven: o.Unproven,
		site: Site{Frequency: program.Always, Text: r.Decl.Signature(), Via: o.What},
		id:   siteID{what: o.Message},
	}
	writers := []*source.Func{r.Decl}
	if site := o.Site; site != nil {
		if o.What == "" {
			site = allocationOf(site)
		}
		frequency := program.Loop
		if how != atWorst || !site.InLoop() {
			frequency = site.Frequency()
		}
		described := compare.Describe(site, frequency)
		own.site = Site{Frequency: described.Frequency, Text: described.Text, Via: cmp.Or(o.What, described.Via)}
		own.id = siteID{at: instructionOf(site), what: o.What}
		own.allocator = described.Allocator
		_, inlined := compare.LinesOf(site)
		writers = append(writers, inlined.Decl)
	}
	own.site.When = constraintOf(writers...)
	if o.Below != nil {
		sites = own.dueTo(o.Below(how == asSchema1))
	}
	if sites == nil {
		return []foundSite{own}
	}
	return sites
}

// dueTo returns the sites that the call s counts as. callee may be nil.
func (s foundSite) dueTo(callee *Callee) (sites []foundSite) {
	if callee == nil {
		return nil
	}
	s.call = Site{Frequency: s.site.Frequency, Text: s.site.Text, When: s.site.When, Callee: callee}
	for _, unproven := range []bool{false, true} {
		for _, r := range callee.reach(unproven) {
			s.site, s.count, s.id.cause = s.call.below(r), r.count, r.id
			s.cause, s.causePos = r.model, r.pos
			s.unproven, s.allocator = unproven, r.allocator
			sites = append(sites, s)
		}
	}
	return sites
}

// constraintOf returns the build constraint under which all the functions are compiled.
// Some of them may be nil.
func constraintOf(decls ...*source.Func) string {
	var all constraint.Expr
	var seen []string
	for _, d := range decls {
		if d == nil || d.Constraint() == nil || slices.Contains(seen, d.Constraint().String()) {
			continue
		}
		seen = append(seen, d.Constraint().String())
		if all == nil {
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

// A group has the sites that are compared together: those of one key, in one shape.
type group struct {
	key     Key
	sites   []foundSite
	entries Entries
	// calls are the calls whose callees some of the entries are in.
	calls []Site
	// allocators marks the entries that are calls of an allocator.
	allocators map[Site]bool
	// counted has how many each site has been entered for.
	counted map[siteID]int
}

// groupSites sorts the sites of the reports into groups. test says that they are from the
// compile of a test. Warnings need no excuse, and are left out.
func groupSites(reports []*Report, test bool, how counting) (groups []*group) {
	type shape struct {
		key      Key
		instance string
	}
	byShape := map[shape]*group{}
	for _, r := range reports {
		f := &r.Finding
		if f.Level != policy.Error {
			continue
		}
		for _, o := range r.Occurrences {
			for _, s := range r.sitesOf(o, how) {
				key := Key{Func: Func{f.Package, f.Func}, Check: f.Check, Unproven: s.unproven, Test: test && r.Instance != ""}
				g := byShape[shape{key, r.Instance}]
				if g == nil {
					g = &group{key: key, entries: Entries{}, allocators: map[Site]bool{}, counted: map[siteID]int{}}
					byShape[shape{key, r.Instance}] = g
					groups = append(groups, g)
				}
				g.add(s)
			}
		}
	}
	return groups
}

// add enters s. Of two rules that put different limits on one thing, the larger excess counts.
func (g *group) add(s foundSite) {
	if more := s.count - g.counted[s.id]; more > 0 {
		g.entries[s.site] += more
		g.counted[s.id] = s.count
	}
	// The sites below one call come in a row.
	if last := len(g.sites) - 1; s.call.Callee != nil && (last < 0 || g.sites[last].call != s.call || g.sites[last].id.at != s.id.at) {
		g.calls = append(g.calls, s.call)
	}
	g.sites = append(g.sites, s)
	g.allocators[s.site] = g.allocators[s.site] || s.allocator
}

// totalInSchema1 returns the count that a baseline of schema 1 would have for g.
func (g *group) totalInSchema1() int {
	var reports []*Report
	for _, s := range g.sites {
		reports = append(reports, s.report)
	}
	for _, other := range groupSites(slices.Compact(reports), g.key.Test, asSchema1) {
		if other.key == g.key {
			return other.entries.withoutExtraCalls().Total()
		}
	}
	return g.entries.withoutExtraCalls().Total()
}
