package check

import (
	"fmt"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "max_copy", Argument: policy.LimitArgument, OnStatements: true, needs: program.Copy.Needs(), judge: judgeMaxCopy,
		Summary: "no copy of a value in the function is larger than N bytes",
		Help: "A copy moves a fixed number of bytes, more than a word, from memory to memory: an assignment, an argument,\n" +
			"a value receiver or the variable of a range loop. Slices of varying length do not count. On amd64 and arm64 only.",
		Hint: "use a pointer: a pointer receiver, or p := &s[i] in place of the value of a range loop",
	})
}

func judgeMaxCopy(s *subject) {
	if !s.canFind(program.Copy, "copies") {
		return
	}
	for site := range s.fn.Sites {
		switch {
		case site.Kind != program.Copy:
		case site.Bytes == 0:
			s.atSite(site, problem{
				status:  finding.Unproven,
				message: s.decl.Name + " copies a value whose size its code does not show" + s.fromInlined(site),
				hint:    "if it is small enough, say so with //gcgate:allow max_copy",
			})
		case site.Bytes > s.Limit:
			// The baseline counts bytes, so that an accepted copy cannot grow.
			s.atSite(site, problem{
				message: fmt.Sprintf("%s copies %d bytes%s, over the limit of %d", s.decl.Name, site.Bytes, s.fromInlined(site), s.Limit),
				weight:  weight{violated: site.Bytes - s.Limit},
			})
		}
	}
}
