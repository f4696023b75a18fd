package flow

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/gcgate/gcgate/internal/decl"
)

// This file has all that is believed of the standard library, and not derived from its
// source. TestGarbage runs each entry against the real allocator, on each supported release.

func std(pkg, local string) decl.Name { return decl.Name{Package: pkg, Local: local} }

var (
	errorsNew, fmtErrorf, errorsJoin = std("errors", "New"), std("fmt", "Errorf"), std("errors", "Join")
	errorsIs, errorsAs, errorsAsType = std("errors", "Is"), std("errors", "As"), std("errors", "AsType")

	poolGet, poolPut = std("sync", "(*Pool).Get"), std("sync", "(*Pool).Put")
	onceDo           = std("sync", "(*Once).Do")
	// The first Load from a sync.Map sets it up.
	mapLoad    = std("sync", "(*Map).Load")
	onceMakers = []decl.Name{std("sync", "OnceFunc"), std("sync", "OnceValue"), std("sync", "OnceValues")}

	// These two grow the field buf of their receiver.
	bufferGrow, builderGrow = std("bytes", "(*Buffer).grow"), std("strings", "(*Builder).grow")
	// What is appended to the spare room of a buffer, and then written to it, makes the buffer grow as much.
	bufferRoom, bufferWrite = std("bytes", "(*Buffer).AvailableBuffer"), std("bytes", "(*Buffer).Write")

	reflectValueOf = std("reflect", "ValueOf")
)

// A fact says when some functions of a package do not allocate, although they call an
// allocator, an interface's method or the runtime. None of them calls the user's code.
type fact struct {
	pkg string
	// funcs are spelt as in symbols, with spaces between them.
	funcs string
	// mode has the conditions. With Every, they never allocate.
	mode Mode
	// caller limits the fact to the calls in one function of the package, if it is set.
	caller string
}

var allocationFacts = []fact{
	// The name of a month or weekday is built only for one that no Time has.
	{pkg: "time", funcs: "Month.String Weekday.String", caller: "Time.appendFormat"},
	// A goroutine gets one timer for all its sleeps.
	{pkg: "time", funcs: "Sleep", mode: Warm},
	// These are fields of the goroutine, which every hash and cipher sets.
	{pkg: "crypto/internal/fips140", funcs: "getIndicator setIndicator"},
	// The digest fits the array that it is appended to. Where FIPS mode forbids a hash, it panics.
	{pkg: "crypto/md5", funcs: "Sum"},
	{pkg: "crypto/sha1", funcs: "Sum"},
	{pkg: "crypto/sha256", funcs: "Sum224"},
	{pkg: "crypto/sha512", funcs: "Sum384 Sum512 Sum512_224 Sum512_256"},
	{pkg: "crypto/sha3", funcs: "Sum224 Sum256 Sum384 Sum512"},
	// The first call makes a table, and picks one of the package's own functions for the processor.
	{pkg: "hash/crc32", funcs: "Checksum ChecksumIEEE Update", mode: Warm},
	// It calls the runtime's hash function for the type.
	{pkg: "hash/maphash", funcs: "comparableHash"},
	// The source of the global generator is the runtime's.
	{pkg: "math/rand/v2", funcs: "Int IntN Int32 Int32N Int64 Int64N Uint UintN Uint32 Uint32N Uint64 Uint64N N Float32 Float64 NormFloat64 ExpFloat64"},
	// The matchers come from pools.
	{pkg: "regexp", funcs: "(*Regexp).Match (*Regexp).MatchString", mode: Warm},
	// Only an error number is put in an interface.
	{pkg: "os", funcs: "(*File).Read (*File).ReadAt (*File).Write (*File).WriteAt (*File).WriteString", mode: Successful},
	{pkg: "net", funcs: "(*conn).Read (*conn).Write", mode: Successful},
}

// NeverAllocates reports whether a call is known to allocate nothing, whatever its callee's code suggests.
func (c *Call) NeverAllocates(callee Value) bool {
	if callee.object == nil {
		return false
	}
	if dst, most := c.appendsAtMost(); dst != nil && c.in.mayHaveRoom(dst, map[ssa.Value]bool{}) && c.roomIn(dst) >= most {
		return true
	}
	name := decl.FuncName(callee.object)
	return slices.ContainsFunc(allocationFacts, func(f fact) bool {
		return f.pkg == name.Package && slices.Contains(strings.Fields(f.funcs), name.Local) && c.meets(f)
	})
}

func (c *Call) meets(f fact) bool {
	if f.caller != "" && c.in.Func.Name != std(f.pkg, f.caller) {
		return false
	}
	return c.in.given.mode&f.mode == f.mode && (f.mode&Unfailing == 0 || !c.MayHideFailure())
}

