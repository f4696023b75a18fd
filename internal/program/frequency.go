package program

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// A Frequency says how often a site runs in one call of its function.
type Frequency uint8

// The frequencies, from the rarest.
const (
	// Cold is only on the way to a panic, or to the return of an error.
	Cold Frequency = iota
	// Branch is in some calls, and Always in every call that succeeds.
	Branch
	Always
	// Loop can be more than once in a call.
	Loop
)

func (f Frequency) String() string { return [...]string{"cold", "branch", "always", "loop"}[f] }

// Frequency returns how often s runs. A check runs as often as the branch that
// guards it, though its call of the runtime runs only when it fails.
func (s *Site) Frequency() Frequency {
	g, points := s.Code.flowGraph(), s.guards()
	switch {
	case len(points) > 0 && !slices.ContainsFunc(points, func(i int) bool { return !s.Code.isDoomed(i) }) || s.Code.onErrorPath(s.Stack):
		return Cold
	case s.before && g.points[g.pastJumps(s.point)].stops:
		return Cold
	case s.InLoop():
		return Loop
	}
	if g.always == nil {
		g.always = g.unavoidable(func(i int) bool {
			return g.points[i].exit && !s.Code.isDoomed(i) && !s.Code.onErrorPath(s.Code.StackAt(g.points[i].pc))
		})
	}
	if s.before && s.PC < g.entriesOf(s.point).first {
		return Branch
	}
	// Whether a closure runs is up to those that hold it.
	if slices.ContainsFunc(points, func(i int) bool { return g.always[i] }) && (s.Code.Func() == nil || s.Code.Func().Main == s.Code) {
		return Always
	}
	return Branch
}

// guards returns the points that run whenever s does its work.
func (s *Site) guards() (points []int) {
	g := s.Code.flowGraph()
	switch {
	case s.point < 0:
		for _, span := range s.Code.Machine().Spans {
			if i := g.at(span.PC); i < len(g.points) && int(span.Line) == s.Line && span.Inline < 0 {
				return []int{i}
			}
		}
		return nil
	case s.before:
	case s.Role == sym.WriteBarrier:
		// The test of whether the collector is running comes right before it.
		for i := s.point - 1; i >= 0; i-- {
			if op := g.points[i].op; op != nil && op.Kind == code.Branch {
				return []int{i}
			}
		}
	case g.points[s.point].stops:
		if g.guards == nil {
			g.guards = map[int][]int{}
			for i, p := range g.points {
				for _, next := range p.next {
					if next = g.pastJumps(next); g.points[next].stops && len(p.next) > 1 {
						g.guards[next] = append(g.guards[next], i)
					}
				}
			}
		}
		if points = g.guards[s.point]; points != nil {
			return points
		}
	}
	return []int{s.point}
}

// InLoop reports whether s can run more than once in a call of its function.
func (s *Site) InLoop() bool {
	c := s.Code
	// The body of a range-over-func loop is a closure, which the iterator need not call in a loop.
	inBody := slices.ContainsFunc(s.Stack, func(f Frame) bool { return f.Own && sym.IsRangeBody(f.Symbol) })
	if s.onCycle() && (!inBody || !s.leavesBody()) {
		return true
	}
	if inBody || s.point < 0 {
		d, _ := c.Decl()
		if d == nil || d.RepeatsAt(s.Pos) || inBody && slices.ContainsFunc(d.NodesAt(s.Pos), (*source.Node).IsLoop) {
			return true
		}
	}
	return c.Repeats()
}

// leavesBody reports whether source shows that s, in the body of a range-over-func
// loop, is on the way out of every loop. The body only tells the iterator to stop,
// so once both are inlined the control flow still seems to lead back.
func (s *Site) leavesBody() bool {
	if slices.ContainsFunc(s.Stack[1:], func(f Frame) bool { return f.Own && !sym.IsRangeBody(f.Symbol) }) {
		return false
	}
	own := len(s.Stack) - 1
	for !s.Stack[own].Own {
		own--
	}
	return !slices.ContainsFunc(s.Stack[own:], func(f Frame) bool {
		d, _ := f.Decl()
		if f.Own {
			d, _ = s.Code.Decl()
		}
		return d == nil || d.RepeatsAt(f.Pos) || d.MayNeverEndAt(f.Pos) || slices.ContainsFunc(d.NodesAt(f.Pos), (*source.Node).IsLoop)
	})
}

