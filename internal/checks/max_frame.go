package checks

import (
	"fmt"

	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "max_frame", Argument: policy.LimitArgument, OnClosures: true, Run: runMaxFrame,
		Trait:   rules.Frame,
		Summary: "the stack frame is at most N bytes",
		Help:    "The largest frame among the function and its closures counts.",
		Hint:    "shrink local arrays, or move the code that needs them into a function that is not inlined",
	})
}

func runMaxFrame(pass *Pass) {
	if whole, ok := pass.whole(); ok {
		frame := program.LargestFrame(whole.codes)
		pass.ReportOverLimit(frame, Diagnostic{Message: fmt.Sprintf("%s has a frame of %d bytes", whole.name, frame)})
	}
}
