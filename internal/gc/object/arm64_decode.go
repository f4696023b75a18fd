package object

import (
	"encoding/binary"

	"github.com/gcgate/gcgate/internal/gc/code"
)

// arm64 needs no library: each instruction is one word, and few of them matter.
type arm64 struct{}

// frame adds the word that saves the link register.
func (arm64) frame(locals int) int {
	if locals <= 0 {
		return 0
	}
	return locals + 8
}

// A relocation starts with an instruction, and can run on into the next.
func (arm64) holds(in instruction, r reloc) bool { return in.pc == r.offset }

func (arm64) decode(text []byte, visit func(instruction)) int {
	const stackPointer, scratch, buffer = 31, 27, 25
	// constants holds the addresses of the words that are data.
	var constants map[int32]bool
	// scratchSlot is the stack slot that the last instruction put in the scratch register, or -1.
	scratchSlot := int64(-1)
	var pc int32
	for ; int(pc)+4 <= len(text); pc += 4 {
		if constants[pc] {
			continue
		}
		word := binary.LittleEndian.Uint32(text[pc:])
		field := func(from, bits int) uint32 { return word >> from & (1<<bits - 1) }
		relative := func(from, bits int) int32 { return pc + 4*(int32(word<<(32-from-bits))>>(32-bits)) }
		in := instruction{pc: pc, end: pc + 4, control: true}
		base, nextScratch := field(5, 5), int64(-1)
		switch {
		case word&0xfc000000 == 0x94000000: // BL
			in.kind = code.Call
		case word&0xfc000000 == 0x14000000: // B
			in.kind, in.target = code.Jump, relative(0, 26)
		case word&0xff000000 == 0x54000000, word&0x7e000000 == 0x34000000: // B.cond, CBZ, CBNZ
			in.kind, in.target = code.Branch, relative(5, 19)
		case word&0x7e000000 == 0x36000000: // TBZ, TBNZ
			in.kind, in.target = code.Branch, relative(5, 14)
		case word&0xfffffc1f == 0xd63f0000: // BLR
			in.kind, in.indirect = code.Call, true
		case word&0xfffffc1f == 0xd61f0000: // BR
			in.kind = code.TableJump
		case word&0xfffffc1f == 0xd65f0000: // RET
			in.kind = code.Return
		case word&0xfe000000 == 0xd6000000: // another branch to a register
			return int(pc)
		default:
			in.control = false
		}
		switch {
		case word&0x3b000000 == 0x18000000: // LDR of a constant among the code
			if constants == nil {
				constants = map[int32]bool{}
			}
			words := int32(1) << field(30, 2)
			if field(26, 1) == 0 { // Of the integer loads, only one takes two words.
				words = 1 + int32(field(30, 1))
			}
			for i := range words {
				constants[relative(5, 19)+4*i] = true
			}
		case word&0xff800000 == 0x91000000 && base == stackPointer && field(0, 5) == scratch: // ADD
			nextScratch = int64(field(10, 12)) << (12 * field(22, 1))
		case word&0xffc00000 == 0x39000000 && base == stackPointer: // STRB
			in.storesByte, in.slot = true, int64(field(10, 12))
		case word&0xffc00000 == 0x39000000 && base == scratch && scratchSlot >= 0:
			in.storesByte, in.slot = true, scratchSlot+int64(field(10, 12))
		case word&0xffc00000 == 0xf9000000, word&0xffc00000 == 0xa9000000: // STR, STP
			in.storesToBuffer = base == buffer
		}
		in.setsFirst = !in.control && field(0, 5) == 0
		in.inFrame = word&0xff800000 == 0x91000000 && base == stackPointer
		scratchSlot = nextScratch
		visit(in)
	}
	return int(pc)
}
