// Package spell finds what a misspelt word was meant to be.
package spell

import "strings"

// Nearest returns the word that is fewest edits away from typo, and how many.
func Nearest(typo string, words []string) (word string, edits int) {
	const longest = 200 // Nothing longer is a slip, and the work is quadratic.
	typo = strings.ToLower(typo[:min(len(typo), longest)])
	for i, w := range words {
		if d := distance(typo, strings.ToLower(w[:min(len(w), longest)])); i == 0 || d < edits {
			word, edits = w, d
		}
	}
	return word, edits
}

func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
