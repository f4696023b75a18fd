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

// Tokens splits Go text, which may be cut anywhere.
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

// Shape returns what is left of Go text when its variables are renamed.
func Shape(text string) string {
	if text == "" {
		return ""
	}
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

// Likest pairs old lists of features with new ones, one to one and the likest
// first. It yields their indexes. accept is given the share of their features that
// two have in common, which is above 0 and at most 1.
func Likest(old, now [][]string, accept func(i, j int, likeness float64) bool) iter.Seq2[int, int] {
	type candidate struct {
		i, j     int
		likeness float64
	}
	// A feature that many have tells little, and would make the work quadratic.
	const common, shortlist = 200, 8
	holders := map[occurrence][]int{}
	for i, features := range old {
		for feature := range occurrences(features) {
			holders[feature] = append(holders[feature], i)
		}
	}
	var candidates []candidate
	for j, features := range now {
		shared, everywhere := map[int]int{}, []occurrence{}
		for feature := range occurrences(features) {
			if len(holders[feature]) > common {
				everywhere = append(everywhere, feature)
				continue
			}
			for _, i := range holders[feature] {
				shared[i]++
			}
		}
		var own []candidate
		for i, n := range shared {
			for _, feature := range everywhere {
				if _, has := slices.BinarySearch(holders[feature], i); has {
					n++
				}
			}
			if c := (candidate{i, j, 2 * float64(n) / float64(len(old[i])+len(features))}); accept(i, j, c.likeness) {
				own = append(own, c)
			}
		}
		// Among equals, those in the same place come first.
		slices.SortFunc(own, func(a, b candidate) int {
			return cmp.Or(cmp.Compare(b.likeness, a.likeness), max(a.i-j, j-a.i)-max(b.i-j, j-b.i), a.i-b.i)
		})
		candidates = append(candidates, own[:min(len(own), shortlist)]...)
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.likeness, a.likeness) })
	return func(yield func(int, int) bool) {
		oldTaken, nowTaken := make([]bool, len(old)), make([]bool, len(now))
		for _, c := range candidates {
			if oldTaken[c.i] || nowTaken[c.j] {
				continue
			}
			if oldTaken[c.i], nowTaken[c.j] = true, true; !yield(c.i, c.j) {
				return
			}
		}
	}
}

// An occurrence is the nth of a feature in a list.
type occurrence struct {
	feature string
	n       int
}

func occurrences(features []string) iter.Seq[occurrence] {
	return func(yield func(occurrence) bool) {
		seen := map[string]int{}
		for _, feature := range features {
			if seen[feature]++; !yield(occurrence{feature, seen[feature]}) {
				return
			}
		}
	}
}
