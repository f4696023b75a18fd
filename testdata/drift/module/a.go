// Package m breaks one assertion in each function that has any, but for Holds.
package m

import "example.com/m/lib"

var (
	Kept *int
	Any  any
	Ints []int
	Text string
)

//gcgate:inline,nobounds,noescape,noleak,noalloc,nocall,nodynamic
func Holds(s []int) (n int) {
	for _, v := range s {
		n += v
	}
	return n
}

//gcgate:inlinable
func TooCostly(n int) int { return lib.Far(n) + lib.Far(n+1) }

//gcgate:inline
//go:noinline
func Marked(n int) int { return n }

func CallRemains(n int) {
	defer lib.Small(n)
}

func StatementCall(n int) int {
	return lib.Far(n) //gcgate:inline
}

func GcassertCall(n int) int {
	return lib.Far(n) //gcassert:inline
}

//gcgate:max_cost=3
func Cost(a, b int) int { return a*b + a - b }

//gcgate:nobounds
func Index(s []int, i int) int { return s[i] }

//gcgate:nobounds
func Slice(s []int, i int) []int { return s[i:] }

//gcgate:nobounds
func AlwaysFails(s []int) int { return s[len(s)] }

//gcgate:nobounds
func InlinedIndex(s []int, i int) int { return lib.At(s, i) }

func StatementIndex(s []int, i int) int {
	i *= 3
	return s[i] //gcgate:nobounds
}

func ClosureIndex(s []int, i int) int {
	at := func() int {
		return s[i] //gcgate:nobounds
	}
	return at()
}

//gcgate:nobounds
func KeptClosureIndex(s []int) {
	Any = func(i int) int { return s[i] }
}

func BoundsInLoop(s []int, n int) (sum int) {
	for i := range n {
		sum += s[i*3]
	}
	return sum
}

func BoundsInGotoLoop(s []int, n int) int {
again:
	if n = s[n]; n > 0 {
		goto again
	}
	return n
}

//gcgate:max_bounds=1
func TwoChecks(s []int, i, j int) int { return s[i] + s[j] }

func Instantiates(s []int) int {
	lib.GenericLeak(&Kept, &s[0])
	return lib.Generic(s, 1)
}

//gcgate:noescape
func Moves() {
	n := 1
	Kept = &n
}

//gcgate:noescape
func Boxes(n int) { Any = n }

//gcgate:noescape
func Makes(n int) { Ints = make([]int, n) }

//gcgate:noescape
func Joins(a, b string) { Text = a + b }

func StatementMoves(n int) {
	m := n * 2 //gcgate:noescape
	Kept = &m
}

//gcgate:noleak
func Leaks(p *int) { Kept = p }

//gcgate:noleak
func LeaksContent(p **int) { Kept = *p }

//gcgate:noleak
func LeaksByAddress(p *int) { Any = &p }

//gcgate:noalloc
func News() { Kept = new(int) }

//gcgate:noalloc
func Appends(s []int) int { return cap(append(s, 1)) }

//gcgate:noalloc
func AllocatesBelow(n int) { lib.Keep(n) }

//gcgate:noalloc
func AllocatesBeforePanic(n int) {
	Kept = new(int)
	if n > 0 {
		panic("positive")
	}
}

//gcgate:noalloc
func AllocatesThenReturns(n int) {
	if n > 0 {
		Kept = new(int)
		return
	}
	panic("not positive")
}

//gcgate:noalloc
func AllocatesInDefer() {
	defer func() { Kept = new(int) }()
}

//gcgate:nocall
func Calls(n int) int { return lib.Far(n) + 1 }

//gcgate:nodynamic
func Dynamic(f func() int) int { return f() + 1 }

//gcgate:nodynamic
func DeferredDynamic(f func()) {
	defer f()
}

//gcgate:forbid_calls=lib.Far
func Forbidden(n int) int { return lib.Far(n) + 1 }

//gcgate:forbid_calls=runtime.growslice
func ForbiddenRuntime(s []int) []int { return append(s, 1) }

//gcgate:max_size=8
func Size(a, b, c int) int { return a/b + b/c }

//gcgate:max_frame=64
func Frame(i int) int {
	var table [64]int
	table[i&63] = i
	return table[(i+1)&63]
}

func SaysFound(s []int, i int) int { return s[i] }

func SaysMoved(n int) { Kept = &n }

//gcgate:nogarbage
func AppendsToNil(n int) { Ints = append([]int(nil), n, n) }

//gcgate:max_allocs=1
func AllocatesTwice() { Kept, Any = new(int), new(string) }

//gcgate:max_stack=8
func NeedsStack(n int) int { return lib.Far(n) + 1 }

//gcgate:nobarrier
func Stores(p *int) { Kept = p }

//gcgate:nonilcheck
func ChecksNil(table *[1024]int, b byte) int { return table[b] }

//gcgate:max_copy=64
func Copies(to, from *[64]int) { *to = *from }

//gcgate:max_spills=0
func Spills(n int) int { return lib.Far(n) + n }

//gcgate:forbid_instructions=IDIV
func Divides(a, b int) int { return a / b }

//gcgate:require_instructions=POPCNT
func LacksInstruction(a, b int) int { return a + b }
