package baseline

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
)

// This file turns a Section into the lines of the file.
//
// A build has a Callee for each way in which a function is called, and the entries that a run
// leaves alone have more. Most of those are equal, and are written once. The others get a number:
//
//	x/p Small  noalloc        1 always `grow(b, false)` calls `grow`
//	x/p Large  noalloc        1 always `grow(b, true)` calls `grow~2`
//
// The numbers go by the order of the callers, so an edit of a callee does not change them.

// variantMark stands between the name of a callee and its number.
const variantMark = "~"

// A Line is a line of the file without its target and count: the words before the count, and those after it.
type Line struct{ Key, Site string }

// Lines returns the count on each line of s.
func (s Section) Lines() map[Line]int {
	w := &lineWriter{lines: map[Line]int{}, needed: map[need]bool{}, names: map[uint64]string{}, variants: map[Key]int{}}
	var sites []keyedSite
	for key, entries := range s {
		for site, count := range entries {
			w.markNeeded(site.Callee, key.Unproven)
			sites = append(sites, keyedSite{key.Package, key.String(), site, count})
		}
	}
	steps := map[*Callee][]step{}
	for n := range w.needed {
		steps[n.callee] = w.stepsOf(n.callee)
	}
	w.content = hashContents(steps)
	w.write(sites)
	return w.lines
}

// A need says that an entry stands for the causes in a callee that are unproven, or for the others.
type need struct {
	callee   *Callee
	unproven bool
}

// markNeeded marks c, which may be nil, and all below it.
func (w *lineWriter) markNeeded(c *Callee, unproven bool) {
	if c != nil && !w.needed[need{c, unproven}] {
		w.needed[need{c, unproven}] = true
		for _, s := range c.steps {
			w.markNeeded(s.Callee, unproven)
		}
	}
}

// stepsOf leaves out the causes that no entry stands for, which would read as if they were accepted.
func (w *lineWriter) stepsOf(c *Callee) []step {
	return slices.DeleteFunc(slices.Clone(c.steps), func(s step) bool { return s.Callee == nil && !w.needed[need{c, s.unproven}] })
}

// A keyedSite is a line whose callee has no name yet.
type keyedSite struct {
	pkg, key string
	site     Site
	count    int
}

type lineWriter struct {
	lines   map[Line]int
	needed  map[need]bool
	content map[*Callee]uint64
	// names has the name under which each content was written, and variants counts the names of each function.
	names    map[uint64]string
	variants map[Key]int
}

// write adds some lines, and those of the callees that they are the first to name.
func (w *lineWriter) write(sites []keyedSite) {
	var calls []keyedSite
	for _, s := range sites {
		if s.site.Callee == nil {
			w.lines[Line{s.key, s.site.format("")}] += s.count
		} else {
			calls = append(calls, s)
		}
	}
	slices.SortFunc(calls, func(a, b keyedSite) int {
		return cmp.Or(cmp.Compare(a.key, b.key), a.site.compare(b.site), cmp.Compare(a.site.Callee.Name, b.site.Callee.Name),
			cmp.Compare(w.content[a.site.Callee], w.content[b.site.Callee]))
	})
	for _, s := range calls {
		name := w.nameOf(s.site.Callee)
		if s.site.Callee.Package != s.pkg {
			name = s.site.Callee.Package + " " + name
		}
		w.lines[Line{s.key, s.site.format(name)}] += s.count
	}
}

// nameOf returns the name of a callee in the file. The first time, it also adds its lines.
func (w *lineWriter) nameOf(c *Callee) string {
	if name, written := w.names[w.content[c]]; written {
		return name
	}
	key := Key{Func: c.Func, Check: c.check}
	w.variants[key]++
	if n := w.variants[key]; n > 1 {
		key.Name += fmt.Sprint(variantMark, n)
	}
	w.names[w.content[c]] = key.Name
	var sites []keyedSite
	for _, s := range w.stepsOf(c) {
		key.Unproven = s.unproven
		sites = append(sites, keyedSite{c.Package, key.String() + calleeMark, s.Site, s.count})
	}
	w.write(sites)
	return key.Name
}

// hashContents returns a number for each callee that is equal only if their names and all that is below them are.
//
// Callees can form cycles, so it works in rounds. The first hashes each one's name and steps.
// Each further round adds the hashes of those that it calls, until a round tells no more apart.
func hashContents(callees map[*Callee][]step) (content map[*Callee]uint64) {
	hash := func(data []byte) uint64 {
		sum := sha256.Sum256(data)
		return binary.BigEndian.Uint64(sum[:])
	}
	// ofText has the hash of the text of each step, and then that of the callee's name.
	ofText := map[*Callee][]uint64{}
	for c, steps := range callees {
		for _, s := range steps {
			ofText[c] = append(ofText[c], hash(fmt.Append(nil, s.format(""), s.unproven)))
		}
		ofText[c] = append(ofText[c], hash([]byte(Key{Func: c.Func, Check: c.check}.String())))
	}
	for before, distinct := -1, 0; before < distinct; {
		next, seen := map[*Callee]uint64{}, map[uint64]bool{}
		for c, steps := range callees {
			// A sum does not depend on the order of the steps, nor on whether equal ones share a line.
			sum := ofText[c][len(steps)]
			for i, s := range steps {
				both := binary.BigEndian.AppendUint64(make([]byte, 0, 16), ofText[c][i])
				sum += uint64(s.count) * hash(binary.BigEndian.AppendUint64(both, content[s.Callee]))
			}
			next[c], seen[sum] = sum, true
		}
		content, before, distinct = next, distinct, len(seen)
	}
	return content
}
