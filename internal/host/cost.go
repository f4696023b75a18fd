package host

import (
	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/program"
)

// A CostGroup is the requests for inline costs that one compile can answer.
type CostGroup struct {
	Requests []program.CostRequest
	// Funcs holds the function of each request.
	Funcs []cost.Func
	// results points to the place of each request's answer.
	results []**cost.Breakdown
}

// GroupCosts groups the requests by the package that declares and compiles the
// function. The instances of generic functions that another package compiles
// are grouped under nil. The results are in the order of the requests, and each
// is nil until its group is filled.
func GroupCosts(requests []program.CostRequest) (groups map[*program.Unit]CostGroup, results []*cost.Breakdown) {
	groups = map[*program.Unit]CostGroup{}
	results = make([]*cost.Breakdown, len(requests))
	for i, r := range requests {
		key := r.Home
		if r.Home != r.Compiler {
			key = nil
		}
		g := groups[key]
		groups[key] = CostGroup{append(g.Requests, r), append(g.Funcs, r.Func), append(g.results, &results[i])}
	}
	return groups, results
}

// Fill records the breakdowns of g.Funcs.
func (g CostGroup) Fill(breakdowns []*cost.Breakdown) {
	for i, breakdown := range breakdowns {
		*g.results[i] = breakdown
	}
}
