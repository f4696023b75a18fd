package checks

import (
	"go/ast"
	"slices"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

func init() {
	register(&Check{
		Name: "nobarrier", OnStatements: true, Run: runNoBarrier,
		Kinds:   []program.Kind{program.Barrier},
		Summary: "no write barrier remains in the function, inlined callees included",
		Help: "Storing a pointer, slice, string or interface anywhere but on the stack takes a barrier: a test and a branch,\n" +
			"and a call while the collector runs. So do copy, append and clear on elements that hold pointers.",
		Hint: "keep an index instead of a pointer or a slice, or work on a local variable and store it once at the end",
	})
}

// runNoBarrier has to allow for stores that share a barrier:
//
//	p.a = x
//	p.b = y
//
// The compiler makes one call for both. On amd64 each store keeps an instruction on its own
// line. Elsewhere the barrier stands on one of the lines, and says nothing of the other.
func runNoBarrier(pass *Pass) {
	pass.reportUnknownRuntime(isImplicit)
	pass.forbid(program.Barrier, "a write barrier")
	if pass.reported == nil && mayShareBarrier(pass) {
		pass.ReportFunc(Diagnostic{
			Status:  finding.Unproven,
			Message: "cannot tell on " + pass.Pkg.Toolchain().GOARCH + " whether this statement shares the write barrier beside it in " + pass.Decl.Name,
			Hint:    "put the directive on the enclosing statement or function",
		})
	}
	if pass.Pkg.Toolchain().GOARCH != "amd64" && pass.callee == nil {
		reportBesideAllowed(pass)
	}
}

// reportBesideAllowed reports the assignments that may share a barrier which an allow on their neighbour excuses.
func reportBesideAllowed(pass *Pass) {
	if pass.runner.rules.FuncOf(pass.Decl, pass.Home).Allows == nil {
		return
	}
	barriers := map[source.Pos]bool{}
	for site := range pass.Func.Sites {
		if site.Kind == program.Barrier && pass.InScope(site) {
			barriers[site.WholeLine()] = true
		}
	}
	for _, run := range pass.Decl.RunsOfAssignments() {
		if !slices.ContainsFunc(run, func(n *source.Node) bool { return barriers[n.WholeLine()] && pass.allowedAt(n.Pos) }) {
			continue
		}
		for _, n := range run {
			if !barriers[n.WholeLine()] && !pass.allowedAt(n.Pos) {
				pass.report(n.Pos, Diagnostic{
					Status:  finding.Unproven,
					Message: "cannot tell on " + pass.Pkg.Toolchain().GOARCH + " whether this statement shares the allowed write barrier beside it in " + pass.Decl.Name,
					Hint:    "allow it too",
				})
			}
		}
	}
}

// mayShareBarrier reports whether the assertion is about a simple statement whose barrier
// could stand at a neighbour's line.
func mayShareBarrier(pass *Pass) bool {
	if pass.Assertion.Span == nil || pass.Pkg.Toolchain().GOARCH == "amd64" {
		return false
	}
	simple := slices.ContainsFunc(pass.Decl.NodesAt(pass.scopeStart()), func(n *source.Node) bool {
		switch n.Syntax.(type) {
		case *ast.AssignStmt, *ast.ExprStmt:
			return slices.Equal(n.Span, pass.Assertion.Span)
		}
		return false
	})
	if !simple {
		return false
	}
	hasCode := false
	for _, c := range pass.Func.Codes() {
		for _, span := range c.Machine().Spans {
			if slices.ContainsFunc(c.StackAt(span.PC), func(f program.Frame) bool { return f.Own && pass.Assertion.Span.Contains(f.Pos) }) {
				hasCode = true
				if c.BesideBarrier(span.PC) {
					return true
				}
			}
		}
	}
	// A statement with no instruction of its own may be part of any barrier in the function.
	return !hasCode && pass.Func.Count(program.Barrier) > 0
}
