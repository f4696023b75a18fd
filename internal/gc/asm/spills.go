package asm

import (
	"cmp"
	"maps"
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
	inMemory := frame{}
	for i := range steps {
		s := &steps[i]
		for _, o := range []operand{s.from, s.to} {
			if o.inFrame() {
				inMemory[slotOf(o)] = inMemory[slotOf(o)] || o.index != "" || !s.loads() && !s.stores()
			}
		}
	}
	for _, c := range copies {
		for _, p := range []place{c.from, c.to} {
			if _, inFrame := inMemory[p]; inFrame && c.whole {
				inMemory[p] = true
			}
		}
	}
	// The listing does not say where a variable ends, and several can share a name.
	// It is taken to go on upwards until another name begins.
	slots := slices.SortedFunc(maps.Keys(inMemory), func(a, b place) int {
		return cmp.Or(cmp.Compare(a.area, b.area), cmp.Compare(a.offset, b.offset), cmp.Compare(a.name, b.name))
	})
	for i := 1; i < len(slots); i++ {
		if below := slots[i-1]; below.base == slots[i].base && inMemory[below] {
			inMemory[slots[i]] = true
		}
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
