// Package lib holds callees in another package. Those named Far are never inlined.
package lib

var Kept *int

type Summer interface{ Sum() int }

type Point struct{ X, Y int }

func (p Point) Sum() int { return p.X + p.Y }

type Hoarder struct{}

func (Hoarder) Sum() int {
	Kept = new(int)
	return 1
}

type Ring[T any] struct {
	items []T
	next  int
}

func (r *Ring[T]) Put(v T) {
	r.next = (r.next + 1) % len(r.items)
	r.items[r.next] = v
}

//go:noinline
func (r *Ring[T]) Reset(n int) { r.items = make([]T, n) }

//go:noinline
func Last[T any](s []T) T { return s[len(s)-1] }

func At(s []int, i int) int { return s[i] }

//go:noinline
func Far(s []int, i int) int { return s[i] }

//go:noinline
func Bump(p *int) { *p++ }

func Box(n int) *int { return &n }

//go:noinline
func FarBox(n int) *int { return &n }

func Counter(n int) func() int {
	return func() int {
		n++
		return n
	}
}

//go:noinline
func Fail(why string) { panic("failed: " + why) }

// Even recurses without allocating.
func Even(n int) int {
	if n == 0 {
		return 1
	}
	return notEven(n - 1)
}

//go:noinline
func notEven(n int) int {
	if n == 0 {
		return 0
	}
	return Even(n - 1)
}

// Odd allocates at the bottom of its recursion.
func Odd(b []byte, n int) int {
	if n == 0 {
		return 0
	}
	return notOdd(b, n-1)
}

//go:noinline
func notOdd(b []byte, n int) int {
	if n == 0 {
		return len(append(b[:1:1], b...))
	}
	return Odd(b, n-1)
}

func Call(f func()) { f() }

//go:noinline
func FarCall(f func()) { f() }

func Upto(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

//go:noinline
func FarUpto(n int) func(func(int) bool) { return Upto(n) }
