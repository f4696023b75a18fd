package check

func init() {
	register(&Check{
		Name: "nocall", OnStatements: true, judge: judgeNoCall,
		Summary: "no call remains but panics, stack growth and write barriers",
		Help:    "Calls into the runtime count, such as those for maps, copy and string comparison.",
		Hint:    "make the callee small enough to inline, or move the call out of the hot code",
	})
}

func judgeNoCall(s *subject) {
	for site := range s.fn.Sites {
		if site.IsCall() && !site.Shared {
			s.atSite(site, problem{message: s.decl.Name + " " + s.describe(site)})
		}
	}
}
