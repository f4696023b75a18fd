package flow

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
)

// fitsInPlace reports whether an append never needs more room than a slice that it rewrites has.
func (in *Instance) fitsInPlace(call *ast.CallExpr) bool {
	return in.isFilterStep(call) || in.windowOf(call, call) != nil
}

// isFilterStep reports whether an append is part of a filter in place:
//
//	out := in[:0]
//	for _, x := range in { ... out = append(out, x) ... }
//
// The loop must follow the declaration, and add at most one element in a turn.
func (f *Func) isFilterStep(call *ast.CallExpr) bool {
	out := f.local(call.Args[0])
	if out == nil || out.owner != f || out.param >= 0 || out.exposed || out.shared {
		return false
	}
	if out.inPlace == nil {
		out.inPlace = new(f.isFilter(out))
	}
	return *out.inPlace && slices.ContainsFunc(out.sources, func(s source) bool { return s.expr == call })
}

func (f *Func) isFilter(out *variable) bool {
	emptied, ok := out.sources[0].expr.(*ast.SliceExpr)
	if !ok || emptied.Low != nil || emptied.Max != nil || !f.isZero(emptied.High) || !is[*types.Slice](f.typeOf(emptied.X)) {
		return false
	}
	in, loop := f.local(emptied.X), f.statementAfter(emptied)
	if in == nil || in.exposed || in.shared || !f.turnsAtMostLen(loop, in) {
		return false
	}
	for _, s := range out.sources[1:] {
		call, ok := s.expr.(*ast.CallExpr)
		if !ok || f.builtin(call) != "append" || len(call.Args) != 2 || call.Ellipsis.IsValid() || f.local(call.Args[0]) != out || !within(call, loop) {
			return false
		}
	}
	assigns := func(n *node, v *variable) bool {
		return slices.ContainsFunc(f.assignedAt(n), func(a assignment) bool { return f.local(a.target) == v })
	}
	body := loopBody(loop)
	for _, n := range f.flow().nodes {
		if n.syntax == nil || !within(n.syntax, loop) {
			continue
		}
		if assigns(n, in) || assigns(n, out) && !within(n.syntax, body) {
			return false
		}
		// No other append follows before the turn ends, and a jump out of the loop does not lead back into it.
		seen := map[*node]bool{}
		for work := slices.Clone(n.next); assigns(n, out) && len(work) > 0; work = work[1:] {
			if next := work[0]; !seen[next] && (next.syntax == nil || within(next.syntax, body)) {
				if seen[next], work = true, append(work, next.next...); assigns(next, out) {
					return false
				}
			}
		}
	}
	return true
}

func within(inner, outer ast.Node) bool {
	return outer.Pos() <= inner.Pos() && inner.End() <= outer.End()
}

func (t *typed) isZero(e ast.Expr) bool {
	value := t.Types[e].Value
	return value != nil && value.Kind() == constant.Int && constant.Sign(value) == 0
}

// statementAfter returns the statement that follows the assignment of e in a block, or nil.
// It has no label, so it cannot start again without that assignment.
func (f *Func) statementAfter(e ast.Expr) ast.Stmt {
	for n := range ast.Preorder(f.body) {
		if block, ok := n.(*ast.BlockStmt); ok {
			for i, stmt := range block.List[:max(len(block.List)-1, 0)] {
				if list := assignments(stmt); len(list) == 1 && list[0].expr == e {
					return block.List[i+1]
				}
			}
		}
	}
	return nil
}

func loopBody(loop ast.Stmt) *ast.BlockStmt {
	if loop, ok := loop.(*ast.ForStmt); ok {
		return loop.Body
	}
	return loop.(*ast.RangeStmt).Body
}

// turnsAtMostLen reports whether a statement is a loop with at most a turn for each element of in.
func (f *Func) turnsAtMostLen(stmt ast.Stmt, in *variable) bool {
	switch loop := stmt.(type) {
	case *ast.RangeStmt:
		return f.local(loop.X) == in
	case *ast.ForStmt:
		start := assignments(loop.Init)
		test, _ := loop.Cond.(*ast.BinaryExpr)
		step, _ := loop.Post.(*ast.IncDecStmt)
		if len(start) != 1 || !f.isZero(start[0].expr) || test == nil || test.Op != token.LSS || f.builtin(test.Y) != "len" || step == nil {
			return false
		}
		i := f.local(start[0].target)
		return i != nil && f.local(test.X) == i && f.local(step.X) == i && f.local(ast.Unparen(test.Y).(*ast.CallExpr).Args[0]) == in && f.onlyRises(i, loop)
	}
	return false
}

