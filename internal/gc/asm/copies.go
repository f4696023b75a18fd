package asm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/code"
)

// The compiler copies a value with a run of loads and stores, a counted loop of
// them, REP MOVSQ, or a call of memmove or typedmemmove. All are found by
// following what the registers hold, from one label or call to the next.

const (
	wordSize = 8
	// largestInRegisters is the size of the largest value that the compiler handles field by field.
	largestInRegisters = 4 * wordSize
)

// A place is an address: an offset from a variable, or from some unknown pointer.
type place struct {
	base
	offset int64
}

type base struct {
	// name and area are those of a variable: "pkg.x" and "SP".
	name, area string
	// pointer numbers an unknown value.
	pointer int
}

// A sum is a base and a scaled index.
type sum struct {
	base  base
	index place
	scale string
}

// A value is what a register holds.
type value struct {
	// place is the value as an address, which is all that is known of most.
	place
	isConstant bool
	// source is where width bytes of it were loaded from, by the instruction at loadedAt.
	source   place
	width    int
	loadedAt int32
}

// A transfer is a copy, or a piece of one.
type transfer struct {
	from, to place
	bytes    int64
	// pc is its first instruction, and cause its first store.
	pc, cause int32
	// whole says that it cannot be a few values that the registers ran out for.
	whole bool
}

func (t transfer) end() int64 { return t.from.offset + t.bytes }

type copyFinder struct {
	fn             *code.Func
	machine        machine
	registers      map[string]value
	unknowns       int
	sums           map[sum]base
	pieces, copies []transfer
}

func findCopies(fn *code.Func, steps []step, m machine, sizeOf func(string) int) []transfer {
	f := copyFinder{fn: fn, machine: m, registers: map[string]value{}, sums: map[sum]base{}}
	for i := 0; i < len(steps); i++ {
		s := &steps[i]
		if s.label {
			if n := f.loop(steps[:i], steps[i:]); n > 0 {
				i += n - 1
				continue
			}
			f.endRun()
		}
		switch {
		case s.op == nil:
			f.step(s)
		case s.op.Kind == code.Call:
			f.call(s, sizeOf)
			f.endRun()
		}
	}
	f.endRun()
	return f.copies
}

func (f *copyFinder) unknown() value {
	f.unknowns++
	return value{place: place{base: base{pointer: f.unknowns}}}
}

func (f *copyFinder) get(register string) value {
	v, ok := f.registers[register]
	if !ok {
		v = f.unknown()
		f.registers[register] = v
	}
	return v
}

func (f *copyFinder) placeOf(o operand) (p place) {
	if o.name != "" {
		p.name, p.area = o.name, o.register
	} else {
		p = f.get(o.register).place
	}
	p.offset += o.offset
	if o.index != "" {
		end := strings.IndexAny(o.index+"*", "*<.")
		p = f.add(p, f.get(o.index[:end]).place, strings.TrimSuffix(o.index[end:], "*1"))
	}
	return p
}

// add gives the same base to the same sum, however the code works it out.
func (f *copyFinder) add(p, index place, scale string) place {
	key := sum{p.base, index, scale}
	if scale == "" {
		p.offset, key.index.offset = p.offset+index.offset, 0
		if index.pointer < p.pointer {
			key.base, key.index.base = index.base, p.base
		}
	}
	if _, ok := f.sums[key]; !ok {
		f.sums[key] = f.unknown().base
	}
	return place{f.sums[key], p.offset}
}

func (f *copyFinder) step(s *step) {
	switch {
	case s.width > 0 && strings.Contains(s.Mnemonic, "."): // It moves its pointer too, as only the prologue and loops do.
		clear(f.registers)
	case s.loads():
		from := f.placeOf(s.from)
		for _, register := range []string{s.to.register, s.to.second} {
			if register != "" {
				v := f.unknown()
				v.source, v.width, v.loadedAt = from, s.width, s.PC
				f.registers[register] = v
				from.offset += int64(s.width)
			}
		}
	case s.stores():
		to := f.placeOf(s.to)
		for _, register := range []string{s.from.register, s.from.second} {
			if v := f.registers[register]; v.width == s.width {
				f.pieces = append(f.pieces, transfer{v.source, to, int64(s.width), v.loadedAt, s.PC, s.width == 2*wordSize})
			}
			to.offset += int64(s.width)
		}
	case s.to.kind == registers && s.width > 0 && s.from.kind == registers:
		f.registers[s.to.register] = f.get(s.from.register)
	case s.to.kind == registers && s.width > 0 && s.from.kind == constant:
		v := f.unknown()
		v.offset, v.isConstant = s.from.offset, true
		f.registers[s.to.register] = v
	case s.to.kind == registers && (s.from.kind == address || s.Mnemonic == "LEAQ"):
		f.registers[s.to.register] = value{place: f.placeOf(s.from)}
	case s.to.kind == registers && f.machine.addend(s) != "":
		f.registers[s.to.register] = value{place: f.placeOf(sumOf(s, f.machine.addend(s)))}
	case s.Mnemonic == "REP":
		f.repeat(s)
		fallthrough
	default:
		for _, register := range f.machine.writes(s) {
			delete(f.registers, register)
		}
	}
}

