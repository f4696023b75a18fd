package baseline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
)

// A Matcher compares one round of a build with one baseline's entries for one target.
type Matcher struct {
	Config
	// old was recorded for from, which is Target or an earlier release.
	old  Section
	from Target
	// now has the sites that were found, expanded. A generic function has all that any shape has.
	now Section
	// calls has the calls that those of each key are below.
	calls map[Key][]Site
	// worse marks the keys of which some site is not excused.
	worse map[Key]bool
	// formerly has the names under which old knows the functions that were renamed or moved.
	formerly map[Func]Func

	// hasEntries marks the functions of old. oldFuncs is outlinesOf(old), once a rename is looked for.
	hasEntries map[Func]bool
	oldFuncs   []outline
	// variants has the packages of the build by import path.
	variants map[string][]*program.Package
}

// A Config is what a Matcher works with.
type Config struct {
	Baseline Baseline
	Target   Target
	Program  *program.Program
	// Root is the folder at which locations start.
	Root string
	// Declares tells whether a function exists under any build constraint, where the
	// host knows that of packages that are not in the build. It may be nil.
	Declares func(Func) (declared, known bool)
	// Recording says that the sites are to be written to the baseline, and so must be exact.
	Recording bool
}

// NewMatcher returns a matcher that has seen no finding yet.
func NewMatcher(c Config) *Matcher {
	if c.Declares == nil {
		c.Declares = func(Func) (declared, known bool) { return false, false }
	}
	m := &Matcher{Config: c, now: Section{}, calls: map[Key][]Site{}, worse: map[Key]bool{}, formerly: map[Func]Func{}, hasEntries: map[Func]bool{}, variants: map[string][]*program.Package{}}
	m.old, m.from = c.Baseline.For(c.Target)
	for key := range m.old {
		m.hasEntries[key.Func] = true
	}
	for _, pkg := range c.Program.Packages {
		m.variants[pkg.Path] = append(m.variants[pkg.Path], pkg)
	}
	return m
}

// A Match is what the baseline says of one report.
type Match struct {
	// Known says that it excuses some site of the report, and New that there is one that it does not.
	Known, New bool
	// NewCauses are the causes that it does not excuse.
	NewCauses []*program.Site
	// Notes say why it does not.
	Notes []finding.Note
}

// Excused reports whether the baseline excuses the whole report.
func (m Match) Excused() bool { return m.Known && !m.New }

// mostNotes is how many sites of one finding are pointed out.
const mostNotes = 20

// Match compares the reports of one compile with the baseline. test says that it is the
// compile of a test. Going one compile at a time gives the same verdict whether or not the
// whole build is in view.
func (m *Matcher) Match(reports []*Report, test bool) map[*Report]Match {
	// The cheap count is enough for most builds, which have nothing new.
	groups := groupSites(reports, test, atWorst)
	if m.Recording || slices.ContainsFunc(groups, func(g *group) bool { return !m.allowance(g.key).covers(m.comparable(g.key, g.entries)) }) {
		groups = groupSites(reports, test, exactly)
	}
	m.followRenames(groups)
	matches := map[*Report]Match{}
	for _, g := range groups {
		m.matchGroup(g, matches)
	}
	return matches
}

// allowance returns the entries that count for key.
func (m *Matcher) allowance(key Key) Entries {
	key.Func = cmp.Or(m.formerly[key.Func], key.Func)
	return m.old.allowance(key)
}

// comparable returns those of the sites that the entries of key say anything of. Entries that name
// no callee may be from an earlier schema, which did not count further calls of a function.
func (m *Matcher) comparable(key Key, sites Entries) Entries {
	key.Func = cmp.Or(m.formerly[key.Func], key.Func)
	if m.old[key].hasCalls() || m.old[key.Ordinary()].hasCalls() {
		return sites
	}
	return sites.withoutExtraCalls()
}

// matchGroup compares one group with its entries, and adds the outcome for each site to the
// match of that site's report.
func (m *Matcher) matchGroup(g *group, matches map[*Report]Match) {
	allowance := m.allowance(g.key)
	// An entry of schema 1 is only a count, and excuses nothing once that is exceeded.
	var overCount string
	if count := allowance[Site{Unknown: true}]; count > 0 {
		total := g.totalInSchema1()
		overCount = fmt.Sprintf("the baseline allows %d in this function, and there are now %d", count, total)
		if total > count {
			allowance = maps.Clone(allowance)
			delete(allowance, Site{Unknown: true})
		}
	}
	// Another release may call another allocator for the same code.
	var allocators map[Site]bool
	if m.from != m.Target {
		allocators = g.allocators
	}
	verdict := allowance.Excuse(m.comparable(g.key, g.entries), allocators)
	m.now[g.key] = m.now[g.key].Union(g.entries)
	m.calls[g.key] = append(m.calls[g.key], g.calls...)
	m.worse[g.key] = m.worse[g.key] || len(verdict.Worse) > 0

	for _, s := range g.sites {
		match := matches[s.report]
		was, isWorse := verdict.Worse[s.site]
		switch {
		case !isWorse:
			match.Known = true
		case overCount != "":
			match.addNew(finding.Note{Message: overCount})
		default:
			note := finding.Note{Message: m.whyNotExcused(g, s.site, was, allowance)}
			if s.cause != nil && len(allowance) > 0 && len(match.NewCauses) < mostNotes {
				note.Location = finding.Locate(m.Root, s.causePos)
				match.NewCauses = append(match.NewCauses, s.cause)
			}
			match.addNew(note)
		}
		matches[s.report] = match
	}
}

// addNew records a site that is not excused, with a note that may be empty.
func (m *Match) addNew(note finding.Note) {
	m.New = true
	if note.Message != "" && len(m.Notes) < mostNotes && !slices.Contains(m.Notes, note) {
		m.Notes = append(m.Notes, note)
	}
}

// whyNotExcused explains a site that is worse than the baseline has it. was is the entry
// that it is a more frequent form of, if any. The result is empty where the baseline has
// nothing on this check of this function.
func (m *Matcher) whyNotExcused(g *group, site Site, was *compare.Site, allowance Entries) string {
	sameFiles := func(old Site) bool { return old.When == "" || old.When == site.When }
	switch {
	case site.isExtraCall():
		return "the baseline has fewer calls of " + strings.TrimPrefix(site.Via, extraCall) + " below this one, or less frequent ones"
	case was != nil:
		return fmt.Sprintf("the baseline has this as %q, and it is now %q", was.Frequency, site.Frequency)
	case allowance[site] > 0:
		return fmt.Sprintf("the baseline allows %d like this, and there are now %d", allowance[site], g.entries[site])
	case len(allowance) > 0 && !slices.ContainsFunc(allowance.Sorted(), sameFiles):
		return fmt.Sprintf("the baseline has this for the build constraint %q: gcgate baseline records it for this build too", allowance.Sorted()[0].When)
	case len(allowance) > 0:
		return "new since the baseline was recorded"
	}
	for _, section := range m.Baseline.Targets {
		if section[g.key] != nil {
			return fmt.Sprintf("the baseline has this for another release or target: gcgate baseline records it for %s", m.Target)
		}
	}
	return ""
}
