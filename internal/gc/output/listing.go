package output

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/gcgate/gcgate/internal/gc/code"
)

// A listing is a function as the compiler prints it. Its Spans have the
// outermost lines, and its Refs are symbols that may be or hold functions.
type listing struct {
	code.Func
	abiWrapper bool
	// deferStores are the instructions that write the bits of open-coded defers.
	deferStores []int32
	// bufferStores are those for Func.MarkBarriers.
	bufferStores []int32
}

type section uint8

const (
	outside section = iota
	inCode
	afterCode
	inTree
)

type listingState struct {
	section section
	listing *listing
	// These lists are reused, so that listings keep no spare capacity.
	instructions []code.Instruction
	ops          []code.Op
	spans        []code.Span
	// span is that of the current instruction, and where its position as printed.
	span  code.Span
	where []byte
	opState
}

func (p *parser) listingStart(line []byte) bool {
	const start, startEnd, tree = "funcpctab ", " [valfunc=pctoinline]", "-- inlining tree for "
	switch {
	case hasPrefix(line, start) && hasSuffix(line[len(start):], startEnd):
		p.endListing()
		p.out.Stopped = p.out.need == Verdicts
		if p.out.Stopped {
			return true
		}
		p.listing = &listing{}
		p.listing.Symbol = p.intern(line[len(start) : len(line)-len(startEnd)])
		p.out.listings = append(p.out.listings, p.listing)
		p.section, p.opState, p.span = inCode, opState{}, code.Span{Inline: -1}
		p.instructions, p.ops, p.spans, p.where = p.instructions[:0], p.ops[:0], p.spans[:0], p.where[:0]
		return true
	case hasPrefix(line, tree) && p.listing != nil && string(line[len(tree):]) == p.listing.Symbol+":":
		p.section = inTree
		return true
	}
	return false
}

// endListing checks that the listing just read was whole.
func (p *parser) endListing() {
	l := p.listing
	if l == nil {
		return
	}
	if p.section == inCode && len(p.spans) > 0 {
		p.reject([]byte("the listing has no end"))
	}
	for _, r := range l.Spans {
		if int(r.Inline) >= len(l.Tree) || r.Inline < -1 {
			p.reject([]byte("the inlining tree is incomplete"))
			l.Spans = nil
			break
		}
	}
}

func (p *parser) reject(line []byte) {
	if p.listing.Unknown == "" {
		p.listing.Unknown = string(shorten(line))
	}
}

// listingLine reports whether it used the line.
func (p *parser) listingLine(line []byte) bool {
	switch p.section {
	case inCode:
		if p.instruction(line) {
			return true
		}
		if hasPrefix(line, "funcpctab ") {
			return false
		}
		p.reject(line)
		return line[0] == ' ' // Anything else may be a message.
	case afterCode:
		if hasPrefix(line, "wrote ") {
			return true
		}
		// The table in hexadecimal follows.
		p.section = outside
		return line[0] == ' '
	case inTree:
		if string(line) == "--" {
			p.section = outside
		} else if !p.treeRow(line) {
			p.section = outside
			p.reject(line)
			return false
		}
	case outside:
	}
	return true
}

// instruction reads "HEXPC [INLINE] PC (POS)\tOP\tOPERANDS", or "HEXSIZE done".
func (p *parser) instruction(line []byte) bool {
	word, rest := cutWord(line)
	pc, err := strconv.ParseUint(string(word), 16, 31)
	if err != nil {
		return false
	}
	word, rest = cutWord(rest)
	if string(word) == "done" {
		if pc > 0 && !p.sawText {
			p.reject([]byte("the listing has no TEXT line"))
		}
		p.listing.Size = int(pc)
		p.listing.Ops, p.listing.Spans = slices.Clone(p.ops), slices.Clone(p.spans)
		p.listing.Instructions = slices.Clone(p.instructions)
		p.section = afterCode
		return true
	}
	if !hasPrefix(rest, " (") {
		index, ok := number(word)
		_, rest = cutWord(rest)
		if !ok || !hasPrefix(rest, " (") {
			return false
		}
		p.span.Inline = int32(index)
	}
	tab := bytes.IndexByte(rest, '\t')
	if tab < len(" ()") || rest[tab-1] != ')' {
		return false
	}
	where, mnemonic := rest[2:tab-1], rest[tab+1:]
	var operands []byte
	tab = bytes.IndexByte(mnemonic, '\t')
	if tab >= 0 {
		mnemonic, operands = mnemonic[:tab], mnemonic[tab+1:]
	}
	p.keep(int32(pc), mnemonic, operands)
	return len(mnemonic) > 0 && p.place(int32(pc), where) && p.operation(int32(pc), mnemonic, operands)
}

