package checks

import (
	"fmt"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "max_copy", Argument: policy.LimitArgument, OnStatements: true, Needs: program.Copy.Needs(), Run: runMaxCopy,
		Kinds:   []program.Kind{program.Copy},
		Summary: "no copy of a value in the function is larger than N bytes",
		Help: "A copy moves a fixed number of bytes, more than a word, from memory to memory: an assignment, an argument,\n" +
			"a value receiver or the variable of a range loop. Slices of varying length do not count. On amd64 and arm64 only.",
		Hint: "use a pointer: a pointer receiver, or p := &s[i] in place of the value of a range loop",
	})
}

func runMaxCopy(pass *Pass) {
	if !pass.canFind(program.Copy, "copies") {
		return
	}
	for site := range pass.Func.Sites {
		if site.Kind != program.Copy {
			continue
		}
		switch {
		case site.Bytes == 0:
			pass.ReportSite(site, Diagnostic{
				Status:  finding.Unproven,
				Message: pass.Decl.Name + " copies a value whose size its code does not show" + pass.fromInlined(site),
				Hint:    "if it is small enough, say so with //gcgate:allow max_copy",
			})
		case site.Bytes > pass.Assertion.Limit:
			// The baseline counts bytes, so that an accepted copy cannot grow.
			pass.ReportSite(site, Diagnostic{
				Message: fmt.Sprintf("%s copies %d bytes%s, over the limit of %d", pass.Decl.Name, site.Bytes, pass.fromInlined(site), pass.Assertion.Limit),
				Count:   site.Bytes - pass.Assertion.Limit,
			})
		}
	}
}
