package asm

import (
	"strings"

	"github.com/gcgate/gcgate/internal/gc/code"
)

type amd64 struct{}

func (amd64) isNilCheck(in code.Instruction) bool {
	return in.Mnemonic == "TESTB" && strings.HasPrefix(in.Operands, "AL, (")
}

func (amd64) isDivide(mnemonic string) bool {
	switch strings.TrimPrefix(mnemonic, "I") {
	case "DIVB", "DIVW", "DIVL", "DIVQ":
		return true
	}
	return false
}

func (amd64) width(mnemonic string) int {
	switch mnemonic {
	case "MOVB", "MOVBLZX":
		return 1
	case "MOVW", "MOVWLZX":
		return 2
	case "MOVL", "MOVSS":
		return 4
	case "MOVQ", "MOVSD", "KMOVQ":
		return 8
	case "MOVUPS":
		return 16
	case "VMOVDQU":
		return 32
	case "VMOVDQU64":
		return 64
	}
	return 0
}

func (amd64) isZero(register string) bool { return register == "X15" }

func (m amd64) writes(s *step) []string {
	switch name := s.Mnemonic; {
	case strings.HasPrefix(name, "CMPXCHG"), strings.HasPrefix(name, "MUL"), m.isDivide(name),
		strings.HasPrefix(name, "IMUL") && s.from == s.to, name == "CQO", name == "CDQ", name == "CWD":
		return []string{"AX", "DX", s.to.register}
	case strings.HasPrefix(name, "XCHG") || strings.HasPrefix(name, "XADD"):
		return []string{s.from.register, s.to.register}
	case name == "REP":
		return []string{"CX", "SI", "DI"}
	case strings.HasPrefix(name, "CMP") || strings.HasPrefix(name, "TEST") || s.to.kind != registers:
		return nil
	}
	return []string{s.to.register}
}

func (amd64) addend(s *step) string {
	if s.Mnemonic != "ADDQ" && s.Mnemonic != "INCQ" || s.from.kind != registers && s.from.kind != constant {
		return ""
	}
	return s.to.register
}

// wholeRegister turns the name of the low byte of a register into the register's.
func wholeRegister(name string) string {
	switch name {
	case "AL", "BL", "CL", "DL":
		return name[:1] + "X"
	}
	return strings.TrimSuffix(name, "B")
}

func (amd64) countsDown(s *step) string {
	if s.Mnemonic != "DECL" {
		return ""
	}
	return s.to.register
}

func (amd64) argument(n int) string { return [...]string{"AX", "BX", "CX"}[n] }
