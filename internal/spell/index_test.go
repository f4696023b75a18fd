package spell

import (
	"math/rand/v2"
	"testing"
)

// The oracle is Nearest, which compares a typo with every word.
func TestIndexFindsWhatAFullSearchDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	parts := []string{"read", "Write", "Block", "decode", "Header", "Reader.", "next", "Table", "flush", "Index", "Key", "Value"}
	var words []string
	for range 1000 {
		words = append(words, parts[rng.IntN(len(parts))]+parts[rng.IntN(len(parts))]+parts[rng.IntN(len(parts))])
	}
	index := NewIndex(words)
	for _, word := range words[:200] {
		at := rng.IntN(len(word) - 1)
		typo := word[:at] + []string{"", "q", word[at:at+1] + "q"}[rng.IntN(3)] + word[at+1:]
		_, want := Nearest(typo, words)
		if got, edits := Nearest(typo, []string{index.Suggest(typo)}); edits != want {
			t.Errorf("%q, a slip for %q, is taken for %q", typo, word, got)
		}
	}
	if got := index.Suggest("zzzzzzzz") + NewIndex(nil).Suggest("a"); got != "" {
		t.Errorf("suggested %q where nothing is close", got)
	}
}
