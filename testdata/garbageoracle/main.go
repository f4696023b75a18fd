// This program counts the allocations of the programs that TestGarbageOracle generates.
// The test adds those to package p, and a file here that calls add for each.
//
// The arguments name the functions that fail nogarbage. Each line of the output is
// a name, a measure and a number:
//
//	F7a cold N   the most allocations in a first call, including calls that return an error
//	F7a warm N   the garbage of F7a alone; no such line if no call of it succeeds
//	7 held N     the garbage of those functions of program 7 that hold, called in turn
//	7 all N      the same for all its functions
//
// Garbage is given as the number of allocations in a window of warm calls.
package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
)

// Each function is called with every input below this number.
const inputs = 8

// A program has functions that share one object.
type program struct {
	name  string
	funcs int
	reset func()
	call  func(fn int, dst []byte, in int) ([]byte, error)
}

var programs []program

//go:noinline
func add[S any](name string, setup func() S, funcs ...func(S, []byte, int) ([]byte, error)) {
	var s S
	programs = append(programs, program{
		name:  name,
		funcs: len(funcs),
		reset: func() { s = setup() },
		call:  func(fn int, dst []byte, in int) ([]byte, error) { return funcs[fn](s, dst, in) },
	})
}

// A step is one call of a function of a program.
type step struct{ fn, in int }

// A caller does its part: it passes the same buffer again, or a larger one that it was given.
type caller struct {
	program
	dst              []byte
	failed, panicked bool
}

func newCaller(p program) *caller {
	p.reset()
	return &caller{program: p}
}

// count repeats the steps, and returns the exact number of allocations.
func (c *caller) count(steps []step, rounds int) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	c.repeat(steps, rounds)
	runtime.ReadMemStats(&after)
	return int(after.Mallocs - before.Mallocs)
}

// repeat stops at the first call that does not succeed.
func (c *caller) repeat(steps []step, rounds int) {
	defer func() {
		if recover() != nil {
			c.failed, c.panicked = true, true
		}
	}()
	for range rounds {
		for _, s := range steps {
			out, err := c.call(s.fn, c.dst[:0], s.in)
			if err != nil {
				c.failed = true
				return
			}
			if cap(out) > cap(c.dst) {
				c.dst = out
			}
		}
	}
}

// cold returns the allocations of one call on a new object. It takes the lower
// of two counts, since the runtime allocates when it first meets a pool or a type.
func cold(p program, s step) int {
	first := newCaller(p)
	n := first.count([]step{s}, 1)
	if n == 0 || first.panicked {
		return 0
	}
	return min(n, newCaller(p).count([]step{s}, 1))
}

// garbage repeats the steps on a new object, and returns the allocations of warm
// rounds if they come at a steady rate. It reports whether every call succeeded.
//
// A buffer that is never emptied allocates too, but ever more rarely: append adds
// at least a quarter to its size. So it allocates some three times while the number
// of rounds doubles, and at most twice while that number rises by a quarter.
// A program has too few buffers to reach either limit below in that way.
func garbage(p program, steps []step) (n int, ok bool) {
	c := newCaller(p)
	c.repeat(steps, 32)
	n = c.count(steps, 32)
	if n > 0 && n < 32 {
		c.repeat(steps, 448)
		if n = c.count(steps, 128); n < 16 {
			n = 0
		}
	}
	if c.failed {
		return 0, false
	}
	return n, true
}

// inTurn looks for garbage when steps that succeed alone follow one another:
// those with the same input, then all of them forwards, and then backwards.
func inTurn(p program, steps []step) int {
	var orders [][]step
	for in := range inputs {
		same := slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return s.in != in })
		if len(same) > 1 {
			orders = append(orders, same)
		}
	}
	backwards := slices.Clone(steps)
	slices.Reverse(backwards)
	for _, order := range append(orders, steps, backwards) {
		if n, _ := garbage(p, order); n > 0 {
			return n
		}
	}
	return 0
}

func report(name, measure string, n int) {
	if _, err := os.Stdout.WriteString(name + " " + measure + " " + strconv.Itoa(n) + "\n"); err != nil {
		panic(err)
	}
}

func measure(p program, failing []string) {
	var all, held []step
	for fn := range p.funcs {
		name := "F" + p.name + string(rune('a'+fn))
		var succeeding []step
		var first, warm int
		for in := range inputs {
			s := step{fn, in}
			first = max(first, cold(p, s))
			if n, ok := garbage(p, []step{s}); ok {
				warm = max(warm, n)
				succeeding = append(succeeding, s)
			}
		}
		report(name, "cold", first)
		if len(succeeding) == 0 {
			continue
		}
		if warm == 0 {
			warm = inTurn(p, succeeding)
		}
		report(name, "warm", warm)
		all = append(all, succeeding...)
		if !slices.Contains(failing, name) {
			held = append(held, succeeding...)
		}
	}
	report(p.name, "held", inTurn(p, held))
	if len(all) > len(held) {
		report(p.name, "all", inTurn(p, all))
	}
}

func main() {
	// A pool keeps its objects for each processor, and loses them in a collection.
	// So there is one processor, and the collector runs only between programs.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(1 << 30)
	for _, p := range programs {
		measure(p, os.Args[1:])
		p.reset()
		runtime.GC()
	}
}
