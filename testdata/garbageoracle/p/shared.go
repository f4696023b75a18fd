// Package p receives the generated programs. This file has the helpers that they
// share. None of those keeps a buffer, so one program cannot affect another.
package p

import "errors"

const text = "a text that is longer than any buffer on the stack"

var (
	data     = []byte("twenty-four bytes of it.")
	size     int
	sink     any
	errFixed = errors.New("fixed")
	// errCleared looks like an error, but is nil by the time that anything returns it.
	errCleared = errors.New("cleared")
	never      chan int
	closed     = make(chan int)
)

func init() {
	close(closed)
	errCleared = nil
}

type failure struct {
	in    int
	cause error
}

func (*failure) Error() string { return "failure" }

// parse allocates only when it fails.
//
//go:noinline
func parse(in int) (int, error) {
	if in == 5 {
		return 0, &failure{in: in}
	}
	return in, nil
}

func wrap(err error) error {
	if err == nil {
		return nil
	}
	return &failure{cause: err}
}

//go:noinline
func swallow(error) error { return nil }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

//go:noinline
func fill(b []byte) []byte { return append(b, data...) }

//go:noinline
func fillAndCount(b []byte) (out []byte, n int) {
	out = append(b, data...)
	n = len(out)
	return
}

//go:noinline
func fillThrough(p *[]byte) { *p = append((*p)[:0], data...) }

//go:noinline
func fillAndEmpty(p, q *[]byte, drop bool) {
	*p = append((*p)[:0], data...)
	if drop {
		*q = nil
	} else {
		*q = (*q)[:0]
	}
}

//go:noinline
func push[S ~[]E, E any](s S, elems ...E) S { return append(s, elems...) }

//go:noinline
func same[T any](v T) T { return v }

//go:noinline
func second[A, B any](_ A, b B) B { return b }

//go:noinline
func set(p *[]byte, b []byte) bool { *p = b; return true }

func assign[T any](p *T, v T) { *p = v }

//go:noinline
func zero[T any](p *T) { *p = *new(T) }

//go:noinline
func setAll(b []byte, places ...*[]byte) {
	for _, p := range places {
		*p = b
	}
}

//go:noinline
func wipe(rows [][]byte) { clear(rows) }

//go:noinline
func twice(f func()) { f(); f() }

//go:noinline
func when(ok bool, f func()) {
	if ok {
		f()
	}
}

//go:noinline
func pair(yield func(int, bool) bool) { _ = yield(0, false) && yield(1, true) }

func upTo(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := range n {
			if !yield(i) {
				return
			}
		}
	}
}

type named []byte

type keeper interface{ keep(b []byte, in int) }

type counter interface{ count() int }

// small fits in an interface without allocating.
type small uint8

func (n small) count() int { return int(n) }

type boxing int

func (n boxing) count() int { sink = &n; return 0 }

//go:noinline
func countOf(c counter) int { return c.count() }

//go:noinline
func describe[T any](v T) int {
	switch v := any(v).(type) {
	case int:
		return v
	case string:
		sink = []byte(v)
	}
	return 0
}

// fillOrFail is what a function calls if its program has no earlier one.
//
//go:noinline
func fillOrFail[S any](_ *S, dst []byte, in int) ([]byte, error) {
	if _, err := parse(in); err != nil {
		return nil, err
	}
	return fill(dst), nil
}
