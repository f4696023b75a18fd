package main

import "sync"

var (
	pool        = sync.Pool{New: func() any { return new(encoder) }}
	bare, boxes sync.Pool
	drained     = sync.Pool{New: func() any { return new(encoder) }}
	slabs       = &sync.Pool{New: func() any { return new([]byte) }}
	kept        *encoder
)

//go:noinline
func acquire() *encoder {
	v := bare.Get()
	if v == nil {
		return new(encoder)
	}
	return v.(*encoder)
}

//go:noinline
func release(e *encoder) {
	if e == nil || cap(e.buf) > 1<<16 {
		return
	}
	e.reset()
	bare.Put(e)
}

func GoodPool() {
	e := pool.Get().(*encoder)
	defer pool.Put(e)
	e.reset()
	e.add()
}

var left, right = sync.Pool{New: func() any { return new(encoder) }}, sync.Pool{}

func GoodOwnPool() { left.Put(left.Get()) }

func BadOtherPool() { right.Put(left.Get()) }

func GoodAcquire() {
	e := acquire()
	e.add()
	release(e)
}

func GoodCommaOK() {
	e, ok := bare.Get().(*encoder)
	if !ok {
		e = new(encoder)
	}
	release(e)
}

func GoodSlab() {
	p := slabs.Get().(*[]byte)
	*p = put((*p)[:0])
	slabs.Put(p)
}

func BadSlabNotUpdated() {
	p := slabs.Get().(*[]byte)
	size = len(put((*p)[:cap(*p)])) & 0
	slabs.Put(p)
}

func BadNotPutBack() { acquire().reset() }
func BadNeverPut()   { kept = drained.Get().(*encoder) }
func BadPutSlice()   { boxes.Put(data); boxes.Get() }

func BadSometimesPutBack() {
	e := acquire()
	if yes {
		return
	}
	release(e)
}

func BadGetInLoop() {
	var e *encoder
	for range 3 {
		e = acquire()
	}
	release(e)
}

func BadPutEmpty() {
	e := acquire()
	e.add()
	e.forget()
	release(e)
}
