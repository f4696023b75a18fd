package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A pair is one function on both sides.
type pair struct{ old, now *function }

// match pairs the functions of two snapshots: first by key, and then those that are
// left by their code. So a function is followed through a rename or a move to another
// package, and a regression cannot hide behind either.
func match(old, now *snapshot) (pairs []pair, removed, added []*function) {
	all := maps.Clone(old.funcs)
	maps.Copy(all, now.funcs)
	// These are the functions that may have been renamed.
	var oldOnly, newOnly []*function
	for _, key := range slices.SortedFunc(maps.Keys(all), funcKey.compare) {
		paired, oldLeft, newLeft := matchSameKey(old.funcs[key], now.funcs[key])
		pairs = append(pairs, paired...)
		if len(paired) > 0 && paired[0].now.hasUniqueName() {
			// The function is on both sides, so what is left is a shape that came or went.
			removed = append(removed, oldLeft...)
			added = append(added, newLeft...)
		} else {
			oldOnly = append(oldOnly, oldLeft...)
			newOnly = append(newOnly, newLeft...)
		}
	}
	renamed := map[*function]bool{}
	// Features are read from source, which is not worth doing without a candidate on each side.
	if len(oldOnly) > 0 && len(newOnly) > 0 {
		accept := func(i, j int, likeness float64) bool { return isRename(oldOnly[i], newOnly[j], likeness) }
		for i, j := range compare.Likest(featuresOf(oldOnly), featuresOf(newOnly), accept) {
			pairs = append(pairs, pair{oldOnly[i], newOnly[j]})
			renamed[oldOnly[i]], renamed[newOnly[j]] = true, true
		}
	}
	isRenamed := func(f *function) bool { return renamed[f] }
	removed = append(removed, slices.DeleteFunc(oldOnly, isRenamed)...)
	added = append(added, slices.DeleteFunc(newOnly, isRenamed)...)
	return pairs, removed, added
}

// matchSameKey pairs functions that have one key: the shapes of a generic function,
// or the init functions of a package. It tries the strictest test first.
func matchSameKey(old, now []*function) (pairs []pair, removed, added []*function) {
	if len(old) == 1 && len(now) == 1 && now[0].hasUniqueName() {
		return []pair{{old[0], now[0]}}, nil, nil
	}
	sameShapeAndFile := func(a, b *function) bool { return a.shape() == b.shape() && a.at.File == b.at.File }
	removed, added = slices.Clone(old), now
	for _, matches := range []func(a, b *function) bool{
		func(a, b *function) bool { return sameShapeAndFile(a, b) && a.size() == b.size() },
		sameShapeAndFile,
		func(a, b *function) bool { return a.hasUniqueName() && a.shape() == b.shape() },
		// A shape spells out the fields of a struct, so any edit of the struct renames the shape.
		func(a, _ *function) bool { return a.hasUniqueName() },
	} {
		var unmatched []*function
		for _, b := range added {
			if i := slices.IndexFunc(removed, func(a *function) bool { return matches(a, b) }); i >= 0 {
				pairs = append(pairs, pair{removed[i], b})
				removed = slices.Delete(removed, i, i+1)
			} else {
				unmatched = append(unmatched, b)
			}
		}
		added = unmatched
	}
	return pairs, removed, added
}

// featuresOf adds the words of each shape, so that the shapes of a renamed generic function pair up with their like.
func featuresOf(funcs []*function) (lists [][]string) {
	for _, f := range funcs {
		lists = append(lists, append(f.features(), strings.Fields(f.shape())...))
	}
	return lists
}

// isRename reports whether two functions are alike enough to be one. Half as much
// is enough if the last word of the name stayed, as when parse becomes (*Decoder).Parse.
func isRename(old, now *function, likeness float64) bool {
	enough := 0.6
	if now.hasUniqueName() && strings.EqualFold(sym.LastName(old.name), sym.LastName(now.name)) {
		enough = 0.3
	}
	return old.key.variant == now.key.variant && likeness >= enough
}
