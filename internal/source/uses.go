package source

// This file follows a value through a local variable, for the two questions that
// escape analysis leaves open: how often a closure is called, and whether a channel
// leaves its function.

import (
	"go/ast"
	"go/token"
	"go/types"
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

// Stores reports whether u may put the value where other code of the function finds it.
func (u Use) Stores() bool {
	_, returned := u.In.Syntax.(*ast.ReturnStmt)
	return !u.Called && !u.Passed && !u.Local && !returned
}

// UsesOf returns the uses of an expression in f: the one where it stands or, if
// that puts it into a variable, those of the variable. The literal here has two:
//
//	less := func(i, j int) bool { return s[i] < s[j] }
//	if less(1, 0) {             // Called
//		sort.Slice(s, less) // Passed
//	}
func (f *Func) UsesOf(expr ast.Expr) (uses []Use) {
	var parent ast.Node
	f.walk(func(n, above ast.Node) {
		if n == expr {
			parent = above
		}
	})
	name := assignedTo(expr, parent)
	if name == nil {
		return []Use{f.use(expr, parent)}
	}
	locals := f.locals()
	variable := locals.ObjectOf(name)
	f.walk(func(n, parent ast.Node) {
		if ident, ok := n.(*ast.Ident); ok && ident != name && ident.Name == name.Name {
			// A namesake that is not resolved may be the variable.
			if object := locals.ObjectOf(ident); object == variable || object == nil {
				uses = append(uses, f.use(ident, parent))
			}
		}
	})
	if v, ok := variable.(*types.Var); !ok || v.Kind() != types.LocalVar {
		// Other code can read a result, or a variable of the package.
		uses = append(uses, Use{In: f.Nodes()[0]})
	}
	return uses
}

// walk visits all the syntax inside f.
func (f *Func) walk(visit func(n, parent ast.Node)) {
	ast.PreorderStack(f.Syntax, nil, func(n ast.Node, stack []ast.Node) bool {
		if len(stack) > 0 {
			visit(n, stack[len(stack)-1])
		}
		return true
	})
}

// assignedTo returns the variable to which parent assigns expr, or nil.
func assignedTo(expr ast.Expr, parent ast.Node) *ast.Ident {
	switch parent := parent.(type) {
	case *ast.AssignStmt:
		if i := slices.Index(parent.Rhs, expr); i >= 0 && i < len(parent.Lhs) {
			name, _ := parent.Lhs[i].(*ast.Ident)
			return name
		}
	case *ast.ValueSpec:
		if i := slices.Index(parent.Values, expr); i >= 0 && i < len(parent.Names) {
			return parent.Names[i]
		}
	}
	return nil
}

// use classifies what parent does with expr.
func (f *Func) use(expr ast.Expr, parent ast.Node) Use {
	u := Use{In: f.Nodes()[0]}
	for _, n := range f.NodesAt(f.PosOf(expr)) {
		if n.Syntax != expr && n.Syntax.Pos() <= expr.Pos() && expr.End() <= n.Syntax.End() && n.Within(u.In) {
			u.In = n
		}
	}
	switch parent := parent.(type) {
	case *ast.CallExpr:
		u.Called = parent.Fun == expr
		u.Passed = !u.Called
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
	// A closure can take what it captures anywhere.
	u.Local = u.Local && u.In.Literal() == nil
	return u
}

// KeepsChannelsAt reports whether the statement at pos makes a channel, and only
// ones that never leave f. Escape analysis says nothing of channels.
func (f *Func) KeepsChannelsAt(pos Pos) bool {
	makesOne := false
	for _, n := range f.NodesAt(pos) {
		for part := range ast.Preorder(n.Syntax) {
			call, ok := part.(*ast.CallExpr)
			if !ok || !mayMakeChannel(call) || !f.SameStatement(pos, f.PosOf(call)) {
				continue
			}
			if slices.ContainsFunc(f.UsesOf(call), func(u Use) bool { return !u.Local }) {
				return false
			}
			makesOne = true
		}
	}
	return makesOne
}

// mayMakeChannel reports whether call is a make of anything but a plain slice or map.
func mayMakeChannel(call *ast.CallExpr) bool {
	if !isIdent(call.Fun, "make") || len(call.Args) == 0 {
		return false
	}
	switch call.Args[0].(type) {
	case *ast.ArrayType, *ast.MapType:
		return false
	}
	return true
}
