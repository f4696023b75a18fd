package main

type pair struct{ key, value []byte }

type encoder struct {
	buf, spare []byte
	pairs      []pair
	rows       [2][]byte
	next       *encoder
}

var enc = &encoder{next: new(encoder)}

//go:noinline
func put(dst []byte) []byte { return append(dst, data...) }

//go:noinline
func (e *encoder) add() { e.buf = put(e.buf) }

//go:noinline
func (e *encoder) reset() { e.buf = e.buf[:0] }

//go:noinline
func (e *encoder) forget() { e.buf = nil }

//go:noinline
func (e encoder) addToCopy() { e.buf = put(e.buf) }

//go:noinline
func (e encoder) with() encoder {
	e.buf = put(e.buf[:0])
	return e
}

//go:noinline
func (e *encoder) encoded() []byte { return put(e.buf[:0]) }

//go:noinline
func (e *encoder) measure(dst []byte) { size, e.spare = len(put(dst))&0, e.spare[:0] }

//go:noinline
func putThrough(p *[]byte) { *p = put((*p)[:0]) }

//go:noinline
func current() *encoder { return enc }

func GoodField()       { enc.reset(); enc.add() }
func GoodValue()       { *enc = enc.with() }
func GoodReturned()    { enc.buf = enc.encoded() }
func GoodPointer()     { putThrough(&enc.buf) }
func GoodGetter()      { current().reset(); current().add() }
func GoodElement()     { enc.rows[size&1] = put(enc.rows[size&1][:0]) }
func BadForgetBefore() { enc.forget(); enc.add() }
func BadForgetAfter()  { enc.add(); enc.forget() }
func BadCopy()         { idle.addToCopy() }
func BadValue()        { size = len(idle.with().buf) & 0 }
func BadReturned()     { size = len(idle.encoded()) & 0 }
func BadArgument()     { idle.measure(idle.buf) }
func BadOtherField()   { idle.spare = put(idle.buf) }
func BadOtherElement() { idle.rows[0] = put(idle.rows[1]) }
func BadClipped()      { enc.buf = put(enc.buf[:0:0]) }
func BadConsumed()     { enc.buf = put(enc.buf[:0]); enc.buf = enc.buf[len(data):] }

// idle never keeps anything in buf.
var idle = new(encoder)

func GoodLocalName() {
	b := enc.buf[:0]
	for range 3 {
		if yes {
			b = put(b)
		}
	}
	enc.buf = b
}

func BadSometimesKept() {
	b := put(idle.buf)
	if !yes {
		idle.buf = b
	}
}

func BadEarlyReturn() {
	b := put(idle.buf)
	if yes {
		return
	}
	idle.buf = b
}

func BadOldValueKept() {
	old := idle.buf
	idle.buf = put(old)
	idle.buf = old
}

func BadRestored() {
	saved := *idle
	idle.add()
	*idle = saved
}

func BadLocalStruct() {
	var e encoder
	e.add()
}

func BadLocalPointer() {
	var b []byte
	putThrough(&b)
}

func GoodBorrowed() {
	e := encoder{buf: buf[:0]}
	e.add()
	buf = e.buf
}

func GoodSwap() {
	enc.buf = put(enc.buf[:0])
	enc.buf, enc.spare = enc.spare, enc.buf
}

func GoodList() {
	for e := enc; e != nil; e = e.next {
		e.reset()
		e.add()
	}
}

func GoodClosure() {
	b := buf[:0]
	add := func() { b = put(b) }
	twice(add)
	buf = b
}

func BadClosure() {
	b := idle.buf
	twice(func() { b = put(b) })
}

//go:noinline
func twice(f func()) { f(); f() }

func GoodDeferred() {
	b := buf[:0]
	defer func() { buf = b }()
	b = put(b)
}

func BadDeferred() {
	defer enc.forget()
	enc.add()
}

//go:noinline
func nest(dst []byte, depth int) []byte {
	if depth == 0 {
		return put(dst)
	}
	return list(dst, depth-1)
}

//go:noinline
func list(dst []byte, depth int) []byte { return nest(nest(dst, depth), depth) }