// Repeats reports whether c is a closure that can run more than once in a call
// of its function, apart from the loop that it may be the body of.
func (c *Code) Repeats() bool {
	if c.repeats == notAsked {
		c.repeats = no // A closure can call itself.
		if f := c.holderOfClosure(); f != nil && c.isRepeatedBy(f) {
			c.repeats = yes
		}
	}
	return c.repeats == yes
}

func (c *Code) holderOfClosure() *Func {
	if sym.IsClosure(c.Symbol) && c.Func() != nil && c.Func().Main != c {
		return c.Func()
	}
	return nil
}

func (c *Code) isRepeatedBy(f *Func) bool {
	var uses []source.Use
	nodes := c.Literals()
	for _, n := range nodes {
		uses = append(uses, f.Decl.UsesOf(n.Syntax.(*ast.FuncLit))...)
	}
	if nodes == nil {
		nodes = f.Decl.NodesAt(c.Pos)
	}
	// A use in the literal itself is a recursion.
	if slices.ContainsFunc(nodes, func(n *source.Node) bool { return n.Repeats }) ||
		slices.ContainsFunc(uses, func(u source.Use) bool {
			return (u.Called || u.Passed) && (u.In.Repeats || slices.Contains(nodes, u.In.Literal()))
		}) {
		return true
	}
	stored := slices.ContainsFunc(uses, func(u source.Use) bool {
		_, returned := u.In.Syntax.(*ast.ReturnStmt)
		return !u.Called && !u.Passed && !u.Local && !returned
	})
	for _, other := range f.Codes() {
		if other == c {
			continue
		}
		// Each run of the code that makes a closure can run it anew.
		for _, ref := range other.Machine().Refs {
			if ref.Symbol == c.Symbol && other.Repeats() {
				return true
			}
		}
		for _, s := range other.plainSites() {
			mayRun := s.Callee == c.Symbol || s.Kind == Dynamic && slices.ContainsFunc(uses, func(u source.Use) bool {
				return (u.Called || u.Passed && len(s.Stack) > 1) && slices.Contains(f.Decl.NodesAt(s.Pos), u.In)
			})
			if mayRun && s.InLoop() || stored && s.Kind == Dynamic && s.InLoop() && s.mayRunLiteral(c) {
				return true
			}
		}
	}
	return false
}

// Doomed reports whether every path from s ends in a panic.
func (s *Site) Doomed() bool { return s.point >= 0 && s.Code.isDoomed(s.point) }

// GoesOn reports whether a return can follow s. After a failed check there is at
// most the way out that a recovered panic takes.
func (s *Site) GoesOn() bool {
	g := s.Code.flowGraph()
	lastExit := len(g.points) - 1
	for lastExit >= 0 && !g.points[lastExit].exit {
		lastExit--
	}
	recovered := func(i int) bool {
		return i > s.point && i+1 == lastExit && g.points[i].op != nil && g.points[i].op.Callee == "runtime.deferreturn"
	}
	return s.point < 0 || g.reaching(func(i int) bool { return g.points[i].exit }, recovered)[s.point]
}

func (c *Code) isDoomed(point int) bool {
	g := c.flowGraph()
	// While c is being judged, a call of it is taken to return.
	if !g.judging {
		g.judging = true
		g.doomed = c.doomedPoints()
	}
	return point < len(g.doomed) && g.doomed[point]
}

