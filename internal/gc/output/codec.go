package output

import "encoding/binary"

// A codec runs in either direction, so that each field is listed once.
type codec struct {
	decoding, failed bool
	data             []byte
	strings          *stringTable
}

type stringTable struct {
	all   []string
	index map[string]int
}

func (c *codec) fail() { c.failed, c.data = true, nil }

func integer[T ~int | ~int32 | ~uint8](c *codec, v *T) {
	if !c.decoding {
		c.data = binary.AppendVarint(c.data, int64(*v))
		return
	}
	n, size := binary.Varint(c.data)
	if size <= 0 {
		c.fail()
		return
	}
	*v, c.data = T(n), c.data[size:]
}

// count codes a length, which cannot exceed the bytes that are left.
func (c *codec) count(n int) int {
	integer(c, &n)
	if c.decoding && (n < 0 || n > len(c.data)) {
		c.fail()
		return 0
	}
	return n
}

func (c *codec) bytes(b *[]byte) {
	if n := c.count(len(*b)); c.decoding {
		*b, c.data = c.data[:n], c.data[n:]
	} else {
		c.data = append(c.data, *b...)
	}
}

func (c *codec) flags(flags ...*bool) {
	bits := 0
	for i, f := range flags {
		if *f {
			bits |= 1 << i
		}
	}
	integer(c, &bits)
	if c.decoding {
		for i, f := range flags {
			*f = bits>>i&1 == 1
		}
	}
}

func (c *codec) string(s *string) {
	t := c.strings
	if c.decoding {
		var i int
		integer(c, &i)
		if i < 0 || i >= len(t.all) {
			c.fail()
			return
		}
		*s = t.all[i]
		return
	}
	i, ok := t.index[*s]
	if !ok {
		if t.index == nil {
			t.index = map[string]int{}
		}
		i = len(t.all)
		t.index[*s] = i
		t.all = append(t.all, *s)
	}
	integer(c, &i)
}

func list[T any](c *codec, items *[]T, code func(*codec, *T)) {
	if n := c.count(len(*items)); c.decoding && n > 0 {
		*items = make([]T, n)
	}
	for i := range *items {
		code(c, &(*items)[i])
	}
}
