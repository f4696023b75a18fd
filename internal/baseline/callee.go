package baseline

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"go/build/constraint"
	"maps"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// This file handles the sites below a call.
//
// A finding at a call is compared by all the sites that the call leads to, so that an old one
// does not excuse a new one. To store those for every caller would take callers times sites.
// So the file has the sites of a callee once, and an entry for a call only names the callee:
//
//	x/p Parse noalloc        1 loop   `keep(b)` calls `keep`
//	x/p keep  noalloc/callee 1 branch `keep: Last = make([]byte, n)`
//
// Expanding an entry follows the calls. The first line above stands for
//
//	x/p Parse noalloc        1 loop   `keep(b)` via `keep: Last = make([]byte, n)`
//
// Only expanded entries are compared. So no verdict depends on what the functions in between
// are called, and code can be moved into a helper. Schema 2 had only the expanded form.

// A Callee is the code of one function, as far as a finding in a caller is due to it. A function
// can be several: grow(buf, false) may reach fewer sites than grow(buf, true). Callees can form cycles.
type Callee struct {
	// Func names a closure by its suffix, and each shape of a generic function by a hash.
	Func
	check string
	steps []step

	// added keeps an instruction from being added twice, and reached holds the results of reach.
	added   map[addedKey]bool
	reached map[bool][]reached
}

// A step is a site in a Callee. If its Site has a Callee it is a call, and otherwise a cause of the
// finding. The Text of a cause has the name of its function in front, as a Via has.
type step struct {
	Site
	count    int
	unproven bool
	// These are set only for a step of the current build.
	model     *program.Site
	pos       source.Pos
	allocator bool
}

type addedKey struct {
	at       instruction
	to       *Callee
	unproven bool
}

// NewCallee returns a callee with no steps yet, for the findings of one check.
func NewCallee(code *program.Code, check string) *Callee {
	_, name := sym.Split(sym.TrimInlineHash(code.Symbol))
	if sym.IsGeneric(code.Symbol) {
		// Type arguments can run to thousands of bytes.
		name += fmt.Sprintf("[%.3x]", sha256.Sum256(fmt.Append(nil, sym.SplitTypeArgs(code.Symbol))))
	}
	// The name must be one word of a line. That of a method of an unnamed struct has spaces.
	name = strings.Join(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(" #\"`"+variantMark, r) }), "_")
	return &Callee{Func: Func{code.Entry().Home().Path, name}, check: check, added: map[addedKey]bool{}}
}

// AddCause adds a site to which the finding is due. frequency is in one run of c.
func (c *Callee) AddCause(site *program.Site, frequency program.Frequency, unproven bool) {
	allocation := allocationOf(site)
	own, last := compare.LinesOf(allocation)
	if last.Decl == nil {
		last = own
	}
	described := Site{Frequency: frequency, Text: last.String(), When: constraintOf(own.Decl, last.Decl)}
	c.add(allocation, step{Site: described, unproven: unproven, model: site, pos: last.Pos, allocator: allocation.Kind == program.Alloc})
}

// AddCall adds a call that leads to more causes. Only one that is written in the main module
// gets a text, and only those with a text count as further calls: see reach.
func (c *Callee) AddCall(site *program.Site, frequency program.Frequency, to *Callee) {
	call := step{Site: Site{Frequency: frequency, Callee: to}, model: site, pos: site.Pos}
	if own, _ := compare.LinesOf(site); own.Decl != nil && site.Code.Entry().Home().Main {
		call.Text, call.When = cmp.Or(own.Text(), to.Name), constraintOf(own.Decl)
	}
	c.add(site, call)
}

func (c *Callee) add(site *program.Site, s step) {
	if key := (addedKey{instructionOf(site), s.Callee, s.unproven}); !c.added[key] {
		c.added[key] = true
		s.count = 1
		c.steps = append(c.steps, s)
	}
}

// A reached is a step below a call, with its frequency in one run of that call.
type reached struct {
	step
	id stepID
}

// A stepID is equal for one step in all the Callees of its function.
type stepID struct {
	in, calls Func
	site      Site
	// nth tells apart the steps of a function that read the same.
	nth int
}

// extraCall starts the Via of a site that stands for one more call of a function that is called already.
const extraCall = "another call of "

func (s Site) isExtraCall() bool { return strings.HasPrefix(s.Via, extraCall) }

// reach returns what a call of c counts as: the causes below it that are unproven, or those that are not.
//
// Each cause counts once, however many paths lead to it. A second call of a function would
// then be free, so every call after the most frequent counts as a site too. That number
// stays the same when code is moved into a helper:
//
//	func a() { b(); b() }
//	func b() { sink = new(int) }    // a call of a counts as new(int), and one more call of b
func (c *Callee) reach(unproven bool) (list []reached) {
	if known, ok := c.reached[unproven]; ok {
		return known
	}
	counted, called := map[stepID]int{}, map[Func]bool{c.Func: true}
	for _, r := range c.stepsBelow(unproven) {
		sameText := r.id
		sameText.nth = 0
		r.count = r.id.nth - counted[sameText]
		if r.count <= 0 {
			continue
		}
		counted[sameText] = r.id.nth
		if r.Callee != nil && !called[r.Callee.Func] {
			called[r.Callee.Func] = true
			r.count--
		}
		if r.count > 0 {
			list = append(list, r)
		}
	}
	if c.reached == nil {
		c.reached = map[bool][]reached{}
	}
	c.reached[unproven] = list
	return list
}

