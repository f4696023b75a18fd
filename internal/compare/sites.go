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
	// Was is the old site that it is a more frequent form of, or nil.
	Was *Site
}

// A matching is the state of Sites.
type matching struct {
	old, now side
	// gained is the change in the number of sites at each frequency.
	gained  [program.Loop + 1]int
	outcome Outcome
}

// A side is the old or the new sites. left says how much of the Count of each is not paired yet.
type side struct {
	sites []Site
	left  []int
}

func newSide(sites []Site) side {
	s := side{sites, make([]int, len(sites))}
	for i := range sites {
		s.left[i] = sites[i].Count
	}
	return s
}

// A key is the part of a site that one round of pairing compares.
type key struct {
	text, via, after string
	frequency        program.Frequency
}

func sameLine(s Site) key    { return key{text: s.Text, via: s.Via} }
func renamedLine(s Site) key { return key{text: Shape(s.Text), via: Shape(s.Via)} }

// Sites compares the sites of one kind in one function. The function has
// regressed if a site became more frequent, or if there are more sites at the
// highest frequency at which the number changed.
//
// newRelease says that the sides have different releases of Go. A line that called an
// allocator may then call any number of them, since releases differ in how they split that work.
func Sites(old, now []Site, newRelease bool) Outcome {
	m := &matching{old: newSide(old), now: newSide(now)}
	// First come the sites whose line is unchanged: with the same line above it, then
	// with the same frequency, and then with any. Only that last can be a change.
	m.pair(func(s Site) key { return key{s.Text, s.Via, s.After, s.Frequency} })
	m.pair(func(s Site) key { return key{text: s.Text, via: s.Via, frequency: s.Frequency} })
	if newRelease {
		m.ignoreExtraAllocators()
	}
	m.pair(sameLine)
	// Then come the lines in which variables were renamed.
	m.pair(func(s Site) key { return key{text: Shape(s.Text), via: Shape(s.Via), frequency: s.Frequency} })
	m.pairUnique(renamedLine)
	// Any site can replace another of the same frequency. The most similar are
	// paired first, so that the one left over, which is reported, is really the new one.
	m.pairSimilar()
	m.pair(func(s Site) key { return key{frequency: s.Frequency} })
	return m.finish()
}

// group returns the indexes of the unpaired sites by their keys, the most frequent first.
// It also lists the keys in the order of the sites, so that the result is deterministic.
func (s side) group(keyOf func(Site) key) (keys []key, byKey map[key][]int) {
	byKey = map[key][]int{}
	for i, site := range s.sites {
		if s.left[i] > 0 {
			k := keyOf(site)
			if byKey[k] == nil {
				keys = append(keys, k)
			}
			byKey[k] = append(byKey[k], i)
		}
	}
	for _, list := range byKey {
		slices.SortStableFunc(list, func(a, b int) int { return cmp.Compare(s.sites[b].Frequency, s.sites[a].Frequency) })
	}
	return keys, byKey
}

// pair pairs as many sites with equal keys as it can.
func (m *matching) pair(keyOf func(Site) key) {
	keys, now := m.now.group(keyOf)
	if keys == nil {
		return
	}
	_, old := m.old.group(keyOf)
	for _, k := range keys {
		for before, after := old[k], now[k]; len(before) > 0 && len(after) > 0; {
			m.join(before[0], after[0])
			if m.old.left[before[0]] == 0 {
				before = before[1:]
			}
			if m.now.left[after[0]] == 0 {
				after = after[1:]
			}
		}
	}
}

// pairUnique pairs two sites only if no other unpaired site has their key. Many lines
// have the shape "_ = _[_]", and a new one must not be taken for an old one that became more frequent.
func (m *matching) pairUnique(keyOf func(Site) key) {
	keys, now := m.now.group(keyOf)
	_, old := m.old.group(keyOf)
	for _, k := range keys {
		if len(old[k]) == 1 && len(now[k]) == 1 {
			m.join(old[k][0], now[k][0])
		}
	}
}

// pairSimilar pairs sites of the same frequency whose lines have tokens in common.
func (m *matching) pairSimilar() {
	sameFrequency := func(i, j int, _ float64) bool { return m.old.sites[i].Frequency == m.now.sites[j].Frequency }
	for i, j := range Likest(m.old.features(), m.now.features(), sameFrequency) {
		m.join(i, j)
	}
}

// features has none for a site that is paired. Via also counts as a whole, and no token can be taken for that.
func (s side) features() [][]string {
	lists := make([][]string, len(s.sites))
	for i, site := range s.sites {
		if s.left[i] > 0 {
			lists[i] = slices.Concat(Tokens(site.Text), Tokens(site.Via), []string{"\n" + site.Via})
		}
	}
	return lists
}

// join pairs the old site i with the new site j, as often as both have a Count left.
func (m *matching) join(i, j int) {
	n := min(m.old.left[i], m.now.left[j])
	m.old.left[i] -= n
	m.now.left[j] -= n
	was, is := m.old.sites[i].Frequency, m.now.sites[j].Frequency
	m.gained[was] -= n
	m.gained[is] += n
	if is > was {
		m.outcome.Worse = append(m.outcome.Worse, Worse{j, &m.old.sites[i]})
	} else if is < was {
		m.outcome.Eased = append(m.outcome.Eased, i)
	}
}

// ignoreExtraAllocators drops the unpaired allocators on lines that had one, at least as frequent, before.
func (m *matching) ignoreExtraAllocators() {
	had := map[key]program.Frequency{}
	for _, s := range m.old.sites {
		had[sameLine(s)] = max(had[sameLine(s)], s.Frequency)
	}
	for j, s := range m.now.sites {
		if was, ok := had[sameLine(s)]; ok && s.Allocator && s.Frequency <= was {
			m.now.left[j] = 0
		}
	}
}

// finish judges the sites that are still unpaired: the old ones are gone, and the new ones are new.
func (m *matching) finish() Outcome {
	worse, eased := m.outcome.Worse, m.outcome.Eased
	for i, s := range m.old.sites {
		if m.old.left[i] > 0 {
			m.gained[s.Frequency] -= m.old.left[i]
			eased = append(eased, i)
		}
	}
	for j, s := range m.now.sites {
		m.gained[s.Frequency] += m.now.left[j]
	}
	// Having fewer sites at one frequency makes up for any new ones at that frequency
	// and below. So only those above the highest such frequency can be regressions.
	lowest := len(m.gained)
	for lowest > 0 && m.gained[lowest-1] >= 0 {
		lowest--
	}
	grew := slices.ContainsFunc(m.gained[lowest:], func(n int) bool { return n > 0 })
	for j, s := range m.now.sites {
		if grew && m.now.left[j] > 0 && int(s.Frequency) >= lowest {
			worse = append(worse, Worse{Index: j})
		}
	}
	// A site with a Count above 1 can have been listed more than once.
	slices.SortStableFunc(worse, func(a, b Worse) int { return a.Index - b.Index })
	slices.Sort(eased)
	return Outcome{slices.CompactFunc(worse, func(a, b Worse) bool { return a.Index == b.Index }), slices.Compact(eased)}
}
