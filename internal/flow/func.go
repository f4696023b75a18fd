package flow

import (
	"go/ast"
	"go/token"
	"go/types"
)

// A Func is a declared function or a function literal.
type Func struct {
	*typed
	// Name is that of the declaration in which it is written.
	Name   Name
	syntax ast.Node
	// outer is the function around a literal, if any.
	outer *Func
	body  *ast.BlockStmt
	// params starts with the receiver. It, and results, have nil for one with no name.
	params, results []*types.Var
	// canFail says that its last result is an error.
	canFail bool

	// The rest is worked out on first use.
	graph     *graph
	failures  *failures
	instances map[string]*Instance
}

// A variable is what a declaration does to one of its local variables.
type variable struct {
	// owner declares it.
	owner *Func
	// param is its place in owner.params, or -1.
	param   int
	sources []source
	// exposed marks one whose address is taken, and shared one that a literal assigns to.
	exposed, shared bool
	// compared marks one that is an operand of a comparison, or a switch's tag, and passed an argument.
	compared, passed bool
	// inPlace is the answer of isFilter, once it is needed.
	inPlace *bool
}

// A source is a value that is assigned. It has no expr if it is unknown or zero.
type source struct {
	expr ast.Expr
	// result is which of several results of expr.
	result int
	// zero marks a declaration with no value, and element the variable of a range over expr.
	zero, element bool
	in            *Func
}

// fixed reports whether v has one value for all its life.
func (v *variable) fixed() bool {
	return !v.exposed && (v.param >= 0 && len(v.sources) == 0 || v.param < 0 && len(v.sources) == 1)
}

// Lines returns the first and last line of f.
func (f *Func) Lines() (first, last Line) { return f.line(f.syntax.Pos()), f.line(f.syntax.End() - 1) }

// Holds reports whether a line is one of f's.
func (f *Func) Holds(at Line) bool {
	first, last := f.Lines()
	return at.File == first.File && first.Line <= at.Line && at.Line <= last.Line
}

// IsLiteral reports whether f is a function literal.
func (f *Func) IsLiteral() bool {
	_, ok := f.syntax.(*ast.FuncLit)
	return ok
}

// TypeParams returns how many type parameters f has, those of its receiver included.
func (f *Func) TypeParams() int { return len(f.typeParams()) }

// Package returns the package in which f is written.
func (f *Func) Package() *Package { return f.file.pkg }

// funcOf returns the function that obj is, or nil.
func (w *World) funcOf(obj *types.Func) *Func {
	if d := w.declAt(obj.Pos()); d != nil {
		if _, ok := d.syntax.(*ast.FuncDecl); ok {
			return d.check().funcs[0]
		}
	}
	return nil
}

// local returns the local variable that e names, if it does.
func (t *typed) local(e ast.Expr) *variable {
	if ident, ok := ast.Unparen(e).(*ast.Ident); ok {
		obj, _ := t.ObjectOf(ident).(*types.Var)
		return t.vars[obj]
	}
	return nil
}

// definition returns the expression that a variable always equals, or else e.
func (t *typed) definition(e ast.Expr) ast.Expr {
	if v := t.local(e); v != nil && v.fixed() && v.param < 0 && v.sources[0].expr != nil && !v.sources[0].element && !is[*types.Tuple](t.typeOf(v.sources[0].expr)) {
		return t.definition(v.sources[0].expr)
	}
	return ast.Unparen(e)
}

// survey records the functions and variables in syntax, which is part of in.
func (t *typed) survey(syntax ast.Node, in *Func) {
	ast.Inspect(syntax, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			t.addFunc(n, n.Recv, n.Type, n.Body, nil)
			return false
		case *ast.FuncLit:
			t.addFunc(n, nil, n.Type, n.Body, in)
			return false
		}
		if in != nil {
			t.noteUses(n)
			t.noteAssignments(n, in)
		}
		return true
	})
}

func (t *typed) addFunc(syntax ast.Node, recv *ast.FieldList, signature *ast.FuncType, body *ast.BlockStmt, outer *Func) {
	f := &Func{typed: t, Name: Name{t.file.pkg.LinkPath, t.names[0]}, syntax: syntax, outer: outer, body: body}
	if decl, ok := syntax.(*ast.FuncDecl); ok {
		if obj, ok := t.Defs[decl.Name].(*types.Func); ok {
			f.Name = nameOf(obj)
		}
	}
	t.funcs, t.bySyntax[syntax] = append(t.funcs, f), f
	f.params, f.results = append(t.declared(recv), t.declared(signature.Params)...), t.declared(signature.Results)
	for i, obj := range f.params {
		t.vars[obj] = &variable{owner: f, param: i}
	}
	for _, obj := range f.results {
		t.vars[obj] = &variable{owner: f, param: -1, sources: []source{{zero: true, in: f}, {in: f}}}
	}
	delete(t.vars, nil)
	if n := signature.Results.NumFields(); n > 0 {
		f.canFail = isError(t.typeOf(signature.Results.List[len(signature.Results.List)-1].Type))
	}
	if body != nil {
		t.survey(body, f)
	}
}

