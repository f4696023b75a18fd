package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A graph is the control flow of one function, without that of its literals. The
// body of a range-over-func loop is a loop like any other.
type graph struct {
	// nodes start with the entry, and only the way back to a loop's head leads to an earlier one.
	nodes  []*node
	byLine map[Line][]*node
	defers []*ast.DeferStmt
	// unplaced says that //line comments hide which lines some node is on.
	unplaced bool
}

// A node is a step that runs as a whole.
type node struct {
	// syntax is a simple statement, an *ast.ValueSpec or an expression. It is an
	// *ast.RangeStmt for a turn of that loop, an *ast.CaseClause for the start of a type
	// switch's case, and nil where paths only meet or part.
	syntax ast.Node
	// test leads to next[0] if it is true, and to next[1] if not. It has no &&, || or !.
	test ast.Expr
	// subject is what a type switch switches on.
	subject    ast.Expr
	next, prev []*node
	// endless marks the head of a loop that need never end.
	endless bool
	index   int
}

func (n *node) returns() *ast.ReturnStmt {
	stmt, _ := n.syntax.(*ast.ReturnStmt)
	return stmt
}

// deferred returns the call of a defer statement, or nil.
func (n *node) deferred() ast.Node {
	if stmt, ok := n.syntax.(*ast.DeferStmt); ok {
		return stmt.Call
	}
	return nil
}

// inspect visits the expressions that n evaluates, and not the insides of literals.
func (n *node) inspect(visit func(ast.Node)) {
	switch syntax := n.syntax.(type) {
	case nil, *ast.CaseClause:
	case *ast.RangeStmt:
		visit(syntax)
		for _, target := range []ast.Expr{syntax.Key, syntax.Value} {
			if target != nil {
				(&node{syntax: target}).inspect(visit)
			}
		}
	default:
		ast.Inspect(syntax, func(part ast.Node) bool {
			if part != nil {
				visit(part)
			}
			_, literal := part.(*ast.FuncLit)
			return !literal
		})
	}
}

func (f *Func) flow() *graph {
	if f.graph != nil {
		return f.graph
	}
	b := &builder{Func: f, labels: map[string]*node{}}
	entry := &node{}
	if f.body != nil {
		entry.next = []*node{b.list(f.body.List, &node{syntax: &ast.ReturnStmt{Return: f.body.Rbrace}}, jumps{})}
	}
	g := &graph{byLine: map[Line][]*node{}}
	seen := map[*node]bool{}
	var visit func(n *node)
	visit = func(n *node) {
		seen[n] = true
		for _, next := range slices.Backward(n.next) {
			if next.prev = append(next.prev, n); !seen[next] {
				visit(next)
			}
		}
		g.nodes = append(g.nodes, n)
	}
	visit(entry)
	slices.Reverse(g.nodes)
	for i, n := range g.nodes {
		n.index = i
		g.place(f, n)
		if stmt, ok := n.syntax.(*ast.DeferStmt); ok {
			g.defers = append(g.defers, stmt)
		}
	}
	f.graph = g
	return g
}

func (g *graph) place(f *Func, n *node) {
	if n.syntax == nil {
		return
	}
	first, last := f.linesOf(n.syntax)
	g.unplaced = g.unplaced || first.File != last.File || first.Line > last.Line
	for at := first; !g.unplaced && at.Line <= last.Line; at.Line++ {
		g.byLine[at] = append(g.byLine[at], n)
	}
}

// linesOf leaves out the body of a loop or clause.
func (f *Func) linesOf(syntax ast.Node) (first, last Line) {
	end := min(syntax.End()-1, f.body.Rbrace)
	switch syntax := syntax.(type) {
	case *ast.RangeStmt:
		end = syntax.Body.Lbrace
	case *ast.CaseClause:
		end = syntax.Colon
	}
	return f.line(syntax.Pos()), f.line(end)
}

// at returns the nodes on a line, or none if they are not all known.
func (g *graph) at(line Line) []*node {
	if g.unplaced {
		return nil
	}
	return g.byLine[line]
}

// A builder makes a graph from the end: each method is given the node that
// follows a piece of syntax, and returns the one at which that starts.
type builder struct {
	*Func
	// labels has "L" for the statement, and "break L" and "continue L".
	labels map[string]*node
}

// jumps are where the branch statements with no label go.
type jumps struct {
	out, again, through *node
	// label is that of the statement itself.
	label string
}

func step(syntax ast.Node, next ...*node) *node { return &node{syntax: syntax, next: next} }

func (b *builder) label(name string) *node {
	if b.labels[name] == nil {
		b.labels[name] = &node{}
	}
	return b.labels[name]
}

func (b *builder) list(list []ast.Stmt, next *node, to jumps) *node {
	to.label = ""
	for _, s := range slices.Backward(list) {
		next = b.stmt(s, next, to)
	}
	return next
}