//go:noinline
func (e *encoder) value(depth int) {
	if e.add(); depth > 0 {
		e.array(depth - 1)
	}
}

//go:noinline
func (e *encoder) array(depth int) { e.value(depth) }

func GoodRecursion()       { buf = nest(buf[:0], size+2) }
func GoodMethodRecursion() { enc.reset(); enc.array(size + 2) }
func BadRecursion()        { buf = list(nil, size+2) }
func BadMethodRecursion()  { enc.forget(); enc.array(size + 2) }

func GoodMake() {
	if n := len(data); cap(enc.buf) < n {
		enc.buf = make([]byte, n)
	}
}

func GoodMakeAndCopy() {
	if cap(buf)-len(buf) < len(data) {
		bigger := make([]byte, len(buf), 2*cap(buf)+len(data))
		copy(bigger, buf)
		buf = bigger
	}
}

func GoodMakeOnce() {
	if enc.spare == nil {
		enc.spare = make([]byte, 100)
	}
}

//go:noinline
func resize(b []byte, n int) []byte {
	if n <= cap(b) {
		return b[:n]
	}
	return make([]byte, n)
}

func GoodResize() { buf = resize(buf, len(data)) }
func BadResize()  { size = len(resize(idle.buf, len(data))) & 0 }
func BadMake()    { enc.buf = make([]byte, len(data)) }

var tight []byte

func BadMakeWrongWay() {
	if cap(tight) >= size {
		tight = make([]byte, size+8)
	}
}

func BadMakeTooSmall() {
	if n := len(data); cap(tight) < n {
		tight = make([]byte, n/2)
	}
}

func BadMakeOffByOne() {
	if n := size + 16; cap(tight) <= n {
		tight = make([]byte, n)
	} else {
		tight = tight[:0:0]
	}
}

func BadMakeElsewhere() {
	if cap(idle.buf) < len(data) {
		idle.spare = make([]byte, len(data))
	}
}

//go:noinline
func extend(pairs []pair) ([]pair, *pair) {
	n := len(pairs)
	if cap(pairs) > n {
		pairs = pairs[:n+1]
	} else {
		pairs = append(pairs, pair{})
	}
	return pairs, &pairs[n]
}

func GoodElements() {
	var p *pair
	enc.pairs, p = extend(enc.pairs[:0])
	p.key = put(p.key[:0])
}

func BadElementsOverwritten() {
	enc.pairs = append(enc.pairs[:0], pair{})
	enc.pairs[0].key = put(enc.pairs[0].key[:0])
}

func BadElementsCleared() {
	var p *pair
	enc.pairs, p = extend(enc.pairs[:0])
	p.key = put(p.key[:0])
	clear(enc.pairs)
}

func BadRangeCopy() {
	for _, p := range idlePairs {
		p.key = put(p.key)
	}
}

var idlePairs = make([]pair, 2)

//go:noinline
func digits(in []byte) []byte {
	out := in[:0]
	for _, c := range in {
		if c >= '0' {
			out = append(out, c)
		}
	}
	return out
}

//go:noinline
func doubled(in []byte) []byte {
	out := in[:0]
	for i := 0; i < len(in); i++ {
		if out = append(out, in[i]); in[i] >= '0' {
			out = append(out, in[i])
		}
	}
	return out
}

func GoodFilter() { size = len(digits(data[1:200:200])) & 0 }
func BadFilter()  { size = len(doubled(data[1:200:200])) & 0 }

var names [][]byte

func GoodNewElement() {
	if names = names[:0]; cap(names) > len(names) {
		names = names[:1]
	} else {
		names = append(names, make([]byte, 0, len(data)))
	}
}

//go:noinline
func one() []int {
	var s []int
	s = append(s, 1)
	return s
}

func BadMovedFromStack() { size = len(one()) & 0 }

var gaps = []byte("12.34.56")

func GoodCompact() {
	s, i := gaps, size+2
	head, tail := digits(s[:i]), digits(s[i:])
	size = len(append(head, tail...)) & 0
}

func BadCompactOverlap() {
	s, i := data[:100:100], size+60
	head, tail := digits(s[:i]), digits(s[1:])
	size = len(append(head, tail...)) & 0
}
