package checks

import (
	"github.com/gcgate/gcgate/internal/program"
)

func init() {
	register(&Check{
		Name: "nodynamic", OnStatements: true, Run: runNoDynamic,
		Kinds:   []program.Kind{program.Dynamic},
		Summary: "no call through an interface or a func value remains",
		Help:    "A call that the compiler devirtualised passes. A method called on a type parameter usually remains dynamic.",
		Hint:    "call a concrete type, or test for the common type first",
	})
}

func runNoDynamic(pass *Pass) {
	for site := range pass.Func.Sites {
		if site.Kind == program.Dynamic {
			pass.ReportSite(site, Diagnostic{Message: pass.Decl.Name + " " + describeCall(site, pass.Home.LinkPath)})
		}
	}
}
