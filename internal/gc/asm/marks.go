// Package asm reads the text of instructions: it matches them against patterns,
// and finds the nil checks, copies, spills and divides among them.
//
// These costs call nothing, so the object reader, which decodes little but calls and
// jumps, cannot see them. They take a listing. Each architecture has a file that says
// what its instructions load and store, and the searches on top of that are shared.
package asm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/code"
)

// HasMarks reports whether Marks understands a target.
func HasMarks(goarch string) bool { return goarch == "amd64" || goarch == "arm64" }

// Marks finds the marks among the Instructions of fn, whose Ops and Spans must be
// complete. sizeOf gives the size of the type that a symbol describes, or 0.
func Marks(fn *code.Func, goarch string, sizeOf func(symbol string) int) (marks []code.Mark) {
	if !HasMarks(goarch) {
		return nil
	}
	var m machine = amd64{}
	if goarch == "arm64" {
		m = arm64{}
	}
	steps := stepsOf(fn, m)
	for _, s := range steps {
		switch {
		case m.isNilCheck(s.Instruction):
			marks = append(marks, code.Mark{Kind: code.NilCheck, PC: s.PC, Cause: s.PC})
		case m.isDivide(s.Mnemonic):
			marks = append(marks, code.Mark{Kind: code.Divide, PC: s.PC, Cause: s.PC})
		}
	}
	copies := findCopies(fn, steps, m, sizeOf)
	frame := readFrame(steps, copies)
	for _, c := range copies {
		if c.whole || !frame.isSpillSlot(c.from) && !frame.isSpillSlot(c.to) {
			marks = append(marks, code.Mark{Kind: code.Copy, PC: c.pc, Cause: c.cause, Bytes: int32(min(c.bytes, 1<<31-1))})
		}
	}
	marks = append(marks, frame.spills(steps)...)
	slices.SortFunc(marks, func(a, b code.Mark) int {
		return cmp.Or(cmp.Compare(a.PC, b.PC), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Cause, b.Cause))
	})
	return marks
}

// A machine knows the spelling of one target.
type machine interface {
	isNilCheck(code.Instruction) bool
	isDivide(mnemonic string) bool
	// width returns how many bytes a plain move takes for each register, or 0 for another instruction.
	width(mnemonic string) int
	// isZero recognises the register that always holds zero.
	isZero(register string) bool
	// writes returns the registers that an instruction other than a plain move changes.
	writes(s *step) []string
	// addend returns the register to which s adds its first operand, or 1. It is "" for no addition.
	addend(s *step) string
	// countsDown returns the register that s takes 1 from, or "".
	countsDown(s *step) string
	// argument returns the register of the n-th integer argument of a call.
	argument(n int) string
}

// A step is an instruction, taken apart.
type step struct {
	code.Instruction
	// from and to are the first and the last operand. A single one is both.
	from, to operand
	// width is that of machine.width.
	width int
	// op is set where it transfers control, and label where a jump arrives.
	op    *code.Op
	label bool
}

func (s *step) loads() bool  { return s.width > 0 && s.from.kind == memory && s.to.kind == registers }
func (s *step) stores() bool { return s.width > 0 && s.from.kind == registers && s.to.kind == memory }

func stepsOf(fn *code.Func, m machine) []step {
	labels := map[int32]bool{}
	for _, op := range fn.Ops {
		if op.Kind == code.Branch || op.Kind == code.Jump {
			labels[op.Target] = true
		}
		for _, target := range op.Targets {
			labels[target] = true
		}
	}
	steps, ops := make([]step, 0, len(fn.Instructions)), fn.Ops
	label := false
	for _, in := range fn.Instructions {
		label = label || labels[in.PC]
		if in.Mnemonic == "TEXT" || in.Mnemonic == "NOP" {
			continue
		}
		name, _, _ := strings.Cut(in.Mnemonic, ".")
		s := step{Instruction: in, width: m.width(name), label: label}
		if len(ops) > 0 && ops[0].PC <= in.PC {
			s.op, ops = &ops[0], ops[1:]
		} else {
			s.from, s.to = parseOperands(in.Operands)
		}
		if s.from.kind == registers && m.isZero(s.from.register) && (s.from.second == "" || m.isZero(s.from.second)) {
			s.from = operand{kind: constant}
		}
		steps = append(steps, s)
		label = false
	}
	return steps
}
