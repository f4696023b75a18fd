package facts

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
)

// The binary form is private to one build of gcgate, whose identity is in the
// cache key of every archive that holds it. It exists because a warm check
// would spend most of its time decoding JSON.
//
// Layout: checksum, length of the text, the text of all strings, their
// lengths, then the fields as varints.

// ErrCorrupt reports binary facts that are truncated or altered.
var ErrCorrupt = errors.New("the stored facts are damaged")

// Encode returns the binary form of p.
func (p *Package) Encode() []byte {
	c := &codec{index: map[string]int{}}
	c.pkg(p)
	size := 0
	for _, s := range c.strings {
		size += len(s)
	}
	out := make([]byte, crc32.Size, size+2*len(c.strings)+len(c.data)+32)
	out = binary.AppendVarint(out, int64(size))
	for _, s := range c.strings {
		out = append(out, s...)
	}
	out = binary.AppendVarint(out, int64(len(c.strings)))
	for _, s := range c.strings {
		out = binary.AppendVarint(out, int64(len(s)))
	}
	out = append(out, c.data...)
	binary.LittleEndian.PutUint32(out, crc32.ChecksumIEEE(out[crc32.Size:]))
	return out
}

// Decode reads what Encode wrote. The result does not refer to data.
func Decode(data []byte) (*Package, error) {
	if len(data) < crc32.Size || binary.LittleEndian.Uint32(data) != crc32.ChecksumIEEE(data[crc32.Size:]) {
		return nil, ErrCorrupt
	}
	c := &codec{decoding: true, data: data[crc32.Size:]}
	size := c.count(0)
	text := string(c.data[:size])
	c.data = c.data[size:]
	c.strings = make([]string, c.count(0))
	for i := range c.strings {
		var n int
		if c.int(&n); n < 0 || n > len(text) {
			return nil, ErrCorrupt
		}
		c.strings[i], text = text[:n], text[n:]
	}
	p := new(Package)
	if c.pkg(p); c.failed || len(c.data) > 0 {
		return nil, ErrCorrupt
	}
	return p, nil
}

// A codec runs in either direction, so that each field is listed once.
type codec struct {
	decoding, failed bool
	data             []byte
	strings          []string
	index            map[string]int
}

func (c *codec) int(v *int) {
	if !c.decoding {
		c.data = binary.AppendVarint(c.data, int64(*v))
		return
	}
	n, size := binary.Varint(c.data)
	if size <= 0 {
		c.fail()
		return
	}
	*v, c.data = int(n), c.data[size:]
}

func (c *codec) fail() { c.failed, c.data = true, nil }

// count codes a length, which cannot exceed the bytes that are left.
func (c *codec) count(n int) int {
	if c.int(&n); c.decoding && (n < 0 || n > len(c.data)) {
		c.fail()
		return 0
	}
	return n
}

func (c *codec) flags(flags ...*bool) {
	bits := 0
	for i, f := range flags {
		if *f {
			bits |= 1 << i
		}
	}
	if c.int(&bits); c.decoding {
		for i, f := range flags {
			*f = bits>>i&1 == 1
		}
	}
}

func (c *codec) string(s *string) {
	var i int
	if c.decoding {
		if c.int(&i); i < 0 || i >= len(c.strings) {
			c.fail()
			return
		}
		*s = c.strings[i]
		return
	}
	i, ok := c.index[*s]
	if !ok {
		i = len(c.strings)
		c.index[*s] = i
		c.strings = append(c.strings, *s)
	}
	c.int(&i)
}

func list[T any](c *codec, items *[]T, code func(*codec, *T)) {
	if n := c.count(len(*items)); c.decoding {
		// Not nil, so that JSON shows an empty list.
		*items = make([]T, n)
	}
	for i := range *items {
		code(c, &(*items)[i])
	}
}

func pointers[T any](c *codec, items *[]*T, code func(*codec, *T)) {
	list(c, items, func(c *codec, item **T) {
		if c.decoding {
			*item = new(T)
		}
		code(c, *item)
	})
}
