// This program prints how often each function of a generated table allocates.
package main

import (
	"fmt"
	"strings"
	"testing"

	"example.com/m/lib"
	"example.com/m/p"
)

func main() {
	s, t := make([]int, 64), strings.Repeat("x", 64)
	e := &p.Env{
		Counts: map[int]int{1: 2}, Names: map[string]int{"": 1}, Bytes: []byte(t), Text: t[:4],
		Queue: make(chan int, 1), Summer: lib.Hoarder{}, Hook: lib.Hoarder{}.Sum,
	}
	e.Ring.Reset(4)
	for _, f := range table {
		run := func() {
			for n := range 16 {
				f(e, s, t, n)
			}
		}
		// The count is of the whole process, so take the lesser of two.
		fmt.Println(min(testing.AllocsPerRun(1, run), testing.AllocsPerRun(1, run)))
	}
}
