package output

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"sync"

	"github.com/gcgate/gcgate/internal/gc/code"
)

// The binary form is private to one build of gcgate. It is a checksum, the text
// of all strings, their lengths, and then the fields as varints.

var errCorrupt = errors.New("the stored evidence is damaged")

// Encode returns the binary form of e, whose Code must come from this package.
func (e *Evidence) Encode() []byte {
	fields := codec{strings: &stringTable{}}
	if e.Code != nil {
		// The bodies of functions are encoded already, and refer to these.
		fields.strings.all = slices.Clone(e.Code.(*set).strings.all)
	}
	fields.evidence(e)
	var text []byte
	for _, s := range fields.strings.all {
		text = append(text, s...)
	}
	c := codec{data: make([]byte, crc32.Size, len(text)+2*len(fields.strings.all)+len(fields.data)+32)}
	c.bytes(&text)
	list(&c, &fields.strings.all, func(c *codec, s *string) { c.count(len(*s)) })
	c.data = append(c.data, fields.data...)
	binary.LittleEndian.PutUint32(c.data, crc32.ChecksumIEEE(c.data[crc32.Size:]))
	return c.data
}

// Decode reads what Encode wrote. The result does not refer to data.
func Decode(data []byte) (*Evidence, error) {
	if len(data) < crc32.Size || binary.LittleEndian.Uint32(data) != crc32.ChecksumIEEE(data[crc32.Size:]) {
		return nil, errCorrupt
	}
	c := codec{decoding: true, data: data[crc32.Size:], strings: &stringTable{}}
	var all []byte
	c.bytes(&all)
	text := string(all)
	list(&c, &c.strings.all, func(c *codec, s *string) {
		var n int
		integer(c, &n)
		if n < 0 || n > len(text) {
			c.fail()
			return
		}
		*s, text = text[:n], text[n:]
	})
	c.data = slices.Clone(c.data)
	e := new(Evidence)
	c.evidence(e)
	if c.failed || len(c.data) > 0 {
		return nil, errCorrupt
	}
	return e, nil
}

func (c *codec) evidence(e *Evidence) {
	integer(c, &e.Has)
	list(c, &e.Gaps, (*codec).string)
	list(c, &e.Messages, (*codec).message)
	listed := e.Code != nil
	c.flags(&listed)
	if !listed {
		return
	}
	if c.decoding {
		s := &set{strings: c.strings}
		s.byName = sync.OnceValue(s.indexNames)
		e.Code = s
	}
	list(c, &e.Code.(*set).funcs, func(c *codec, fn *storedFunc) {
		h := &fn.header
		c.string(&h.Symbol)
		c.line(&h.File, &h.Line)
		integer(c, &h.Size)
		integer(c, &h.Frame)
		c.flags(&h.Wrapper, &fn.abiWrapper)
		c.bytes(&fn.body)
	})
}

func (c *codec) message(m *Message) {
	c.pos(&m.Pos)
	integer(c, &m.Kind)
	c.string(&m.Text)
	c.string(&m.Subject)
	detailed := m.Detail != nil
	c.flags(&detailed)
	if !detailed {
		return
	}
	if c.decoding {
		m.Detail = new(Explanation)
	}
	d := m.Detail
	integer(c, &d.Cost)
	integer(c, &d.Budget)
	integer(c, &d.Derefs)
	c.string(&d.Reason)
	c.string(&d.Func)
	c.string(&d.Sink)
	list(c, &d.Flow, func(c *codec, step *FlowStep) {
		c.pos(&step.Pos)
		c.string(&step.Text)
	})
}

func (c *codec) pos(p *Pos) {
	c.line(&p.File, &p.Line)
	integer(c, &p.Column)
}

func (c *codec) line(file *string, line *int32) {
	c.string(file)
	integer(c, line)
}

// tree, symbols and body each code a longer start of a function's body.
func (c *codec) tree(fn *code.Func) {
	list(c, &fn.Tree, func(c *codec, node *code.Inline) {
		integer(c, &node.Parent)
		c.string(&node.Func)
		c.line(&node.File, &node.Line)
		integer(c, &node.Column)
	})
}

func (c *codec) symbols(fn *code.Func) {
	c.tree(fn)
	c.string(&fn.Unknown)
	list(c, &fn.Ops, func(c *codec, op *code.Op) {
		integer(c, &op.Kind)
		integer(c, &op.PC)
		integer(c, &op.Target)
		c.string(&op.Callee)
		c.flags(&op.Conditional, &op.Deferred, &op.GivenStack)
		list(c, &op.Targets, integer[int32])
	})
	list(c, &fn.Refs, func(c *codec, ref *code.Ref) {
		c.string(&ref.Symbol)
		integer(c, &ref.PC)
	})
}

func (c *codec) body(fn *code.Func) {
	c.symbols(fn)
	c.flags(&fn.NoInnerLines)
	list(c, &fn.Spans, func(c *codec, span *code.Span) {
		c.line(&span.File, &span.Line)
		integer(c, &span.PC)
		integer(c, &span.Inline)
	})
	list(c, &fn.Instructions, func(c *codec, in *code.Instruction) {
		c.string(&in.Mnemonic)
		c.string(&in.Operands)
		integer(c, &in.PC)
	})
	list(c, &fn.Marks, func(c *codec, mark *code.Mark) {
		integer(c, &mark.Kind)
		integer(c, &mark.PC)
		integer(c, &mark.Cause)
		integer(c, &mark.Bytes)
	})
}
