package object

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A Symbol is a function, as far as it can be read on any target without a
// table of the release.
type Symbol struct {
	file  *file
	index int
}

// Symbols returns the Go functions of the archive, or false if it cannot be read.
func (a *Archive) Symbols() ([]Symbol, bool) {
	f := a.object()
	if f == nil {
		return nil, false
	}
	symbols := make([]Symbol, len(f.funcs()))
	for i, index := range f.funcs() {
		symbols[i] = Symbol{f, index}
	}
	return symbols, !f.damaged.Load()
}

// Name returns the name, which the copies of a closure and an ABI wrapper share.
func (s Symbol) Name() string { return string(s.file.name(s.index)) }

// Size returns the range of the function's addresses.
func (s Symbol) Size() int { return s.file.size(s.index) }

// Bytes returns the length of the code. It differs from Size on wasm, whose
// addresses count the points at which a function can be resumed.
func (s Symbol) Bytes() int { return len(s.file.contents(s.index)) }

// ABIWrapper reports whether the function only adapts one calling convention to the other.
func (s Symbol) ABIWrapper() bool { return s.file.isABIWrapper(s.index) }

// The oldest relocation types of calls, whose numbers no release has changed.
const relocCall, relocCallIndirect = 7, 10

func (r reloc) isCall() bool { return relocCall <= r.kind && r.kind <= relocCallIndirect }

// Calls counts the call relocations of the oldest types, but for those of thunks.
// Targets with other types count fewer calls than they make.
func (s Symbol) Calls() (n int) {
	for r := range s.file.relocs(s.index) {
		if r.isCall() && !sym.IsPCThunk(view(s.file.spelt(r.target))) {
			n++
		}
	}
	return n
}

// funcInfo is the description of a function, as in cmd/internal/goobj.FuncInfo.
type funcInfo []byte

func (s Symbol) info() funcInfo { return s.file.auxContents(s.index, auxFuncInfo, 0) }

func (b funcInfo) locals() int      { return int(int32(uint32At(b, 4))) }
func (b funcInfo) funcID() int      { return int(uint32At(b, 8) & 0xff) }
func (b funcInfo) startLine() int32 { return int32(uint32At(b, 12)) }

// An inlineNode is a row of the inline tree.
type inlineNode struct {
	parent, file, line int32
	callee             ref
}

func (b funcInfo) tree() iter.Seq[inlineNode] {
	const files, nodeSize = 16, 24
	return func(yield func(inlineNode) bool) {
		start := min(files+4+4*uint64(uint32At(b, files))+4, uint64(len(b)))
		for b = b[start:]; len(b) >= nodeSize; b = b[nodeSize:] {
			if !yield(inlineNode{int32(uint32At(b, 0)), int32(uint32At(b, 4)), int32(uint32At(b, 8)), readRef(b[12:])}) {
				return
			}
		}
	}
}

// Tree returns the inline tree, without the names of its functions.
func (s Symbol) Tree() (tree []code.Inline) {
	for node := range s.info().tree() {
		if node.parent < -1 || int(node.parent) >= len(tree) {
			s.file.damaged.Store(true)
			node.parent = -1
		}
		tree = append(tree, code.Inline{Parent: int(node.parent), File: s.file.fileName(node.file), Line: node.line})
	}
	return tree
}

// A pcTable steps through the runs of instructions that share a value.
type pcTable struct {
	data []byte
	// end counts in units of the shortest instruction.
	end, value int32
}

func (s Symbol) table(kind byte) pcTable {
	t := pcTable{data: s.file.auxContents(s.index, kind, 0), value: -1}
	t.next()
	return t
}

// next moves to the following run. After the last, end is past every address.
func (t *pcTable) next() {
	delta, n := binary.Varint(t.data)
	length, m := binary.Uvarint(t.data[max(n, 0):])
	if n <= 0 || m <= 0 || length > uint64(math.MaxInt32-t.end) {
		t.end = math.MaxInt32
		return
	}
	t.data = t.data[n+m:]
	t.end += int32(length)
	t.value += int32(delta)
}

// File returns the file in which the function starts.
func (s Symbol) File() string {
	index := s.table(auxPCInline).value
	if index < 0 {
		return s.file.fileName(s.table(auxPCFile).value)
	}
	// The first instruction is of an inlined call.
	tree := s.Tree()
	if int(index) >= len(tree) {
		return ""
	}
	node := tree[index]
	for node.Parent >= 0 {
		node = tree[node.Parent]
	}
	return node.File
}

// Spans merges the tables of files, lines and inlined calls.
func (s Symbol) Spans(tree []code.Inline) (spans []code.Span) {
	tables := [...]pcTable{s.table(auxPCFile), s.table(auxPCLine), s.table(auxPCInline)}
	var pc int32
	for {
		end := min(tables[0].end, tables[1].end, tables[2].end)
		if end == math.MaxInt32 {
			break
		}
		span := code.Span{PC: pc, File: s.file.fileName(tables[0].value), Line: max(tables[1].value, 0), Inline: tables[2].value}
		if span.Inline < -1 || int(span.Inline) >= len(tree) {
			s.file.damaged.Store(true)
			span.Inline = -1
		}
		if end > pc {
			spans = append(spans, span)
			pc = end
		}
		for i := range tables {
			if tables[i].end == end {
				tables[i].next()
			}
		}
	}
	for i := range spans {
		spans[i].PC *= int32(s.Size()) / pc
	}
	s.dropInheritedLines(spans, tree)
	return spans
}

