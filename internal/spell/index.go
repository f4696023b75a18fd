package spell

import (
	"cmp"
	"slices"
	"strings"
)

// An Index suggests words from a list that is too long to compare in full. A typo
// nearly always leaves the start or the end of a word intact. So it is compared only
// with the words that sort next to it, read forwards or backwards.
type Index struct{ forwards, backwards []entry }

type entry struct{ key, word string }

// NewIndex indexes words.
func NewIndex(words []string) *Index {
	x := new(Index)
	for _, word := range words {
		key := strings.ToLower(word)
		x.forwards = append(x.forwards, entry{key, word})
		x.backwards = append(x.backwards, entry{reverse(key), word})
	}
	for _, list := range []*[]entry{&x.forwards, &x.backwards} {
		slices.SortFunc(*list, func(a, b entry) int { return cmp.Or(strings.Compare(a.key, b.key), strings.Compare(a.word, b.word)) })
		*list = slices.Compact(*list)
	}
	return x
}

// Suggest returns the word that typo was probably meant to be, or "" if none is close.
func (x *Index) Suggest(typo string) string {
	key := strings.ToLower(typo)
	word, edits := Nearest(typo, slices.Concat(neighbours(x.forwards, key), neighbours(x.backwards, reverse(key))))
	if edits > max(len(typo), len(word))/2 {
		return ""
	}
	return word
}

func neighbours(list []entry, key string) (words []string) {
	const reach = 32
	at, _ := slices.BinarySearchFunc(list, key, func(e entry, key string) int { return strings.Compare(e.key, key) })
	for _, e := range list[max(at-reach, 0):min(at+reach, len(list))] {
		words = append(words, e.word)
	}
	return words
}

func reverse(s string) string {
	b := []byte(s)
	slices.Reverse(b)
	return string(b)
}
