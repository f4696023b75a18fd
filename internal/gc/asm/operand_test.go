package asm

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestOperands(t *testing.T) {
	ax := operand{kind: registers, register: "AX"}
	for text, want := range map[string][2]operand{
		"":                                   {{kind: registers}, {kind: registers}},
		"$-8, AX":                            {{kind: constant, offset: -8}, ax},
		"-8(DX)(CX*8), AX":                   {{kind: memory, register: "DX", index: "CX*8", offset: -8}, ax},
		"AX, a-b/c.~r0+16(SP)":               {ax, {kind: memory, register: "SP", name: "a-b/c.~r0", offset: 16}},
		"AX, m..autotmp_3(SP)(BX*1)":         {ax, {kind: memory, register: "SP", index: "BX*1", name: "m..autotmp_3"}},
		"(R2, R3), m.x-40(SP)":               {{kind: registers, register: "R2", second: "R3"}, {kind: memory, register: "SP", name: "m.x", offset: -40}},
		"$type:func(int, m.T) (int)(SB), AX": {{kind: address, register: "SB", name: "type:func(int, m.T) (int)"}, ax},
		`go:string."(, (SP)"(SB), AX`:        {{kind: memory, register: "SB", name: `go:string."(, (SP)"`}, ax},
	} {
		if first, last := parseOperands(text); first != want[0] || last != want[1] {
			t.Errorf("%s: got %+v and %+v", text, first, last)
		}
	}
}

func TestOperandsNeverPanic(*testing.T) {
	parts, random := []string{"(", ")", ",", " ", "$", "(SB)", "(SP)", ".", "-", "+", "8", "AX", "[", "]"}, rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var text strings.Builder
		for range random.IntN(8) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		parseOperands(text.String())
	}
}
