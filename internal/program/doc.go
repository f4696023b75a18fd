// Package program is the one model of compiled code that every command reads.
//
// A host (the go command, the wrapper or Bazel) describes a [Build]: which packages
// there are, and where their source and object files lie. The model joins the two:
//
//	Package  one compile
//	Func     a declaration in one of its shapes, with its closures
//	Code     the machine code of one symbol
//	Site     one thing in that code that costs at run time
//
// For example, this is one Func with two Codes, p.Sum and p.Sum.func1:
//
//	func Sum(s []int) func(int) int {
//		return func(i int) int { return s[i] }
//	}
//
// The first has a Site that allocates the closure, and the second a Site for the
// bounds check. A check is mostly a loop over the sites of a function.
//
// # Machine code is the judge
//
// Sites come from instructions, not from source or the compiler's messages, since
// only instructions show what is left after optimisation. Most are calls: a bounds
// check is a call of the runtime's panic function, and an allocation one of its
// allocator. The object file says from which line each instruction comes, and
// through which inlined calls; that is the site's inline stack (frame.go).
//
// The jumps between the calls give a control-flow graph (cfg.go). It shows whether
// a site is in a loop (loops.go), whether it is on a cold path (cold.go), and so
// how often it runs (frequency.go).
//
// # Evidence is fetched on demand
//
// The object file comes free with the build, and answers most questions. Others
// need evidence that takes another compile: the compiler's messages say what
// escapes and why (messages.go, escapes.go), and a listing has the text of each
// instruction. A reader that lacks evidence says so with [Package.Want] and goes on.
// [Build.Settle] then has the host fetch all that was wanted, and runs the reader
// again on a new [Program].
//
// Everything is worked out on first use and kept, so a check costs in proportion
// to the functions that it asks about. For the same reason few methods return an
// error: they hand it to [Program.Fail], and Settle returns it in place of any answer.
package program