// stepsBelow returns the causes of one sort below c, and the calls with a text that lead to them, the most frequent first.
func (c *Callee) stepsBelow(unproven bool) (list []reached) {
	order, often := c.frequencies()
	leads := leadingTo(order, unproven)
	for _, callee := range order {
		counts := map[stepID]int{}
		for _, s := range callee.steps {
			id := stepID{in: callee.Func, site: Site{Frequency: s.Frequency, Text: s.Text, When: s.When}}
			if s.Callee != nil {
				id.calls = s.Callee.Func
			}
			if s.Callee == nil && s.unproven == unproven || leads[s.Callee] && s.Text != "" {
				counts[id] += s.count
				id.nth = counts[id]
				s.Frequency = compare.Through(often[callee], s.Frequency)
				list = append(list, reached{s, id})
			}
		}
	}
	slices.SortStableFunc(list, func(a, b reached) int {
		return cmp.Or(cmp.Compare(b.Frequency, a.Frequency), cmp.Compare(a.When, b.When))
	})
	return list
}

// frequencies returns c and the callees below it, and how often each runs in one run of c.
func (c *Callee) frequencies() (order []*Callee, often map[*Callee]program.Frequency) {
	// A callee is visited again whenever it turns out to run more often. There are only four
	// frequencies, so that ends, even in a recursion.
	order, often = []*Callee{c}, map[*Callee]program.Frequency{c: program.Always}
	for queue := []*Callee{c}; len(queue) > 0; queue = queue[1:] {
		for _, s := range queue[0].steps {
			frequency := compare.Through(often[queue[0]], s.Frequency)
			before, seen := often[s.Callee]
			if s.Callee == nil || seen && frequency <= before {
				continue
			}
			if !seen {
				order = append(order, s.Callee)
			}
			often[s.Callee] = frequency
			queue = append(queue, s.Callee)
		}
	}
	return order, often
}

// leadingTo marks the callees that have a cause of one sort, or call one that does.
func leadingTo(callees []*Callee, unproven bool) map[*Callee]bool {
	leads := map[*Callee]bool{}
	for before := -1; before < len(leads); {
		before = len(leads)
		// Callers mostly come before their callees, so few rounds are needed.
		for _, c := range slices.Backward(callees) {
			if slices.ContainsFunc(c.steps, func(s step) bool { return s.Callee == nil && s.unproven == unproven || leads[s.Callee] }) {
				leads[c] = true
			}
		}
	}
	return leads
}

// below returns the expanded site for r, which the call s leads to.
func (s Site) below(r reached) Site {
	via := r.Text
	if r.Callee != nil {
		// Without the hash, the shapes of a generic caller have the same sites.
		via = extraCall + sym.StripTypeArgs(r.Callee.Name)
	}
	return Site{Frequency: compare.Through(s.Frequency, r.Frequency), Text: s.Text, Via: via, When: bothConstraints(s.When, r.When)}
}

// bothConstraints joins two build constraints, of which either may be empty.
func bothConstraints(a, b string) string {
	if a == "" || b == "" || a == b {
		return cmp.Or(a, b)
	}
	both, err := constraint.Parse("//go:build (" + a + ") && (" + b + ")")
	if err != nil {
		return a // Each has been parsed, so together they are only too long.
	}
	return both.String()
}

// expanded returns e with each call replaced by what it leads to. unproven is that of e's key.
func (e Entries) expanded(unproven bool) Entries {
	if !e.hasCalls() {
		return e
	}
	sites := Entries{}
	for site, count := range e {
		if site.Callee == nil {
			sites[site] += count
			continue
		}
		for _, r := range site.Callee.reach(unproven) {
			sites[site.below(r)] += count * r.count
		}
	}
	return sites
}

// withCalls is the reverse of expanded. It puts each of the calls in place of
// what that leads to, if e has all of that. So the result means just what e does.
func (e Entries) withCalls(calls []Site, unproven bool) Entries {
	short := e.Union(nil)
	for _, call := range calls {
		below := Entries{call: 1}.expanded(unproven)
		fits := len(below) > 0
		for site, count := range below {
			fits = fits && short[site] >= count
		}
		if !fits {
			continue
		}
		short[call]++
		for site, count := range below {
			short[site] -= count
		}
	}
	maps.DeleteFunc(short, func(_ Site, count int) bool { return count == 0 })
	return short
}

// hasCalls reports whether some entry names a callee.
func (e Entries) hasCalls() bool {
	for site := range e {
		if site.Callee != nil {
			return true
		}
	}
	return false
}

// withoutExtraCalls returns the sites of e that schemas 1 and 2 have.
func (e Entries) withoutExtraCalls() Entries {
	kept := maps.Clone(e)
	maps.DeleteFunc(kept, func(site Site, _ int) bool { return site.isExtraCall() })
	return kept
}
