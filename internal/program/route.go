package program

import (
	"go/ast"
	"slices"

	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// This file joins a site of machine code to the calls in the source that lead to it.
//
// A site has an inline stack, with a line for each function that was inlined there. That
// says where the code is written, but not what its variables hold. Package flow knows that,
// in a Context for each function. To get the context of the innermost line, a Reading starts
// at the outermost, finds the call on that line that leads to the next, and so on inwards.
//
// Machine code has no columns, so a line such as
//
//	apply(f); apply(g)
//
// may have several calls that fit. One site can therefore have several inline paths.

// An InlineFrame is a frame of a site's inline stack, with what source shows of it.
type InlineFrame struct {
	Frame
	// Context is nil where there is no source, or none was asked for.
	Context *flow.Context
	// Outer is the frame in which this one was inlined, if any.
	Outer *InlineFrame

	// Call is the call in the source that leads on, if one was found, and Callee what it runs.
	Call   *flow.Call
	Callee flow.Value
	// Next is the callee's context. If no call was found, it assumes nothing of the caller.
	Next *flow.Context
}

// Path returns the inline path that ends at f, outermost first.
func (f *InlineFrame) Path() (path []*InlineFrame) {
	for ; f != nil; f = f.Outer {
		path = append(path, f)
	}
	slices.Reverse(path)
	return path
}

// Around returns the innermost frame on the path to f whose function holds a line, or nil.
func (f *InlineFrame) Around(line Frame) *InlineFrame {
	for ; f != nil; f = f.Outer {
		if f.hasSource() && f.Context.Func().Holds(line.Pos) {
			return f
		}
	}
	return nil
}

// hasSource reports whether f is a line of its context's function.
func (f *InlineFrame) hasSource() bool {
	return f.Context != nil && !f.isWrapper() && f.Context.Func().Holds(f.Pos)
}

// mayRun reports whether f's line can run in its context. Without source, it can.
func (f *InlineFrame) mayRun() bool { return !f.hasSource() || f.Context.Reaches(f.Pos) }

// calling returns a copy of f that leads on by a call.
func (f *InlineFrame) calling(call *flow.Call, callee flow.Value, next *flow.Context) *InlineFrame {
	return &InlineFrame{Frame: f.Frame, Context: f.Context, Outer: f.Outer, Call: call, Callee: callee, Next: next}
}

// leadingTo returns a copy of f that leads on to a context by no call that source shows.
func (f *InlineFrame) leadingTo(next *flow.Context) []*InlineFrame {
	return []*InlineFrame{f.calling(nil, flow.Value{}, next)}
}

// A Reading is one way to join the sites of some code with its source.
type Reading struct {
	Mode flow.Mode
	// Context is that of the code itself, or of what it is a wrapper of. It may be nil.
	Context *flow.Context
	// NoSource says that no source is to be read at all.
	NoSource bool
}

// Paths returns the last frame of each inline path by which a site can be reached. There is
// none for a site that cannot run in this reading, as in the dead branch here:
//
//	func put(b []byte, grow bool) []byte {
//		if grow { b = append(b, 0) }
//		return b
//	}
//
// when the context is that of the call put(b, false).
func (r Reading) Paths(s *Site) (ends []*InlineFrame) {
	for _, f := range r.descend(s.Stack) {
		switch {
		case s.Kind == Dynamic:
			ends = append(ends, dynamicCalls(f, s)...)
		case s.Kind == Call && s.Role != sym.Harmless:
			callee := Frame{Symbol: s.Callee, in: s.Code.Package}
			if target := s.Target(); target != nil {
				callee = target.Entry()
			}
			ends = append(ends, r.enter(f, callee)...)
		case f.mayRun():
			ends = append(ends, f)
		}
	}
	return ends
}

// MayRun reports whether any path leads to a site in this reading.
func (r Reading) MayRun(s *Site) bool {
	return slices.ContainsFunc(r.descend(s.Stack), (*InlineFrame).mayRun)
}

// descend returns the last frame of each path along an inline stack.
func (r Reading) descend(stack []Frame) []*InlineFrame {
	frames := []*InlineFrame{{Frame: stack[0], Context: r.Context}}
	for _, next := range stack[1:] {
		var inner []*InlineFrame
		for _, f := range frames {
			for _, caller := range r.enter(f, next) {
				// Alike calls on one line would multiply the paths at each frame.
				if !slices.ContainsFunc(inner, func(other *InlineFrame) bool { return other.Outer.callsAlike(caller) }) {
					inner = append(inner, &InlineFrame{Frame: next, Context: caller.Next, Outer: caller})
				}
			}
		}
		frames = inner
	}
	return frames
}

// callsAlike reports whether two frames make calls that nothing further in can tell apart.
func (f *InlineFrame) callsAlike(other *InlineFrame) bool {
	isPlain := func(call *flow.Call) bool { return call != nil && call.Static() && call.Callbacks() == nil }
	return f.Next == other.Next && f.Outer == other.Outer && isPlain(f.Call) && isPlain(other.Call) && !flow.WarmsUp(f.Callee)
}

// enter returns the ways in which f can call the function that next is a line of.
func (r Reading) enter(f *InlineFrame, next Frame) []*InlineFrame {
	switch {
	case !f.mayRun():
		return nil
	case r.NoSource:
		return []*InlineFrame{f}
	case f.isWrapper() && f.Context != nil && methodName(next.Symbol) == methodName(f.Context.Func().Name.String()):
		// A wrapper has the context of the function that it wraps.
		return f.leadingTo(f.Context)
	case sym.IsClosure(next.Symbol) && !sym.IsLiteral(next.Symbol):
		if around := f.Around(next); around != nil {
			return f.enterMadeUp(around.Context, next)
		}
	case f.hasSource():
		calls := f.Context.CallsAt(f.Pos, func(call *flow.Call) bool { return slices.ContainsFunc(call.Callees(), next.mayBe) })
		if calls != nil {
			return r.enterCalls(f, calls, next)
		}
	}
	return f.leadingTo(r.anywhere(next))
}

// enterMadeUp is enter for a closure that the compiler has made of part of a function.
func (f *InlineFrame) enterMadeUp(around *flow.Context, next Frame) (ways []*InlineFrame) {
	if sym.IsRangeBody(next.Symbol) {
		for _, body := range around.LoopBodies(next.Pos) {
			ways = append(ways, f.leadingTo(body)...)
		}
	}
	if ways == nil {
		// The call of a defer or go statement is part of the function around it.
		return f.leadingTo(around)
	}
	return ways
}

// enterCalls is enter for the calls on f's line that fit next. It leaves out those that cannot run.
func (r Reading) enterCalls(f *InlineFrame, calls []*flow.Call, next Frame) (ways []*InlineFrame) {
	for _, call := range calls {
		for _, callee := range call.Callees() {
			if !f.Context.Runs(call) || !next.mayBe(callee) {
				continue
			}
			context := f.Context.Enter(call, callee)
			if context == nil {
				context = r.anywhere(next)
			}
			ways = append(ways, f.calling(call, callee, context))
		}
	}
	return ways
}

// anywhere returns the context of f's function for a caller of which nothing is known, or nil.
func (r Reading) anywhere(f Frame) *flow.Context {
	if fn, err := f.Source(); fn != nil && err == nil {
		return fn.Anywhere(r.Mode)
	}
	return nil
}

// mayBe reports whether a call of v can be what led to f.
func (f Frame) mayBe(v flow.Value) bool {
	switch v.Kind {
	case flow.Function:
		linkPath, name := sym.Split(sym.TrimMethodValue(f.Symbol))
		return linkPath == v.Names[0].Package && sym.PlainName(name) == sym.PlainName(v.Names[0].Local)
	case flow.Literal:
		return sym.IsLiteral(f.Symbol) && v.Func().Holds(f.Pos)
	case flow.Method, flow.Interface:
		return v.Names != nil && methodName(f.Symbol) == methodName(v.Names[0].Local)
	case flow.Unknown:
		return true
	}
	return false
}

// methodName returns the M of "pkg.(*T[int]).M" and of its method value.
func methodName(symbol string) string {
	return sym.LastName(sym.TrimMethodValue(sym.StripTypeArgs(symbol)))
}

// dynamicCalls returns a copy of f for each thing that a call through a register can run.
// Where source shows no such call, it returns f itself, whose callee is unknown.
func dynamicCalls(f *InlineFrame, site *Site) (ways []*InlineFrame) {
	if !f.hasSource() {
		return []*InlineFrame{f}
	}
	calls := f.Context.CallsAt(f.Pos, func(call *flow.Call) bool {
		return call.Deferred() && site.Deferred || !call.Static() && !site.Deferred
	})
	// A defer statement has a site of its own, so an instruction on its line is the call that follows it.
	if site.Deferred && site.block != noBlock && calls != nil {
		if others := f.Context.CallsAt(f.Pos, func(call *flow.Call) bool { return !call.Static() && !call.Deferred() }); others != nil {
			calls = others
		}
	}
	if calls == nil && f.mayRun() {
		return []*InlineFrame{f}
	}
	for _, call := range calls {
		for _, callee := range call.Callees() {
			if f.Context.Runs(call) {
				ways = append(ways, f.calling(call, callee, f.Context.Enter(call, callee)))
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
		if sym.IsRangeBody(c.Symbol) {
			if bodies := c.ContextsIn(c.failing.Context); len(bodies) == 1 {
				c.failing.Context = bodies[0]
			}
		}
	}
	return c.failing.Context != nil && !slices.ContainsFunc(c.failing.descend(stack), (*InlineFrame).mayRun)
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

// Unreadable returns why the source of a frame on the path to f could not be read, if that is so.
func (f *InlineFrame) Unreadable() error {
	for _, frame := range f.Path() {
		if frame.Context != nil {
			continue
		}
		if _, err := frame.Source(); err != nil {
			return err
		}
	}
	return nil
}

// MayAllocate reports whether source leaves room for an allocation on f's line.
func (f *InlineFrame) MayAllocate() bool { return !f.hasSource() || f.Context.MayAllocate(f.Pos) }

// LossOf returns what becomes of the memory that an operation allocates at f.
func (f *InlineFrame) LossOf(op flow.Operation) flow.Loss {
	if !f.hasSource() {
		return flow.Loss{}
	}
	return f.Context.LossOf(op, f.Pos)
}

// LossOfMove returns what becomes of a slice that was appended to on the stack, and moves to the heap at f.
func (f *InlineFrame) LossOfMove() flow.Loss {
	if !f.hasSource() {
		return flow.Loss{}
	}
	return f.Context.LossOfMove(f.Pos)
}

// FitsStackBuffer reports whether site, which f ends a path to, makes a string
// in a buffer on the stack that source shows to be large enough.
func (f *InlineFrame) FitsStackBuffer(site *Site) bool {
	if !site.isGivenStack() {
		return false
	}
	if site.Callee == sym.RuneToString {
		return true
	}
	return sym.ConvertsToString(site.Callee) && f.hasSource() && f.Context.ConvertsAtMost(sym.StringBufferSize, f.Pos)
}

// ContextsIn returns the contexts of a closure in that of its function, which may be nil.
// There is none if it cannot run. A literal, or the body of a loop, has one for each that
// starts on its line. The call of a defer or go statement has that of the code around it.
func (c *Code) ContextsIn(outer *flow.Context) []*flow.Context {
	if outer == nil {
		return []*flow.Context{nil}
	}
	closures := outer.Closures(c.Pos)
	if sym.IsLiteral(c.Symbol) || sym.IsRangeBody(c.Symbol) {
		return slices.DeleteFunc(closures, func(inner *flow.Context) bool {
			return !inner.Func().Start().SameLine(c.Pos) || inner.IsLoopBody() != sym.IsRangeBody(c.Symbol)
		})
	}
	around := slices.DeleteFunc(append(closures, outer), func(context *flow.Context) bool {
		return context.CallsAt(c.Pos, (*flow.Call).RunsLater) == nil
	})
	if len(around) == 0 && outer.Reaches(c.Pos) {
		return []*flow.Context{outer}
	}
	return around
}
