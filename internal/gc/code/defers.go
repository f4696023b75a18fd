package code

import "sort"

// MarkDeferred sets Op.Deferred. A function that runs its defers itself keeps a
// bit for each, and stores are the instructions that write those bits. A defer
// statement sets a bit; a return clears it, and makes the call on the same line.
func (f *Func) MarkDeferred(stores []int32) {
	for _, pc := range stores {
		i := sort.Search(len(f.Ops), func(i int) bool { return f.Ops[i].PC > pc })
		if i < len(f.Ops) && f.Ops[i].Kind == Call && f.outerLine(pc) == f.outerLine(f.Ops[i].PC) && f.canBeDeferred(f.Ops[i]) {
			f.Ops[i].Deferred = true
		}
	}
}

// canBeDeferred rules out a direct call of a function that was never stored.
func (f *Func) canBeDeferred(op Op) bool {
	for _, ref := range f.Refs {
		if ref.Symbol == op.Callee {
			return true
		}
	}
	return op.Callee == ""
}

// outerLine returns the line of the function's own source that pc belongs to.
func (f *Func) outerLine(pc int32) int32 {
	span := f.SpanAt(pc)
	line := span.Line
	for node := int(span.Inline); node >= 0; node = f.Tree[node].Parent {
		line = f.Tree[node].Line
	}
	return line
}
