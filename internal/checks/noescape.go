package checks

import (
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

const noescape = "noescape"

func init() {
	register(&Check{
		Name: noescape, OnStatements: true, Run: runNoEscape,
		Kinds:   []program.Kind{program.Alloc},
		Summary: "nothing in the function both escapes and is really allocated",
		Help: "A constant, bool or byte put in an interface escapes without allocating, and passes.\n" +
			"Allocation in callees, or of values that do not escape, is the business of noalloc.",
		Hint: "copy the value instead of keeping its address, or let the caller supply the memory",
	})
}

// runNoEscape joins two sources. The machine code says what is allocated, and the compiler's
// messages say what escapes. Only a value of which both are true is reported.
func runNoEscape(pass *Pass) {
	if !mayHaveEscapes(pass) || !pass.Need(output.Messages) {
		return
	}
	for site := range pass.Func.Sites {
		for _, escape := range site.EscapeSites() {
			v := escape.Escaping()
			d := pass.flowOf(escape)
			d.What = clip(v.What)
			d.Message = describeEscape(v) + " in " + pass.Decl.Name
			pass.ReportSite(escape, d)
		}
	}
	// A value that escapes with no known allocator on its line may have one that is new in this release.
	unallocated := map[source.Pos]bool{}
	for _, v := range pass.Func.Unallocated() {
		unallocated[v.WholeLine()] = true
	}
	pass.reportUnknownRuntime(func(site *program.Site) bool { return unallocated[site.Stack[0].WholeLine()] })
}

// mayHaveEscapes reports whether it takes the compiler's messages to tell. Without
// a call of an allocator, nothing that escapes is allocated.
func mayHaveEscapes(pass *Pass) bool {
	for site := range pass.Func.Sites {
		if !site.MayEscape() && (!pass.isUnknownRuntime(site) || !isImplicit(site)) {
			continue
		}
		if sym.MovesSlice(site.Callee) {
			return true // It allocates for appends on other lines.
		}
		_, counts := pass.Counts(site)
		// A message can place the value on any line of the statement, its first included.
		if counts || pass.Assertion.FirstLineOnly() && pass.Decl.SameStatement(site.Pos, pass.scopeStart()) {
			return true
		}
	}
	return false
}
