package annotate

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// A CopyIndex counts the inlined calls in some packages, by callee.
type CopyIndex map[symbolKey]Copies

// A symbolKey tells apart the symbols of commands, which all start with "main".
type symbolKey struct{ path, symbol string }

func keyOf(from *program.Package, symbol string) symbolKey {
	if home := from.Lookup(sym.Package(symbol)); home != nil {
		return symbolKey{home.Path, sym.LocalName(symbol)}
	}
	return symbolKey{symbol: symbol}
}

// CountCopies counts the inlined calls that have left instructions in units.
func CountCopies(prog *program.Program, units []*program.Unit) CopyIndex {
	index, seen := CopyIndex{}, map[symbolKey]bool{}
	for _, u := range units {
		p := prog.Package(u)
		for _, c := range p.Codes() {
			// Test variants, and the packages that instantiate a generic function, repeat code.
			key := keyOf(p, c.Symbol)
			if seen[key] || c.Wrapper && !sym.IsClosure(c.Symbol) {
				continue
			}
			seen[key] = true
			calls := c.Inlines()
			for i, bytes := range sizes(calls) {
				callee := keyOf(p, calls[i].Callee)
				index[callee] = Copies{index[callee].Places + 1, index[callee].Bytes + bytes}
			}
		}
	}
	return index
}

// Of returns the copies of fn.
func (x CopyIndex) Of(fn *program.Func) Copies { return x[keyOf(fn.Package, fn.Main.Symbol)] }

// Lost returns the names of the functions that have copies in x, and none in after.
func (x CopyIndex) Lost(after CopyIndex) (names []string) {
	for key := range x {
		if after[key].Places == 0 && !sym.IsClosure(key.symbol) {
			names = append(names, sym.StripTypeArgs(key.symbol))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// sizes returns the bytes of each inlined call, with those of its children.
func sizes(calls []program.Inline) []int {
	bytes := make([]int, len(calls))
	// A child comes after its parent, so going backward completes it first.
	for i, call := range slices.Backward(calls) {
		for _, pcs := range call.Ranges {
			bytes[i] += pcs[1] - pcs[0]
		}
		if call.Parent >= 0 {
			bytes[call.Parent] += bytes[i]
		}
	}
	return bytes
}

// trees returns the inline tree of fn and of each of its closures that has one.
func trees(fn *program.Func) (roots []*Node) {
	for _, c := range fn.Codes() {
		calls := c.Inlines()
		if len(calls) == 0 {
			continue
		}
		// Nodes are by their index in calls. A call with no parent has -1 there.
		nodes := map[int]*Node{-1: {Name: c.Name(), Bytes: c.Size}}
		var inSourceOrder []int
		for i, bytes := range sizes(calls) {
			nodes[i] = &Node{Name: fn.Short(calls[i].Callee), At: fileLine(calls[i].Call().Pos), Bytes: bytes}
			inSourceOrder = append(inSourceOrder, i)
		}
		slices.SortStableFunc(inSourceOrder, func(a, b int) int {
			return cmp.Or(calls[a].Call().Line-calls[b].Call().Line, calls[a].Call().Column-calls[b].Call().Column)
		})
		for _, i := range inSourceOrder {
			parent := nodes[calls[i].Parent]
			parent.Children = append(parent.Children, nodes[i])
		}
		roots = append(roots, nodes[-1])
	}
	return roots
}

// fileLine writes a position as "file.go:12", without the folder.
func fileLine(pos source.Pos) string {
	if pos.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", path.Base(pos.File), pos.Line)
}