// keep notes the text of an instruction, unless it is only a note to the linker.
func (p *parser) keep(pc int32, mnemonic, operands []byte) {
	// A NOP that takes no room is a label.
	if n := len(p.instructions); n > 0 && p.instructions[n-1].Mnemonic == "NOP" && p.instructions[n-1].PC == pc {
		p.instructions = p.instructions[:n-1]
	}
	// The TEXT line is printed twice.
	if string(mnemonic) != "PCDATA" && string(mnemonic) != "FUNCDATA" && (string(mnemonic) != "TEXT" || !p.sawText) {
		p.instructions = append(p.instructions, code.Instruction{Mnemonic: p.intern(mnemonic), Operands: p.intern(operands), PC: pc})
	}
}

// place starts a span at pc, if the instruction is not where the last one was.
func (p *parser) place(pc int32, where []byte) bool {
	if !bytes.Equal(where, p.where) {
		pos, ok := p.position(where)
		if !ok {
			return false
		}
		p.where = append(p.where[:0], where...)
		if pos.Line != 0 {
			p.span.File, p.span.Line = pos.File, pos.Line
		}
	}
	p.span.PC = pc
	p.spans = appendSpan(p.spans, p.span)
	return true
}

// appendSpan keeps spans free of empty ones and of neighbours that are alike.
func appendSpan(spans []code.Span, span code.Span) []code.Span {
	if n := len(spans); n > 0 && spans[n-1].PC == span.PC {
		spans = spans[:n-1]
	}
	if n := len(spans); n > 0 && spans[n-1].Line == span.Line && spans[n-1].Inline == span.Inline && spans[n-1].File == span.File {
		return spans
	}
	return append(spans, span)
}

// cutWord splits off the first word. It runs for each line, and with calls of package bytes it would not inline.
func cutWord(b []byte) (word, rest []byte) {
	for len(b) > 0 && b[0] == ' ' {
		b = b[1:]
	}
	for i, c := range b {
		if c == ' ' {
			return b[:i], b[i:]
		}
	}
	return b, nil
}

// text reads "SYMBOL(SB), FLAGS, $FRAME-ARGS".
func (p *parser) text(operands []byte) bool {
	l := p.listing
	name, dollar := bytes.LastIndex(operands, []byte("(SB)")), bytes.LastIndexByte(operands, '$')
	if name < 0 || dollar < name {
		return false
	}
	l.Wrapper, l.abiWrapper = contains(operands[name:], "WRAPPER"), contains(operands[name:], "ABIWRAPPER")
	size := operands[dollar+1:]
	if dash := bytes.LastIndexByte(size, '-'); dash > 0 {
		size = size[:dash]
	}
	frame, sized := number(size)
	l.Frame, l.File, l.Line = max(frame, 0), p.span.File, p.span.Line
	return sized
}

// treeRow reads "INDEX | PARENT | FUNC (POS) pc=N".
func (p *parser) treeRow(line []byte) bool {
	first, rest, _ := bytes.Cut(line, []byte(" | "))
	second, rest, _ := bytes.Cut(rest, []byte(" | "))
	index, indexed := number(first)
	parent, parented := number(second)
	name, end := nameLen(rest), bytes.LastIndex(rest, []byte(") pc="))
	if !indexed || !parented || index != len(p.listing.Tree) || parent < -1 || parent >= index ||
		end < name+2 || !hasPrefix(rest[name:], " (") {
		return false
	}
	pos, ok := p.position(rest[name+2 : end])
	p.listing.Tree = append(p.listing.Tree, code.Inline{Parent: parent, Func: p.intern(rest[:name]), File: pos.File, Line: pos.Line, Column: pos.Column})
	return ok
}
