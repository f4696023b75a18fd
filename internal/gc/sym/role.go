package sym

import "strings"

// A Role is what gcgate knows of a callee without reading its code.
type Role int

// The roles.
const (
	// Ordinary is a function whose code must be read.
	Ordinary Role = iota
	// UnknownRuntime is a runtime function that is in none of the tables.
	UnknownRuntime
	// BoundsPanic reports a failed bounds check.
	BoundsPanic
	// CheckPanic reports another failed check, such as a division by zero.
	CheckPanic
	// Panic is panic itself, or a fatal error.
	Panic
	StackGrowth
	WriteBarrier
	// Boxes allocates a value that escaped, and is called for nothing else.
	Boxes
	// Builds allocates the result of an expression, whether or not it escapes.
	Builds
	// Grows allocates for append.
	Grows
	// Allocates allocates on its own account.
	Allocates
	// Harmless is taken not to allocate.
	Harmless
)

// Allocating reports whether a callee in this role can allocate.
func (r Role) Allocating() bool { return r == Boxes || r == Builds || r == Grows || r == Allocates }

// Panics reports whether a callee in this role never returns.
func (r Role) Panics() bool { return r == BoundsPanic || r == CheckPanic || r == Panic }

// RoleOf classifies a callee by its symbol.
func RoleOf(symbol string) Role {
	name, ok := RuntimeName(symbol)
	if !ok {
		return linkedRole(symbol)
	}
	if role := runtimeRole(name); role != UnknownRuntime {
		return role
	}
	switch {
	case hasAnyPrefix(name, "panicBounds", "panicExtend", "goPanicIndex", "goPanicSlice", "goPanicExtend", "panicIndex", "panicSlice"):
		return BoundsPanic
	case hasAnyPrefix(name, "morestack"):
		return StackGrowth
	case hasAnyPrefix(name, "gcWriteBarrier"):
		return WriteBarrier
	case hasAnyPrefix(name, "convT", "mallocgc"):
		return Boxes
	case hasAnyPrefix(name, "makeslice", "makemap", "concat", "stringtoslice"):
		return Builds
	case hasAnyPrefix(name, "growslice", "moveSlice"):
		return Grows
	case hasAnyPrefix(name, "makechan", "mapassign"):
		return Allocates
	case hasAnyPrefix(name, "mapaccess", "mapdelete", "memequal", "memhash", "memclr", "print", "duff"):
		return Harmless
	}
	return UnknownRuntime
}

func runtimeRole(name string) Role {
	switch name {
	case "gopanic", "throw", "fatal":
		return Panic
	case "panicdivide", "panicshift", "panicoverflow", "panicmakeslicelen", "panicmakeslicecap", "panicwrap",
		"panicdottypeE", "panicdottypeI", "panicnildottype", "panicrangestate", "panicmem", "panicmemAddr",
		"panicunsafeslicelen", "panicunsafeslicenilptr", "panicunsafestringlen", "panicunsafestringnilptr",
		"panicSimdImm", "sigpanic", "sigpanic0", "throwinit":
		return CheckPanic
	case "wbZero", "wbMove":
		return WriteBarrier
	case "newobject":
		return Boxes
	case "mallocgc", "slicebytetostring", "slicerunetostring", "intstring":
		return Builds
	case "newproc", "deferproc", "deferprocat", "deferrangefunc", "newarray":
		return Allocates
	case "memmove", "typedmemmove", "typedmemclr", "typedslicecopy", "slicecopy", "cmpstring",
		"slicebytetostringtmp", "decoderune", "countrunes",
		"ifaceeq", "efaceeq", "strequal", "interequal", "nilinterequal", "f32equal", "f64equal", "c64equal", "c128equal",
		"strhash", "interhash", "nilinterhash", "f32hash", "f64hash", "c64hash", "c128hash", "typehash",
		"assertE2I", "assertE2I2", "typeAssert", "interfaceSwitch",
		"mapIterStart", "mapIterNext", "mapclear",
		"chansend1", "chanrecv1", "chanrecv2", "closechan", "chanlen", "chancap",
		"selectnbsend", "selectnbrecv", "selectgo", "selectsetpc", "block",
		"deferprocStack", "deferreturn", "gorecover",
		"int64div", "uint64div", "int64mod", "uint64mod", "complex128div", "udiv", "wasmDiv", "wasmTruncS", "wasmTruncU",
		"float64toint64", "float64touint64", "float64touint32", "int64tofloat64", "int64tofloat32",
		"uint64tofloat64", "uint64tofloat32", "uint32tofloat64",
		"strmin", "strmax", "fmin32", "fmin64", "fmax32", "fmax64",
		"fadd32", "fadd64", "fmul32", "fmul64", "fdiv32", "fdiv64", "feq32", "feq64", "fge32", "fge64", "fgt32", "fgt64",
		"f32to64", "f32toint32", "f32toint64", "f32touint64", "f64to32", "f64toint32", "f64toint64", "f64touint64",
		"fint32to32", "fint32to64", "fint64to32", "fint64to64", "fuint64to32", "fuint64to64",
		"rand", "rand32", "cheaprand", "fastrand", "nanotime", "nanotime1", "walltime", "procPin", "procUnpin", "procyield",
		"entersyscall", "exitsyscall", "getStaticuint64s",
		"cgoCheckPointer", "cgoCheckResult", "cgoKeepAlive", "cgoUse", "goschedguarded", "mcall", "Gosched", "KeepAlive":
		return Harmless
	}
	return UnknownRuntime
}

// linkedRole knows the functions that the runtime supplies to other packages by
// linkname, the comparisons that the compiler generates, and one whose calls mislead.
func linkedRole(symbol string) Role {
	switch symbol {
	case "sync.throw", "sync.fatal", "internal/sync.throw", "internal/sync.fatal", "internal/runtime/maps.fatal":
		return Panic
	case "internal/bytealg.MakeNoZero", "reflect.unsafe_New", "reflect.unsafe_NewArray", "maps.clone":
		return Allocates
	case "sync.runtime_procPin", "sync.runtime_procUnpin", "sync/atomic.runtime_procPin", "sync/atomic.runtime_procUnpin",
		"sync.runtime_Semrelease", "sync.runtime_LoadAcquintptr", "sync.runtime_StoreReluintptr",
		"internal/sync.runtime_Semrelease", "internal/sync.runtime_canSpin", "internal/sync.runtime_doSpin",
		"internal/sync.runtime_nanotime",
		"sync/atomic.StorePointer", "sync/atomic.SwapPointer", "sync/atomic.CompareAndSwapPointer",
		"internal/runtime/atomic.storePointer", "internal/runtime/atomic.casPointer",
		"time.now", "time.runtimeNow", "time.runtimeNano", "time.runtimeIsBubbled":
		return Harmless
	}
	if hasAnyPrefix(symbol, "type:.eq", "type:.hash", "__x86.get_pc_thunk.",
		"sync.runtime_Semacquire", "internal/sync.runtime_Semacquire", "sync.runtime_notifyList",
		"internal/synctest.IsInBubble", "internal/synctest.isAssociated", "internal/synctest.associate", "internal/synctest.disassociate") {
		return Harmless
	}
	return Ordinary
}

// NeverAllocates reports whether a function of the standard library calls an
// allocator that cannot allocate. The string(r) in strings.IndexRune does not
// escape, and a rune always fits the buffer on the stack.
func NeverAllocates(symbol string) bool { return symbol == "strings.IndexRune" }

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}
