package check

import "github.com/gcgate/gcgate/internal/program"

func init() {
	register(&Check{
		Name: "nodynamic", OnStatements: true, judge: judgeNoDynamic,
		Summary: "no call through an interface or a func value remains",
		Help:    "A call that the compiler devirtualised passes. A method called on a type parameter usually remains dynamic.",
		Hint:    "call a concrete type, or test for the common type first",
	})
}

func judgeNoDynamic(s *subject) {
	for site := range s.fn.Sites {
		if site.Kind == program.Dynamic {
			s.atSite(site, problem{message: s.decl.Name + " " + s.describe(site)})
		}
	}
}
