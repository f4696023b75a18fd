package sym

// This file names the functions of the runtime that the compiler calls, for
// users that need more than a Role.

import "strings"

// Runtime is the path of the package runtime.
const Runtime = "runtime"

// Symbols that have the same name in every release and on every target.
const (
	// NewProc starts the goroutine of a go statement.
	NewProc = "runtime.newproc"
	// Recover is the built-in function recover.
	Recover = "runtime.gorecover"
	// DeferReturn runs the deferred calls that were registered with the runtime.
	DeferReturn = "runtime.deferreturn"
	// Malloc is the general allocator.
	Malloc = "runtime.mallocgc"
	// MakeSlice is the usual call for make([]T, n).
	MakeSlice = "runtime.makeslice"
	// RuneToString is the call for string(r). Its result always fits a buffer on the stack.
	RuneToString = "runtime.intstring"
)

// The results of Kind.
const (
	KindBounds    = "panicBounds"
	KindMoreStack = "morestack"
	KindBarrier   = "gcWriteBarrier"
	KindGrowSlice = "growslice"
	KindNewObject = "newobject"
	KindConvert   = "convT"
	KindConcat    = "concat"
	KindMakeSlice = "makeslice"
	KindMakeMap   = "makemap"
	KindMakeChan  = "makechan"
	KindMapAssign = "mapassign"
	KindDefer     = "deferproc"
)

// RuntimeName returns the name of a symbol of the package runtime, which
// "runtime.example/m.F" is not.
func RuntimeName(symbol string) (name string, ok bool) {
	name, ok = strings.CutPrefix(symbol, "runtime.")
	return name, ok && packageEnd(symbol) == len(Runtime)
}

// InRuntime reports whether symbol belongs to the package runtime.
func InRuntime(symbol string) bool {
	_, ok := RuntimeName(symbol)
	return ok
}

// InRuntimeInternals reports whether symbol belongs to a package below internal/runtime.
func InRuntimeInternals(symbol string) bool { return strings.HasPrefix(symbol, "internal/runtime/") }

// Kind returns one name for all the functions of the runtime among which the
// compiler chooses by release, target, size or type, or "" if symbol is none of them.
func Kind(symbol string) string {
	name, _ := RuntimeName(symbol)
	switch role := RoleOf(symbol); {
	case role == BoundsPanic:
		return KindBounds
	case role == StackGrowth:
		return KindMoreStack
	case role == WriteBarrier:
		return KindBarrier
	case role == Grows:
		return KindGrowSlice
	case role.Allocating() && (name == "newobject" || strings.HasPrefix(name, "mallocgc")):
		return KindNewObject
	case role.Allocating():
		for _, kind := range []string{KindConvert, KindConcat, KindMakeSlice, KindMakeMap, KindMakeChan, KindMapAssign, KindDefer} {
			if strings.HasPrefix(name, kind) {
				return kind
			}
		}
	}
	return ""
}

// Synonyms returns the symbols by which people know a function of the runtime,
// its own included: "runtime.mapaccess1_fast64" is also "runtime.mapaccess1".
func Synonyms(symbol string) []string {
	general, _, _ := strings.Cut(symbol, "_fa")
	names := []string{symbol, general}
	switch kind := Kind(symbol); kind {
	case "":
		return names
	case KindBounds:
		return append(names, "runtime."+kind, "runtime.panicIndex")
	case KindNewObject:
		return append(names, "runtime."+kind, Malloc)
	default:
		return append(names, "runtime."+kind)
	}
}

// GrowsSlice reports whether symbol makes room for an append.
func GrowsSlice(symbol string) bool { return strings.HasPrefix(symbol, "runtime.growslice") }

// MovesSlice reports whether symbol moves to the heap what was appended in a buffer
// on the stack. Its call stands wherever the slice is handed on, not at the append.
func MovesSlice(symbol string) bool { return strings.HasPrefix(symbol, "runtime.moveSlice") }

// MovesAppended reports whether mover takes to the heap what grower has appended.
func MovesAppended(mover, grower string) bool { return MovesSlice(mover) && GrowsSlice(grower) }

// MayAllocateSeveral reports whether one call of symbol can allocate several
// variables. The compiler makes one call for small ones that hold no pointers.
func MayAllocateSeveral(symbol string) bool {
	return symbol == Malloc || strings.HasPrefix(symbol, "runtime.mallocgcTiny") ||
		symbol == "runtime.mallocgcSmallNoScanSC1" || symbol == "runtime.mallocgcSmallNoScanSC2"
}

// MostAllocations returns how often one call of an allocator can allocate.
// bounded is false if that depends on its arguments.
func MostAllocations(symbol string) (n int, bounded bool) {
	switch kind := Kind(symbol); {
	case kind == KindMakeChan || AllocatesDefer(symbol):
		return 2, true
	case kind == KindMapAssign, kind == KindMakeMap && symbol != "runtime.makemap_small", symbol == NewProc, symbol == "maps.clone":
		return 0, false
	}
	return 1, true
}

// AllocatesDefer reports whether symbol allocates the record of a defer statement, as one in a loop needs.
func AllocatesDefer(symbol string) bool {
	return strings.HasPrefix(symbol, "runtime.defer") && RoleOf(symbol) == Allocates
}

// RegistersDefer reports whether symbol hands a deferred call to the runtime.
func RegistersDefer(symbol string) bool {
	return symbol == "runtime.deferprocStack" || symbol == "runtime.deferproc" || symbol == "runtime.deferprocat"
}

// UsesChannel reports whether symbol is a channel operation or a select.
func UsesChannel(symbol string) bool { return hasAnyPrefix(symbol, "runtime.chan", "runtime.select") }

// CopiesMemory reports whether symbol copies one value or block of memory.
func CopiesMemory(symbol string) bool {
	return symbol == "runtime.memmove" || symbol == "runtime.duffcopy" || symbol == "runtime.typedmemmove" || symbol == "runtime.wbMove"
}

// IsDuff reports whether symbol is Duff's device, with which some targets copy or clear a value.
func IsDuff(symbol string) bool { return strings.HasPrefix(symbol, "runtime.duff") }

// ConvertsString reports whether symbol converts to or from a string, or joins strings.
func ConvertsString(symbol string) bool {
	return InRuntime(symbol) && strings.Contains(symbol, "string")
}

// ConvertsToString reports whether symbol makes a string of a byte slice or of one rune.
func ConvertsToString(symbol string) bool {
	return symbol == "runtime.slicebytetostring" || symbol == "runtime.intstring"
}

// StringBufferSize is the size of the buffer that TakesStringBuffer speaks of: the runtime's tmpStringBufSize.
const StringBufferSize = 32

// TakesStringBuffer reports whether symbol makes a string, in a buffer that its
// first argument points to if that is not nil and the string fits.
func TakesStringBuffer(symbol string) bool {
	return ConvertsToString(symbol) || strings.HasPrefix(symbol, "runtime.concatstring")
}

// HidesBarrier reports whether symbol is one of the functions that the compiler
// calls to copy or clear pointers, and that have a write barrier inside.
func HidesBarrier(symbol string) bool {
	switch symbol {
	case "runtime.typedmemmove", "runtime.typedslicecopy", "runtime.typedmemclr", "runtime.memclrHasPointers":
		return true
	}
	return false
}
