package checks

import (
	"github.com/gcgate/gcgate/internal/program"
)

const nogarbage = "nogarbage"

func init() {
	register(&Check{
		Name: nogarbage, OnStatements: true, FollowsCalls: true, OnMethods: true, Run: runNoGarbage,
		Promise: "makes no garbage", Breach: "makes garbage", MayBreach: "may allocate when it is warm",
		Kinds:   []program.Kind{program.Alloc},
		Summary: "the calls that return no error stop allocating once their inputs stop growing",
		Help: "It is noalloc, but exempts what only a first call or a failing one allocates:\n" +
			"an append, or a make behind a test of capacity, whose result goes back to the field or caller that it came from;\n" +
			"a store in a kept map that is cleared, an object made behind a nil test, and the first run of a sync.Once;\n" +
			"refilling a sync.Pool whose objects are put back; and code that can only return an error which is passed on.\n" +
			"A function with this check must not drop a buffer that another one in its package keeps.",
		Hint: "keep the memory in a field or a sync.Pool, or let the caller supply it; accept a rare allocation with //gcgate:allow nogarbage",
	})
}

func runNoGarbage(pass *Pass) {
	pass.ReportCallTree(garbage)
	if pass.Func != nil && pass.Assertion.Span == nil && !pass.Assertion.Rule.InLoops {
		pass.runner.steady = append(pass.runner.steady, pass)
	}
}
