// Package output parses what the compiler prints under -m=2,
// -d=ssa/check_bce/debug=1 and -d=pctab=pctoinline. It reads a stream and keeps
// a small part of it. A line that it does not understand is never dropped.
//
// There are two kinds of output. Messages give the inliner's and escape analysis's
// decisions with their reasons (message.go). A listing has the instructions of each
// function, for the cases in which the object file does not do (listing.go). Both
// take a compile, so the result, an [Evidence], has an encoding in which it is cached.
//
// The wording is no interface of the compiler's. So a line that fits no known form
// is kept as [Unknown], and the checks that it could bear on become unproven.
package output

import (
	"bufio"
	"bytes"
	"io"
	"math"
)

// A Pos is a position as the compiler prints it. Line is 0 where there is none.
//
// It is no source.Pos, on purpose. File is the compiler's name for the file, which
// can be relative or trimmed and is the same in any checkout, so evidence can be
// cached. Only package program can turn it into a path, and with two types the
// two kinds of name cannot be compared by mistake.
type Pos struct {
	File         string
	Line, Column int32
}

// A Need is a set of things that the compiler can be asked to print.
type Need uint8

// The needs.
const (
	// Verdicts are the inliner's messages of the kinds CanInline, CannotInline and BigFunction.
	Verdicts Need = 1 << iota
	// Messages are all of -m=2 and check_bce, the Verdicts included.
	Messages
	// Listing is the machine code.
	Listing
)

// withImplied adds what the needs bring with them.
func (n Need) withImplied() Need {
	if n&Messages != 0 {
		n |= Verdicts
	}
	return n
}

// Flags returns the flags that make the compiler print what is needed.
func Flags(need Need) (flags []string) {
	need = need.withImplied()
	if need&Verdicts != 0 {
		flags = append(flags, "-m=2")
	}
	if need&Messages != 0 {
		flags = append(flags, "-d=ssa/check_bce/debug=1")
	}
	// The first listing shows that the inliner is done.
	if need&Listing != 0 || need == Verdicts {
		flags = append(flags, "-d=pctab=pctoinline")
	}
	return flags
}

// Raw is what was kept of one compile's output.
type Raw struct {
	Messages []Message
	// Stopped says that Parse had all it needed before the end of the output.
	// The compiler may be killed.
	Stopped bool

	need     Need
	goarch   string
	listings []*listing
}

// Parse reads the output of a compile for goarch with Flags(need). It reads to
// the end, unless Verdicts are all that is needed.
func Parse(r io.Reader, goarch string, need Need) (*Raw, error) {
	p := &parser{out: Raw{need: need.withImplied(), goarch: goarch}, arch: archOf(goarch), interned: map[string]string{}}
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 256<<10), math.MaxInt) // A message can quote a whole function.
	for !p.out.Stopped && lines.Scan() {
		if line := lines.Bytes(); len(line) > 0 {
			p.line(line)
		}
	}
	p.endListing()
	return &p.out, lines.Err()
}

type parser struct {
	out      Raw
	arch     arch
	interned map[string]string
	listingState
	// explaining is the message that flow lines now belong to, or nil to drop them.
	explaining *Explanation
}

func (p *parser) line(line []byte) {
	if p.section != outside && p.listingLine(line) {
		return
	}
	if !p.listingStart(line) {
		p.message(line)
	}
}

func (p *parser) intern(b []byte) string {
	if s, ok := p.interned[string(b)]; ok {
		return s
	}
	s := string(b)
	p.interned[s] = s
	return s
}

// position parses "FILE:LINE" or "FILE:LINE:COLUMN". Under //line the real
// position may follow in brackets.
func (p *parser) position(b []byte) (Pos, bool) {
	file, line, column, ok := splitPosition(b)
	if !ok {
		return Pos{}, string(b) == "<unknown line number>"
	}
	return Pos{p.intern(file), int32(line), int32(column)}, true
}

func splitPosition(b []byte) (file []byte, line, column int, ok bool) {
	if len(b) > 0 && b[len(b)-1] == ']' {
		for i, c := range b {
			if c == '[' {
				if _, _, ok := cutNumber(b[:i]); ok {
					b = b[:i]
					break
				}
			}
		}
	}
	file, line, ok = cutNumber(b)
	if rest, number, more := cutNumber(file); ok && more {
		return rest, number, line, true
	}
	return file, line, 0, ok
}

// cutNumber removes a final ":DIGITS".
func cutNumber(b []byte) (rest []byte, n int, ok bool) {
	i := len(b)
	for i > 0 && isDigit(b[i-1]) {
		i--
	}
	if i == 0 || b[i-1] != ':' {
		return nil, 0, false
	}
	n, ok = number(b[i:])
	return b[:i-1], n, ok
}

// number parses a decimal that fits an int32, and may be negative.
func number(b []byte) (n int, ok bool) {
	negative := len(b) > 0 && b[0] == '-'
	if negative {
		b = b[1:]
	}
	if len(b) == 0 || len(b) > 9 {
		return 0, false
	}
	for _, c := range b {
		if !isDigit(c) {
			return 0, false
		}
		n = n*10 + int(c-'0')
	}
	if negative {
		n = -n
	}
	return n, true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}

func hasSuffix(b []byte, suffix string) bool {
	return len(b) >= len(suffix) && string(b[len(b)-len(suffix):]) == suffix
}

func contains(b []byte, s string) bool { return bytes.Contains(b, []byte(s)) }
