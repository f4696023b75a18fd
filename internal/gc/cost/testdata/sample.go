// Package sample has one of each thing that makes copying a function hard.
// A comment "want N" gives the cost of the statements that start on its line,
// counted by the rules in cmd/compile/internal/inline.
package sample

type url struct{ n int }

type R struct {
	buf []byte
	pos int
}

//go:noinline
func (r *R) fill() {}

//go:noinline
func two() (int, error) { return 0, nil }

func (r *R) peek() byte { return r.buf[r.pos] } // want 6

func (r *R) Next() byte {
	if r.pos == len(r.buf) { // want 7
		r.fill()          // want 59
		r.pos = 0         // want 4
		r.buf = r.buf[:1] // want 7
	}
	b := r.peek() // want 12
	r.pos++       // want 4
	return b      // want 2
}

func Hidden(url *url, _ int, rest ...url) (R R, err error) {
	n, err := two()
	R.pos = n + url.n + len(rest) // want 10
	return                        // want 1
}

func Unnamed(int, string) (int, error) { return two() }

func Labels(n int) int {
	if n > 9 { // want 4
		goto done // want 1
	}
again:
	for i := 0; i < n; i++ { // want 13
		switch { // want 10
		case i == 3:
			continue again // want 1
		case i == 4:
			n-- // want 3
			fallthrough
		default:
			break again // want 1
		}
	}
	if n == 1 { // want 4
		goto again // want 1
	}
done:
	return n // want 3
}

const debug = false

func Dead(n int) int {
	if debug { // want 0
		println(n) // want 0
	}
	if n > 0 { // want 4
		return 1 // want 2
	} else if n < 0 { // want 4
		panic("negative") // want 3
	} else {
		return 0 // want 2
	}
	n++      // want 0
	return n // want 0
}

func Fact(n int) int {
	if n == 0 { // want 4
		return 1 // want 2
	}
	return n * Fact(n-1) // want 65
}

func Even(n int) bool {
	n--           // want 3
	return Odd(n) // want 61
}

func Odd(n int) bool {
	return Even(n) // want 68
}

func WrapsFact() int {
	return Fact(3) // want 75
}

func Closure(f func(int), n int) {
	g := func() { n++ } // want 20
	g()                 // want 5
	f(n)                // want 20
}

func Range(seq func(func(int) bool)) int {
	for v := range seq {
		if v > 0 {
			return v
		}
	}
	return 0
}

func Kinds(v any, c chan int) int {
	switch v := v.(type) {
	case int:
		return v // want 2
	}
	select {
	case n := <-c:
		return n // want 2
	default:
	}
	{
		c = nil // want 3
	}
	return 0 // want 2
}

func First[T any](s []T) (v T) {
	if len(s) > 0 { // want 5
		v = s[0] // want 5
	}
	return // want 1
}

func WrapsFirst(s []int) int { return First(s) + len(First([]string{})) }

type List[K comparable, V any] struct{ n int }

func (l *List[_, _]) Grow() {
	l.n++ // want 4
}

var _ = new(List[int, string]).Grow

var Literal = func(n int) int {
	return n + 1 // want 4
}

func init() {
	Literal = nil // want 3
}

//line grammar.y:500
func Generated(n int) int {
	n++ // at 501
//line grammar.y:700
	return n // at 700
}
