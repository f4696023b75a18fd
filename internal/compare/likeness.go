package compare

import (
	"cmp"
	"go/scanner"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"
)

// Tokens splits Go text into tokens, without comments. The text may be cut off anywhere, so syntax errors are ignored.
func Tokens(text string) (list []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), []byte(text), nil, 0)
	for {
		_, kind, word := s.Scan()
		if kind == token.EOF {
			return list
		} else if word != "\n" {
			list = append(list, cmp.Or(word, kind.String()))
		}
	}
}

// shapes returns the tokens with "_" for each variable. Fields, functions that
// are called and the names of the language stay.
func shapes(words []string) []string {
	out := slices.Clone(words)
	for i, word := range words {
		selected, called := i > 0 && words[i-1] == ".", i+1 < len(words) && words[i+1] == "("
		if token.IsIdentifier(word) && !selected && !called && types.Universe.Lookup(word) == nil {
			out[i] = "_"
		}
	}
	return out
}

// Shape returns what stays the same of Go text when its variables are renamed:
// "n += len(s.buf)" gives "_ += len ( _ . buf )".
func Shape(text string) string {
	return strings.Join(shapes(Tokens(text)), " ")
}

// Phrases returns the features by which Likest recognises a function: each run of
// three tokens, whatever its variables are called.
func Phrases(text string) (phrases []string) {
	const length = 3
	words := shapes(Tokens(text))
	for i := length; i <= len(words); i++ {
		phrases = append(phrases, strings.Join(words[i-length:i], " "))
	}
	return phrases
}

// Likest pairs old lists of features with new ones, one to one and the most similar
// first. It yields their indexes. accept is given the likeness of two lists: the
// share of their features that they have in common, which is above 0 and at most 1.
func Likest(old, now [][]string, accept func(i, j int, likeness float64) bool) iter.Seq2[int, int] {
	type candidate struct {
		i, j     int
		likeness float64
	}
	holders := map[feature][]int{}
	for i, list := range old {
		for _, f := range numbered(list) {
			holders[f] = append(holders[f], i)
		}
	}
	var candidates []candidate
	for j, list := range now {
		var own []candidate
		for i, shared := range countShared(numbered(list), holders) {
			if likeness := 2 * float64(shared) / float64(len(old[i])+len(list)); accept(i, j, likeness) {
				own = append(own, candidate{i, j, likeness})
			}
		}
		// Of equally similar lists, the one whose index is nearest comes first.
		distance := func(c candidate) int { return max(c.i-j, j-c.i) }
		slices.SortFunc(own, func(a, b candidate) int {
			return cmp.Or(cmp.Compare(b.likeness, a.likeness), distance(a)-distance(b), a.i-b.i)
		})
		// Keeping only the best few bounds the memory.
		candidates = append(candidates, own[:min(len(own), 8)]...)
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.likeness, a.likeness) })
	return func(yield func(int, int) bool) {
		oldTaken, nowTaken := make([]bool, len(old)), make([]bool, len(now))
		for _, c := range candidates {
			if !oldTaken[c.i] && !nowTaken[c.j] {
				oldTaken[c.i], nowTaken[c.j] = true, true
				if !yield(c.i, c.j) {
					return
				}
			}
		}
	}
}

// A feature is the nth occurrence of a text in a list. So two lists share a text as often as both have it.
type feature struct {
	text string
	n    int
}

func numbered(list []string) (features []feature) {
	seen := map[string]int{}
	for _, text := range list {
		seen[text]++
		features = append(features, feature{text, seen[text]})
	}
	return features
}

// countShared returns how many of the features each old list has. holders has the
// sorted indexes of the old lists that have each feature.
//
// Nearly every function has "err != nil". To visit all its holders for each new list would
// take quadratic time, so a common feature counts only for lists that also share a rare one.
func countShared(features []feature, holders map[feature][]int) map[int]int {
	const mostHoldersOfRare = 200
	shared := map[int]int{}
	var common []feature
	for _, f := range features {
		if len(holders[f]) > mostHoldersOfRare {
			common = append(common, f)
			continue
		}
		for _, i := range holders[f] {
			shared[i]++
		}
	}
	for _, f := range common {
		for i := range shared {
			if _, has := slices.BinarySearch(holders[f], i); has {
				shared[i]++
			}
		}
	}
	return shared
}