func (b *builder) stmt(s ast.Stmt, next *node, to jumps) *node {
	if to.label != "" {
		b.labels["break "+to.label] = next
	}
	switch s := s.(type) {
	case nil, *ast.EmptyStmt:
		return next
	case *ast.BlockStmt:
		return b.list(s.List, next, to)
	case *ast.LabeledStmt:
		start := b.label(s.Label.Name)
		to.label = s.Label.Name
		start.next = []*node{b.stmt(s.Stmt, next, to)}
		return start
	case *ast.BranchStmt:
		return b.branch(s, to)
	case *ast.ReturnStmt:
		return step(s)
	case *ast.DeclStmt:
		for _, spec := range slices.Backward(s.Decl.(*ast.GenDecl).Specs) {
			if _, ok := spec.(*ast.ValueSpec); ok {
				next = step(spec, next)
			}
		}
		return next
	case *ast.ExprStmt:
		if b.builtin(s.X) == "panic" {
			return step(s)
		}
	case *ast.IfStmt:
		to.label = ""
		return b.stmt(s.Init, b.condition(s.Cond, b.stmt(s.Body, next, to), b.stmt(s.Else, next, to)), to)
	case *ast.ForStmt:
		head := &node{endless: s.Cond == nil || s.Post == nil}
		start := b.loopBody(s.Body, b.stmt(s.Post, head, jumps{}), next, to)
		if s.Cond != nil {
			start = b.condition(s.Cond, start, next)
		}
		head.next = []*node{start}
		return b.stmt(s.Init, head, jumps{})
	case *ast.RangeStmt:
		head := &node{syntax: s, endless: is[*types.Chan](b.typeOf(s.X)) || is[*types.Signature](b.typeOf(s.X))}
		head.next = []*node{b.loopBody(s.Body, head, next, to), next}
		return step(s.X, head)
	case *ast.SwitchStmt:
		return b.stmt(s.Init, b.switchStmt(s, next, to), jumps{})
	case *ast.TypeSwitchStmt:
		return b.stmt(s.Init, b.typeSwitch(s, next, to), jumps{})
	case *ast.SelectStmt:
		// The operands of all its cases are evaluated before one is chosen.
		fork := &node{}
		start := fork
		to.out = next
		for _, clause := range s.Body.List {
			clause := clause.(*ast.CommClause)
			fork.next = append(fork.next, b.list(clause.Body, next, to))
			start = b.stmt(clause.Comm, start, jumps{})
		}
		return start
	}
	return step(s, next)
}

func (b *builder) branch(s *ast.BranchStmt, to jumps) *node {
	switch {
	case s.Tok == token.GOTO:
		target := b.label(s.Label.Name)
		target.endless = target.endless || s.Label.Pos() > b.labelPos(s.Label)
		return target
	case s.Label != nil:
		return b.label(s.Tok.String() + " " + s.Label.Name)
	case s.Tok == token.BREAK:
		return to.out
	case s.Tok == token.CONTINUE:
		return to.again
	}
	return to.through
}

func (b *builder) labelPos(use *ast.Ident) token.Pos {
	if obj := b.Uses[use]; obj != nil {
		return obj.Pos()
	}
	return token.NoPos
}

func (b *builder) loopBody(body *ast.BlockStmt, again, out *node, to jumps) *node {
	if to.label != "" {
		b.labels["continue "+to.label] = again
	}
	return b.list(body.List, again, jumps{out: out, again: again})
}

func (b *builder) condition(e ast.Expr, yes, no *node) *node {
	switch e := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return b.condition(e.X, no, yes)
		}
	case *ast.BinaryExpr:
		switch e.Op {
		case token.LAND:
			return b.condition(e.X, b.condition(e.Y, yes, no), no)
		case token.LOR:
			return b.condition(e.X, yes, b.condition(e.Y, yes, no))
		}
	}
	return &node{syntax: e, test: ast.Unparen(e), next: []*node{yes, no}}
}

func (b *builder) switchStmt(s *ast.SwitchStmt, next *node, to jumps) *node {
	start := next
	bodies := make([]*node, len(s.Body.List))
	to.out = next
	for i, clause := range slices.Backward(s.Body.List) {
		bodies[i] = b.list(clause.(*ast.CaseClause).Body, next, to)
		if to.through = bodies[i]; clause.(*ast.CaseClause).List == nil {
			start = bodies[i]
		}
	}
	for i, clause := range slices.Backward(s.Body.List) {
		for _, e := range slices.Backward(clause.(*ast.CaseClause).List) {
			if s.Tag == nil {
				start = b.condition(e, bodies[i], start)
			} else {
				start = &node{syntax: e, test: &ast.BinaryExpr{X: s.Tag, Op: token.EQL, Y: e}, next: []*node{bodies[i], start}}
			}
		}
	}
	if s.Tag != nil {
		return step(s.Tag, start)
	}
	return start
}

func (b *builder) typeSwitch(s *ast.TypeSwitchStmt, next *node, to jumps) *node {
	var subject ast.Expr
	for n := range ast.Preorder(s.Assign) {
		if assertion, ok := n.(*ast.TypeAssertExpr); ok && assertion.Type == nil {
			subject = assertion.X
			break
		}
	}
	fork := step(subject)
	to.out = next
	for _, clause := range s.Body.List {
		fork.next = append(fork.next, &node{syntax: clause, subject: subject, next: []*node{b.list(clause.(*ast.CaseClause).Body, next, to)}})
	}
	if !slices.ContainsFunc(s.Body.List, func(c ast.Stmt) bool { return c.(*ast.CaseClause).List == nil }) {
		fork.next = append(fork.next, next)
	}
	return fork
}

// settle calls update on the nodes in order until it reports no change.
func settle(nodes func(yield func(int, *node) bool), update func(*node) bool) {
	for changed := true; changed; {
		changed = false
		for _, n := range nodes {
			changed = update(n) || changed
		}
	}
}
