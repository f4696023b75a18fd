package program

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A Stop is a frame of a site's inline stack, with what source shows of it. A
// line can make several calls, so one site can have several routes of stops.
type Stop struct {
	Frame
	// Context is nil where there is no source, or none was asked for.
	Context *flow.Context
	// Outer is the stop in which this one was inlined, if any.
	Outer *Stop

	// Call is the call in the source that leads on, if one was found, and Callee what it runs.
	Call   *flow.Call
	Callee flow.Value
	// Next is the callee's context. If no call was found, it is that of an unknown caller.
	Next *flow.Context
}

// Stops returns the route that ends at s, outermost first.
func (s *Stop) Stops() (stops []*Stop) {
	for ; s != nil; s = s.Outer {
		stops = append(stops, s)
	}
	slices.Reverse(stops)
	return stops
}

// A Reading is one way to join the sites of some code with its source.
type Reading struct {
	Mode flow.Mode
	// Context is that of the code itself, or of what it is a wrapper of. It may be nil.
	Context *flow.Context
	// Blind reads no source at all.
	Blind bool
}

// Routes returns the last stop of each way in which s can be reached. There is
// none for a site that the reading rules out.
func (r Reading) Routes(s *Site) (ends []*Stop) {
	for _, stop := range r.descend(s.Stack) {
		switch {
		case s.Kind == Dynamic:
			ends = append(ends, r.dynamic(stop, s)...)
		case s.Kind == Call && s.Role != sym.Harmless:
			next := Frame{Symbol: s.Callee, in: s.Code.Package}
			if target := s.Target(); target != nil {
				next = target.Entry()
			}
			ends = append(ends, r.enter(stop, next)...)
		case stop.reached():
			ends = append(ends, stop)
		}
	}
	return ends
}

func (r Reading) descend(stack []Frame) []*Stop {
	stops := []*Stop{{Frame: stack[0], Context: r.Context}}
	for _, frame := range stack[1:] {
		var inner []*Stop
		for _, stop := range stops {
			for _, outer := range r.enter(stop, frame) {
				// Alike calls on one line would multiply the routes at each frame.
				if !slices.ContainsFunc(inner, func(other *Stop) bool { return other.Outer.isLike(outer) }) {
					inner = append(inner, &Stop{Frame: frame, Context: outer.Next, Outer: outer})
				}
			}
		}
		stops = inner
	}
	return stops
}

func (s *Stop) isLike(other *Stop) bool {
	return s.Next == other.Next && s.Outer == other.Outer && s.Call != nil && other.Call != nil &&
		s.Call.Static() && other.Call.Static() && s.Call.Callbacks() == nil && other.Call.Callbacks() == nil && !flow.WarmsUp(s.Callee)
}

// known reports whether s is a line of its context's function.
func (s *Stop) known() bool {
	return s.Context != nil && !s.isWrapper() && s.Context.Holds(lineOf(s.Pos))
}

func (s *Stop) reached() bool { return !s.known() || s.Context.Reaches(lineOf(s.Pos)) }

func (s *Stop) leadsTo(call *flow.Call, callee flow.Value, next *flow.Context) *Stop {
	return &Stop{s.Frame, s.Context, s.Outer, call, callee, next}
}

// enter returns the ways in which a stop can call the function that next is a line of.
func (r Reading) enter(s *Stop, next Frame) (ways []*Stop) {
	switch {
	case !s.reached():
		return nil
	case r.Blind:
		return []*Stop{s}
	case s.isWrapper() && s.Context != nil && methodName(next.Symbol) == methodName(s.Context.Name.String()):
		return []*Stop{s.leadsTo(nil, flow.Value{}, s.Context)}
	case sym.IsClosure(next.Symbol) && !isLiteral(next.Symbol):
		if around := s.Around(next); around != nil {
			return []*Stop{s.leadsTo(nil, flow.Value{}, around.Context)}
		}
	case s.known():
		calls := s.Context.CallsAt(lineOf(s.Pos), func(call *flow.Call) bool { return slices.ContainsFunc(call.Callees(), next.mayBe) })
		for _, call := range calls {
			for _, callee := range call.Callees() {
				if !call.Reached || !next.mayBe(callee) {
					continue
				}
				context := s.Context.Enter(call, callee)
				if context == nil {
					context = r.anywhere(next)
				}
				ways = append(ways, s.leadsTo(call, callee, context))
			}
		}
		if calls != nil {
			return ways
		}
	}
	return []*Stop{s.leadsTo(nil, flow.Value{}, r.anywhere(next))}
}

func (r Reading) anywhere(f Frame) *flow.Context {
	if source := f.Source(); source != nil {
		return source.Anywhere(r.Mode)
	}
	return nil
}

// Around returns the innermost stop on the way to s whose function holds the line of f, or nil.
func (s *Stop) Around(f Frame) *Stop {
	for ; s != nil; s = s.Outer {
		if s.known() && s.Context.Holds(lineOf(f.Pos)) {
			return s
		}
	}
	return nil
}

