package checks

import (
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/rules"
)

func init() {
	register(&Check{
		Name: "noleak", Needs: output.Messages, NeedsDeclaration: true, Run: runNoLeak,
		Trait:   rules.Leaks,
		Summary: "neither the receiver nor a parameter leaks to the heap",
		Help: "A leak forces the caller's argument, or what the argument points to, onto the heap.\n" +
			"Returning a parameter is no leak.",
		Hint: "copy what must be kept, and do not pass the parameter to an interface method or func value",
	})
}

func runNoLeak(pass *Pass) {
	for _, leak := range pass.Func.Leaks() {
		pass.ReportFunc(Diagnostic{What: leak.What(), Message: pass.Decl.Name + " leaks " + leak.What() + " to the heap", Notes: pass.flowNotes(leak.Flow)})
	}
}
