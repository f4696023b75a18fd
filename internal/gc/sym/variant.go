package sym

// This file reads the names of code that uses the package simd. Go 1.27 compiles such
// a function, or the methods of such a type, once for each width of vector:
//
//	Dot@simd128   Dot@simd256.func1   (*Acc@simd512).Put
//
// What keeps the plain name only calls one of these variants, or panics.

import "strings"

const variantPrefix = "@simd"

// Variant returns the "@simd128" of "F@simd128", or "" for ordinary code.
func Variant(symbol string) string {
	_, rest, ok := strings.Cut(symbol, variantPrefix)
	if !ok {
		return ""
	}
	return variantPrefix + strings.TrimSuffix(rest, strings.TrimLeft(rest, "0123456789"))
}

// trimVariant removes every "@simdN" from a name.
func trimVariant(name string) string {
	for {
		before, rest, ok := strings.Cut(name, variantPrefix)
		if !ok {
			return name
		}
		name = before + strings.TrimLeft(rest, "0123456789")
	}
}