// sumOf returns the result of an addition as an address.
func sumOf(s *step, addend string) operand {
	switch {
	case s.from.kind == constant:
		return operand{register: addend, offset: s.from.offset}
	case s.Mnemonic == "INCQ":
		return operand{register: addend, offset: 1}
	}
	return operand{register: addend, index: s.from.register}
}

// repeat reads REP MOVSQ.
func (f *copyFinder) repeat(s *step) {
	next, _ := slices.BinarySearchFunc(f.fn.Instructions, s.PC+1, func(in code.Instruction, pc int32) int { return cmp.Compare(in.PC, pc) })
	if next == len(f.fn.Instructions) || f.fn.Instructions[next].Mnemonic != "MOVSQ" {
		return
	}
	from, to := f.get("SI"), f.get("DI")
	t := transfer{from.place, to.place, 0, s.PC, s.PC, true}
	if count := f.get("CX"); count.isConstant {
		t.bytes = count.offset * wordSize
		f.pieces = append(f.pieces, t)
	} else {
		f.copies = append(f.copies, t)
	}
}

// call notes a copy that the runtime makes. A memmove whose size varies copies
// the elements of a slice, and not one value.
func (f *copyFinder) call(s *step, sizeOf func(string) int) {
	t := transfer{pc: s.PC, cause: s.PC, whole: true}
	switch size := f.get(f.machine.argument(2)); {
	case s.op.Callee == "runtime.memmove" && size.isConstant && size.offset > wordSize:
		t.bytes = size.offset
	case s.op.Callee == "runtime.typedmemmove":
		t.bytes = int64(sizeOf(f.get(f.machine.argument(0)).name))
	default:
		return
	}
	f.copies = append(f.copies, t)
}

// loop reads a counted loop of moves at the start of steps, and returns its
// length or 0. The copy stands at the instruction before, which sets the count:
// it runs once, however often the loop turns.
func (f *copyFinder) loop(before, steps []step) int {
	end := slices.IndexFunc(steps, func(s step) bool { return s.op != nil })
	if len(before) == 0 || end < 3 || !steps[0].loads() || !steps[1].stores() || steps[0].width != 2*wordSize {
		return 0
	}
	start, back := &before[len(before)-1], steps[end].op
	if back.Kind != code.Branch || back.Target <= start.PC || back.Target > steps[0].PC ||
		start.from.kind != constant || start.to.register != f.machine.countsDown(&steps[end-1]) {
		return 0
	}
	var bytes int64
	for _, s := range steps[:end] {
		if s.loads() && s.to.second != "" {
			bytes += 2 * int64(s.width)
		} else if s.loads() {
			bytes += int64(s.width)
		}
	}
	bytes *= start.from.offset
	// The rest of the value follows, from where the loop leaves the pointers.
	advance := func(register string) place {
		at := f.get(register).place
		f.registers[register] = value{place: place{at.base, at.offset + bytes}}
		return at
	}
	f.pieces = append(f.pieces, transfer{advance(steps[0].from.register), advance(steps[1].to.register), bytes, start.PC, steps[1].PC, true})
	delete(f.registers, start.to.register)
	return end + 1
}

// endRun joins the pieces that touch, move by the same distance and are on the same line.
func (f *copyFinder) endRun() {
	clear(f.registers)
	type route struct {
		from, to base
		distance int64
		line     code.Span
	}
	slices.SortStableFunc(f.pieces, func(a, b transfer) int { return cmp.Compare(a.from.offset, b.from.offset) })
	byRoute := map[route][]transfer{}
	for _, p := range f.pieces {
		r := route{p.from.base, p.to.base, p.to.offset - p.from.offset, f.fn.LineAt(p.cause)}
		// A piece that adds no byte is of a second copy of the same value.
		i := slices.IndexFunc(byRoute[r], func(t transfer) bool { return p.from.offset <= t.end() && t.end() < p.end() })
		if i < 0 {
			byRoute[r] = append(byRoute[r], p)
			continue
		}
		t := &byRoute[r][i]
		t.bytes = p.end() - t.from.offset
		t.pc = min(t.pc, p.pc)
		t.cause = min(t.cause, p.cause)
		t.whole = t.whole || p.whole
	}
	for _, joined := range byRoute {
		for _, t := range joined {
			t.whole = t.whole || t.bytes > largestInRegisters
			if t.bytes > wordSize {
				f.copies = append(f.copies, t)
			}
		}
	}
	f.pieces = f.pieces[:0]
}
