package checks

import (
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "max_bounds", Argument: policy.LimitArgument, OnStatements: true, Run: runMaxBounds,
		Kinds:   []program.Kind{program.Bounds},
		Summary: "at most N bounds checks remain",
		Help:    "Counts what nobounds would report. s[a:b:c] can be three checks.",
		Hint:    "check the highest index first, so that the later checks are proven: _ = s[7]",
	})
}

func runMaxBounds(pass *Pass) {
	pass.reportUnknownPanics()
	pass.limitSites(program.Bounds, "bounds check", "bounds checks")
}