// appendsAtMost returns the slice that a call appends to, and how many bytes it adds at
// most. These functions allocate only to grow that slice. For others it returns nil.
func (c *Call) appendsAtMost() (dst ssa.Value, most int64) {
	call := c.instr.Common()
	switch calleeName(call) {
	case std("strconv", "AppendInt"), std("strconv", "AppendUint"):
		if base := c.in.constantOf(call.Args[2]); base != nil && constant.Compare(base, token.GEQ, constant.MakeInt64(10)) {
			return call.Args[0], 20
		}
		return call.Args[0], 65
	case std("strconv", "AppendFloat"):
		// Only the shortest form with an exponent has a bound, as in -1.7976931348623157e+308.
		format, precision := c.in.constantOf(call.Args[2]), c.in.constantOf(call.Args[3])
		if format != nil && precision != nil && constant.Sign(precision) < 0 {
			if verb, _ := constant.Int64Val(format); strings.ContainsRune("eEgG", rune(verb)) {
				return call.Args[0], 24
			}
		}
	case std("encoding/binary", "AppendUvarint"), std("encoding/binary", "AppendVarint"):
		return call.Args[0], 10
	}
	return nil, 0
}

// WarmsUp reports whether callee allocates only until its receiver is warm, as a sync.Pool
// does. Context.LossAt then says whether it stays warm.
func WarmsUp(callee Value) bool {
	return callee.Kind == Once || isBuiltIntoAnalysis(callee) && decl.FuncName(callee.object) != bufferRoom
}

// isBuiltIntoAnalysis reports whether callStd handles a callee.
func isBuiltIntoAnalysis(callee Value) bool {
	return callee.object != nil && slices.Contains([]decl.Name{poolGet, poolPut, onceDo, mapLoad, bufferGrow, builderGrow, bufferRoom}, decl.FuncName(callee.object))
}

// callStd applies a call of one of the functions that keep memory by means which their source does not show.
func (a *analysis) callStd(c *Call, callee Value, args []*value, rank int, s *state) *value {
	w, receivers := a.w, args[0].targets()
	grows := func(homes []*location, b base) {
		a.growInPlace(a.growthAt(growthKey{entry: entry{call: c.instr}}), homes, b, rank, s)
	}
	switch decl.FuncName(callee.object) {
	case poolGet:
		return firstOf(a.takeFromPool(c.instr, receivers, s), true)
	case poolPut:
		grows(receivers, base{kind: madeOnce})
		a.putBack(args[1], w.poolAmong(receivers), 0, s)
	case onceDo, mapLoad:
		grows(receivers, base{kind: madeOnce})
	case bufferGrow, builderGrow:
		grows(w.bufferFields(callee, args[0]), base{kind: byCapacity, typ: "[]uint8"})
	case bufferRoom:
		// Whatever the buffer's length was, what matters is that all that is appended is then written.
		return firstOf(w.loadFrom(s, w.bufferFields(callee, args[0])).withoutFlaws(shortened), true)
	}
	return w.unknown()
}

// bufferFields returns the field buf of a bytes.Buffer or strings.Builder.
func (w *World) bufferFields(method Value, receiver *value) []*location {
	owner := pointee(method.object.Signature().Recv().Type())
	for f := range owner.Underlying().(*types.Struct).Fields() {
		if f.Name() == "buf" {
			w.fields[f.Pos()] = fieldInfo{"buf", "[]uint8", typeKey(owner)}
			return w.addressesIn(receiver, func(ref) step { return step{kind: field, pos: f.Pos()} }).targets()
		}
	}
	return nil
}

// writeBackRoom takes "b.Write(append(b.AvailableBuffer(), ...))" for a store of the grown slice in b.
func (a *analysis) writeBackRoom(callee Value, args []*value, s *state) {
	if callee.object == nil || decl.FuncName(callee.object) != bufferWrite {
		return
	}
	fields := a.w.bufferFields(callee, args[0])
	if len(fields) == 1 && slices.Equal(a.w.load(s, fields[0]).targets(), args[1].targets()) && args[1].refs[0].flaws&(clipped|shortened) == 0 {
		a.storeTo(fields, args[1], s)
	}
}

// hasOpaqueMemory reports whether a function of the standard library is in a package that keeps
// its memory by means which source does not show, and leaves its caller's alone.
func hasOpaqueMemory(name decl.Name) bool {
	return strings.HasPrefix(name.Package, "internal/runtime/") || slices.Contains([]string{
		"runtime", "reflect", "sync", "sync/atomic", "syscall", "os", "fmt", "testing", "internal/abi", "internal/sync", "internal/reflectlite",
	}, name.Package)
}

// endsTest reports whether a call stops a test or benchmark, and so never returns.
func endsTest(call *ssa.CallCommon) bool {
	name := calleeName(call)
	method := name.Local[strings.LastIndexByte(name.Local, '.')+1:]
	return name.Package == "testing" && slices.Contains([]string{"Fatal", "Fatalf", "FailNow", "Skip", "Skipf", "SkipNow"}, method)
}