// mayBe reports whether a call of v can be what led to f.
func (f Frame) mayBe(v flow.Value) bool {
	switch v.Kind {
	case flow.Function:
		linkPath, name := sym.Split(strings.TrimSuffix(f.Symbol, "-fm"))
		return linkPath == v.Names[0].Package && sym.PlainName(name) == sym.PlainName(v.Names[0].Local)
	case flow.Literal:
		return isLiteral(f.Symbol) && v.Func().Holds(lineOf(f.Pos))
	case flow.Method, flow.Interface:
		return v.Names != nil && methodName(f.Symbol) == methodName(v.Names[0].Local)
	case flow.Unknown:
		return true
	}
	return false
}

func methodName(symbol string) string {
	name := strings.TrimSuffix(sym.StripTypeArgs(symbol), "-fm")
	return sym.LastName(name)
}

// dynamic returns a stop for each thing that a call through a register can run.
func (r Reading) dynamic(s *Stop, site *Site) (ways []*Stop) {
	if !s.known() {
		return []*Stop{s}
	}
	calls := s.Context.CallsAt(lineOf(s.Pos), func(call *flow.Call) bool {
		return call.Deferred() && site.Deferred || !call.Static() && !site.Deferred
	})
	// A defer statement has a site of its own, so an instruction on its line is the call that follows it.
	if site.Deferred && site.block != noBlock && calls != nil {
		if others := s.Context.CallsAt(lineOf(s.Pos), func(call *flow.Call) bool { return !call.Static() && !call.Deferred() }); others != nil {
			calls = others
		}
	}
	if calls == nil && s.reached() {
		return []*Stop{s}
	}
	for _, call := range calls {
		for _, callee := range call.Callees() {
			if call.Reached {
				ways = append(ways, s.leadsTo(call, callee, s.Context.Enter(call, callee)))
			}
		}
	}
	return ways
}

// Bodies returns a site for the body of each range-over-func loop that c hands to
// an iterator. It stands for the iterator's calls of that.
func (c *Code) Bodies() []*Site {
	if c.bodies == nil {
		c.bodies = []*Site{}
		for _, ref := range c.Machine().Refs {
			if sym.IsRangeBody(ref.Symbol) {
				stack := c.StackAt(ref.PC)
				c.bodies = append(c.bodies, &Site{Kind: Call, Code: c, PC: ref.PC, Pos: ownLine(stack), Stack: stack, Callee: ref.Symbol, block: min(c.flowGraph().at(ref.PC), len(c.graph.blocks)-1)})
			}
		}
	}
	return c.bodies
}

// onErrorPath reports whether an instruction runs only in calls of c that return an error.
func (c *Code) onErrorPath(stack []Frame) bool {
	if c.failing == nil {
		c.failing = &Reading{Mode: flow.Unfailing}
		if d, _ := c.Decl(); d != nil && (sym.IsClosure(c.Symbol) || mayReturnError(d.Syntax)) {
			c.failing.Context = c.Roots(flow.Unfailing)[0]
		}
	}
	return c.failing.Context != nil && !slices.ContainsFunc(c.failing.descend(stack), (*Stop).reached)
}

// mayReturnError spares most functions the checking of their types.
func mayReturnError(syntax ast.Node) bool {
	decl, ok := syntax.(*ast.FuncDecl)
	if !ok || decl.Type.Results == nil || len(decl.Type.Results.List) == 0 {
		return !ok
	}
	last, _ := decl.Type.Results.List[len(decl.Type.Results.List)-1].Type.(*ast.Ident)
	return last != nil && last.Name == "error"
}

// LossOf returns what becomes of the memory that "append" or "make" allocates at s.
func (s *Stop) LossOf(builtin string) flow.Loss {
	if !s.known() {
		return flow.FromUnknown
	}
	return s.Context.LossOf(builtin, lineOf(s.Pos))
}

// LossOfMove returns what becomes of a slice that was appended to on the stack, and moves to the heap at s.
func (s *Stop) LossOfMove() flow.Loss {
	if !s.known() {
		return flow.FromUnknown
	}
	return s.Context.LossOfMove(lineOf(s.Pos))
}

// FitsStackBuffer reports whether site, which s ends the route to, makes a string
// in a buffer on the stack that source shows to be large enough.
func (s *Stop) FitsStackBuffer(site *Site) bool {
	if !site.isGivenStack() {
		return false
	}
	const size = 32 // The runtime's tmpStringBufSize.
	return site.Callee == "runtime.intstring" || site.Callee == "runtime.slicebytetostring" && s.known() && s.Context.ConvertsAtMost(size, lineOf(s.Pos))
}

// ContextsIn returns the contexts of a closure in that of its function, which may be nil.
func (c *Code) ContextsIn(outer *flow.Context) (contexts []*flow.Context) {
	if outer == nil {
		return []*flow.Context{nil}
	}
	for _, inner := range outer.Literals() {
		if first, _ := inner.Lines(); first == lineOf(c.Pos) && isLiteral(c.Symbol) {
			contexts = append(contexts, inner)
		}
		if inner.Holds(lineOf(c.Pos)) {
			contexts = append(contexts, c.ContextsIn(inner)...)
		}
	}
	if contexts == nil && !isLiteral(c.Symbol) && outer.Reaches(lineOf(c.Pos)) {
		return []*flow.Context{outer}
	}
	return contexts
}
