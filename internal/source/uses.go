package source

import (
	"go/ast"
	"go/token"
	"slices"
)

// A Use is a place where the value of an expression is used.
type Use struct {
	// In is the statement.
	In *Node
	// Called marks a call of the value, and Passed a call that is given it.
	Called, Passed bool
	// Local marks a use that cannot let the value leave the function.
	Local bool
}

// UsesOf returns the uses of an expression in f: the one where it stands or, if
// that puts it into a variable, those of the variable.
func (f *Func) UsesOf(expr ast.Expr) []Use {
	var uses []Use
	var name *ast.Ident
	var scope ast.Node
	f.walk(func(n ast.Node, around []ast.Node) {
		if n == expr {
			if name, scope = variableFor(expr, around); name == nil {
				uses = append(uses, f.use(expr, around))
			}
		}
	})
	if name == nil {
		return uses
	}
	f.walk(func(n ast.Node, around []ast.Node) {
		if ident, ok := n.(*ast.Ident); ok && ident != name && ident.Name == name.Name && scope.Pos() <= n.Pos() && n.Pos() < scope.End() && !isShadowed(name, ident, around) {
			uses = append(uses, f.use(ident, around))
		}
	})
	if scope == f.Syntax && !slices.ContainsFunc(f.Nodes(), func(n *Node) bool { return declares(n.Syntax, name.Name) }) {
		uses = append(uses, Use{In: f.Nodes()[0]}) // It is a result, or belongs to the package.
	}
	return uses
}

func (f *Func) walk(visit func(n ast.Node, around []ast.Node)) {
	ast.PreorderStack(f.Syntax, nil, func(n ast.Node, around []ast.Node) bool {
		visit(n, around)
		return true
	})
}

// variableFor returns the variable to which expr is assigned, and where that name means it.
func variableFor(expr ast.Expr, around []ast.Node) (name *ast.Ident, scope ast.Node) {
	last := len(around) - 1
	if last < 0 {
		return nil, nil
	}
	switch parent := around[last].(type) {
	case *ast.AssignStmt:
		if i := slices.Index(parent.Rhs, expr); i >= 0 && i < len(parent.Lhs) {
			if name, _ = parent.Lhs[i].(*ast.Ident); parent.Tok == token.DEFINE {
				return name, around[last-1]
			}
			return name, around[0]
		}
	case *ast.ValueSpec:
		if i := slices.Index(parent.Values, expr); i >= 0 && i < len(parent.Names) {
			return parent.Names[i], around[last-3] // Above the declaration and its statement.
		}
	}
	return nil, nil
}

// isShadowed reports whether, at use, a block has declared another variable with the name of the first.
func isShadowed(first, use *ast.Ident, around []ast.Node) bool {
	return slices.ContainsFunc(around, func(n ast.Node) bool {
		block, ok := n.(*ast.BlockStmt)
		return ok && (first.Pos() < block.Pos() || block.End() < first.Pos()) &&
			slices.ContainsFunc(block.List, func(stmt ast.Stmt) bool { return stmt.End() <= use.Pos() && declares(stmt, first.Name) })
	})
}

func declares(stmt ast.Node, name string) bool {
	switch s := stmt.(type) {
	case *ast.AssignStmt:
		return s.Tok == token.DEFINE && slices.ContainsFunc(s.Lhs, func(e ast.Expr) bool { return isIdent(e, name) })
	case *ast.DeclStmt:
		for n := range ast.Preorder(s) {
			if spec, ok := n.(*ast.ValueSpec); ok && slices.ContainsFunc(spec.Names, func(e *ast.Ident) bool { return e.Name == name }) {
				return true
			}
		}
	}
	return false
}

func (f *Func) use(expr ast.Expr, around []ast.Node) Use {
	u := Use{In: f.Nodes()[0]}
	for _, n := range f.NodesAt(f.PosOf(expr)) {
		if n.Syntax != expr && n.Syntax.Pos() <= expr.Pos() && expr.End() <= n.Syntax.End() && n.Within(u.In) {
			u.In = n
		}
	}
	if len(around) == 0 {
		return u
	}
	switch parent := around[len(around)-1].(type) {
	case *ast.CallExpr:
		u.Called, u.Passed = parent.Fun == expr, parent.Fun != expr
		u.Local = isIdent(parent.Fun, "len") || isIdent(parent.Fun, "cap") || isIdent(parent.Fun, "close")
	case *ast.SendStmt:
		u.Local = parent.Chan == expr
	case *ast.UnaryExpr:
		u.Local = parent.Op == token.ARROW
	case *ast.RangeStmt, *ast.BinaryExpr:
		u.Local = true
	case *ast.ValueSpec:
		u.Local = !slices.Contains(parent.Values, expr)
	}
	u.Local = u.Local && u.In.Literal() == nil
	return u
}

// KeepsChannelsAt reports whether the statement at pos makes a channel, and only
// ones that never leave f. Escape analysis says nothing of channels.
func (f *Func) KeepsChannelsAt(pos Pos) bool {
	kept := false
	for _, n := range f.NodesAt(pos) {
		for part := range ast.Preorder(n.Syntax) {
			call, ok := part.(*ast.CallExpr)
			if !ok || !isIdent(call.Fun, "make") || !f.SameStatement(pos, f.PosOf(call)) {
				continue
			}
			switch call.Args[0].(type) {
			case *ast.ArrayType, *ast.MapType:
			default:
				if kept = !slices.ContainsFunc(f.UsesOf(call), func(u Use) bool { return !u.Local }); !kept {
					return false
				}
			}
		}
	}
	return kept
}

// CalledAt returns the last word of what each call names, in the statements on the line of pos.
func (f *Func) CalledAt(pos Pos) (names []string) {
	for _, n := range f.NodesAt(pos) {
		ast.Inspect(n.Syntax, func(part ast.Node) bool {
			if call, ok := part.(*ast.CallExpr); ok {
				if name := lastWord(call.Fun); name != "" {
					names = append(names, name)
				}
			}
			_, block := part.(*ast.BlockStmt)
			return !block
		})
	}
	return names
}

func lastWord(callee ast.Expr) string {
	switch e := ast.Unparen(callee).(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	case *ast.IndexExpr:
		return lastWord(e.X)
	case *ast.IndexListExpr:
		return lastWord(e.X)
	}
	return ""
}

// AddsInPlaceAt reports whether the statement at pos has a "+=". For strings that
// allocates on the heap, and escape analysis says nothing of it.
func (f *Func) AddsInPlaceAt(pos Pos) bool {
	return slices.ContainsFunc(f.NodesAt(pos), func(n *Node) bool {
		stmt := n.Syntax
		if loop, ok := stmt.(*ast.ForStmt); ok {
			stmt = loop.Post
		}
		assign, ok := stmt.(*ast.AssignStmt)
		return ok && assign.Tok == token.ADD_ASSIGN && len(assign.Lhs) == 1
	})
}

// DefersByName reports whether a defer statement names what it calls. In
// "defer f()()" the callee is the result of an expression.
func DefersByName(stmt *ast.DeferStmt) bool {
	for callee := stmt.Call.Fun; ; {
		switch e := ast.Unparen(callee).(type) {
		case *ast.FuncLit, *ast.Ident:
			return true
		case *ast.SelectorExpr:
			callee = e.X
		default:
			return false
		}
	}
}
