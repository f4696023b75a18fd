package output

import (
	"bytes"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// An arch holds what differs between the listings of targets.
type arch struct {
	wasm, riscv, x86, arm, arm64 bool
	// link is the operand of a jump that returns.
	link string
	// buffer is the register in which a write barrier returns its buffer, where that is known.
	buffer string
}

func archOf(goarch string) arch {
	a := arch{wasm: goarch == "wasm", riscv: goarch == "riscv64", x86: goarch == "amd64" || goarch == "386", arm: goarch == "arm", arm64: goarch == "arm64"}
	switch {
	case goarch == "amd64":
		a.buffer = "(R11)"
	case a.arm64:
		a.buffer = "(R25)"
	case a.arm:
		a.link = "(R14)"
	case goarch == "s390x":
		a.link = "R14"
	case goarch == "loong64":
		a.link = "(R1)"
	case strings.HasPrefix(goarch, "mips"):
		a.link = "(R31)"
	case strings.HasPrefix(goarch, "ppc64"):
		a.link = "LR"
	}
	return a
}

// opState is what one instruction leaves for the following ones.
type opState struct {
	sawText bool
	// openDefers marks a function that runs its defers itself. It keeps a bit
	// for each in the stack slot deferBits, and clears it just before the call.
	openDefers bool
	deferBits  string
	// storeLine is that of a store to deferBits that no call has followed yet. It
	// is for wasm, where several lines share a pc.
	storeLine int32
	// calleeAhead is a function whose address has just been taken, and which code for
	// dynamic linking calls through a register: Duff's device, or the growth of the stack.
	calleeAhead string
	// afterThunk says that the last call put its own address in a register, from which
	// position-independent 386 code reaches a symbol.
	afterThunk bool
	// tableAhead says that the address of a jump table has just been taken.
	tableAhead bool
	// wasm jumps by setting PC_B to a constant, and branches by doing so inside an If.
	constant, jumpTo int32
	jumping          bool
	// firstInFrame says that the register of the first argument holds an address in the frame.
	firstInFrame bool
	ifDepth      int
}

// operation reports whether it understood the instruction.
func (p *parser) operation(pc int32, mnemonic, operands []byte) bool {
	// The assembler marks the instructions of position-independent 386 code that it adds
	// with a register number, which the listing prints as one more operand.
	operands = bytes.TrimSuffix(operands, []byte(", R???1"))
	op := code.Op{PC: pc}
	var control bool
	switch {
	case string(mnemonic) == "PCDATA":
		return true
	case string(mnemonic) == "TEXT":
		p.sawText = true
		return p.text(operands)
	case string(mnemonic) == "FUNCDATA":
		p.openDefers = p.openDefers || hasSuffix(operands, ".opendefer(SB)")
		return true
	case p.arch.arm && string(operands) == "0(PC)": // This guards the constants after the code, and never runs.
		return true
	case p.arch.wasm:
		control = p.wasmControl(&op, mnemonic, operands)
	case p.arch.riscv:
		control = p.riscvControl(&op, mnemonic, operands)
	default:
		control = p.control(&op, mnemonic, operands)
	}
	if !control {
		p.dataMove(pc, mnemonic, operands)
		return !p.looksLikeControl(mnemonic, operands)
	}
	if op.Callee == "" && contains(operands, ".") && !contains(operands, "retpoline") || strings.HasSuffix(op.Callee, ">") {
		return false // The target is a symbol, spelt in some new way.
	}
	// The call of a thunk is part of the next instruction, and no call that anybody could avoid.
	p.afterThunk = sym.IsPCThunk(op.Callee)
	if p.afterThunk {
		return true
	}
	if op.Kind == code.Call && op.Callee == "" {
		op.Callee = p.calleeAhead
	}
	// On riscv64 a far jump goes through a register too.
	if op.Kind == code.TableJump && !p.tableAhead && !p.arch.riscv {
		op.Kind = code.TailCall
	}
	if op.Kind == code.Call && !op.Conditional && p.storeLine != 0 {
		if p.storeLine == p.span.Line {
			p.listing.deferStores = append(p.listing.deferStores, pc-1)
		}
		p.storeLine = 0
	}
	op.GivenStack = p.firstInFrame && sym.TakesStringBuffer(op.Callee)
	p.ops = append(p.ops, op)
	p.tableAhead, p.calleeAhead, p.firstInFrame = false, "", false
	return true
}

// looksLikeControl spots a transfer of control that was not recognised as one.
func (p *parser) looksLikeControl(mnemonic, operands []byte) bool {
	if hasPrefix(mnemonic, "RET") || hasPrefix(mnemonic, "CALL") || p.arch.x86 && mnemonic[0] == 'J' {
		return true
	}
	if _, isAddress := number(operands); isAddress && (p.arch.x86 || p.arch.arm64) {
		return true
	}
	if !hasPrefix(operands, "runtime.") || !hasSuffix(operands, "(SB)") {
		return false
	}
	role := sym.RoleOf(p.callee(operands))
	return role == sym.StackGrowth || role == sym.BoundsPanic
}

// dataMove notes the symbols that an instruction uses, and stores to the defer bits or to the buffer of a write barrier.
func (p *parser) dataMove(pc int32, mnemonic, operands []byte) {
	l := p.listing
	if p.arch.buffer != "" && (hasSuffix(operands, ", AX") || hasSuffix(operands, ", R0")) {
		p.firstInFrame = contains(operands, "(SP), ") && (string(mnemonic) == "LEAQ" || hasPrefix(operands, "$"))
	}
	// Strings, types and their kin hold no function that counts.
	if name := p.symbolIn(operands); name != nil && !hasPrefix(name, "go:string.") && !hasPrefix(name, "go:itab.") && (!hasPrefix(name, "type:") || hasPrefix(name, "type:.")) {
		symbol := p.intern(name)
		p.tableAhead = p.tableAhead || sym.IsJumpTable(symbol)
		if sym.IsDuff(symbol) || sym.RoleOf(symbol) == sym.StackGrowth {
			p.calleeAhead = symbol
		}
		l.Refs = append(l.Refs, code.Ref{Symbol: symbol, PC: pc})
	}
	if p.arch.buffer != "" && hasSuffix(operands, p.arch.buffer) && !hasSuffix(operands, ")"+p.arch.buffer) {
		if name := string(mnemonic); name == "MOVQ" || name == "MOVD" || name == "STP" {
			l.bufferStores = append(l.bufferStores, pc)
		}
	}
	if !p.openDefers || string(mnemonic) != "MOVB" && string(mnemonic) != "I64Store8" {
		return
	}
	slot := lastOperand(operands)
	if p.deferBits == "" && (p.arch.wasm || contains(slot, "..autotmp_")) {
		p.deferBits = string(slot) // The function clears the bits first of all.
	}
	if p.deferBits == string(slot) && p.arch.wasm {
		p.storeLine = p.span.Line
	} else if p.deferBits == string(slot) {
		l.deferStores = append(l.deferStores, pc)
	}
}

func lastOperand(operands []byte) []byte {
	return operands[bytes.LastIndexByte(operands, ' ')+1:]
}

// symbolIn returns the global symbol that one of the operands names, or nil. The
// address of p.F has these spellings:
//
//	$p.F(SB)       in ordinary code
//	p.F@GOT(SB)    for dynamic linking, as in a plugin
//	TOC.p.F(SB)    on AIX
//	p.F(CX)        in position-independent 386 code, where CX is any register
func (p *parser) symbolIn(operands []byte) []byte {
	end := bytes.Index(operands, []byte("(SB)"))
	if end < 0 && p.afterThunk && !contains(operands, "(SP)") {
		end = bytes.LastIndexByte(operands, '(')
	}
	// A symbol can hold a comma, but only after its first dot or colon.
	dot := bytes.IndexAny(operands[:max(end, 0)], ".:")
	if dot < 0 {
		return nil
	}
	name := operands[:end]
	if comma := bytes.LastIndex(name[:dot], []byte(", ")); comma >= 0 {
		name = name[comma+len(", "):]
	}
	name = bytes.TrimPrefix(name, []byte("$"))
	name = bytes.TrimPrefix(name, []byte(sym.TOCPrefix))
	return withoutOffset(bytes.TrimSuffix(name, []byte("@GOT")))
}

// callee returns the symbol in an operand "SYMBOL(SB)" or "SYMBOL+OFFSET(SB)".
func (p *parser) callee(operand []byte) string {
	symbol, ok := bytes.CutSuffix(operand, []byte("(SB)"))
	if !ok || hasPrefix(symbol, "runtime.retpoline") {
		return ""
	}
	return p.intern(withoutOffset(symbol))
}

func withoutOffset(symbol []byte) []byte {
	if plus := bytes.LastIndexByte(symbol, '+'); plus > 0 {
		if _, ok := number(symbol[plus+1:]); ok {
			return symbol[:plus]
		}
	}
	return symbol
}

// control recognises the transfers of control on most targets.
func (p *parser) control(op *code.Op, mnemonic, operands []byte) bool {
	if p.arch.arm {
		if string(lastOperand(operands)) == "R15" {
			op.Kind = code.Return
			return true
		}
		if dot := bytes.IndexByte(mnemonic, '.'); dot > 0 {
			mnemonic, op.Conditional = mnemonic[:dot], true
		}
	}
	switch string(mnemonic) {
	case "CALL", "BCL":
		op.Kind, op.Callee = code.Call, p.callee(operands)
		return true
	case "DUFFZERO", "DUFFCOPY":
		op.Kind, op.Callee = code.Call, "runtime."+strings.ToLower(string(mnemonic))
		return true
	case "RET", "JMP":
		target, local := number(operands)
		op.Callee = p.callee(operands)
		switch {
		case op.Callee != "":
			op.Kind = code.TailCall
		case mnemonic[0] == 'R' || string(operands) == p.arch.link:
			op.Kind = code.Return
		case !local:
			op.Kind = code.TableJump
		case op.Conditional:
			op.Kind, op.Target = code.Branch, int32(target)
		default:
			op.Kind, op.Target = code.Jump, int32(target)
		}
		return true
	}
	if c := mnemonic[0]; c == 'J' || !p.arch.x86 && (c == 'B' || c == 'C' || c == 'T') {
		target, ok := number(lastOperand(operands))
		op.Kind, op.Target = code.Branch, int32(target)
		return ok
	}
	return false
}

// riscvControl reads jumps that name their link register, with relative targets.
func (p *parser) riscvControl(op *code.Op, mnemonic, operands []byte) bool {
	offset, relative := number(bytes.TrimPrefix(lastOperand(operands), []byte("$")))
	op.Target = op.PC + int32(offset)
	switch string(mnemonic) {
	case "JAL", "JALR":
		link, target, _ := bytes.Cut(operands, []byte(", "))
		op.Callee = p.callee(target)
		switch {
		case string(link) != "X0":
			op.Kind = code.Call
		case op.Callee != "":
			op.Kind = code.TailCall
		case string(target) == "X1":
			op.Kind = code.Return
		case relative && string(mnemonic) == "JAL":
			op.Kind = code.Jump
		default:
			op.Kind = code.TableJump
		}
		return true
	case "BEQ", "BNE", "BLT", "BLTU", "BGE", "BGEU", "BEQZ", "BNEZ", "BLEZ", "BGEZ", "BLTZ", "BGTZ", "BGT", "BGTU", "BLE", "BLEU":
		op.Kind = code.Branch
		return relative
	case "CALL", "JMP", "RET", "DUFFZERO", "DUFFCOPY":
		return p.control(op, mnemonic, operands)
	}
	return false
}

func (p *parser) wasmControl(op *code.Op, mnemonic, operands []byte) bool {
	op.Conditional = p.ifDepth > 0
	jumping := p.jumping
	p.jumping = false
	switch string(mnemonic) {
	case "If":
		p.ifDepth++
	case "End":
		p.ifDepth = max(p.ifDepth-1, 0)
	case "I32Const":
		n, _ := number(bytes.TrimPrefix(operands, []byte("$")))
		p.constant = int32(n)
	case "Set":
		p.jumping = string(operands) == "PC_B"
		p.jumpTo = p.constant
	case "Br":
		op.Kind, op.Target = code.Jump, p.jumpTo
		if op.Conditional {
			op.Kind = code.Branch
		}
		return jumping
	case "Call", "CallIndirect":
		op.Kind, op.Callee = code.Call, p.callee(operands)
		return true
	case "Return":
		op.Kind = code.Return
		return true
	}
	return false
}
