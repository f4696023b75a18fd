package objfile

import (
	"encoding/binary"
	"sort"
)

// A Func is a function of the object file.
type Func struct {
	Name string
	Size int

	file   *File
	symbol int
}

// Funcs returns the functions that the object defines.
func (f *File) Funcs() []Func {
	var funcs []Func
	for symbol := range f.definitions() {
		if f.isFunc(symbol) {
			funcs = append(funcs, Func{string(f.name(symbol)), f.size(symbol), f, symbol})
		}
	}
	return funcs
}

// Calls counts the call relocations of the four oldest types, whose numbers no
// release has changed. Targets with other types count fewer calls than they make.
func (fn Func) Calls() (n int) {
	const firstCallType, lastCallType = 7, 10 // R_CALL to R_CALLIND
	for rest := fn.relocs(); len(rest) >= relocSize; rest = rest[relocSize:] {
		if t := binary.LittleEndian.Uint16(rest[5:]); firstCallType <= t && t <= lastCallType {
			n++
		}
	}
	return n
}

// Bytes returns the length of the code. It differs from Size on wasm, whose
// addresses count the points at which a function can be resumed.
func (fn Func) Bytes() int { return len(fn.file.entries(blockDataIndex, blockData, 1, fn.symbol)) }

func (fn Func) relocs() []byte {
	return fn.file.entries(blockRelocIndex, blockRelocs, relocSize, fn.symbol)
}

// Lines maps a function's instructions to their innermost source positions,
// which the listing does not show.
type Lines struct {
	file         *File
	files, lines []run
}

type run struct{ end, value int }

// Lines decodes the function's line table.
func (fn Func) Lines() Lines {
	return Lines{fn.file, fn.table(auxPCFile), fn.table(auxPCLine)}
}

func (fn Func) table(kind byte) []run {
	data, _ := fn.file.aux(fn.symbol, kind)
	var runs []run
	pc, value := 0, -1
	for len(data) > 0 {
		delta, n := binary.Varint(data)
		if n <= 0 || delta == 0 && runs != nil {
			break
		}
		length, m := binary.Uvarint(data[n:])
		if m <= 0 {
			break
		}
		data = data[n+m:]
		pc, value = pc+int(length), value+int(delta)
		runs = append(runs, run{pc, value})
	}
	// Lengths are in units of the shortest instruction, and add up to the size.
	if pc > 0 {
		unit := fn.Size / pc
		for i := range runs {
			runs[i].end *= unit
		}
	}
	return runs
}

// At returns the innermost position of the instruction at pc.
func (l Lines) At(pc int) (file string, line int, ok bool) {
	index, line := valueAt(l.files, pc), valueAt(l.lines, pc)
	if index < 0 || line < 0 || index >= len(l.file.block(blockFiles))/8 {
		return "", 0, false
	}
	return string(l.file.text(l.file.offsets[blockFiles] + 8*index)), line, true
}

func valueAt(runs []run, pc int) int {
	if i := sort.Search(len(runs), func(i int) bool { return runs[i].end > pc }); i < len(runs) {
		return runs[i].value
	}
	return -1
}
