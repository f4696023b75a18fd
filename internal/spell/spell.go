// Package spell finds what a misspelt word was meant to be, for the "did you mean"
// of an error. It compares words by their edit distance, and ignores letter case.
package spell

import "strings"

// Nearest returns the word that is fewest edits away from typo, and how many.
func Nearest(typo string, words []string) (word string, edits int) {
	const longest = 200 // Nothing longer is a typo, and the work is quadratic.
	typo = strings.ToLower(typo[:min(len(typo), longest)])
	for i, w := range words {
		if d := distance(typo, strings.ToLower(w[:min(len(w), longest)])); i == 0 || d < edits {
			word, edits = w, d
		}
	}
	return word, edits
}

// distance returns the number of insertions, deletions, replacements and swaps of
// two neighbours that turn a into b. It keeps only the last three rows of the usual table.
func distance(a, b string) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range len(a) {
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = last[j]
			if a[i] != b[j] {
				row[j+1] = 1 + min(last[j], last[j+1], row[j])
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
