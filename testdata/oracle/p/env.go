// Package p receives the generated functions.
package p

import "example.com/m/lib"

// Env holds their inputs, and the places that values escape to.
type Env struct {
	Table, Copy   [16]int
	Counts, Fresh map[int]int
	Names         map[string]int
	Bytes, Spare  []byte
	Text, Kept    string
	Pair          [2]string
	Ints          []int
	Pointer       *int
	Any           any
	Next          *Env
	Func, Hook    func() int
	Queue         chan int
	Summer        lib.Summer
	Ring          lib.Ring[int]
}

func pick[T any](s []T, i int) T { return s[i] }

//go:noinline
func farPick[T any](s []T, i int) T { return s[i] }

func clone[T any](v T) *T { return &v }

//go:noinline
func farClone[T any](v T) *T { return &v }

//go:noinline
func total[T lib.Summer](v T, n int) int { return v.Sum() + n }
