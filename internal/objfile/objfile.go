// Package objfile reads the compiler's object file, as laid out in
// cmd/internal/goobj. It uses only the parts that are the same in every release
// with this magic number: no table of builtins or of relocation types.
package objfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
)

const magic = "\x00go120ld"

// The blocks of an object file, in order.
const (
	blockFiles = iota + 2
	blockSymbols
	_ // short hashed definitions
	_ // hashed definitions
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
	packageHashed64
	packageHashed
	_ // builtin
	packageSelf
)

const (
	symbolSize  = 21
	relocSize   = 23
	auxSize     = 9
	refNameSize = 16

	auxFuncInfo = 1
	auxPCFile   = 8
	auxPCLine   = 9
)

// ErrFormat reports an object file that this package cannot read.
var ErrFormat = errors.New("unknown object file format")

// A Header is the first line of an object file.
type Header struct {
	GOOS, GOARCH, Version string
	// Features are the remaining words, such as "GOAMD64=v1".
	Features []string
}

// ReadHeader parses the line "go object GOOS GOARCH VERSION ...".
func ReadHeader(member []byte) (Header, error) {
	line, _, _ := bytes.Cut(member, []byte("\n"))
	words := strings.Fields(string(line))
	if len(words) < 5 || words[0] != "go" || words[1] != "object" {
		return Header{}, ErrFormat
	}
	h := Header{GOOS: words[2], GOARCH: words[3], Version: words[4], Features: words[5:]}
	if h.Version == "devel" && len(h.Features) > 0 {
		h.Version, h.Features = h.Features[0], h.Features[1:]
	}
	return h, nil
}

// A File is a parsed object. Reading past a block yields zeros and sets Err.
type File struct {
	data    []byte
	offsets [blockEnd + 1]int
	damaged bool
}

// Parse reads the archive member that holds the object.
func Parse(member []byte) (*File, error) {
	_, data, _ := bytes.Cut(member, []byte("\n!\n"))
	if !bytes.HasPrefix(data, []byte(magic)) {
		return nil, ErrFormat
	}
	f := &File{data: data}
	const fingerprintAndFlags = 8 + 4
	for i := range f.offsets {
		f.offsets[i] = f.uint32(len(magic) + fingerprintAndFlags + 4*i)
		if f.offsets[i] > len(data) || i > 0 && f.offsets[i] < f.offsets[i-1] {
			return nil, ErrFormat
		}
	}
	// The indexes have one entry per definition and one more, so a changed
	// symbol size shows here.
	if f.damaged || len(f.block(blockAuxIndex)) != 4*(f.definitions()+1) ||
		len(f.block(blockRelocs))%relocSize != 0 || len(f.block(blockAux))%auxSize != 0 {
		return nil, ErrFormat
	}
	return f, nil
}

// Err reports whether anything read so far was out of range.
func (f *File) Err() error {
	if f.damaged {
		return ErrFormat
	}
	return nil
}

func (f *File) bytes(offset, size int) []byte {
	if offset < 0 || size < 0 || offset > len(f.data) || size > len(f.data)-offset {
		f.damaged = true
		return nil
	}
	return f.data[offset : offset+size]
}

func (f *File) uint32(offset int) int {
	if b := f.bytes(offset, 4); b != nil {
		return int(binary.LittleEndian.Uint32(b))
	}
	return 0
}

func (f *File) text(offset int) []byte { return f.bytes(f.uint32(offset+4), f.uint32(offset)) }

func (f *File) block(b int) []byte { return f.data[f.offsets[b]:f.offsets[b+1]] }

// symbolsBefore counts the symbols in the blocks before b, which are contiguous.
func (f *File) symbolsBefore(b int) int { return (f.offsets[b] - f.offsets[blockSymbols]) / symbolSize }

func (f *File) definitions() int { return f.symbolsBefore(blockNonPackageRefs) }

func (f *File) name(symbol int) []byte { return f.text(f.offsets[blockSymbols] + symbol*symbolSize) }

func (f *File) size(symbol int) int {
	return f.uint32(f.offsets[blockSymbols] + symbol*symbolSize + 13)
}

// entries returns the records that an index block assigns to a definition.
func (f *File) entries(index, block, size, symbol int) []byte {
	at := f.offsets[index] + 4*symbol
	from, to := f.uint32(at), f.uint32(at+4)
	return f.bytes(f.offsets[block]+from*size, (to-from)*size)
}

// A ref names a symbol by package index and symbol index.
type ref struct{ pkg, symbol uint32 }

func readRef(b []byte) ref {
	return ref{binary.LittleEndian.Uint32(b), binary.LittleEndian.Uint32(b[4:])}
}

// aux returns the contents of a definition's auxiliary symbol.
func (f *File) aux(symbol int, kind byte) (data []byte, ok bool) {
	for rest := f.entries(blockAuxIndex, blockAux, auxSize, symbol); len(rest) >= auxSize; rest = rest[auxSize:] {
		if rest[0] != kind {
			continue
		}
		r := readRef(rest[1:])
		block := blockSymbols
		switch r.pkg {
		case packageSelf:
		case packageHashed64:
			block++
		case packageHashed:
			block += 2
		case packageNone:
			block = blockNonPackageDefs
		default:
			return nil, false
		}
		return f.entries(blockDataIndex, blockData, 1, f.symbolsBefore(block)+int(r.symbol)), true
	}
	return nil, false
}

func (f *File) isFunc(symbol int) bool {
	_, ok := f.aux(symbol, auxFuncInfo)
	return ok
}
