package gcout

import (
	"bytes"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

// An OpKind says how an instruction transfers control.
type OpKind uint8

// The kinds.
const (
	// Call has a Callee unless it goes through a register.
	Call OpKind = iota
	TailCall
	Branch
	Jump
	// TableJump goes to a computed address, as a dense switch does.
	TableJump
	Return
)

// An Op is an instruction that transfers control.
type Op struct {
	Callee     string
	Pos        Pos
	PC, Target int32
	Kind       OpKind
	// Conditional marks a call or return that may be passed over.
	Conditional bool
	// Deferred marks the call that runs an open-coded defer.
	Deferred bool
}

// An arch holds what differs between the listings of targets.
type arch struct {
	wasm, riscv, x86, arm bool
	// link is the operand of a jump that returns.
	link string
}

func archOf(goarch string) arch {
	a := arch{wasm: goarch == "wasm", riscv: goarch == "riscv64", x86: goarch == "amd64" || goarch == "386", arm: goarch == "arm"}
	switch {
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
	openDefers    bool
	deferBits     string
	deferBitsLine int32
	// wasm jumps by setting PC_B to a constant, and branches by doing so inside an If.
	constant, jumpTo int32
	jumping          bool
	ifDepth          int
}

// operation reports whether it understood the instruction.
func (p *parser) operation(pc int32, where, mnemonic, operands []byte) bool {
	op := Op{PC: pc}
	var control bool
	switch {
	case string(mnemonic) == "PCDATA":
		return true
	case string(mnemonic) == "TEXT":
		p.sawText = true
		return p.text(where, operands)
	case string(mnemonic) == "FUNCDATA":
		p.openDefers = p.openDefers || hasSuffix(operands, ".opendefer(SB)")
		return true
	case p.arch.wasm:
		control = p.wasmControl(&op, mnemonic, operands)
	case p.arch.riscv:
		control = p.riscvControl(&op, mnemonic, operands)
	default:
		control = p.control(&op, mnemonic, operands)
	}
	if !control {
		p.dataMove(pc, where, mnemonic, operands)
		return !p.looksLikeControl(mnemonic, operands)
	}
	if op.Callee == "" && contains(operands, ".") && !contains(operands, "retpoline") || strings.HasSuffix(op.Callee, ">") {
		return false // The target is a symbol, spelt in some new way.
	}
	pos, ok := p.position(where)
	op.Pos = pos
	if op.Kind == Call && sym.RoleOf(op.Callee) != sym.CheckPanic {
		op.Deferred, p.deferBitsLine = p.deferBitsLine != 0 && p.deferBitsLine == pos.Line, 0
	}
	p.ops = append(p.ops, op)
	return ok
}

// looksLikeControl spots a transfer of control that was not recognised as one.
func (p *parser) looksLikeControl(mnemonic, operands []byte) bool {
	if hasPrefix(mnemonic, "RET") || hasPrefix(mnemonic, "CALL") || p.arch.x86 && mnemonic[0] == 'J' {
		return true
	}
	if !hasPrefix(operands, "runtime.") || !hasSuffix(operands, "(SB)") {
		return false
	}
	role := sym.RoleOf(p.callee(operands))
	return role == sym.StackGrowth || role == sym.BoundsPanic
}

// dataMove notes function addresses and stores to the defer bits.
func (p *parser) dataMove(pc int32, where, mnemonic, operands []byte) {
	if end := bytes.Index(operands, []byte("(SB)")); end >= 0 {
		symbol := bytes.TrimPrefix(operands[:end], []byte("$"))
		// Closure names end in a number or a hash.
		if n := len(symbol); hasSuffix(symbol, "·f") || n > 0 && (isDigit(symbol[n-1]) || symbol[n-1] == '#') &&
			(contains(symbol, ".func") || contains(symbol, "-range") || contains(symbol, "wrap")) {
			pos, _ := p.position(where)
			p.listing.Refs = append(p.listing.Refs, Ref{p.intern(bytes.TrimSuffix(symbol, []byte("·f"))), pc, pos})
		}
	}
	if !p.openDefers {
		return
	}
	slot := lastOperand(operands)
	if !hasPrefix(mnemonic, "I64Store") && !contains(slot, "..autotmp_") {
		return
	}
	pos, _ := p.position(where)
	if refs := p.listing.Refs; len(refs) == 0 || refs[len(refs)-1].Pos != pos {
		p.listing.Refs = append(p.listing.Refs, Ref{"", pc, pos})
	}
	if string(mnemonic) == "I64Store8" || string(mnemonic) == "MOVB" {
		if p.deferBits == "" {
			p.deferBits = string(slot) // The function clears the bits first of all.
		} else if p.deferBits == string(slot) {
			p.deferBitsLine = pos.Line
		}
	}
}

func lastOperand(operands []byte) []byte {
	return operands[bytes.LastIndexByte(operands, ' ')+1:]
}

// callee returns the symbol in an operand "SYMBOL(SB)" or "SYMBOL+OFFSET(SB)".
func (p *parser) callee(operand []byte) string {
	symbol, ok := bytes.CutSuffix(operand, []byte("(SB)"))
	if !ok || hasPrefix(symbol, "runtime.retpoline") {
		return ""
	}
	if plus := bytes.LastIndexByte(symbol, '+'); plus > 0 {
		if _, ok := number(symbol[plus+1:]); ok {
			symbol = symbol[:plus]
		}
	}
	return p.intern(symbol)
}

// control recognises the transfers of control on most targets.
func (p *parser) control(op *Op, mnemonic, operands []byte) bool {
	if p.arch.arm {
		if string(lastOperand(operands)) == "R15" {
			op.Kind = Return
			return true
		}
		if dot := bytes.IndexByte(mnemonic, '.'); dot > 0 {
			mnemonic, op.Conditional = mnemonic[:dot], true
		}
	}
	switch string(mnemonic) {
	case "CALL", "BCL":
		op.Kind, op.Callee = Call, p.callee(operands)
		return true
	case "DUFFZERO", "DUFFCOPY":
		op.Kind, op.Callee = Call, "runtime."+strings.ToLower(string(mnemonic))
		return true
	case "RET", "JMP":
		target, local := number(operands)
		switch op.Callee = p.callee(operands); {
		case op.Callee != "":
			op.Kind = TailCall
		case mnemonic[0] == 'R' || string(operands) == p.arch.link:
			op.Kind = Return
		case !local:
			op.Kind = TableJump
		case op.Conditional:
			op.Kind, op.Target = Branch, int32(target)
		default:
			op.Kind, op.Target = Jump, int32(target)
		}
		return true
	}
	if c := mnemonic[0]; c == 'J' || !p.arch.x86 && (c == 'B' || c == 'C' || c == 'T') {
		target, ok := number(lastOperand(operands))
		op.Kind, op.Target = Branch, int32(target)
		return ok
	}
	return false
}

// riscvControl reads jumps that name their link register, with relative targets.
func (p *parser) riscvControl(op *Op, mnemonic, operands []byte) bool {
	offset, relative := number(bytes.TrimPrefix(lastOperand(operands), []byte("$")))
	op.Target = op.PC + int32(offset)
	switch string(mnemonic) {
	case "JAL", "JALR":
		link, target, _ := bytes.Cut(operands, []byte(", "))
		switch op.Callee = p.callee(target); {
		case string(link) != "X0":
			op.Kind = Call
		case op.Callee != "":
			op.Kind = TailCall
		case string(target) == "X1":
			op.Kind = Return
		case relative && string(mnemonic) == "JAL":
			op.Kind = Jump
		default:
			op.Kind = TableJump
		}
		return true
	case "BEQ", "BNE", "BLT", "BLTU", "BGE", "BGEU", "BEQZ", "BNEZ", "BLEZ", "BGEZ", "BLTZ", "BGTZ", "BGT", "BGTU", "BLE", "BLEU":
		op.Kind = Branch
		return relative
	case "CALL", "JMP", "RET", "DUFFZERO", "DUFFCOPY":
		return p.control(op, mnemonic, operands)
	}
	return false
}

func (p *parser) wasmControl(op *Op, mnemonic, operands []byte) bool {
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
		p.jumping, p.jumpTo = string(operands) == "PC_B", p.constant
	case "Br":
		op.Kind, op.Target = Jump, p.jumpTo
		if op.Conditional {
			op.Kind = Branch
		}
		return jumping
	case "Call", "CallIndirect":
		op.Kind, op.Callee = Call, p.callee(operands)
		return true
	case "Return":
		op.Kind = Return
		return true
	}
	return false
}
