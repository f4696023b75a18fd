package code

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

// MarkBarriers adds the Marks of kind Barrier. stores are the instructions that
// go through the register in which a write barrier returns its buffer.
func (f *Func) MarkBarriers(stores []int32) {
	before := len(f.Marks)
	for i, op := range f.Ops {
		if sym.HidesBarrier(op.Callee) {
			f.Marks = append(f.Marks, Mark{Kind: Barrier, PC: op.PC, Cause: op.PC})
		}
		// The name says how many pointers the code then puts in the buffer.
		count, ok := strings.CutPrefix(op.Callee, "runtime.gcWriteBarrier")
		if !ok {
			continue
		}
		entries, _ := strconv.Atoi(count)
		lines := []Span{f.LineAt(op.PC)}
		first, _ := slices.BinarySearch(stores, op.PC)
		for _, pc := range stores[first:min(first+entries, len(stores))] {
			if line := f.LineAt(pc); (i+1 == len(f.Ops) || pc < f.Ops[i+1].PC) && !slices.Contains(lines, line) {
				f.Marks = append(f.Marks, Mark{Kind: Barrier, PC: pc, Cause: pc})
				lines = append(lines, line)
			}
		}
	}
	if len(f.Marks) > before {
		slices.SortStableFunc(f.Marks, func(a, b Mark) int { return cmp.Compare(a.PC, b.PC) })
	}
}
