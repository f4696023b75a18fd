package check

import (
	"fmt"

	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "max_frame", Argument: policy.LimitArgument, onClosures: true, judge: judgeMaxFrame,
		Summary: "the stack frame is at most N bytes",
		Help:    "The largest frame among the function and its closures counts.",
		Hint:    "shrink local arrays, or move the code that needs them into a function that is not inlined",
	})
}

func judgeMaxFrame(s *subject) {
	if whole, ok := s.whole(); ok {
		frame := 0
		for _, c := range whole.codes {
			frame = max(frame, c.Frame)
		}
		s.limit(frame, fmt.Sprintf("%s has a frame of %d bytes", whole.name, frame), problem{})
	}
}
