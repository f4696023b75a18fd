package check

import "github.com/gcgate/gcgate/internal/gc/output"

func init() {
	register(&Check{
		Name: "noleak", needs: output.Messages, judge: judgeNoLeak,
		Summary: "neither the receiver nor a parameter leaks to the heap",
		Help: "A leak forces the caller's argument, or what the argument points to, onto the heap.\n" +
			"Returning a parameter is no leak.",
		Hint: "copy what must be kept, and do not pass the parameter to an interface method or func value",
	})
}

func judgeNoLeak(s *subject) {
	for _, leak := range s.fn.Leaks() {
		s.atDecl(problem{what: leak.What(), message: s.decl.Name + " leaks " + leak.What() + " to the heap", notes: s.flowNotes(leak.Flow)})
	}
}
