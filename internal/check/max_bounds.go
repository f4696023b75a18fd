package check

import (
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "max_bounds", Argument: policy.LimitArgument, OnStatements: true, judge: judgeMaxBounds,
		Summary: "at most N bounds checks remain",
		Help:    "Counts what nobounds would report. s[a:b:c] can be three checks.",
		Hint:    "check the highest index first, so that the later checks are proven: _ = s[7]",
	})
}

func judgeMaxBounds(s *subject) {
	s.doubtUnknownPanics()
	s.limitSites(program.Bounds, "bounds check", "bounds checks")
}
