package calltree

import (
	"slices"

	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// A trust is the reason why some code is not judged.
type trust struct {
	// symbol is the function that the policy trusts. It is empty for no trust.
	symbol string
	// entry is the frame that calls that function.
	entry *program.InlineFrame
}

// trustedAt returns the trust that covers a site on the inline path that ends at end.
//
// A trusted function may have been inlined, and with it a callback that is not trusted:
//
//	slices.SortFunc(s, func(a, b T) int { return slow(a, b) })
//
// With slices.* trusted, the path to the call of slow enters trusted code, and leaves it
// again at the literal. So the path is walked from the outside in, and what counts is the
// trust that is in force at its end.
func (g *Graph) trustedAt(site *program.Site, end *program.InlineFrame) trust {
	if g.query.Trusts == nil {
		return trust{} // The rest reads the source of each callee.
	}
	path := end.Path()
	// inForce has the trust that covers each frame of the path.
	inForce := map[*program.InlineFrame]trust{}
	var current trust
	for i, frame := range path {
		inForce[frame] = current
		if i+1 < len(path) {
			current = g.trustAfter(frame, path[i+1].Frame, inForce)
		} else if site.Kind != program.Dynamic {
			current = g.trustAfter(frame, calleeFrame(site), inForce)
		}
	}
	if !g.seeks(site) {
		return current
	}
	// Trust is for the functions that a site is inlined from, never for what is sought itself.
	inlined := site.Callees()
	if len(inlined) == 0 {
		return trust{}
	}
	// The compiler can give an instruction of an inlined function to its caller. The model
	// then names an owner that is not on the inline stack.
	if owner := inlined[len(inlined)-1]; !slices.Contains(site.Stack, owner) {
		if g.trusts(owner.Symbol) {
			return trust{owner.Symbol, end}
		}
		if sym.IsClosure(owner.Symbol) {
			return trust{}
		}
	}
	return current
}

// calleeFrame returns the first line of what a direct call runs, or at least its symbol.
func calleeFrame(site *program.Site) program.Frame {
	code := target(site)
	if code == nil {
		return program.Frame{Symbol: site.Callee}
	}
	entry := code.Entry()
	entry.Own = code.Func() != nil && code.Func() == site.Code.Func()
	return entry
}

// trustAfter returns the trust that is in force once frame has called next.
func (g *Graph) trustAfter(frame *program.InlineFrame, next program.Frame, inForce map[*program.InlineFrame]trust) trust {
	isClosure := sym.IsClosure(next.Symbol)
	if isClosure {
		// A closure is as trusted as the code that it is written in.
		if writer := frame.Around(next); writer != nil {
			return inForce[writer]
		}
	}
	if next.Own {
		return trust{}
	}
	current, callee := inForce[frame], frame.Callee
	isCallback := frame.Call != nil && !frame.Call.Static()
	symbol := nameOf(callee)
	if callee.Kind != flow.Literal {
		symbol = next.DeclSymbol()
	}
	if g.trusts(symbol) {
		if current.symbol == "" || isCallback {
			return trust{symbol, frame}
		}
		return current
	}
	// What trusted code was given, as a func value or through a type argument, is not trusted.
	if isClosure || isCallback && callee.Kind == flow.Function || callee.Kind == flow.Method {
		return trust{}
	}
	return current
}
