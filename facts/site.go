package facts

import (
	"slices"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A Site is one instruction of interest.
type Site struct {
	// Pos is the line in the function itself, or in one of its closures.
	Pos
	PC int `json:"pc"`
	// Loop marks a site that the machine code can reach repeatedly.
	Loop bool `json:"loop,omitempty"`
	// Stack is the inline stack, outermost first; empty if nothing was inlined.
	Stack []Frame `json:"stack,omitempty"`
	// ParamOf is the inlined function whose parameter or result is allocated
	// here, by an instruction that the compiler gives to the caller.
	ParamOf string `json:"-"`
}

// Callees returns the frames of the other functions that were inlined at s. One
// that only calls back into a closure is left out: the code is its writer's.
func (s Site) Callees() []Frame {
	stack := s.Stack
	if s.ParamOf != "" {
		stack = append(slices.Clip(stack), Frame{Func: s.ParamOf, Own: len(stack) > 0 && sym.IsWrittenIn(s.ParamOf, stack[0].Func)})
	}
	own := len(stack) - 1
	for own >= 0 && !stack[own].Own {
		own--
	}
	callees := stack[own+1:]
	for i := len(callees) - 1; i > 1; i-- {
		for writer := i - 1; writer >= 0; writer-- {
			if sym.IsWrittenIn(callees[i].Func, callees[writer].Func) {
				callees, i = slices.Concat(callees[:writer+1], callees[i:]), writer+1
				break
			}
		}
	}
	return callees
}

// A Frame is a position inside one function of an inline stack.
type Frame struct {
	Func string `json:"func"`
	Pos
	// Own marks the compiled function itself and its closures.
	Own bool `json:"-"`
}
