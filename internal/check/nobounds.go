package check

import "github.com/gcgate/gcgate/internal/program"

const nobounds = "nobounds"

func init() {
	register(&Check{
		Name: nobounds, OnStatements: true, judge: judgeNoBounds,
		Summary: "no bounds check remains in the function, inlined callees included",
		Help: "Index and slice expressions both count, as does a check that always fails.\n" +
			"With in = \"loops\", a check hoisted out of the loop passes.",
		Hint: "range over the slice, or compare first: if uint(i) < uint(len(s))",
	})
}

func judgeNoBounds(s *subject) {
	s.doubtUnknownPanics()
	for site := range s.fn.Sites {
		if site.Kind != program.Bounds {
			continue
		}
		p := problem{message: "a bounds check remains in " + s.decl.Name, wishes: s.wishMessages()}
		if callees := site.Callees(); len(callees) > 0 {
			p.message += ", from the inlined " + s.short(callees[0].Symbol)
			p.hint = "check the length before the call, so that the compiler can prove the callee's index"
		}
		s.atSite(site, p)
	}
}
