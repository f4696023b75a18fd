package object

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gcgate/gcgate/internal/gc/tables"
)

// This file reads the layout that all releases with this magic number share.

const magic = "\x00go120ld"

// The blocks of an object file, in order.
const (
	blockPackages = iota + 1
	blockFiles
	blockSymbols
	blockShortHashedDefs
	blockHashedDefs
	blockNonPackageDefs
	blockNonPackageRefs
	blockRefFlags
	_ // short hashes
	_ // hashes
	blockRelocIndex
	blockAuxIndex
	blockDataIndex
	blockRelocs
	blockAux
	blockData
	blockRefNames
	blockEnd
)

// Package indexes with a meaning of their own.
const (
	packageNone = 1<<31 - 1 - iota
	packageShortHashed
	packageHashed
	packageBuiltin
	packageSelf
)

// The sizes of records.
const (
	textSize    = 8
	symbolSize  = 21
	relocSize   = 23
	auxSize     = 9
	refNameSize = 16
)

// The kinds of auxiliary symbol.
const (
	auxFuncInfo = 1
	auxFuncData = 2
	auxPCFile   = 8
	auxPCLine   = 9
	auxPCInline = 10
)

// A file is a parsed object. Its symbols are numbered in one run: the
// definitions, then the references by name.
type file struct {
	data           []byte
	offsets        [blockEnd + 1]int
	abiWrapperFlag byte
	// damaged is set by a read that is out of range, which yields zeros.
	damaged atomic.Bool

	funcs     func() []int
	fileNames func() []string
	// refNames holds where the names of other packages' symbols are.
	refNames func() map[ref]int
	// copies holds the names that tell apart the copies of a closure.
	copies func() map[int]string
}

// parse returns nil if the member is in an unknown format.
func parse(member []byte, version string) *file {
	_, data, _ := bytes.Cut(member, []byte("\n!\n"))
	if !bytes.HasPrefix(data, []byte(magic)) {
		return nil
	}
	f := &file{data: data, abiWrapperFlag: 1 << slices.Index(tables.Nearest(version).SymbolFlags, "SymFlagABIWrapper")}
	const fingerprintAndFlags = 8 + 4
	for i := range f.offsets {
		f.offsets[i] = f.uint32(len(magic) + fingerprintAndFlags + 4*i)
		if f.offsets[i] < 0 || f.offsets[i] > len(data) || i > 0 && f.offsets[i] < f.offsets[i-1] {
			return nil
		}
	}
	// The indexes have one entry per definition and one more, so a changed
	// symbol size shows here.
	if f.damaged.Load() || len(f.block(blockAuxIndex)) != 4*(f.definitions()+1) ||
		len(f.block(blockRelocs))%relocSize != 0 || len(f.block(blockAux))%auxSize != 0 {
		return nil
	}
	f.funcs, f.fileNames = sync.OnceValue(f.findFuncs), sync.OnceValue(f.readFileNames)
	f.refNames, f.copies = sync.OnceValue(f.indexRefNames), sync.OnceValue(f.nameCopies)
	return f
}

func (f *file) bytes(offset, size int) []byte {
	if offset < 0 || size < 0 || offset > len(f.data) || size > len(f.data)-offset {
		f.damaged.Store(true)
		return nil
	}
	return f.data[offset : offset+size]
}

func (f *file) uint32(offset int) int { return int(uint32At(f.bytes(offset, 4), 0)) }

// uint32At returns 0 past the end.
func uint32At(b []byte, offset int) uint32 {
	if offset < 0 || len(b)-offset < 4 {
		return 0
	}
	return binary.LittleEndian.Uint32(b[offset:])
}

func (f *file) text(offset int) []byte { return f.bytes(f.uint32(offset+4), f.uint32(offset)) }

func (f *file) block(b int) []byte { return f.data[f.offsets[b]:f.offsets[b+1]] }

// symbolsBefore counts the symbols in the blocks before b, which are contiguous.
func (f *file) symbolsBefore(b int) int { return (f.offsets[b] - f.offsets[blockSymbols]) / symbolSize }

func (f *file) definitions() int { return f.symbolsBefore(blockNonPackageRefs) }

func (f *file) record(symbol int) int { return f.offsets[blockSymbols] + symbol*symbolSize }

func (f *file) name(symbol int) []byte { return f.text(f.record(symbol)) }

func (f *file) abi(symbol int) uint16 { return binary.LittleEndian.Uint16(f.data[f.record(symbol)+8:]) }

// Values of abi.
const (
	abiInternal = 1
	abiStatic   = 1<<16 - 1
)