func isError(typ types.Type) bool { return types.Identical(typ, types.Universe.Lookup("error").Type()) }

func (t *typed) declared(list *ast.FieldList) (vars []*types.Var) {
	if list == nil {
		return nil
	}
	for _, field := range list.List {
		if field.Names == nil {
			vars = append(vars, nil)
		}
		for _, name := range field.Names {
			obj, _ := t.Defs[name].(*types.Var)
			vars = append(vars, obj)
		}
	}
	return vars
}

func nameOf(obj *types.Func) Name {
	name := Name{Local: obj.Name()}
	if obj.Pkg() != nil {
		name.Package = obj.Pkg().Path()
	}
	if recv := obj.Signature().Recv(); recv != nil {
		typ, pointer := namedType(recv.Type())
		if name.Local = typ.Local + "." + obj.Name(); pointer {
			name.Local = "(*" + typ.Local + ")." + obj.Name()
		}
	}
	return name
}

// namedType returns the name of T or *T, which is empty if T has none.
func namedType(typ types.Type) (name Name, pointer bool) {
	if p, ok := types.Unalias(typ).(*types.Pointer); ok {
		typ, pointer = p.Elem(), true
	}
	if named, ok := types.Unalias(typ).(*types.Named); ok {
		if name.Local = named.Obj().Name(); named.Obj().Pkg() != nil {
			name.Package = named.Obj().Pkg().Path()
		}
	}
	return name, pointer
}

func (t *typed) noteAssignments(n ast.Node, in *Func) {
	assign := func(target ast.Expr, from source) {
		ident, _ := ast.Unparen(target).(*ast.Ident)
		if obj, ok := t.Defs[ident].(*types.Var); ok && t.vars[obj] == nil {
			t.vars[obj] = &variable{owner: in, param: -1}
		}
		if v := t.local(target); v != nil {
			from.in = in
			v.sources, v.shared = append(v.sources, from), v.shared || v.owner != in
		}
	}
	switch n := n.(type) {
	case *ast.AssignStmt, *ast.ValueSpec:
		for _, a := range assignments(n) {
			assign(a.target, a.source)
		}
	case *ast.IncDecStmt:
		assign(n.X, source{})
	case *ast.RangeStmt:
		assign(n.Key, source{})
		assign(n.Value, source{expr: n.X, element: true})
	case *ast.CaseClause:
		if obj, ok := t.Implicits[n].(*types.Var); ok {
			t.vars[obj] = &variable{owner: in, param: -1, sources: []source{{in: in}}}
		}
	}
}

type assignment struct {
	target ast.Expr
	source
}

// assignments returns what a statement, or one line of a declaration, assigns.
func assignments(n ast.Node) (list []assignment) {
	var targets, values []ast.Expr
	switch n := n.(type) {
	case *ast.AssignStmt:
		if targets, values = n.Lhs, n.Rhs; n.Tok != token.ASSIGN && n.Tok != token.DEFINE {
			return []assignment{{target: targets[0]}}
		}
	case *ast.ValueSpec:
		for _, name := range n.Names {
			targets = append(targets, name)
		}
		values = n.Values
	}
	for i, target := range targets {
		switch len(values) {
		case 0:
			list = append(list, assignment{target, source{zero: true}})
		case len(targets):
			list = append(list, assignment{target, source{expr: values[i]}})
		default:
			list = append(list, assignment{target, source{expr: values[0], result: i}})
		}
	}
	return list
}

func (t *typed) noteUses(n ast.Node) {
	use := func(e ast.Expr) *variable {
		if v := t.local(e); v != nil {
			return v
		}
		return new(variable)
	}
	switch n := n.(type) {
	case *ast.UnaryExpr:
		v := use(n.X)
		v.exposed, v.compared = v.exposed || n.Op == token.AND, v.compared || n.Op == token.NOT
	case *ast.SelectorExpr:
		if v := t.local(n.X); v != nil && !is[*types.Pointer](t.typeOf(n.X)) {
			method, _ := t.Uses[n.Sel].(*types.Func)
			v.exposed = v.exposed || t.Uses[n.Sel] == nil || method != nil && hasPointerReceiver(method)
		}
	case *ast.BinaryExpr:
		if n.Op.Precedence() <= token.EQL.Precedence() {
			use(n.X).compared, use(n.Y).compared = true, true
		}
	case *ast.IfStmt:
		use(n.Cond).compared = true
	case *ast.SwitchStmt:
		use(n.Tag).compared = true
	case *ast.CaseClause:
		for _, e := range n.List {
			use(e).compared = true
		}
	case *ast.CallExpr:
		for _, arg := range n.Args {
			use(arg).passed = true
		}
	}
}

func hasPointerReceiver(method *types.Func) bool {
	recv := method.Signature().Recv()
	return recv != nil && is[*types.Pointer](recv.Type())
}
