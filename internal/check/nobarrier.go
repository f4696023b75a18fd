package check

import (
	"go/ast"
	"slices"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

func init() {
	register(&Check{
		Name: "nobarrier", OnStatements: true, judge: judgeNoBarrier,
		Summary: "no write barrier remains in the function, inlined callees included",
		Help: "Storing a pointer, slice, string or interface anywhere but on the stack takes a barrier: a test and a branch,\n" +
			"and a call while the collector runs. So do copy, append and clear on elements that hold pointers.",
		Hint: "keep an index instead of a pointer or a slice, or work on a local variable and store it once at the end",
	})
}

func judgeNoBarrier(s *subject) {
	s.doubtUnknownRuntime(isImplicit)
	s.forbid(program.Barrier, "a write barrier")
	if s.reported == nil && s.mayShareBarrier() {
		s.atDecl(problem{
			status:  finding.Unproven,
			message: "cannot tell on " + s.pkg.Toolchain().GOARCH + " whether this statement shares the write barrier beside it in " + s.decl.Name,
			hint:    "put the directive on the enclosing statement or function",
		})
	}
	if s.pkg.Toolchain().GOARCH != "amd64" && s.callee == nil {
		s.doubtAllowedBarriers()
	}
}

// doubtAllowedBarriers reports the assignments that may share a barrier which an allow on their neighbour excuses.
func (s *subject) doubtAllowedBarriers() {
	f, barriers := s.j.functionOf(s.decl, s.home), map[source.Pos]bool{}
	if f.allows == nil {
		return
	}
	for site := range s.fn.Sites {
		if site.Kind == program.Barrier && s.inScope(site) {
			barriers[site.WholeLine()] = true
		}
	}
	for _, run := range s.decl.RunsOfAssignments() {
		if !slices.ContainsFunc(run, func(n *source.Node) bool { return barriers[n.WholeLine()] && f.excuses(s.check, n.Pos) }) {
			continue
		}
		for _, n := range run {
			if !barriers[n.WholeLine()] && !f.excuses(s.check, n.Pos) {
				s.add(n.Pos, problem{
					status:  finding.Unproven,
					message: "cannot tell on " + s.pkg.Toolchain().GOARCH + " whether this statement shares the allowed write barrier beside it in " + s.decl.Name,
					hint:    "allow it too",
				})
			}
		}
	}
}

// mayShareBarrier reports whether the subject is a simple statement whose barrier
// could stand at a neighbour's line. Neighbouring stores share one call, and only
// on amd64 does each keep an instruction of its own.
func (s *subject) mayShareBarrier() bool {
	if s.span == nil || s.pkg.Toolchain().GOARCH == "amd64" {
		return false
	}
	simple := slices.ContainsFunc(s.decl.NodesAt(s.scopePos()), func(n *source.Node) bool {
		switch n.Syntax.(type) {
		case *ast.AssignStmt, *ast.ExprStmt:
			return slices.Equal(n.Span, s.span)
		}
		return false
	})
	hasCode := false
	for _, c := range s.fn.Codes() {
		for _, span := range c.Machine().Spans {
			if simple && slices.ContainsFunc(c.StackAt(span.PC), func(f program.Frame) bool { return f.Own && s.span.Contains(f.Pos) }) {
				if hasCode = true; c.BesideBarrier(span.PC) {
					return true
				}
			}
		}
	}
	return simple && !hasCode && s.fn.Count(program.Barrier) > 0
}
