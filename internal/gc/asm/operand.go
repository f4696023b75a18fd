package asm

import (
	"strconv"
	"strings"
)

type operandKind uint8

const (
	_ operandKind = iota
	// registers is "AX", or the pair "(R0, R1)".
	registers
	// constant is "$8".
	constant
	// memory is "8(AX)", "(AX)(CX*8)", "pkg.x+8(SP)" or "pkg.V(SB)".
	memory
	// address is memory with "$" in front, or "pkg.V@GOT(SB)".
	address
)

type operand struct {
	kind operandKind
	// register is the base of an address.
	register, second string
	// index is "CX*8" or "R1<<3", and name that of a variable or a symbol.
	index, name string
	// offset is also the value of a constant.
	offset int64
}

// inFrame reports whether o is in a variable on the stack. The arguments of a
// call, and the registers that are saved while the stack grows, have no name.
func (o operand) inFrame() bool { return o.name != "" && (o.register == "SP" || o.register == "FP") }

// parseOperands returns the first and the last operand.
func parseOperands(text string) (first, last operand) {
	// Names can hold anything, but an instruction has at most one, and an operand
	// with a name ends in a pseudo-register.
	start, end := 0, 0
	if dot := strings.IndexAny(text, ".:~"); dot >= 0 {
		start, end = dot, max(dot, strings.LastIndex(text, "(SB)"), strings.LastIndex(text, "(SP)"), strings.LastIndex(text, "(FP)"))
	}
	firstEnd, lastStart, depth := len(text), 0, 0
	for i := 0; i < len(text); i++ {
		if i == start {
			i = end
		}
		switch text[i] {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		case ',':
			if depth == 0 {
				firstEnd, lastStart = min(firstEnd, i), min(i+len(", "), len(text))
			}
		}
	}
	return parseOperand(text[:firstEnd]), parseOperand(text[lastStart:])
}

func parseOperand(text string) operand {
	text, immediate := strings.CutPrefix(text, "$")
	// Code for dynamic linking loads the address of a symbol from a table.
	if symbol, ok := strings.CutSuffix(text, "@GOT(SB)"); ok {
		text, immediate = symbol+"(SB)", true
	}
	rest, inner, bracketed := cutBrackets(text)
	if !bracketed {
		if immediate {
			if n, err := strconv.ParseInt(text, 10, 64); err == nil {
				return operand{kind: constant, offset: n}
			}
			return operand{}
		}
		return operand{kind: registers, register: wholeRegister(text)}
	}
	if a, b, pair := strings.Cut(inner, ", "); pair {
		return operand{kind: registers, register: a, second: b}
	}
	o := operand{kind: memory, register: inner}
	if immediate {
		o.kind = address
	}
	if before, base, indexed := cutBrackets(rest); indexed && inner != "SB" && inner != "SP" && inner != "FP" {
		rest, o.register, o.index = before, base, inner
	}
	number := max(strings.LastIndexAny(rest, "+-"), 0)
	if n, err := strconv.ParseInt("0"+strings.TrimLeft(rest[number:], "+-"), 10, 64); err == nil {
		o.offset = n
		if strings.HasPrefix(rest[number:], "-") {
			o.offset = -n
		}
		rest = rest[:number]
	}
	o.name = rest
	return o
}

// cutBrackets splits "before(inner)".
func cutBrackets(text string) (before, inner string, ok bool) {
	open := strings.LastIndexByte(text, '(')
	if open < 0 || !strings.HasSuffix(text, ")") {
		return text, "", false
	}
	return text[:open], text[open+1 : len(text)-1], true
}
