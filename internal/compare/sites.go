// Package compare recognises the sites and functions of one revision in another,
// and decides whether a function got worse. Both diff and the baseline use it, so they agree.
//
// Line numbers and addresses change with every edit, so a site is known by the text of
// its line and by how often it runs (describe.go). Sites pairs old sites with new ones,
// by ever looser tests, and then counts what is left (sites.go). Frequency matters more
// than number. This function has one more bounds check than it had, and is not worse:
//
//	before: for i := range a { n += a[i] * b[i] }
//	after:  n = a[0]; b = b[:len(a)]; for i := range a { n += a[i] * b[i] }
//
// Likest pairs lists of features by how many they share (likeness.go). That is how a
// line is recognised after an edit, and a function after a rename.
package compare

import (
	"cmp"
	"slices"

	"github.com/gcgate/gcgate/internal/program"
)

// A Site is what stays the same of a site while its code moves.
type Site struct {
	Frequency program.Frequency
	// Text is the code on its line in the function. If the site is in a callee,
	// Via is the line there, or else the callee's name.
	Text, Via string
	// After is the text of the line that it comes after. It tells equal lines apart, and may be empty.
	After string
	// Count is how many such sites there are.
	Count int
	// Allocator marks a call of an allocator.
	Allocator bool
}

// An Outcome is the comparison of one function's sites of one kind.
type Outcome struct {
	// Worse is empty unless the function regressed.
	Worse []Worse
	// Eased indexes the old sites that are gone, fewer or less frequent.
	Eased []int
}

// A Worse is a site that is new, or more frequent.
type Worse struct {
	// Index is its place among the new sites.
	Index int
	// Was is the old site that it is a more frequent form of, or nil. Its Count means nothing.
	Was *Site
}

// A matching is the state of Sites.
type matching struct {
	// In these copies of the sites, Count is how many are not paired yet.
	old, now []Site
	// gained is the change in the number of sites at each frequency.
	gained  [program.Loop + 1]int
	outcome Outcome
}

// Each round of pairing compares a part of the sites, which is their key. These are two such parts.
func sameLine(s Site) Site    { return Site{Text: s.Text, Via: s.Via} }
func renamedLine(s Site) Site { return Site{Text: Shape(s.Text), Via: Shape(s.Via)} }

// Sites compares the sites of one kind in one function. The function has
// regressed if a site became more frequent, or if there are more sites at the
// highest frequency at which the number changed.
//
// newRelease says that the sides have different releases of Go. A line that called an
// allocator may then call any number of them, since releases differ in how they split that work.
func Sites(old, now []Site, newRelease bool) Outcome {
	m := &matching{old: slices.Clone(old), now: slices.Clone(now)}
	// First come the sites whose line is unchanged: with the same line above it, then
	// with the same frequency, and then with any. Only that last can be a change.
	m.pair(func(s Site) Site { return Site{Text: s.Text, Via: s.Via, After: s.After, Frequency: s.Frequency} })
	m.pair(func(s Site) Site { return Site{Text: s.Text, Via: s.Via, Frequency: s.Frequency} })
	if newRelease {
		m.ignoreExtraAllocators()
	}
	m.pair(sameLine)
	// Then come the lines in which variables were renamed.
	m.pair(func(s Site) Site { return Site{Text: Shape(s.Text), Via: Shape(s.Via), Frequency: s.Frequency} })
	m.pairUnique(renamedLine)
	// Any site can replace another of the same frequency. The most similar are
	// paired first, so that the one left over, which is reported, is really the new one.
	m.pairSimilar()
	m.pair(func(s Site) Site { return Site{Frequency: s.Frequency} })
	return m.finish()
}

// group returns the indexes of the unpaired sites by their keys, the most frequent first.
// It also lists the keys in the order of the sites, so that the result is deterministic.
func group(sites []Site, keyOf func(Site) Site) (keys []Site, byKey map[Site][]int) {
	byKey = map[Site][]int{}
	for i, site := range sites {
		if site.Count > 0 {
			k := keyOf(site)
			if byKey[k] == nil {
				keys = append(keys, k)
			}
			byKey[k] = append(byKey[k], i)
		}
	}
	for _, list := range byKey {
		slices.SortStableFunc(list, func(a, b int) int { return cmp.Compare(sites[b].Frequency, sites[a].Frequency) })
	}
	return keys, byKey
}

