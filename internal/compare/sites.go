// Package compare recognises the sites and functions of one revision in another,
// and decides whether a function got worse. It serves both diff and the baseline.
package compare

import (
	"slices"

	"github.com/gcgate/gcgate/internal/program"
)

// A Site is what stays the same of a site while its code moves.
type Site struct {
	Frequency program.Frequency
	// Text is its line in the function. Via is what it comes to, if that is
	// elsewhere: a line of a callee, or the name of one.
	Text, Via string
	// After is the line before Text. It tells equal lines apart, and may be empty.
	After string
	// Count is how many such sites there are.
	Count int
	// Allocator marks a call of one.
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

// A matching has what is left of both sides, as sites are paired off.
type matching struct {
	old, now         []Site
	oldLeft, nowLeft []int
	// gained counts, by frequency, how many more sites there are among those that are paired.
	gained [program.Loop + 1]int
	Outcome
}

// Sites compares the sites of one kind in one function. The function has
// regressed if a site became more frequent, or if there are more sites at the
// highest frequency at which the number changed.
//
// With newRelease, a line that called an allocator may call any number of them.
func Sites(old, now []Site, newRelease bool) Outcome {
	m := &matching{old: old, now: now, oldLeft: counts(old), nowLeft: counts(now)}
	exact := func(s Site) key { return key{text: s.Text, via: s.Via} }
	renamed := func(s Site) key { return key{text: Shape(s.Text), via: Shape(s.Via)} }
	m.pair(func(s Site) key { return key{s.Text, s.Via, s.After, s.Frequency} })
	m.pair(atFrequency(exact))
	if newRelease {
		m.spareAllocators()
	}
	m.pair(exact)
	m.pair(atFrequency(renamed))
	m.pairLone(renamed)
	// One site can stand in for another. The likest do, so that the new one is left.
	m.pairSimilar()
	m.pair(atFrequency(func(Site) key { return key{} }))
	return m.outcome()
}

type key struct {
	text, via, after string
	frequency        program.Frequency
}

func counts(sites []Site) []int {
	left := make([]int, len(sites))
	for i, s := range sites {
		left[i] = s.Count
	}
	return left
}

func atFrequency(keyOf func(Site) key) func(Site) key {
	return func(s Site) key {
		k := keyOf(s)
		k.frequency = s.Frequency
		return k
	}
}

// index returns the sites that are left by their keys, the most frequent first.
func index(sites []Site, left []int, keyOf func(Site) key) (keys []key, byKey map[key][]int) {
	byKey = map[key][]int{}
	for i, s := range sites {
		if left[i] > 0 {
			k := keyOf(s)
			if byKey[k] == nil {
				keys = append(keys, k)
			}
			byKey[k] = append(byKey[k], i)
		}
	}
	for _, list := range byKey {
		slices.SortStableFunc(list, func(a, b int) int { return int(sites[b].Frequency) - int(sites[a].Frequency) })
	}
	return keys, byKey
}

func (m *matching) pair(keyOf func(Site) key) {
	keys, now := index(m.now, m.nowLeft, keyOf)
	if keys == nil {
		return
	}
	_, old := index(m.old, m.oldLeft, keyOf)
	for _, k := range keys {
		for before, after := old[k], now[k]; len(before) > 0 && len(after) > 0; {
			if m.join(before[0], after[0]); m.oldLeft[before[0]] == 0 {
				before = before[1:]
			}
			if m.nowLeft[after[0]] == 0 {
				after = after[1:]
			}
		}
	}
}

// pairLone pairs the sites whose key nothing else that is left has, on either
// side. A loose key would otherwise make a new site pass for an old one that rose.
func (m *matching) pairLone(keyOf func(Site) key) {
	keys, now := index(m.now, m.nowLeft, keyOf)
	_, old := index(m.old, m.oldLeft, keyOf)
	for _, k := range keys {
		if len(old[k]) == 1 && len(now[k]) == 1 {
			m.join(old[k][0], now[k][0])
		}
	}
}

func (m *matching) pairSimilar() {
	words := func(sites []Site, left []int) [][]string {
		lists := make([][]string, len(sites))
		for i, s := range sites {
			if left[i] > 0 {
				lists[i] = slices.Concat(Tokens(s.Text), Tokens(s.Via), []string{"\n" + s.Via})
			}
		}
		return lists
	}
	for i, j := range Likest(words(m.old, m.oldLeft), words(m.now, m.nowLeft), func(i, j int, _ float64) bool { return m.old[i].Frequency == m.now[j].Frequency }) {
		m.join(i, j)
	}
}

func (m *matching) join(i, j int) {
	n, was, is := min(m.oldLeft[i], m.nowLeft[j]), m.old[i].Frequency, m.now[j].Frequency
	m.oldLeft[i], m.nowLeft[j] = m.oldLeft[i]-n, m.nowLeft[j]-n
	m.gained[was] -= n
	m.gained[is] += n
	if is > was {
		m.Worse = append(m.Worse, Worse{j, &m.old[i]})
	} else if is < was {
		m.Eased = append(m.Eased, i)
	}
}

// spareAllocators passes over the allocators that are left on lines that had one as often.
func (m *matching) spareAllocators() {
	had := map[key]program.Frequency{}
	for _, s := range m.old {
		had[key{text: s.Text, via: s.Via}] = max(had[key{text: s.Text, via: s.Via}], s.Frequency)
	}
	for j, s := range m.now {
		if was, ok := had[key{text: s.Text, via: s.Via}]; ok && s.Allocator && s.Frequency <= was {
			m.nowLeft[j] = 0
		}
	}
}

func (m *matching) outcome() Outcome {
	for i, s := range m.old {
		if m.oldLeft[i] > 0 {
			m.gained[s.Frequency] -= m.oldLeft[i]
			m.Eased = append(m.Eased, i)
		}
	}
	for j, s := range m.now {
		m.gained[s.Frequency] += m.nowLeft[j]
	}
	// What was saved at one frequency pays for all that is new at that and below.
	unpaid, grew := len(m.gained), false
	for ; unpaid > 0 && m.gained[unpaid-1] >= 0; unpaid-- {
		grew = grew || m.gained[unpaid-1] > 0
	}
	for j, s := range m.now {
		if grew && m.nowLeft[j] > 0 && int(s.Frequency) >= unpaid {
			m.Worse = append(m.Worse, Worse{Index: j})
		}
	}
	slices.SortStableFunc(m.Worse, func(a, b Worse) int { return a.Index - b.Index })
	m.Worse = slices.CompactFunc(m.Worse, func(a, b Worse) bool { return a.Index == b.Index })
	slices.Sort(m.Eased)
	m.Eased = slices.Compact(m.Eased)
	return m.Outcome
}
