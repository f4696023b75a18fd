package sample

var Kept *int

func at(s []int, i int) int { return s[i] }

//go:noinline
func far(n int) int { return n + 1 }

func Sum(s []int, n int, f func()) (sum int) {
	for i := range n {
		sum += at(s, i*3)
	}
	f()
	return far(sum) + 1
}

func Keep(p *int, n int) {
	defer func() { Kept = p }()
	Kept = &n
}

func first[T any](s []T) T { return s[0] }

var First = first[string]
