package annotate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
)

// Callees is what the calls of one function lead to.
type Callees struct {
	Allocations []checks.CalleeAllocation
	// Assumed names the func parameters that it calls, which are left to its callers.
	Assumed []string
}

// FollowCalls searches the call tree of each function for allocations, as noalloc does.
func FollowCalls(p *program.Program, funcs []*program.Func) map[*program.Func]Callees {
	set := rules.New(p, nil, checks.Specs())
	found := map[*program.Func]Callees{}
	for _, fn := range funcs {
		// A runner gathers what it has assumed, so each function has its own.
		runner := checks.NewRunner(p, set)
		allocations := runner.CalleeAllocations(fn)
		found[fn] = Callees{allocations, runner.Trusted()}
	}
	return found
}

// addCallees notes on the line of each call what it can allocate, and counts those calls.
func (a *Annotator) addCallees(f *Func, lines lineTable, fn *program.Func) {
	callees, followed := a.Callees[fn]
	if !followed {
		return
	}
	// allocates has each call that has a note. It is false for one that only cannot be followed.
	allocates := map[*program.Site]bool{}
	for _, c := range callees.Allocations {
		allocates[c.Site] = allocates[c.Site] || !c.Unknown
		d := Decision{Kind: CalleeAlloc, Text: describeCallee(c), column: c.Site.Column}
		d.Reach = &Reach{Chain: c.Chain, Func: c.In, Line: c.Pos.Line, Exempt: c.Exempt}
		if c.Pos.File != "" {
			d.Reach.File = finding.Relative(a.Dir, c.Pos.File)
		}
		if c.Unknown {
			d.Kind = CalleeUnknown
		}
		// One call can be reached in several contexts, and merge would count each.
		line := lines.at(cmp.Or(c.Site.Pos, fn.Decl.Pos))
		if !slices.ContainsFunc(line.Decisions, func(other Decision) bool { return other.Kind == d.Kind && other.Text == d.Text }) {
			line.Decisions = append(line.Decisions, d)
		}
	}
	f.Calls = new(Calls)
	for site, known := range allocates {
		switch {
		case site.Shared:
			// The count of calls leaves it out too.
		case known:
			f.Calls.Allocating++
		default:
			f.Calls.Unknown++
		}
	}
	for _, name := range callees.Assumed {
		f.Remarks = append(f.Remarks, "what "+name+" allocates depends on the caller, and is not counted")
	}
}

// describeCallee gives the chain and its end, as in "Encode -> grow allocates a slice (runtime.makeslice), at buf.go:14".
func describeCallee(c checks.CalleeAllocation) string {
	text := "it " + c.What
	if len(c.Chain) > 0 {
		text = strings.Join(c.Chain, " -> ") + " " + c.What
		if c.Pos.Line > 0 && c.In == c.Chain[len(c.Chain)-1] {
			text += ", at " + fileLine(c.Pos)
		} else if c.Pos.Line > 0 {
			text += ", in " + c.In + " at " + fileLine(c.Pos)
		}
	}
	if c.Exempt {
		text += "; nogarbage exempts this"
	}
	return text
}
