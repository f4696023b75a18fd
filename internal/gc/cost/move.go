package cost

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// A Move replaces statements by a call of a new function, which is not inlined.
type Move struct {
	Span
	// Moved is what the statements cost.
	Moved int
	// Call is the statement that takes their place, as in "n = slow(r, n)".
	Call string
	// Cost is what the function would then cost.
	Cost int
}

// MoveToFit returns the move of the least code that brings the cost to limit or below.
func (b *Breakdown) MoveToFit(limit int) (Move, bool) {
	fitting := slices.DeleteFunc(slices.Clone(b.Moves), func(m Move) bool { return m.Cost > limit })
	if len(fitting) == 0 {
		return Move{}, false
	}
	return slices.MinFunc(fitting, func(a, b Move) int { return cmp.Or(a.Moved-b.Moved, a.Cost-b.Cost) }), true
}

// A run is statements that could be moved: those of block from one index up to another.
type run struct {
	block    *block
	from, to int
	call     call
	text     string
}

// A call has what decides the cost of the statement that replaces a run.
type call struct {
	args, results int
	// returns says that the function returns the call's results. Otherwise they are assigned.
	returns bool
}

func (c call) format(assigned, expr string) string {
	switch {
	case c.returns && c.results > 0:
		return "return " + expr
	case c.returns:
		return expr + "; return"
	case c.results > 0:
		return assigned + " = " + expr
	default:
		return expr
	}
}

// findRuns collects the runs that end at or just before the end of a block.
// Only code that some calls skip is worth moving: otherwise every call pays for another.
func (t *target) findRuns(b *block, conditional bool) {
	for i, s := range b.stmts {
		for to := max(i+1, len(b.stmts)-1); conditional && !b.elseIf && to <= len(b.stmts); to++ {
			if r, ok := t.newRun(b, i, to); ok {
				t.runs = append(t.runs, r)
			}
		}
		branches := true
		switch unlabelled(s.Stmt).(type) {
		case *ast.ForStmt, *ast.RangeStmt, *ast.BlockStmt:
			branches = false
		}
		for _, nested := range s.blocks {
			t.findRuns(nested, conditional || branches)
		}
		returns, jumps := exits(s.Stmt)
		conditional = conditional || returns || jumps
	}
}

func unlabelled(s ast.Stmt) ast.Stmt {
	if l, ok := s.(*ast.LabeledStmt); ok {
		return unlabelled(l.Stmt)
	}
	return s
}

// exits reports whether s holds a return, and whether it holds a label or a jump that leaves it.
func exits(s ast.Stmt) (returns, jumps bool) {
	var loopEnd, breakableEnd token.Pos
	inspect(s, func(n ast.Node) {
		switch n := n.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			loopEnd, breakableEnd = max(loopEnd, n.End()), max(breakableEnd, n.End())
		case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			breakableEnd = max(breakableEnd, n.End())
		case *ast.ReturnStmt:
			returns = true
		case *ast.LabeledStmt:
			jumps = true
		case *ast.BranchStmt:
			jumps = jumps || n.Label != nil || n.Pos() >= breakableEnd || n.Tok == token.CONTINUE && n.Pos() >= loopEnd
		}
	})
	return returns, jumps
}

func (t *target) newRun(b *block, from, to int) (run, bool) {
	r := run{block: b, from: from, to: to}
	for _, s := range b.stmts[from:to] {
		returns, jumps := exits(s.Stmt)
		if jumps {
			return r, false
		}
		r.call.returns = r.call.returns || returns
	}
	start, last := b.stmts[from].Pos(), b.stmts[to-1]
	_, endsInReturn := last.Stmt.(*ast.ReturnStmt)
	endsFunc := b == t.top && to == len(b.stmts)
	if r.call.returns && !endsInReturn && !endsFunc {
		return r, false
	}
	// The call cannot declare what the statement after it needs.
	if to < len(b.stmts) && len(variables(b.stmts[to:], start, last.End()).used) > 0 {
		return r, false
	}
	vars := variables(b.stmts[from:to], t.node.Pos(), start)
	switch results := t.sig.Results.NumFields(); {
	case endsFunc && results == 0:
		r.call.returns, vars.assigned = false, nil
	case endsFunc || r.call.returns:
		r.call.returns, r.call.results, vars.assigned = true, results, nil
		for i := 0; vars.bareReturn && results > 0 && i < len(t.sig.Results.List); i++ {
			for _, name := range t.sig.Results.List[i].Names {
				addOnce(&vars.used, name)
			}
		}
	default:
		r.call.results = len(vars.assigned)
	}
	r.call.args = len(vars.used)
	r.text = r.call.format(strings.Join(vars.assigned, ", "), "slow("+strings.Join(vars.used, ", ")+")")
	return r, true
}

type variableUses struct {
	used, assigned []string
	bareReturn     bool
}

// variables returns how stmts use the variables that are declared between two positions.
// The parser's own scopes are enough for local variables, and need no imports loaded.
func variables(stmts []*stmt, from, to token.Pos) (uses variableUses) {
	declared := func(id *ast.Ident) bool {
		return id.Obj != nil && id.Obj.Kind == ast.Var && id.Obj.Pos() >= from && id.Obj.Pos() < to
	}
	assign := func(targets ...ast.Expr) {
		for _, e := range targets {
			if id, ok := ast.Unparen(e).(*ast.Ident); ok && declared(id) {
				addOnce(&uses.assigned, id)
			}
		}
	}
	for _, s := range stmts {
		fieldNames := map[ast.Expr]bool{}
		for n := range ast.Preorder(s.Stmt) {
			switch n := n.(type) {
			case *ast.Ident:
				if declared(n) && !fieldNames[n] {
					addOnce(&uses.used, n)
				}
			case *ast.CompositeLit:
				_, isMap := n.Type.(*ast.MapType)
				for _, element := range n.Elts {
					if pair, ok := element.(*ast.KeyValueExpr); ok && !isMap {
						fieldNames[pair.Key] = true
					}
				}
			case *ast.AssignStmt:
				assign(n.Lhs...)
			case *ast.IncDecStmt:
				assign(n.X)
			case *ast.RangeStmt:
				assign(n.Key, n.Value)
			case *ast.ReturnStmt:
				uses.bareReturn = uses.bareReturn || len(n.Results) == 0
			}
		}
	}
	return uses
}

func addOnce(names *[]string, id *ast.Ident) {
	if id.Name != "_" && !slices.Contains(*names, id.Name) {
		*names = append(*names, id.Name)
	}
}
