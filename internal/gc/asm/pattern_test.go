package asm

import (
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/tables"
)

func compile(t *testing.T, text string) *Pattern {
	t.Helper()
	p, err := Compile(text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestMatch(t *testing.T) {
	in := code.Instruction{Mnemonic: "CMOVQNE", Operands: "BX, CX"}
	for text, want := range map[string]bool{
		"CMOV": true, "MOV": false, "ADD|MOV": false, "ADD|CMOV": true, "^CMOV": true, "(?i)cmov": true, "cmov": false, "CX": false,
		"CMOVQNE BX": true, `CMOVQNE\tBX`: true, `CMOVQNE\s+BX, CX$`: true, "CMOVQNE$": false, `\QCMOV`: true, ".*CX": true,
		"": false, "DIV|": false, "|CMOV": true, ".*": true,
	} {
		if got := compile(t, text).Match(in); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestCanMatch(t *testing.T) {
	for _, c := range []struct {
		text         string
		amd64, arm64 bool
	}{
		{"I?DIV", true, false}, {"[SU]DIV", false, true}, {"DIVQ|UDIV", true, true}, {"CMOV", true, false}, {"CSEL", false, true},
		{"cmov", false, false}, {"(?i)cmov", true, false}, {"CMVO", false, false}, {"DIVQQ", false, false}, {"DIV ", false, false},
		{`DIV\b`, false, false}, {`DIVQ\b`, true, false}, {"RET$", true, true}, {`CALL runtime\.`, true, true}, {`CALL\truntime`, true, true},
		{`MOVD\.P`, false, true}, {".*AX", true, true}, {" MOV", false, false}, {"PCDATA", false, false},
		{"", false, false}, {"CMOV|", true, false},
	} {
		if p := compile(t, c.text); p.CanMatch("amd64") != c.amd64 || p.CanMatch("arm64") != c.arm64 {
			t.Errorf("%s: got %v and %v", c.text, p.CanMatch("amd64"), p.CanMatch("arm64"))
		}
	}
	for _, goarch := range []string{"386", "arm", "loong64", "mips", "mipsle", "mips64", "mips64le", "ppc64", "ppc64le", "riscv64", "s390x", "wasm"} {
		if tables.Mnemonics(goarch) == nil || compile(t, "CSELX").CanMatch(goarch) || !compile(t, "CALL").CanMatch(goarch) {
			t.Errorf("%s has no fitting table", goarch)
		}
	}
}

func TestMisspelling(t *testing.T) {
	for text, want := range map[string]bool{
		"DIVQ RCX": true, `DIVQ\s+ECX`: true, "MOVQ AX,BX": true, "DIVQ %rax": true, `ANDL \$0xff`: true, `MOVQ 8\(RSP\)`: true, "DIVQ (R16|R0)": true,
		"DIVQ": false, "DIVQ CX": false, "DIVQ R": false, `ROLQ \$7,`: false, `MOVQ AX, 8\(R10\)\(DI\*8\)`: false, "MOVUPS X15,": false,
		"DIVQ (RCX|CX)": false, ".*RCX": false, `MOVQ Team/m\.V`: false, `MOVQ AX, m\.T\[A,B\]`: false, "(?i)divq cx": false, "XCHG. .*\\(": false,
		"MOVQ A., BX": false, "SETEQ SIB": false, "DIVQ CX|UDIV R20": false,
	} {
		if why := compile(t, text).Misspelling("amd64"); (why != "") != want {
			t.Errorf("%s: got %q", text, why)
		}
	}
}

func TestCallees(t *testing.T) {
	for text, want := range map[string]string{
		`CALL runtime\.(newobject|grow)`: "runtime.newobject* runtime.grow*", `^CALL\truntime.grow.*`: "runtime.grow*",
		`CALL\s+bytes\.\(\*Buffer\)\.Grow\(SB\)`: "bytes.Buffer.Grow*", `CALL m\.F\.func1|CALL m\.G\[`: "m.F* m.G*",
		"CALL": "", "CALL AX": "", "CALL .*grow": "", "(?i)call RUNTIME": "", "LEAQ runtime.x": "",
	} {
		if got := strings.Join(compile(t, text).Callees(), " "); got != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
}