func (c *Code) doomedPoints() []bool {
	g := c.flowGraph()
	panics := make([]bool, len(g.points))
	for i, p := range g.points {
		if panics[i] = p.panics; p.op != nil && p.op.Kind == code.Call && p.op.Callee != "" && sym.RoleOf(p.op.Callee) == sym.Ordinary {
			panics[i] = neverReturns(c.Package.Resolve(p.op.Callee))
		}
	}
	if c.Machine().Unknown != "" || !slices.Contains(panics, true) || c.Recovers() {
		return nil
	}
	isPanic := func(i int) bool { return panics[i] }
	// A loop that never ends is no way to a panic, though it has no other exit.
	lives := g.reaching(func(i int) bool { return g.points[i].exit || g.cyclic[i] && c.mayNeverEnd(i) }, isPanic)
	// Nor is a call of such a loop, where the function has no other way to go.
	if !lives[0] {
		lives = g.reaching(func(i int) bool { return lives[i] || !panics[i] && c.callsEndlessLoop(i) }, isPanic)
	}
	doomed := g.reaching(isPanic, isPanic)
	for i := range doomed {
		doomed[i] = doomed[i] && !lives[i]
	}
	// A loop in the branch that panics words the message. Any other does the function's work.
	for i, always := 1, doomed[0]; i < len(doomed); i++ {
		if doomed[i] && g.cyclic[i] {
			d, _ := c.Decl()
			doomed[i] = !always && d != nil && !d.AlwaysLoopsAt(ownLine(c.StackAt(g.points[i].pc)))
		}
	}
	return doomed
}

// neverReturns reports whether a call of c can only end in a panic. Most code
// returns on a path that calls nothing, so that its callees need not be read.
func neverReturns(c *Code) bool {
	if c == nil || c.Assembly {
		return false
	}
	g := c.flowGraph()
	if g.returnsAlone == notAsked {
		g.returnsAlone = no
		calls := func(i int) bool {
			op := g.points[i].op
			return op != nil && op.Callee != "" && sym.RoleOf(op.Callee) == sym.Ordinary
		}
		if len(g.points) == 0 || g.reaching(func(i int) bool { return g.points[i].exit }, calls)[0] {
			g.returnsAlone = yes
		}
	}
	return g.returnsAlone == no && c.isDoomed(0)
}

// callsEndlessLoop reports whether a point is a statement of its own that calls
// a function of the main module, in which a loop may never end.
func (c *Code) callsEndlessLoop(i int) bool {
	op := c.flowGraph().points[i].op
	if op == nil || op.Kind != code.Call || op.Callee == "" || sym.RoleOf(op.Callee) != sym.Ordinary {
		return false
	}
	callee := c.Package.Resolve(op.Callee)
	if callee == nil || callee.Assembly || !callee.Package.Main {
		return false
	}
	// A call whose result is used may be wording the message.
	d, _ := c.Decl()
	if d == nil || !slices.ContainsFunc(d.NodesAt(ownLine(c.StackAt(op.PC))), isPlainCall) {
		return false
	}
	for j, cyclic := range callee.flowGraph().cyclic {
		if cyclic && callee.mayNeverEnd(j) {
			return true
		}
	}
	return false
}

// isPlainCall reports whether n is a statement that calls something other than panic.
func isPlainCall(n *source.Node) bool {
	if stmt, ok := n.Syntax.(*ast.ExprStmt); ok {
		call, ok := stmt.X.(*ast.CallExpr)
		return ok && types.ExprString(call.Fun) != "panic"
	}
	return false
}

// mayNeverEnd reports whether a point on a cycle waits on a channel, or closes a
// loop that does not count its turns.
func (c *Code) mayNeverEnd(i int) bool {
	op := c.flowGraph().points[i].op
	switch {
	case op == nil:
		return false
	case strings.HasPrefix(op.Callee, "runtime.chan") || strings.HasPrefix(op.Callee, "runtime.select"):
		return true
	case op.Kind != code.Branch && op.Kind != code.Jump || op.Target > op.PC:
		return false
	}
	return slices.ContainsFunc(c.StackAt(op.PC), func(f Frame) bool {
		d, _ := f.Decl()
		return d == nil || d.MayNeverEndAt(f.Pos)
	})
}
