package check

import (
	"fmt"
	"slices"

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
	var notes []Note
	for site := range s.fn.Sites {
		if site.Kind != program.Bounds {
			continue
		}
		if pos, ok := s.counts(site); ok {
			notes = append(notes, Note{s.j.locate(pos), "bounds check"})
		}
	}
	count := len(notes)
	slices.SortStableFunc(notes, func(a, b Note) int { return a.Line - b.Line })
	s.limit(count, fmt.Sprintf("%s has %d bounds checks", s.decl.Name, count), problem{notes: slices.Compact(notes)})
}
