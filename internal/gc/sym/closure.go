package sym

// This file reads the names of closures. The compiler names each after the
// function that it is written in, with a numbered suffix:
//
//	F.func1       a function literal
//	F.func1.2     a literal inside that
//	F-range1      the body of a range-over-func loop
//	F.deferwrap1  the wrapper of a deferred call with arguments
//	F.gowrap1     the same for a go statement

import "strings"

// TrimClosure returns the name that is left once the closure suffixes are
// gone: "F.func1.2" and "F-range1" give "F". Type arguments must be stripped.
func TrimClosure(name string) string {
	for {
		stem := trimNumber(name)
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
		_, rest, ok = strings.Cut(rest, "."+holder)
		if !ok {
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
	return strings.HasSuffix(trimNumber(TrimInlineHash(symbol)), suffix)
}

// IsLiteral tells a function literal from the closures that the compiler makes up.
func IsLiteral(symbol string) bool {
	return IsClosure(symbol) && (hasNumberedSuffix(symbol, ".func") || hasNumberedSuffix(symbol, "."))
}

// IsWithin reports whether name is the function holder, or starts as the name of
// one of its closures does. Both are without package and type arguments.
func IsWithin(name, holder string) bool {
	rest, ok := strings.CutPrefix(name, holder)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '-')
}

// PackageLiteralOf reports whether symbol is a function literal at package level, or a closure
// inside one. It returns the name of that literal: "p.init.func2.1" gives "init.func2".
func PackageLiteralOf(symbol string) (literal string, ok bool) {
	_, name := Split(symbol)
	initialiser, rest, found := strings.Cut(name, ".func")
	number := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
	isOwn := IsVarInit(initialiser) && TrimClosure(name) == TrimClosure(initialiser)
	return initialiser + ".func" + number, found && isOwn
}

// TrimClosureGlob is TrimClosure for a glob, in which "F.func*" stands for all the closures of F.
func TrimClosureGlob(glob string) string { return TrimClosure(strings.TrimSuffix(glob, ".func*")) }

// InnermostOfChain returns the names that the last function can have in a chain of inlined
// calls, which Go 1.26 puts in the name of a closure that it copies. Nothing there tells a
// type from a caller, so "F.(*T).M" gives "T.M" and "M".
func InnermostOfChain(chain string) []string {
	parts := strings.Split(strings.NewReplacer("(*", "", ")", "").Replace(chain), ".")
	last := parts[len(parts)-1]
	if len(parts) == 1 {
		return []string{last}
	}
	return []string{parts[len(parts)-2] + "." + last, last}
}
