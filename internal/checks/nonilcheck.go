package checks

import (
	"github.com/gcgate/gcgate/internal/program"
)

func init() {
	register(&Check{
		Name: "nonilcheck", OnStatements: true, Needs: program.NilCheck.Needs(), Run: runNoNilCheck,
		Kinds:   []program.Kind{program.NilCheck},
		Summary: "no instruction whose only job is a nil check remains in the function",
		Help: "Most nil checks are free, because a load or store faults in their place, and those pass.\n" +
			"Indexing a pointer to an array, or taking the address of a field, needs an instruction. On amd64 and arm64 only.",
		Hint: "use the pointer once before the hot code, so that the later checks are proven: _ = *p",
	})
}

func runNoNilCheck(pass *Pass) {
	if pass.canFind(program.NilCheck, "nil checks") {
		pass.forbid(program.NilCheck, "a nil check")
	}
}
