package checks

import (
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "max_spills", Argument: policy.LimitArgument, OnStatements: true, Needs: program.Spill.Needs(), Run: runMaxSpills,
		Kinds:   []program.Kind{program.Spill},
		Summary: "at most N instructions save a register to the frame or reload one",
		Help: "Passing arguments on the stack, and saving registers while the stack grows, do not count.\n" +
			"Most functions save an argument or two on entry, so this is at its best with in = \"loops\". On amd64 and arm64 only.",
		Hint: "a call keeps no register: move it out of the loop, or keep fewer values alive at once",
	})
}

func runMaxSpills(pass *Pass) {
	if pass.canFind(program.Spill, "spills") {
		pass.limitSites(program.Spill, "spill or reload", "spills and reloads")
	}
}
