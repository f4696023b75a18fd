package checks

import (
	"fmt"

	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "max_size", Argument: policy.LimitArgument, OnClosures: true, Run: runMaxSize,
		Summary: "the machine code is at most N bytes",
		Help:    "The function's closures are included. Sizes differ between targets and releases: pair it with when.",
		Hint:    "gcgate explain shows what was inlined into it",
	})
}

func runMaxSize(pass *Pass) {
	if whole, ok := pass.whole(); ok {
		size := program.TotalSize(whole.codes)
		pass.ReportOverLimit(size, Diagnostic{Message: fmt.Sprintf("%s is %d bytes of code", whole.name, size)})
	}
}
