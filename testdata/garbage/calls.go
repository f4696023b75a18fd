package main

import (
	"iter"
	"maps"
	"slices"
	"sort"
)

var numbers = []int{3, 1, 2}

var set = map[int]bool{1: true}

func quiet(i int) bool { return i > 1 }

func loud(i int) bool {
	sink = i + 1000
	return i > 1
}

//go:noinline
func find(f func(int) bool) int { return sort.Search(3, f) }

//go:noinline
func negated(f func(int) bool) int { return find(func(i int) bool { return !f(i) }) }

//go:noinline
func pick(b bool) func(int) bool {
	if b {
		return loud
	}
	return quiet
}

func GoodCallback() { find(quiet) }
func GoodWrapped()  { negated(quiet) }
func GoodPicked()   { find(pick(false)) }
func GoodSort()     { slices.SortFunc(numbers, func(a, b int) int { return a - b }) }
func BadCallback()  { find(loud) }
func BadWrapped()   { negated(loud) }
func BadPicked()    { find(pick(yes)) }
func BadSort()      { slices.SortFunc(numbers, func(a, b int) int { loud(a); return a - b }) }

//go:noinline
func afterDefer(f func(int) bool) { defer quiet(1); f(1) }

func GoodAfterDefer() { afterDefer(quiet) }
func BadAfterDefer()  { afterDefer(loud) }

func BadReassigned() {
	f := quiet
	if yes {
		f = loud
	}
	find(f)
}

//go:noinline
func same(f func(int) bool) func(int) bool { return f }

func BadRewrapped() {
	f := loud
	for range 2 {
		f = same(f)
	}
	find(f)
}

func (e *encoder) has(i int) bool { return len(e.buf) > i }

func GoodMethodValue() { find(enc.has) }

func GoodDeferVariable() {
	f := func() { size = 0 }
	defer f()
}

//go:noinline
func each(yield func(int) bool) {
	for _, n := range numbers {
		if !yield(n) {
			return
		}
	}
}

func filter(seq iter.Seq[int], keep func(int) bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		for n := range seq {
			if keep(n) && !yield(n) {
				return
			}
		}
	}
}

func GoodIterator() {
	buf = buf[:0]
	for range each {
		buf = put(buf)
	}
}

func GoodKeys() {
	for k := range maps.Keys(set) {
		for n := range slices.Values(numbers) {
			size = n * k & 0
		}
	}
}

func BadIterator() {
	for n := range each {
		loud(n)
	}
}

func BadFilteredIterator() {
	for range filter(each, loud) {
	}
}

type counter interface{ count() }

type silent struct{ n int }

func (s *silent) count() { s.n++ }

type noisy struct{ n int }

func (s *noisy) count() { loud(s.n) }

type embeds struct{ *noisy }

//go:noinline
func tally[T counter](c T) { c.count() }

//go:noinline
func tallyAll[T counter](c T) { tally(c) }

var (
	oneSilent = new(silent)
	oneNoisy  = new(noisy)
)

func GoodDictionary() { tallyAll(oneSilent) }
func BadDictionary()  { tallyAll(oneNoisy) }
func BadPromoted()    { tally(embeds{oneNoisy}) }

//go:noinline
func format(copied bool) {
	if copied {
		sink = string(data)
	}
}

func GoodConstant() { format(false) }
func BadConstant()  { format(true) }
