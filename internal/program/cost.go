package program

import (
	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A CostRequest asks what the statements of a function cost.
type CostRequest struct {
	// Home declares the function, and Compiler compiles it.
	Home, Compiler *Unit
	cost.Func
}

// Breakdowns asks the compiler what each statement of funcs adds to its inline
// cost. That takes another compile of each package, so it is for after Settle.
// It needs output.Verdicts. Even with an error it returns those that it has got.
func (b *Build) Breakdowns(funcs []*Func) (map[*Func]*cost.Breakdown, error) {
	var asked []*Func
	var requests []CostRequest
	for _, f := range funcs {
		v := f.Verdict()
		if v.Cost == 0 || v.Cost > cost.Max {
			continue
		}
		wanted := cost.Func{File: f.Decl.File, Line: f.Decl.Line, TypeArgs: sym.TypeArgs(f.Main.Symbol), Cost: v.Cost, Inlinable: v.Inlinable}
		if !f.Decl.Literal {
			wanted.Name = sym.PlainName(f.Decl.Name)
		}
		asked = append(asked, f)
		requests = append(requests, CostRequest{f.Home.Unit, f.Package.Unit, wanted})
	}
	if b.FetchCosts == nil || requests == nil {
		return nil, nil
	}
	results, err := b.FetchCosts(requests)
	breakdowns := map[*Func]*cost.Breakdown{}
	for i, result := range results {
		if result != nil {
			breakdowns[asked[i]] = result
		}
	}
	return breakdowns, err
}
