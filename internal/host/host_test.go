package host

import (
	"slices"
	"testing"

	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/program"
)

func TestCostsReturnInTheOrderOfTheRequests(t *testing.T) {
	a, b := new(program.Unit), new(program.Unit)
	groups, results := GroupCosts([]program.CostRequest{
		{Home: a, Compiler: a},
		{Home: a, Compiler: b}, // An instance of a generic function.
		{Home: b, Compiler: b},
		{Home: a, Compiler: a},
	})
	first, instance, last := new(cost.Breakdown), new(cost.Breakdown), new(cost.Breakdown)
	groups[a].Fill([]*cost.Breakdown{first, last})
	groups[nil].Fill([]*cost.Breakdown{instance})
	if want := []*cost.Breakdown{first, instance, nil, last}; !slices.Equal(results, want) {
		t.Errorf("got %v, want %v", results, want)
	}
}
