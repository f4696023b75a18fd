package checks

import (
	"github.com/gcgate/gcgate/internal/program"
)

const nogarbage = "nogarbage"

func init() {
	register(&Check{
		Name: nogarbage, OnStatements: true, FollowsCalls: true, OnMethods: true, Run: runNoGarbage,
		Promise: "makes no garbage", Breach: "makes garbage",
		Kinds:   []program.Kind{program.Alloc},
		Summary: "once its buffers and pools are warm, a call that returns no error allocates nothing",
		Help: "It is what testing.AllocsPerRun(...) == 0 tests, for every input. It is noalloc, but spares:\n" +
			"an append, or a make behind a test of capacity, whose result goes back to the field or caller that it came from;\n" +
			"code from which every path returns a non-nil error, if each caller passes that on;\n" +
			"and refilling a sync.Pool whose objects are put back, and the first run of a sync.Once.",
		Hint: "keep the memory in a field or a sync.Pool, or let the caller supply it; accept a rare allocation with //gcgate:allow nogarbage",
	})
}

func runNoGarbage(pass *Pass) { pass.ReportCallTree(garbage) }
