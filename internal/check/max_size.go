package check

import (
	"fmt"

	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "max_size", Argument: policy.LimitArgument, onClosures: true, judge: judgeMaxSize,
		Summary: "the machine code is at most N bytes",
		Help:    "The function's closures are included. Sizes differ between targets and releases: pair it with when.",
		Hint:    "gcgate explain shows what was inlined into it",
	})
}

func judgeMaxSize(s *subject) {
	if whole, ok := s.whole(); ok {
		size := 0
		for _, c := range whole.codes {
			size += c.Size
		}
		s.limit(size, fmt.Sprintf("%s is %d bytes of code", whole.name, size), problem{})
	}
}
