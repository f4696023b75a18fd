package asm

import (
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/code"
)

type arm64 struct{}

// A nil check loads into the assembler's scratch register.
func (arm64) isNilCheck(in code.Instruction) bool {
	return in.Mnemonic == "MOVB" && strings.HasSuffix(in.Operands, "), R27")
}

func (arm64) isDivide(mnemonic string) bool {
	switch strings.TrimSuffix(mnemonic, "W") {
	case "SDIV", "UDIV", "REM", "UREM":
		return true
	}
	return false
}

func (arm64) width(mnemonic string) int {
	switch mnemonic {
	case "MOVB", "MOVBU":
		return 1
	case "MOVH", "MOVHU":
		return 2
	case "MOVW", "MOVWU", "FMOVS", "LDPW", "STPW", "FLDPS", "FSTPS":
		return 4
	case "MOVD", "FMOVD", "LDP", "STP", "FLDPD", "FSTPD":
		return 8
	case "FMOVQ", "FLDPQ", "FSTPQ":
		return 16
	}
	return 0
}

func (arm64) isZero(register string) bool { return register == "ZR" }

func (arm64) writes(s *step) []string {
	if s.to.kind != registers || strings.Contains(s.Mnemonic, "CMP") || strings.HasPrefix(s.Mnemonic, "CMN") || strings.HasPrefix(s.Mnemonic, "TST") {
		return nil
	}
	return []string{s.to.register}
}

func (arm64) addend(s *step) string {
	if s.Mnemonic != "ADD" || s.from.kind != registers && s.from.kind != constant {
		return ""
	}
	_, rest, _ := strings.Cut(s.Operands, ", ")
	second, _, _ := strings.Cut(rest, ", ")
	return second
}

func (arm64) countsDown(s *step) string {
	if s.Mnemonic != "SUB" || s.from != (operand{kind: constant, offset: 1}) {
		return ""
	}
	return s.to.register
}

func (arm64) argument(n int) string { return "R" + strconv.Itoa(n) }
