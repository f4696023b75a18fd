package checks

import (
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/program"
)

const nobounds = "nobounds"

func init() {
	register(&Check{
		Name: nobounds, OnStatements: true, Run: runNoBounds,
		Kinds:   []program.Kind{program.Bounds},
		Summary: "no bounds check remains in the function, inlined callees included",
		Help: "Index and slice expressions both count, as does a check that always fails.\n" +
			"With in = \"loops\", a check hoisted out of the loop passes.",
		Hint: "range over the slice, or compare first: if uint(i) < uint(len(s))",
	})
}

func runNoBounds(pass *Pass) {
	pass.reportUnknownPanics()
	for site := range pass.Func.Sites {
		if site.Kind != program.Bounds {
			continue
		}
		d := Diagnostic{
			Message: "a bounds check remains in " + pass.Decl.Name + pass.fromInlined(site),
			// The messages have the column of each check.
			Optional: []Evidence{{pass.Pkg, output.Messages}},
		}
		if len(site.Callees()) > 0 {
			d.Hint = "check the length before the call, so that the compiler can prove the callee's index"
		}
		pass.ReportSite(site, d)
	}
}