// pair pairs as many sites with equal keys as it can.
func (m *matching) pair(keyOf func(Site) Site) {
	keys, now := group(m.now, keyOf)
	if keys == nil {
		return
	}
	_, old := group(m.old, keyOf)
	for _, k := range keys {
		for before, after := old[k], now[k]; len(before) > 0 && len(after) > 0; {
			m.join(before[0], after[0])
			if m.old[before[0]].Count == 0 {
				before = before[1:]
			}
			if m.now[after[0]].Count == 0 {
				after = after[1:]
			}
		}
	}
}

// pairUnique pairs two sites only if no other unpaired site has their key. Many lines
// have the shape "_ = _[_]", and a new one must not be taken for an old one that became more frequent.
func (m *matching) pairUnique(keyOf func(Site) Site) {
	keys, now := group(m.now, keyOf)
	_, old := group(m.old, keyOf)
	for _, k := range keys {
		if len(old[k]) == 1 && len(now[k]) == 1 {
			m.join(old[k][0], now[k][0])
		}
	}
}

// pairSimilar pairs sites of the same frequency whose lines have tokens in common.
func (m *matching) pairSimilar() {
	sameFrequency := func(i, j int, _ float64) bool { return m.old[i].Frequency == m.now[j].Frequency }
	for i, j := range Likest(features(m.old), features(m.now), sameFrequency) {
		m.join(i, j)
	}
}

// features has none for a site that is paired. Via also counts as a whole, and no token can be taken for that.
func features(sites []Site) [][]string {
	lists := make([][]string, len(sites))
	for i, site := range sites {
		if site.Count > 0 {
			lists[i] = slices.Concat(Tokens(site.Text), Tokens(site.Via), []string{"\n" + site.Via})
		}
	}
	return lists
}

// join pairs the old site i with the new site j, as often as both have a Count left.
func (m *matching) join(i, j int) {
	n := min(m.old[i].Count, m.now[j].Count)
	m.old[i].Count -= n
	m.now[j].Count -= n
	was, is := m.old[i].Frequency, m.now[j].Frequency
	m.gained[was] -= n
	m.gained[is] += n
	if is > was {
		m.outcome.Worse = append(m.outcome.Worse, Worse{j, &m.old[i]})
	} else if is < was {
		m.outcome.Eased = append(m.outcome.Eased, i)
	}
}

// ignoreExtraAllocators drops the unpaired allocators on lines that had one, at least as frequent, before.
func (m *matching) ignoreExtraAllocators() {
	had := map[Site]program.Frequency{}
	for _, s := range m.old {
		had[sameLine(s)] = max(had[sameLine(s)], s.Frequency)
	}
	for j, s := range m.now {
		if was, ok := had[sameLine(s)]; ok && s.Allocator && s.Frequency <= was {
			m.now[j].Count = 0
		}
	}
}

// finish judges the sites that are still unpaired: the old ones are gone, and the new ones are new.
func (m *matching) finish() Outcome {
	worse, eased := m.outcome.Worse, m.outcome.Eased
	for i, s := range m.old {
		if s.Count > 0 {
			m.gained[s.Frequency] -= s.Count
			eased = append(eased, i)
		}
	}
	for _, s := range m.now {
		m.gained[s.Frequency] += s.Count
	}
	// Having fewer sites at one frequency makes up for any new ones at that frequency
	// and below. So only those above the highest such frequency can be regressions.
	lowest := len(m.gained)
	for lowest > 0 && m.gained[lowest-1] >= 0 {
		lowest--
	}
	grew := slices.ContainsFunc(m.gained[lowest:], func(n int) bool { return n > 0 })
	for j, s := range m.now {
		if grew && s.Count > 0 && int(s.Frequency) >= lowest {
			worse = append(worse, Worse{Index: j})
		}
	}
	// A site with a Count above 1 can have been listed more than once.
	slices.SortStableFunc(worse, func(a, b Worse) int { return a.Index - b.Index })
	slices.Sort(eased)
	return Outcome{slices.CompactFunc(worse, func(a, b Worse) bool { return a.Index == b.Index }), slices.Compact(eased)}
}
