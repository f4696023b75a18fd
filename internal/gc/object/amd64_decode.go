package object

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/gcgate/gcgate/internal/gc/code"
)

type amd64 struct{}

func (amd64) frame(locals int) int { return max(locals, 0) }

func (amd64) decode(text []byte, visit func(instruction)) int {
	pc := 0
	for pc < len(text) {
		inst, err := x86asm.Decode(text[pc:], 64)
		if err != nil || inst.Op == 0 {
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