// dropInheritedLines mends the spans of instructions that have no position. The
// tables give those to the function itself, on the line of the instruction before,
// even if that is a line of an inlined callee. They get the line of the call.
func (s Symbol) dropInheritedLines(spans []code.Span, tree []code.Inline) {
	repeats := func(i int) bool {
		return i > 0 && spans[i-1].Inline >= 0 && spans[i].Line == spans[i-1].Line && spans[i].File == spans[i-1].File
	}
	// A closure, or the function inlined into itself, does share its lines.
	isOwn := func(i int) bool {
		for j, other := range spans {
			if other.Inline < 0 && other.Line == spans[i].Line && other.File == spans[i].File && !repeats(j) {
				return true
			}
		}
		for r := range s.file.relocs(s.index) {
			if r.isCall() && spans[i].PC <= r.offset && (i+1 == len(spans) || r.offset < spans[i+1].PC) {
				return true
			}
		}
		return false
	}
	for i := range spans {
		if spans[i].Inline < 0 && repeats(i) && !isOwn(i) {
			for node := int(spans[i-1].Inline); node >= 0; node = tree[node].Parent {
				spans[i].File, spans[i].Line = tree[node].File, tree[node].Line
			}
		}
	}
}

// SetTargets fills in the Targets of the function's table jumps. Each follows
// the instruction that takes the address of its table.
func (s Symbol) SetTargets(ops []code.Op) {
	if !slices.ContainsFunc(ops, func(op code.Op) bool { return op.Kind == code.TableJump }) {
		return
	}
	for r := range s.file.relocs(s.index) {
		next := sort.Search(len(ops), func(i int) bool { return ops[i].PC > r.offset })
		if r.size > 0 && next < len(ops) && ops[next].Kind == code.TableJump {
			if targets := s.jumpTable(r.target); targets != nil {
				ops[next].Targets = targets
			}
		}
	}
}

// jumpTable returns the distinct addresses in a table of the function's own.
func (s Symbol) jumpTable(table ref) (targets []int32) {
	symbol, ok := s.file.local(table)
	if !ok || !sym.IsJumpTable(view(s.file.name(symbol))) {
		return nil
	}
	for r := range s.file.relocs(symbol) {
		if target, ok := s.file.local(r.target); !ok || target != s.index {
			return nil
		}
		targets = append(targets, int32(r.add))
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// TypeSize returns the size of a type that s refers to, or 0 if only another package describes it.
func (s Symbol) TypeSize(symbol string) int {
	for r := range s.file.relocs(s.index) {
		if t, ok := s.file.local(r.target); ok && string(s.file.name(t)) == symbol && len(s.file.contents(t)) > 0 {
			return int(uint32At(s.file.contents(t), 0))
		}
	}
	return 0
}

// Held returns the functions that s gets hold of through the address of a symbol.
func (s Symbol) Held(data string) []string {
	for r := range s.file.relocs(s.index) {
		if string(bytes.TrimPrefix(s.file.spelt(r.target), []byte(sym.TOCPrefix))) == data {
			return s.file.addressed(r.target)
		}
	}
	return nil
}

// Closures yields the closures that s calls or gets hold of.
func (s Symbol) Closures(yield func(symbol string) bool) {
	for r := range s.file.relocs(s.index) {
		if r.size == 0 {
			continue
		}
		for _, name := range s.file.addressed(r.target) {
			if sym.IsClosure(name) && name != s.file.funcName(s.index) && !yield(name) {
				return
			}
		}
	}
}

// addressed returns the functions that code gets hold of through the address of
// a symbol. A variable of the program is not followed: its contents can change.
func (f *file) addressed(r ref) (funcs []string) {
	for todo, seen := []ref{r}, map[ref]bool(nil); len(todo) > 0; todo = todo[1:] {
		symbol, local := f.local(todo[0])
		name := f.spelt(todo[0])
		var found string
		switch value := bytes.HasSuffix(name, []byte(sym.ValueSuffix)); {
		case local && f.isFunc(symbol):
			found = f.funcName(symbol)
		case value && local && f.holdsCopy(symbol), local && (sym.IsStaticData(view(name)) || bytes.HasPrefix(name, []byte(sym.TOCPrefix))):
			if seen == nil {
				seen = map[ref]bool{r: true}
			}
			for inner := range f.relocs(symbol) {
				if !seen[inner.target] {
					todo = append(todo, inner.target)
					seen[inner.target] = true
				}
			}
		case value || sym.IsMethodValue(view(name)):
			found = string(bytes.TrimSuffix(name, []byte(sym.ValueSuffix)))
		}
		if found != "" && !slices.Contains(funcs, found) {
			funcs = append(funcs, found)
		}
	}
	return funcs
}

// holdsCopy reports whether the name of a func value may not tell which function it holds.
func (f *file) holdsCopy(value int) bool {
	for r := range f.relocs(value) {
		return r.target.pkg == packageHashed
	}
	return false
}
