package object

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A machine decodes the instructions of one target.
type machine interface {
	// frame returns the size that the listing gives to a frame with these locals.
	frame(locals int) int
	// holds reports whether a relocation that has a size lies where one of in can.
	holds(in instruction, r reloc) bool
	// decode visits the instructions in order, and returns the address of the
	// first that it does not understand, or the end.
	decode(text []byte, visit func(instruction)) int
}

// An instruction is what matters of one.
type instruction struct {
	pc, end int32
	// control says whether kind applies, and target with it for a Branch or Jump.
	control  bool
	kind     code.OpKind
	target   int32
	indirect bool
	// setsFirst says that it may write the register of the first argument, and inFrame that it gives an address in the frame.
	setsFirst, inFrame bool
	// storesByte says that it writes one byte, at slot above the stack pointer.
	storesByte bool
	slot       int64
	// storesToBuffer says that it writes through the register in which a write barrier returns its buffer.
	storesToBuffer bool
}

func (s *set) Func(i int) *code.Func {
	symbol := s.symbol(i)
	d := decoder{set: s, fn: &code.Func{Header: s.Header(i), Tree: symbol.Tree()}, relocs: slices.Collect(s.file.relocs(symbol.index))}
	fn := d.fn
	fn.Spans = symbol.Spans(fn.Tree)
	d.deferBits, d.openDefers = symbol.deferBits(fn.Frame)
	text := s.file.contents(symbol.index)
	if end := s.machine.decode(text, d.visit); end != fn.Size {
		d.reject(fmt.Sprintf("the instruction at offset %d is not understood", end))
	}
	symbol.SetTargets(fn.Ops)
	for i, op := range fn.Ops {
		if op.Kind == code.TableJump && op.Targets == nil {
			fn.Ops[i].Kind = code.TailCall
		}
	}
	fn.MarkDeferred(d.deferStores)
	fn.MarkBarriers(d.bufferStores)
	node, unnamed := 0, false
	for n := range symbol.info().tree() {
		fn.Tree[node].Func = s.name(n.callee)
		if fn.Tree[node].Func == "" {
			fn.Tree[node].Func = s.file.packagePrefix(n.callee.pkg) + "."
			unnamed = true
		}
		node++
	}
	if s.file.damaged.Load() {
		d.reject("the object file is damaged")
	}
	if unnamed {
		d.reject(code.Unnamed)
	}
	return fn
}

// deferBits returns the stack slot in which a function that runs its defers
// itself keeps a bit for each.
func (s Symbol) deferBits(frame int) (slot int64, ok bool) {
	const openCodedDeferInfo, framePointer = 4, 8
	below, n := binary.Uvarint(s.file.auxContents(s.index, auxFuncData, openCodedDeferInfo))
	return int64(frame) - framePointer - int64(below), n > 0
}

type decoder struct {
	set *set
	fn  *code.Func
	// relocs are those that no instruction has used yet.
	relocs                    []reloc
	firstInFrame              bool
	openDefers                bool
	deferBits                 int64
	deferStores, bufferStores []int32
}

func (d *decoder) reject(reason string) {
	if d.fn.Unknown == "" {
		d.fn.Unknown = reason
	}
}

func (d *decoder) visit(in instruction) {
	var target ref
	for ; len(d.relocs) > 0 && d.relocs[0].offset < in.end; d.relocs = d.relocs[1:] {
		r := d.relocs[0]
		if r.size > 0 {
			target = r.target
		}
		// The assembler wrote the relocations, so they are a second account of the code.
		// A wrong length of one instruction would otherwise hide the calls after it.
		if r.size > 0 && !d.set.machine.holds(in, r) || r.isCall() && !in.control {
			d.reject(fmt.Sprintf("the instruction at offset %d does not fit the relocation at offset %d", in.pc, r.offset))
		}
	}
	if in.setsFirst {
		d.firstInFrame = in.inFrame
	}
	linked := target != ref{}
	switch {
	case in.control:
		d.control(in, target, linked)
	case linked:
		for _, name := range d.set.file.addressed(target) {
			d.fn.Refs = append(d.fn.Refs, code.Ref{Symbol: name, PC: in.pc})
		}
	case in.storesByte && d.openDefers && in.slot == d.deferBits:
		d.deferStores = append(d.deferStores, in.pc)
	case in.storesToBuffer:
		d.bufferStores = append(d.bufferStores, in.pc)
	}
}

func (d *decoder) control(in instruction, target ref, linked bool) {
	op := code.Op{PC: in.pc, Kind: in.kind}
	switch {
	case linked && (in.kind == code.Call || in.kind == code.Jump):
		if in.kind == code.Jump {
			op.Kind = code.TailCall
		}
		op.Callee = d.set.name(target)
		switch {
		case op.Callee == "":
			d.reject("the object file does not name a function that is called")
		case strings.HasPrefix(op.Callee, "runtime.retpoline"):
			op.Callee = ""
		}
	case linked || in.kind == code.Call && !in.indirect:
		d.reject(fmt.Sprintf("the target of the instruction at offset %d is not understood", in.pc))
	case in.kind == code.Branch || in.kind == code.Jump:
		op.Target = in.target
		if op.Target < 0 || int(op.Target) >= d.fn.Size {
			d.reject(fmt.Sprintf("the jump at offset %d leaves the function", in.pc))
		}
	}
	op.GivenStack = d.firstInFrame && sym.TakesStringBuffer(op.Callee)
	d.fn.Ops = append(d.fn.Ops, op)
	d.firstInFrame = false
}
