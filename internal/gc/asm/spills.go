package asm

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/code"
)

// The listing spells a spill as it does any other move to or from a variable on
// the stack. But a spill slot is used for nothing else, while a variable that lives
// in memory has its address taken, is zeroed, is copied or is computed on.

// A frame says which places on the stack belong to variables that live in memory.
type frame map[place]bool

func slotOf(o operand) place { return place{base{name: o.name, area: o.register}, o.offset} }

func readFrame(steps []step, copies []transfer) frame {
	// extent says how many bytes from a slot on are known to be in memory. The listing
	// does not say where a variable ends, so an address counts until another name begins.
	extent := map[place]int64{}
	for i := range steps {
		s := &steps[i]
		for _, o := range []operand{s.from, s.to} {
			if !o.inFrame() {
				continue
			}
			var bytes int64
			switch {
			case o.index != "" || o.kind == address || s.Mnemonic == "LEAQ":
				bytes = math.MaxInt32
			case s.Mnemonic == "STP" && !s.stores():
				bytes = 2 * wordSize
			case !s.loads() && !s.stores():
				bytes = max(int64(s.width), 1)
			}
			extent[slotOf(o)] = max(extent[slotOf(o)], bytes)
		}
	}
	for _, c := range copies {
		for _, p := range []place{c.from, c.to} {
			if bytes, inFrame := extent[p]; inFrame && c.whole {
				extent[p] = max(bytes, c.bytes)
			}
		}
	}
	inMemory := frame{}
	var end place
	for _, slot := range slices.SortedFunc(maps.Keys(extent), func(a, b place) int {
		return cmp.Or(cmp.Compare(a.area, b.area), cmp.Compare(a.offset, b.offset), cmp.Compare(a.name, b.name))
	}) {
		if slot.base != end.base {
			end = slot
		}
		end.offset = max(end.offset, slot.offset+extent[slot])
		inMemory[slot] = slot.offset < end.offset
	}
	return inMemory
}

func (f frame) isSpillSlot(p place) bool {
	inMemory, inFrame := f[p]
	return inFrame && !inMemory
}

func (f frame) isSpill(s *step) bool {
	return s.loads() && f.isSpillSlot(slotOf(s.from)) || s.stores() && f.isSpillSlot(slotOf(s.to))
}

func (f frame) spills(steps []step) (marks []code.Mark) {
	for i := range steps {
		if f.isSpill(&steps[i]) {
			marks = append(marks, code.Mark{Kind: code.Spill, PC: steps[i].PC, Cause: f.cause(steps, i)})
		}
	}
	return marks
}

// cause returns the instruction that a spill makes room for: the call before a
// reload, and otherwise the nearest in its block that does work, if possible a later one.
func (f frame) cause(steps []step, spill int) int32 {
	works := func(i int) bool {
		s := &steps[i]
		return !f.isSpill(s) && (s.width == 0 || s.from.kind == memory || s.to.kind == memory)
	}
	before, after := spill, spill
	for before > 0 && !works(before) && !steps[before].label {
		before--
	}
	for after+1 < len(steps) && !works(after) && !steps[after+1].label {
		after++
	}
	op := steps[before].op
	switch afterCall := op != nil && op.Kind == code.Call; {
	case afterCall && steps[spill].loads(), !works(after) && works(before):
		return steps[before].PC
	}
	for after+1 < len(steps) && !works(after) {
		after++
	}
	return steps[after].PC
}
