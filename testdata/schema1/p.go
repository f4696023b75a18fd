// Package m is what the first release of gcgate wrote the files beside it for.
package m

var (
	Last []byte
	Hook func()
	_    = First[int]
)

func Two(s []int, i, j int) int { return s[i] + s[j] }

func Sum(s, at []int) (n int) {
	for _, i := range at {
		n += s[i]
	}
	return n
}

func First[E any](s []E) E { return s[0] }

func Parse(b []byte) { keep(b) }

//go:noinline
func keep(b []byte) { Last = make([]byte, len(b)) }

func Hooked() { Hook() }

func Collect(n int) (list []int) {
	for i := range n {
		list = append(list, i)
	}
	return list
}

func Put(p []byte) int { return len(p) }
