package asm

// This file finds slips in the operands of a pattern, as far as that can be done. An operand
// can hold any symbol, so after a wildcard any text may match, and nothing tells a wrong
// register or constant from the one that was meant. That leaves the text before the first
// wildcard: it can be spelt as the compiler never does, or call a function that does not exist.

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Callees returns a glob for each function that p names as the operand of a call:
// `CALL runtime\.(newobject|grow)` gives "runtime.newobject*" and "runtime.grow*".
func (p *Pattern) Callees() (globs []string) {
	for _, start := range p.literalStarts() {
		symbol, isCall := strings.CutPrefix(start, "CALL ")
		if isCall && symbol != "" && unicode.IsLower(rune(symbol[0])) {
			name := strings.NewReplacer("(*", "", ").", ".").Replace(symbol)
			globs = append(globs, afterName().Split(name, 2)[0]+"*")
		}
	}
	return slices.Compact(globs)
}

// afterName matches the parts of a symbol that are in no declaration.
var afterName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[^\pL\pN_./-]|[.-](func|range|fm|deferwrap|gowrap|init|map\.|\d)`)
})

// Misspelling says why p can match no operands of a target, or returns "".
func (p *Pattern) Misspelling(goarch string) (why string) {
	for _, start := range p.literalStarts() {
		_, operands, _ := strings.Cut(start, " ")
		why = misspelling(operands, goarch)
		if why == "" {
			break
		}
	}
	return why
}

// misspelling says why no operands of a target start with text, or returns "".
func misspelling(text, goarch string) string {
	if strings.Contains(text, "$0x") {
		return "constants are in decimal"
	}
	// From here on the text may be part of a symbol.
	if i := strings.IndexFunc(text, func(c rune) bool { return unicode.IsLower(c) || c == '.' || c == '/' }); i >= 0 {
		text = strings.TrimRightFunc(text[:i], isWordPart)
	}
	if strings.Contains(text, "%") {
		return "registers have no %"
	}
	if goarch != "amd64" {
		return ""
	}
	if strings.Contains(strings.ReplaceAll(strings.TrimSuffix(text, ","), ", ", ""), ",") {
		return "a space follows each comma"
	}
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return !isWordPart(c) }) {
		if !unicode.IsDigit(rune(word[0])) && !amd64Register().MatchString(word) {
			return word + " is no register"
		}
	}
	return ""
}

func isWordPart(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) || c == '_' }

// amd64Register matches the start of the name of a register that the compiler uses.
var amd64Register = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([ABCD][XLH]?|[SD]IB?|[SB]PB?|SB?|[FG][PS]?|PC?|T|TLS?|R((1[0-5]?|[89])B?)?|[XYZK]([12]?\d|3[01])?)$`)
})

// literalStarts returns, for each alternative of p, the text up to its first wildcard.
// White space counts as one space, and a lone "." as a dot, which is what people mean by it.
func (p *Pattern) literalStarts() (texts []string) {
	for _, s := range extend([]literalStart{{}}, p.tree) {
		texts = append(texts, s.text)
	}
	return texts
}

type literalStart struct {
	text string
	// ended says that a wildcard follows.
	ended bool
}

// extend returns each way in which re can continue the starts.
func extend(starts []literalStart, re *syntax.Regexp) (longer []literalStart) {
	const most = 256 // Each group of alternatives multiplies them.
	switch {
	case re.Op == syntax.OpConcat || re.Op == syntax.OpCapture:
		for _, part := range re.Sub {
			starts = extend(starts, part)
		}
		return starts
	case re.Op == syntax.OpAlternate && len(starts) < most:
		for _, part := range re.Sub {
			longer = append(longer, extend(starts, part)...)
		}
		return longer
	}
	text, ok := literalText(re)
	for _, s := range starts {
		s.ended = s.ended || !ok
		if !s.ended {
			s.text += text
		}
		longer = append(longer, s)
	}
	return longer
}

// literalText returns the one text that re stands for, if there is one.
func literalText(re *syntax.Regexp) (text string, ok bool) {
	switch re.Op {
	case syntax.OpLiteral:
		return strings.ReplaceAll(string(re.Rune), "\t", " "), re.Flags&syntax.FoldCase == 0
	case syntax.OpAnyCharNotNL:
		return ".", true
	case syntax.OpEmptyMatch, syntax.OpBeginText:
		return "", true
	case syntax.OpCharClass:
		return " ", len(re.Rune) > 0 && re.Rune[len(re.Rune)-1] == ' '
	case syntax.OpPlus, syntax.OpStar:
		text, ok = literalText(re.Sub[0])
		return text, ok && text == " "
	default:
		return "", false
	}
}
