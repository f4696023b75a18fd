package lib

var Kept *int

//gcgate:inline
func Small(n int) int { return n*n + 3 }

//go:noinline
func Keep(n int) { Kept = &n }

//go:noinline
func Far(n int) int { return n + 1 }

func At(s []int, i int) int { return s[i] }

//gcgate:nobounds
//go:noinline
func Generic[T any](s []T, i int) T { return s[i] }

//gcgate:noleak
func GenericLeak[T any](to **T, p *T) { *to = p }
