// Package sym reads the names that the compiler and linker give to functions,
// and knows what the functions of the runtime do.
package sym

import (
	"net/url"
	"path"
	"strings"
)

// Split returns the package path and the name in a linker symbol, without
// type arguments: "a/b%2ev2.(*T[go.shape.int]).M" gives "a/b.v2" and "(*T).M".
func Split(symbol string) (pkg, name string) {
	symbol = StripTypeArgs(TrimInlineHash(symbol))
	return Package(symbol), symbol[packageEnd(symbol)+1:]
}

// Package returns the first result of Split, without reading type arguments,
// which can run to thousands of bytes.
func Package(symbol string) string {
	pkg := symbol[:max(packageEnd(symbol), 0)]
	if strings.Contains(pkg, "%") {
		if plain, err := url.PathUnescape(pkg); err == nil {
			return plain
		}
	}
	return pkg
}

// LocalName returns a symbol without its package, as the compiler's messages
// name it.
func LocalName(symbol string) string {
	symbol = TrimInlineHash(symbol)
	return symbol[packageEnd(symbol)+1:]
}

// ShortName returns a symbol as people write it: "bytes.(*Buffer).Grow", or
// the bare name if it is in the package from.
func ShortName(symbol, from string) string {
	pkg, name := Split(symbol)
	if pkg == from || pkg == "" {
		return name
	}
	return LastElement(pkg) + "." + name
}

// LastElement returns the end of an import path, and passes over a major version.
func LastElement(importPath string) string {
	dir, last := path.Split(importPath)
	if dir != "" && len(last) > 1 && strings.TrimRight(last, "0123456789") == "v" {
		return path.Base(dir)
	}
	return last
}

// LastName returns "M" of "T.M" or "pkg.(*T).M", and "F" of "F".
func LastName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func packageEnd(symbol string) int {
	// A hash can hold a slash.
	for _, end := range []byte("[(#") {
		if i := strings.IndexByte(symbol, end); i >= 0 {
			symbol = symbol[:i]
		}
	}
	start := strings.LastIndexByte(symbol, '/') + 1
	dot := strings.IndexByte(symbol[start:], '.')
	if dot < 0 {
		return -1
	}
	return start + dot
}

// TrimInlineHash removes the "#HASH#" by which Go 1.27 tells apart the copies
// of a closure that inlining makes.
func TrimInlineHash(symbol string) string {
	const size = len("#s4obnG1cEaI=#")
	if !strings.Contains(symbol, "#") { // This is the faster search.
		return symbol
	}
	end := strings.LastIndex(symbol, "=#") + len("=#")
	if end >= size && symbol[end-size] == '#' {
		return symbol[:end-size] + symbol[end:]
	}
	return symbol
}

// StripTypeArgs removes every bracketed list from a name.
func StripTypeArgs(name string) string {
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

// InlinedCallee returns the function of which a message says that a call was inlined.
func InlinedCallee(message string) (name string, ok bool) {
	return strings.CutPrefix(message, "inlining call to ")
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
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(s)
}

// TrimClosure returns the name that is left once the closure suffixes are
// gone: "F.func1.2" and "F-range1" give "F". Type arguments must be stripped.
func TrimClosure(name string) string {
	for {
		stem := strings.TrimRight(name, "0123456789")
		if stem == name {
			return name
		}
		rest, ok := cutAnySuffix(stem, ".func", "-range", ".deferwrap", ".gowrap", ".")
		if !ok {
			return name
		}
		name = rest
	}
}

func cutAnySuffix(s string, suffixes ...string) (string, bool) {
	for _, suffix := range suffixes {
		if rest, ok := strings.CutSuffix(s, suffix); ok {
			return rest, true
		}
	}
	return s, false
}

// IsClosureOf reports whether name, without package or type arguments, is a
// closure written inside the function holder. Go 1.26 puts the whole chain of
// inlined calls in front of a closure that they copied: "F.G.func1.F-range1-range2".
func IsClosureOf(name, holder string) bool {
	rest, ok := strings.CutPrefix(name, holder)
	if !ok || rest == "" || rest[0] != '.' && rest[0] != '-' {
		return false
	}
	for {
		if TrimClosure("_"+rest) == "_" {
			return rest != ""
		}
		if _, rest, ok = strings.Cut(rest, "."+holder); !ok {
			return false
		}
	}
}

// IsClosure reports whether symbol is a closure, a range-over-func body, or the
// wrapper of a defer or go statement.
func IsClosure(symbol string) bool {
	symbol = TrimInlineHash(symbol)
	return TrimClosure(symbol) != symbol
}

// IsRangeBody reports whether a symbol is the body of a range-over-func loop.
func IsRangeBody(symbol string) bool { return hasNumberedSuffix(symbol, "-range") }

// IsDeferWrapper reports whether a symbol is the wrapper of a deferred call.
func IsDeferWrapper(symbol string) bool { return hasNumberedSuffix(symbol, ".deferwrap") }

func hasNumberedSuffix(symbol, suffix string) bool {
	return strings.HasSuffix(strings.TrimRight(TrimInlineHash(symbol), "0123456789"), suffix)
}

// PlainName spells "(*T).M" as "T.M".
func PlainName(name string) string {
	if rest, ok := strings.CutPrefix(name, "(*"); ok {
		return strings.Replace(rest, ")", "", 1)
	}
	return name
}
