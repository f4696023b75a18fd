package sym

// This file reads the names of generic code. The compiler makes one body for all
// the type arguments of the same shape, such as F[go.shape.int]. The instance
// F[MyInt] is a wrapper, which calls that body with a dictionary of its types.

import "strings"

const shapePrefix = "go.shape."

// IsGeneric reports whether symbol has type arguments.
func IsGeneric(symbol string) bool { return strings.Contains(symbol, "[") }

// IsShaped reports whether symbol is instantiated with shapes, not with a program's own types.
func IsShaped(symbol string) bool { return strings.Contains(symbol, shapePrefix) }

// Shape returns what tells symbol from other code of the same function, as people write it:
// "F[go.shape.int]" gives "[int]", and "F@simd128" gives "@simd128".
func Shape(symbol string) string {
	return Variant(symbol) + strings.ReplaceAll(TypeArgs(symbol), shapePrefix, "")
}

// StripTypeArgs removes every bracketed list from a name, and the mark of a [Variant].
func StripTypeArgs(name string) string {
	name = trimVariant(name)
	var out strings.Builder
	for {
		open := strings.IndexByte(name, '[')
		if open < 0 {
			if out.Len() == 0 {
				return name
			}
			return out.String() + name
		}
		out.WriteString(name[:open])
		name = name[open+TypeArgsLen(name[open:]):]
	}
}

// SplitInstance is Split for the instance of a generic function, and fast. It
// fails for a closure, and for code that is not generic.
func SplitInstance(symbol string) (pkg, name string, ok bool) {
	first, last := strings.IndexByte(symbol, '['), strings.LastIndexByte(symbol, ']')
	if first < 0 || last < first || IsClosure(symbol) {
		return "", "", false
	}
	// Only a method with type parameters of its own has two lists, and it ends in one.
	if last < len(symbol)-1 {
		symbol = symbol[:first] + symbol[last+1:]
	}
	pkg, name = Split(symbol)
	return pkg, name, true
}

// TypeArgs returns the bracketed lists of a symbol, which tell its shapes apart.
func TypeArgs(symbol string) (lists string) {
	for rest := symbol; ; {
		open := strings.IndexByte(rest, '[')
		if open < 0 {
			return lists
		}
		end := open + TypeArgsLen(rest[open:])
		lists, rest = lists+rest[open:end], rest[end:]
	}
}

// TypeArgsLen returns the length of the bracketed list that s starts with.
// Struct tags inside it can hold any text, brackets included.
func TypeArgsLen(s string) int {
	depth, quoted := 0, false
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[':
			depth++
		case c == ']':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(s)
}

// SplitTypeArgs returns each type argument in a symbol, or in the name of a type.
func SplitTypeArgs(symbol string) (args []string) {
	for lists := TypeArgs(symbol); lists != ""; {
		size := TypeArgsLen(lists)
		depth, start, quoted := 0, 1, false
		for i := 1; i < size; i++ {
			switch c := lists[i]; {
			case quoted && c == '\\':
				i++
			case c == '"':
				quoted = !quoted
			case quoted:
			case depth == 0 && (c == ',' || i == size-1):
				args, start = append(args, lists[start:i]), i+1
			case c == '[' || c == '(' || c == '{':
				depth++
			case c == ']' || c == ')' || c == '}':
				depth--
			}
		}
		lists = lists[size:]
	}
	return args
}
