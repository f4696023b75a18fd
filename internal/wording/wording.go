// Package wording has the turns of phrase that messages share.
package wording

import "fmt"

// Quantity writes a number with its noun.
func Quantity(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// Clip cuts text to a length that people read.
func Clip(text string, longest int) string {
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
}

// Escape says that a value is allocated on the heap. As in the compiler's
// messages, a variable is moved there, and the result of an expression escapes.
func Escape(what string, isVariable bool) string {
	if isVariable {
		return what + " is moved to the heap"
	}
	return what + " escapes to the heap"
}
