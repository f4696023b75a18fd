package object

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/gcgate/gcgate/internal/gc/code"
)

type amd64 struct{}

func (amd64) frame(locals int) int { return max(locals, 0) }

// A relocation fills in an operand, which comes after the opcode.
func (amd64) holds(in instruction, r reloc) bool {
	return in.pc < r.offset && r.offset+int32(r.size) <= in.end
}

func (amd64) decode(text []byte, visit func(instruction)) int {
	pc := 0
	for pc < len(text) {
		inst, err := decodeX86(text[pc:])
		// The assembler and x86asm disagree on the length of UD1, which the compiler never emits.
		if err != nil || inst.Op == 0 || inst.Op == x86asm.UD1 {
			break
		}
		in := instruction{pc: int32(pc), end: int32(pc + inst.Len), control: true}
		offset, relative := inst.Args[0].(x86asm.Rel)
		in.target, in.indirect = in.end+int32(offset), !relative
		switch {
		case inst.Op == x86asm.CALL:
			in.kind = code.Call
		case inst.Op == x86asm.RET:
			in.kind = code.Return
		case inst.Op == x86asm.JMP && relative:
			in.kind = code.Jump
		case inst.Op == x86asm.JMP:
			in.kind = code.TableJump
		case relative:
			in.kind = code.Branch
		default:
			to, _ := inst.Args[0].(x86asm.Mem)
			in.control, in.slot = false, to.Disp
			in.storesByte = inst.Op == x86asm.MOV && inst.MemBytes == 1 && to.Base == x86asm.RSP && to.Index == 0
			from, _ := inst.Args[1].(x86asm.Mem)
			in.setsFirst = inst.Args[0] == x86asm.RAX || inst.Args[0] == x86asm.EAX
			in.inFrame = inst.Op == x86asm.LEA && from.Base == x86asm.RSP
			in.storesToBuffer = inst.Op == x86asm.MOV && inst.MemBytes == 8 && to.Base == x86asm.R11 && to.Index == 0
		}
		visit(in)
		pc += inst.Len
	}
	return pc
}

// decodeX86 decodes the instruction that text starts with.
//
// x86asm takes every instruction with a VEX prefix to have a ModRM byte. VZEROUPPER and
// VZEROALL, which share their opcode, have none, so it would swallow what follows them.
func decodeX86(text []byte) (x86asm.Inst, error) {
	const vex2, vex3, map0F, vzero = 0xc5, 0xc4, 1, 0x77
	switch {
	case len(text) >= 3 && text[0] == vex2 && text[2] == vzero:
		return x86asm.Inst{Op: x86asm.VZEROUPPER, Len: 3}, nil
	case len(text) >= 4 && text[0] == vex3 && text[1]&0x1f == map0F && text[3] == vzero:
		return x86asm.Inst{Op: x86asm.VZEROUPPER, Len: 4}, nil
	}
	return x86asm.Decode(text, 64)
}