func (f *Func) onlyRises(i *variable, loop *ast.ForStmt) bool {
	rises := 0
	for n := range ast.Preorder(loop) {
		switch n := n.(type) {
		case *ast.IncDecStmt:
			if f.local(n.X) == i && n.Tok == token.INC {
				rises++
			}
		case *ast.AssignStmt:
			if by := f.Types[n.Rhs[0]].Value; f.local(n.Lhs[0]) == i && n.Tok == token.ADD_ASSIGN && by != nil && constant.Sign(by) > 0 {
				rises++
			}
		}
	}
	return !i.exposed && len(i.sources) == rises+1
}

// A window is a slice that starts where s[low:high] does, and is no longer.
type window struct {
	s         *variable
	low, high ast.Expr
}

// windowOf returns the window that e is when end runs, or nil. To append a window
// to the one that ends where it starts closes a gap, and gives a window again.
func (in *Instance) windowOf(e ast.Expr, end *ast.CallExpr) *window {
	if v := in.local(e); v != nil && v.fixed() && v.param < 0 && v.sources[0].result == 0 && !v.sources[0].element {
		e = v.sources[0].expr
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.SliceExpr:
		if s := in.local(e.X); s != nil && e.Max == nil && is[*types.Slice](in.typeOf(e.X)) && in.staysBetween(s, e, end) {
			return &window{s, e.Low, e.High}
		}
	case *ast.CallExpr:
		if in.builtin(e) == "append" && e.Ellipsis.IsValid() {
			if a, b := in.windowOf(e.Args[0], end), in.windowOf(e.Args[1], end); a != nil && b != nil && a.s == b.s &&
				in.local(a.high) != nil && in.local(a.high) == in.local(b.low) && in.local(a.high).fixed() {
				return &window{a.s, a.low, b.high}
			}
		} else if callees := in.call(e).Callees(); in.isCall(e) && len(callees) == 1 && callees[0].Kind == Function {
			if callee := in.enter(in.call(e), callees[0]); callee != nil {
				if i, args := callee.shortens(), in.arguments(e); i >= 0 && i < len(args) {
					return in.windowOf(args[i], end)
				}
			}
		}
	}
	return nil
}

// staysBetween reports whether no assignment to v is written from one place to a later one.
func (f *Func) staysBetween(v *variable, from, to ast.Node) bool {
	return !v.exposed && !v.shared && !slices.ContainsFunc(f.flow().nodes, func(n *node) bool {
		jump := n.syntax == nil && n.endless
		return jump || n.syntax != nil && from.Pos() < n.syntax.End() && n.syntax.End() <= to.Pos() &&
			slices.ContainsFunc(f.assignedAt(n), func(a assignment) bool { return f.local(a.target) == v })
	})
}

// shortens returns the parameter that the first result always is, whole or filtered in place, or -1.
func (in *Instance) shortens() int {
	var param *variable
	var assigned []*variable
	for i, n := range in.flow().nodes {
		if !in.reached()[i] {
			continue
		}
		for _, a := range in.assignedAt(n) {
			assigned = append(assigned, in.local(a.target))
		}
		if stmt := n.returns(); stmt != nil {
			if len(stmt.Results) == 0 || in.flow().defers != nil {
				return -1
			}
			v := in.local(stmt.Results[0])
			if v != nil && v.param < 0 && !v.exposed && !v.shared && in.isFilter(v) {
				v = in.local(v.sources[0].expr.(*ast.SliceExpr).X)
			}
			if v == nil || param != nil && v != param {
				return -1
			}
			param = v
		}
	}
	if param == nil || param.owner != in.Func || param.exposed || param.shared || slices.Contains(assigned, param) {
		return -1
	}
	return param.param
}
