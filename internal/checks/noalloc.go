package checks

import (
	"github.com/gcgate/gcgate/internal/program"
)

const noalloc = "noalloc"

func init() {
	register(&Check{
		Name: noalloc, OnStatements: true, FollowsCalls: true, OnMethods: true, Run: runNoAlloc,
		Promise: "does not allocate", Breach: "can allocate",
		Kinds:   []program.Kind{program.Alloc},
		Summary: "neither the function nor anything it calls can allocate",
		Help: "Follows calls through the module, its dependencies and the standard library.\n" +
			"Code that can only end in a panic does not count. A callback is judged where it is passed.\n" +
			"A call of an interface method, func field or func variable is unproven unless trust names it.\n" +
			"Use trust for a callee, or an allow directive for a statement, that you accept.",
		Hint: "let the caller supply the memory; if the allocation is rare, accept it with trust or //gcgate:allow noalloc",
	})
}

func runNoAlloc(pass *Pass) { pass.ReportCallTree(allocation) }