func (f *file) isABIWrapper(symbol int) bool {
	return f.data[f.record(symbol)+12]&f.abiWrapperFlag != 0
}

func (f *file) size(symbol int) int { return f.uint32(f.record(symbol) + 13) }

// entries returns the records that an index block assigns to a definition.
func (f *file) entries(index, block, size, symbol int) []byte {
	if symbol >= f.definitions() {
		return nil
	}
	at := f.offsets[index] + 4*symbol
	from, to := f.uint32(at), f.uint32(at+4)
	return f.bytes(f.offsets[block]+from*size, (to-from)*size)
}

func (f *file) contents(symbol int) []byte { return f.entries(blockDataIndex, blockData, 1, symbol) }

// A ref names a symbol by package index and symbol index.
type ref struct{ pkg, symbol uint32 }

func readRef(b []byte) ref { return ref{uint32At(b, 0), uint32At(b, 4)} }

// local returns the number of a symbol that has a record in this file.
func (f *file) local(r ref) (symbol int, ok bool) {
	var block int
	switch r.pkg {
	case packageSelf:
		block = blockSymbols
	case packageShortHashed:
		block = blockShortHashedDefs
	case packageHashed:
		block = blockHashedDefs
	case packageNone:
		block = blockNonPackageDefs
	default:
		return 0, false
	}
	first := f.symbolsBefore(block)
	if r.symbol >= uint32(f.symbolsBefore(blockRefFlags)-first) {
		f.damaged.Store(true)
		return 0, false
	}
	return first + int(r.symbol), true
}

// A reloc is a place in a symbol that refers to another. With size 0 it is a note to the linker.
type reloc struct {
	offset int32
	size   uint8
	kind   uint16
	add    int64
	target ref
}

func (f *file) relocs(symbol int) iter.Seq[reloc] {
	return func(yield func(reloc) bool) {
		for b := f.entries(blockRelocIndex, blockRelocs, relocSize, symbol); len(b) >= relocSize; b = b[relocSize:] {
			le := binary.LittleEndian
			if !yield(reloc{int32(le.Uint32(b)), b[4], le.Uint16(b[5:]), int64(le.Uint64(b[7:])), readRef(b[15:])}) {
				return
			}
		}
	}
}

// aux returns the n-th auxiliary symbol of a kind.
func (f *file) aux(symbol int, kind byte, n int) (aux int, ok bool) {
	for b := f.entries(blockAuxIndex, blockAux, auxSize, symbol); len(b) >= auxSize; b = b[auxSize:] {
		if b[0] == kind {
			n--
			if n < 0 {
				return f.local(readRef(b[1:]))
			}
		}
	}
	return 0, false
}

func (f *file) auxContents(symbol int, kind byte, n int) []byte {
	if aux, ok := f.aux(symbol, kind, n); ok {
		return f.contents(aux)
	}
	return nil
}

func (f *file) isFunc(symbol int) bool {
	_, ok := f.aux(symbol, auxFuncInfo, 0)
	return ok
}

// findFuncs returns the functions that have code.
func (f *file) findFuncs() (funcs []int) {
	index := f.block(blockAuxIndex)
	for symbol := range f.definitions() {
		// Most symbols have at most one auxiliary symbol, and a function has several.
		if uint32At(index, 4*symbol+4)-uint32At(index, 4*symbol) > 1 && f.isFunc(symbol) && f.size(symbol) > 0 {
			funcs = append(funcs, symbol)
		}
	}
	return funcs
}

func (f *file) readFileNames() []string {
	names := make([]string, len(f.block(blockFiles))/textSize)
	for i := range names {
		names[i] = string(f.text(f.offsets[blockFiles] + textSize*i))
	}
	return names
}

func (f *file) fileName(index int32) string {
	if names := f.fileNames(); index >= 0 && int(index) < len(names) {
		return names[index]
	}
	return ""
}

func (f *file) indexRefNames() map[ref]int {
	names := make(map[ref]int, len(f.block(blockRefNames))/refNameSize)
	for at := f.offsets[blockRefNames]; at+refNameSize <= f.offsets[blockEnd]; at += refNameSize {
		names[readRef(f.data[at:])] = at + 8
	}
	return names
}

// spelt returns the name of a symbol if the file holds it, and otherwise nil.
func (f *file) spelt(r ref) []byte {
	if symbol, ok := f.local(r); ok {
		return f.name(symbol)
	}
	if r.pkg < packageSelf {
		if at, ok := f.refNames()[r]; ok {
			return f.text(at)
		}
	}
	return nil
}
