package gcout

import (
	"bytes"
	"slices"
	"sort"
)

// A Listing is the machine code of one symbol, reduced to its control flow.
type Listing struct {
	Symbol      string
	Pos         Pos
	Size, Frame int
	// Wrapper marks code that the compiler made, such as a method wrapper.
	Wrapper bool
	Ops     []Op
	Refs    []Ref
	Tree    []Inline
	// Regions says which inlined call each run of instructions came from.
	Regions []Region
	// Unknown is the first line that was not understood, if any.
	Unknown string
}

// A Ref is an instruction that takes the address of a function or, with no
// Symbol, one that may store a func value for a defer.
type Ref struct {
	Symbol string
	PC     int32
	Pos    Pos
}

// An Inline is a row of the inlining tree.
type Inline struct {
	Parent int
	Func   string
	Pos    Pos
}

// A Region starts at PC and ends where the next one starts.
type Region struct{ PC, Inline int32 }

// InlineAt returns the tree index of the instruction at pc, or -1.
func (l *Listing) InlineAt(pc int32) int {
	i := sort.Search(len(l.Regions), func(i int) bool { return l.Regions[i].PC > pc })
	if i == 0 {
		return -1
	}
	return int(l.Regions[i-1].Inline)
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
	listing *Listing
	// ops and regions are reused, so that listings keep no spare capacity.
	ops     []Op
	regions []Region
	opState
}

func (p *parser) listingStart(line []byte) bool {
	const start, startEnd, tree = "funcpctab ", " [valfunc=pctoinline]", "-- inlining tree for "
	switch {
	case hasPrefix(line, start) && hasSuffix(line[len(start):], startEnd):
		p.endListing()
		p.listing = &Listing{Symbol: p.intern(line[len(start) : len(line)-len(startEnd)])}
		p.out.Listings = append(p.out.Listings, p.listing)
		p.section, p.opState = inCode, opState{}
		p.ops, p.regions = p.ops[:0], p.regions[:0]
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
	if p.section == inCode && len(p.regions) > 0 {
		p.reject([]byte("the listing has no end"))
	}
	for _, r := range l.Regions {
		if int(r.Inline) >= len(l.Tree) || r.Inline < -1 {
			p.reject([]byte("the inlining tree is incomplete"))
			l.Regions = nil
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
	pc, rest := cutHex(line)
	if pc < 0 {
		return false
	}
	word, rest := cutWord(rest)
	if string(word) == "done" {
		if pc > 0 && !p.sawText {
			p.reject([]byte("the listing has no TEXT line"))
		}
		p.listing.Size = pc
		p.listing.Ops, p.listing.Regions = slices.Clone(p.ops), slices.Clone(p.regions)
		p.section = afterCode
		return true
	}
	if !hasPrefix(rest, " (") {
		index, ok := number(word)
		if _, rest = cutWord(rest); !ok || !hasPrefix(rest, " (") {
			return false
		}
		if n := len(p.regions); n > 0 && p.regions[n-1].PC == int32(pc) {
			p.regions = p.regions[:n-1]
		}
		p.regions = append(p.regions, Region{int32(pc), int32(index)})
	}
	tab := bytes.IndexByte(rest, '\t')
	if tab < len(" ()") || rest[tab-1] != ')' {
		return false
	}
	where, mnemonic := rest[2:tab-1], rest[tab+1:]
	var operands []byte
	if tab = bytes.IndexByte(mnemonic, '\t'); tab >= 0 {
		mnemonic, operands = mnemonic[:tab], mnemonic[tab+1:]
	}
	return len(mnemonic) > 0 && p.operation(int32(pc), where, mnemonic, operands)
}

func cutHex(b []byte) (n int, rest []byte) {
	word, rest := cutWord(b)
	if len(word) == 0 || len(word) > 7 {
		return -1, nil
	}
	for _, c := range word {
		switch {
		case isDigit(c):
			n = n<<4 | int(c-'0')
		case 'a' <= c && c <= 'f':
			n = n<<4 | int(c-'a'+10)
		default:
			return -1, nil
		}
	}
	return n, rest
}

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
func (p *parser) text(where, operands []byte) bool {
	l := p.listing
	name, dollar := bytes.LastIndex(operands, []byte("(SB)")), bytes.LastIndexByte(operands, '$')
	if name < 0 || dollar < name {
		return false
	}
	l.Wrapper = contains(operands[name:], "WRAPPER")
	size := operands[dollar+1:]
	if dash := bytes.LastIndexByte(size, '-'); dash > 0 {
		size = size[:dash]
	}
	frame, sized := number(size)
	pos, placed := p.position(where)
	l.Frame, l.Pos = max(frame, 0), pos
	return sized && placed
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
	p.listing.Tree = append(p.listing.Tree, Inline{parent, p.intern(rest[:name]), pos})
	return ok
}
