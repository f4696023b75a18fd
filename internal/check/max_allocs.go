package check

import (
	"fmt"
	"strings"

	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

func init() {
	register(&Check{
		Name: "max_allocs", Argument: policy.LimitArgument, followsCalls: true, judge: judgeMaxAllocs,
		promise: "keeps to its limit of allocations",
		Summary: "no path through the function and its callees allocates more than N times, panics aside",
		Help: "Counts what noalloc would report, on the worst path. An append counts as one, and making a channel as two.\n" +
			"A loop or recursion that allocates has no bound, nor has adding to a map or starting a goroutine.",
		Hint: "allocate the parts together in one struct or slice, or take the allocation out of the loop",
	})
}

func judgeMaxAllocs(s *subject) {
	b := s.budget(question{mode: flow.Every, ofAllocation: true}, budget{total: worstPath, leaf: allocations})
	s.reportDoubts(b)
	worst := s.worstOf(b)
	amount := b.costs[worst].amount
	if amount <= s.Limit {
		return
	}
	p := problem{notes: s.pathNotes(b, worst, func(e *edge, amount int) string {
		text := describeAllocation(e.Site)
		if e.to != nil {
			text = "calls " + s.short(e.to.code.Symbol) + ", which makes " + amountText(amount, "allocation", "allocations")
		}
		if e.repeated || e.InLoop() {
			text += ", in a loop"
		}
		return text
	})}
	if amount < program.Unbounded {
		s.limit(amount, s.decl.Name+" can allocate "+amountText(amount, "time", "times"), p)
		return
	}
	// A baseline that accepts some number must not accept this.
	p.message, p.weight = fmt.Sprintf("%s can allocate any number of times, over the limit of %d", s.decl.Name, s.Limit), weight{violated: 1_000_000}
	s.atDecl(p)
}

// allocations returns how often one call of an allocator can allocate.
func allocations(e *edge) int {
	name, _ := sym.RuntimeName(e.Callee)
	switch kind := sym.Kind(e.Callee); {
	case e.Shared:
		return 0
	case kind == "makechan" || strings.HasPrefix(name, "defer"):
		return 2
	case kind == "mapassign" || kind == "makemap" && name != "makemap_small" || name == "newproc" || e.Callee == "maps.clone":
		return program.Unbounded
	}
	return 1
}

func worstPath(n *node, costs map[*edge]int) (sum int, path []*edge) {
	weights, heaviest := map[*program.Site]int{}, map[*program.Site]*edge{}
	for _, e := range n.edges {
		amount := costs[e]
		if e.repeated && amount > 0 {
			amount = program.Unbounded
		}
		// A site with several edges runs one of them.
		if amount > weights[e.Site] {
			weights[e.Site], heaviest[e.Site] = amount, e
		}
	}
	if len(weights) == 0 {
		return 0, nil
	}
	sites, sum := n.code.Heaviest(weights)
	for _, site := range sites {
		path = append(path, heaviest[site])
	}
	return sum, path
}
