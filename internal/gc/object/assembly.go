package object

import (
	"bytes"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/archive"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/gc/tables"
)

// Assembly returns what ReadAssembly does for each object of the assembler. An
// address that is of one of the package's functions counts as a call.
func (a *Archive) Assembly() (funcs []*code.Func) {
	for _, member := range a.members.Others(archive.Object) {
		if bytes.HasPrefix(member, []byte(headerStart)) && !bytes.Contains(member[:min(len(member), 4096)], []byte("\n$$")) {
			funcs = append(funcs, ReadAssembly(member)...)
		}
	}
	if !slices.ContainsFunc(funcs, func(fn *code.Func) bool { return len(fn.Refs) > 0 }) {
		return funcs
	}
	defined := map[string]bool{}
	// If the Go object cannot be read, the addresses stay Refs, which a reader takes as possible calls.
	symbols, _ := a.Symbols()
	for _, s := range symbols {
		defined[view(s.file.name(s.index))] = true
	}
	for _, fn := range funcs {
		defined[fn.Symbol] = true
	}
	for _, fn := range funcs {
		fn.Refs = slices.DeleteFunc(fn.Refs, func(r code.Ref) bool {
			if defined[r.Symbol] {
				addCall(fn, r.Symbol, r.PC)
			}
			return defined[r.Symbol]
		})
		slices.SortStableFunc(fn.Ops, func(a, b code.Op) int { return int(a.PC - b.PC) })
	}
	return funcs
}

// ReadAssembly returns the functions in an object of the assembler. Each has a
// Call for each function that it or a file-local helper calls, jumps to or takes
// the address of. Its Refs are the addresses of symbols that are defined
// elsewhere, of which the object does not say whether they are code or data.
//
// An object that cannot be read gives one function with no Symbol, and Unknown set.
func ReadAssembly(objectFile []byte) (funcs []*code.Func) {
	header, err := ReadHeader(objectFile)
	f := parse(objectFile, header.Version)
	if err != nil || f == nil {
		return []*code.Func{{Header: code.Header{Assembly: true}, Unknown: errFormat.Error()}}
	}
	table := tableOf(header.Version)
	for _, index := range f.funcs() {
		if f.abi(index) == abiStatic {
			continue
		}
		s := Symbol{f, index}
		r := assemblyReader{file: f, table: table, seen: map[int]bool{index: true}, fn: &code.Func{Header: code.Header{
			Symbol: s.Name(), File: s.File(), Line: s.info().startLine(), Size: s.Bytes(), Frame: s.deepestStack(), Assembly: true,
		}}}
		for reloc := range f.relocs(index) {
			r.follow(reloc, reloc.offset)
		}
		r.fn.Frame += r.helperStack
		if f.damaged.Load() {
			r.fn.Unknown = "the object file is damaged"
		}
		funcs = append(funcs, r.fn)
	}
	return funcs
}

// deepestStack returns how far the function moves the stack pointer.
func (s Symbol) deepestStack() int {
	const auxPCSP = 7
	var deepest int32
	for t := s.table(auxPCSP); t.end != 1<<31-1; t.next() {
		deepest = max(deepest, t.value)
	}
	return int(deepest)
}

type assemblyReader struct {
	file *file
	// table is nil for a toolchain that is not known.
	table *tables.Table
	fn    *code.Func
	seen  map[int]bool
	// helperStack is at least the stack that the helpers need.
	helperStack int
}

// follow notes what a relocation leads to, as if the instruction at pc did it.
func (r *assemblyReader) follow(reloc reloc, pc int32) {
	f := r.file
	if reloc.kind == relocCallIndirect {
		addCall(r.fn, "", pc)
		return
	}
	if reloc.target == (ref{}) {
		return
	}
	symbol, local := f.local(reloc.target)
	defined := local && symbol < f.definitions()
	if defined && (f.abi(symbol) == abiStatic || !f.isFunc(symbol)) {
		if !r.seen[symbol] {
			r.seen[symbol] = true
			if f.isFunc(symbol) {
				const returnAddress = 8
				r.helperStack += Symbol{f, symbol}.deepestStack() + returnAddress
			}
			for inner := range f.relocs(symbol) {
				r.follow(inner, pc)
			}
		}
		return
	}
	name := string(f.spelt(reloc.target))
	if reloc.target.pkg == packageBuiltin {
		name = builtin(r.table, reloc.target)
	}
	call, known := r.isCall(reloc.kind)
	switch name, value := strings.CutSuffix(name, sym.ValueSuffix); {
	case name == "":
		r.fn.Unknown = "the object file does not name a symbol that the assembly uses"
	case strings.HasPrefix(name, "runtime.retpoline"):
		addCall(r.fn, "", pc)
	case call || value || defined || !known || local && f.abi(symbol) == abiInternal:
		addCall(r.fn, name, pc)
	case !slices.ContainsFunc(r.fn.Refs, func(ref code.Ref) bool { return ref.Symbol == name }):
		r.fn.Refs = append(r.fn.Refs, code.Ref{Symbol: name, PC: pc})
	}
}

// isCall classifies a type of relocation.
func (r *assemblyReader) isCall(kind uint16) (call, known bool) {
	if r.table == nil || int(kind) >= len(r.table.Relocations) {
		return false, false
	}
	name := r.table.Relocations[kind]
	return strings.Contains(name, "CALL") || strings.Contains(name, "JMP") || strings.Contains(name, "JAL"), true
}

func addCall(fn *code.Func, callee string, pc int32) {
	if !slices.ContainsFunc(fn.Ops, func(op code.Op) bool { return op.Callee == callee }) {
		fn.Ops = append(fn.Ops, code.Op{Kind: code.Call, Callee: callee, PC: pc})
	}
}
