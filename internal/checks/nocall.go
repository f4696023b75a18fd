package checks

import (
	"github.com/gcgate/gcgate/internal/program"
)

func init() {
	register(&Check{
		Name: "nocall", OnStatements: true, Run: runNoCall,
		Kinds:   []program.Kind{program.Call, program.Dynamic},
		Summary: "no call remains but panics, stack growth and write barriers",
		Help:    "Calls into the runtime count, such as those for maps, copy and string comparison.",
		Hint:    "make the callee small enough to inline, or move the call out of the hot code",
	})
}

func runNoCall(pass *Pass) {
	for site := range pass.Func.Sites {
		if site.IsCall() && !site.Shared {
			pass.ReportSite(site, Diagnostic{Message: pass.Decl.Name + " " + describeCall(site, pass.Home.LinkPath)})
		}
	}
}
