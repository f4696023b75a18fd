package checks

import (
	"fmt"

	"github.com/gcgate/gcgate/internal/calltree"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/wording"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "max_allocs", Argument: policy.LimitArgument, FollowsCalls: true, Run: runMaxAllocs,
		Promise: "keeps to its limit of allocations",
		Kinds:   []program.Kind{program.Alloc},
		Summary: "no path through the function and its callees allocates more than N times, panics aside",
		Help: "Counts what noalloc would report, on the worst path. An append counts as one, and making a channel as two.\n" +
			"A loop or recursion that allocates has no bound, nor has adding to a map or starting a goroutine.",
		Hint: "allocate the parts together in one struct or slice, or take the allocation out of the loop",
	})
}

func runMaxAllocs(pass *Pass) {
	measure := calltree.Measure{Sought: allocationsOf, Total: heaviestPath}
	amount, notes := pass.worstCost(pass.tree(allocation), measure, func(e *calltree.Edge, callee int) string {
		text := describeAllocator(e.Site.Callee)
		if e.To != nil {
			text = "calls " + pass.short(e.To.Code.Symbol) + ", which makes " + quantity(callee, "allocation", "allocations")
		}
		if e.Repeated || e.Site.InLoop() {
			text += ", in a loop"
		}
		return text
	})
	d := Diagnostic{Message: pass.Decl.Name + " can allocate " + quantity(amount, "time", "times"), Notes: notes}
	if amount < program.Unbounded || amount <= pass.Assertion.Limit {
		pass.ReportOverLimit(amount, d)
		return
	}
	// A baseline that accepts some number must not accept this.
	d.Message += fmt.Sprintf(", over the limit of %d", pass.Assertion.Limit)
	d.Count = 1_000_000
	pass.ReportFunc(d)
}

// quantity is wording.Quantity for an amount that may be unbounded.
func quantity(amount int, one, many string) string {
	if amount == program.Unbounded {
		return "any number of " + many
	}
	return wording.Quantity(amount, one, many)
}

// allocationsOf returns how often one call of an allocator can allocate.
func allocationsOf(e *calltree.Edge) int {
	if e.Site.Shared {
		return 0 // Another site has the call.
	}
	if n, bounded := sym.MostAllocations(e.Site.Callee); bounded {
		return n
	}
	return program.Unbounded
}

// heaviestPath returns the allocations on the path through a node that makes most of them.
//
//	if big { a, b = new(T), new(T) } else { a = new(T) }
//
// This has three sites, and costs two. A site in a loop has no bound.
func heaviestPath(n *calltree.Node, edges []calltree.CostedEdge) (cost calltree.Cost) {
	weights, heaviest := map[*program.Site]int{}, map[*program.Site]*calltree.Edge{}
	for _, e := range edges {
		amount, site := e.Amount, e.Edge.Site
		if e.Edge.Repeated {
			amount = program.Unbounded
		}
		// A site with several edges runs one of them.
		if amount > weights[site] {
			weights[site], heaviest[site] = amount, e.Edge
		}
	}
	if len(weights) == 0 {
		return cost
	}
	sites, sum := n.Code.Heaviest(weights)
	cost.Amount = sum
	for _, site := range sites {
		cost.Worst = append(cost.Worst, heaviest[site])
	}
	return cost
}
