package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// failures are the parts of a function that lead only to the return of an error.
type failures struct {
	// cold marks the nodes from which every path that returns gives a non-nil error.
	cold []bool
	// passedOn has the calls whose failure makes the function fail or panic.
	passedOn map[*ast.CallExpr]bool
	// entry is when the function fails, in terms of its parameters.
	entry cause
}

// A cause says when something is sure to be, or to end in, a non-nil error:
// always, or if any one of some variables holds one.
type cause struct {
	always bool
	vars   []*variable
}

func (c cause) has(v *variable) bool { return c.always || slices.Contains(c.vars, v) }

func (c cause) or(d cause) cause {
	if c.always || d.always {
		return cause{always: true}
	}
	for _, v := range d.vars {
		if !c.has(v) {
			c.vars = append(slices.Clip(c.vars), v)
		}
	}
	return c
}

func (c cause) and(d cause) cause {
	if c.always {
		return d
	}
	return cause{vars: slices.DeleteFunc(slices.Clone(c.vars), func(v *variable) bool { return !d.has(v) })}
}

func (c cause) without(v *variable) cause {
	c.vars = slices.DeleteFunc(slices.Clone(c.vars), func(other *variable) bool { return other == v })
	return c
}

// given reports whether c is met where the variables of known hold errors.
func (c cause) given(known cause) bool { return c.always || slices.ContainsFunc(c.vars, known.has) }

func (c cause) sameSize(d cause) bool { return c.always == d.always && len(c.vars) == len(d.vars) }

func (f *Func) errorPaths() *failures {
	if f.failures != nil {
		return f.failures
	}
	g := f.flow()
	// While this is worked out, a recursive call is taken to succeed.
	f.failures = &failures{cold: make([]bool, len(g.nodes)), passedOn: map[*ast.CallExpr]bool{}}
	if f.body == nil || f.canFail && f.mayClearError() {
		return f.failures
	}
	fails := make([]cause, len(g.nodes))
	for i := range fails {
		fails[i].always = true
	}
	settle(slices.Backward(g.nodes), func(n *node) bool {
		before := fails[n.index]
		fails[n.index] = before.and(f.failsFrom(n, fails, nil))
		return !before.sameSize(fails[n.index])
	})
	// The way to a panic is no error path. Whether it is spared depends on who recovers.
	returns := make([]bool, len(g.nodes))
	settle(slices.Backward(g.nodes), func(n *node) bool {
		before := returns[n.index]
		returns[n.index] = n.returns() != nil || slices.ContainsFunc(n.next, func(next *node) bool { return returns[next.index] })
		return returns[n.index] != before
	})
	known := f.knownErrors()
	for i, n := range g.nodes {
		f.failures.cold[i] = returns[i] && fails[i].given(known[i])
		f.failsFrom(n, fails, func(call *ast.CallExpr) { f.failures.passedOn[call] = true })
	}
	if returns[0] {
		f.failures.entry = fails[0]
	}
	return f.failures
}

// mayClearError reports whether a deferred function could turn a failure into success.
func (f *Func) mayClearError() bool {
	v := f.vars[f.results[len(f.results)-1]]
	return v != nil && (v.exposed || slices.ContainsFunc(v.sources, func(s source) bool {
		return s.in != f && (s.expr == nil || !f.isErrorIf(s.expr, nil).has(v)) && !s.in.onlyWhileNil(v, s)
	}))
}

// mayRecover reports whether f defers anything but a function of the standard library.
func (f *Func) mayRecover() bool {
	return slices.ContainsFunc(f.flow().defers, func(stmt *ast.DeferStmt) bool {
		callee := f.staticCallee(stmt.Call)
		return callee == nil || f.declAt(callee.Pos()) == nil || !f.declAt(callee.Pos()).file.pkg.Std
	})
}

// onlyWhileNil reports whether s is assigned to v right after a test that v is nil,
// as in "if cerr := f.Close(); err == nil { err = cerr }".
func (f *Func) onlyWhileNil(v *variable, s source) bool {
	for _, n := range f.flow().nodes {
		if slices.ContainsFunc(assignments(n.syntax), func(a assignment) bool { return a.expr != nil && a.expr == s.expr }) {
			for ; len(n.prev) == 1 && n.prev[0].test != nil; n = n.prev[0] {
				if e, edge, exact := f.errorTest(n.prev[0].test); exact && f.local(e) == v && n.prev[0].next[edge] != n {
					return true
				}
			}
		}
	}
	return false
}

// errorVariable returns the variable that e names, if it is an interface that only f's own statements change.
func (f *Func) errorVariable(e ast.Expr) *variable {
	v := f.local(e)
	if v == nil || v.exposed || !types.IsInterface(f.typeOf(e)) {
		return nil
	}
	// mayClearError has looked at what literals assign to a result.
	if obj, _ := f.objectOf(e).(*types.Var); v.fixed() || v.owner == f && !v.shared || slices.Contains(v.owner.results, obj) {
		return v
	}
	return nil
}

// failsFrom returns when the function fails from the start of n, given the same of
// the other nodes. It tells passedOn of the calls in n whose failure is enough.
func (f *Func) failsFrom(n *node, fails []cause, passedOn func(*ast.CallExpr)) cause {
	if stmt := n.returns(); stmt != nil {
		if !f.canFail {
			return cause{}
		}
		if len(stmt.Results) > 0 {
			return f.isErrorIf(stmt.Results[len(stmt.Results)-1], passedOn)
		}
		if v := f.vars[f.results[len(f.results)-1]]; v != nil {
			return cause{vars: []*variable{v}}
		}
		return cause{}
	}
	after := cause{always: !n.endless && (n.next != nil || !f.mayRecover())}
	for _, next := range n.next {
		after = after.and(fails[next.index])
	}
	if e, edge, exact := f.errorTest(n.test); e != nil {
		branches := [2]cause{fails[n.next[0].index], fails[n.next[1].index]}
		if v := f.errorVariable(e); branches[edge].always || v != nil && branches[edge].has(v) {
			if after = branches[1-edge]; exact {
				after = after.or(f.isErrorIf(e, passedOn))
			}
		}
	}
	before := after
	if stored := f.storedError(n); stored != nil {
		before = before.or(f.isErrorIf(stored, passedOn))
	}
	for _, a := range f.assignedAt(n) {
		before = before.without(f.local(a.target))
	}
	for _, a := range f.assignedAt(n) {
		if v := f.errorVariable(a.target); v != nil && after.has(v) && f.isLastResult(a.source) {
			before = before.or(f.isErrorIf(a.expr, passedOn))
		}
	}
	return before
}

// storedError returns the e of "p.err = e", if "return p.err" comes next.
func (f *Func) storedError(n *node) ast.Expr {
	list := assignments(n.syntax)
	if len(list) != 1 || !f.canFail || n.next[0].returns() == nil {
		return nil
	}
	results := n.next[0].returns().Results
	if _, ok := list[0].target.(*ast.SelectorExpr); !ok || len(results) == 0 || types.ExprString(results[len(results)-1]) != types.ExprString(list[0].target) {
		return nil
	}
	for part := range ast.Preorder(n.next[0].syntax) {
		if f.isCall(part) {
			return nil
		}
	}
	return list[0].expr
}

func (f *Func) assignedAt(n *node) []assignment {
	if loop, ok := n.syntax.(*ast.RangeStmt); ok {
		return []assignment{{target: loop.Key}, {target: loop.Value}}
	}
	return assignments(n.syntax)
}

func (f *Func) isLastResult(s source) bool {
	if s.expr == nil {
		return false
	}
	tuple, ok := f.typeOf(s.expr).(*types.Tuple)
	return !ok && s.result == 0 || ok && s.result == tuple.Len()-1
}

// errorTest returns the expression that a test shows not to be nil, and on which
// edge. If the test is exact, it is nil on the other edge.
func (f *Func) errorTest(test ast.Expr) (e ast.Expr, edge int, exact bool) {
	switch test := test.(type) {
	case *ast.BinaryExpr:
		if test.Op != token.EQL && test.Op != token.NEQ {
			break
		}
		if test.Op == token.NEQ {
			edge = 1
		}
		for _, pair := range [][2]ast.Expr{{test.X, test.Y}, {test.Y, test.X}} {
			switch {
			case !isError(f.typeOf(pair[0])):
			case f.isNil(pair[1]):
				return pair[0], 1 - edge, true
			case f.local(pair[0]) != nil && f.isErrorIf(pair[1], nil).always:
				return pair[0], edge, false
			}
		}
	case *ast.CallExpr:
		if name := f.calleeName(test); name == (Name{"errors", "As"}) || name == (Name{"errors", "Is"}) && len(test.Args) == 2 && f.isErrorIf(test.Args[1], nil).always {
			return test.Args[0], 0, false
		}
	}
	return nil, 0, false
}

// isErrorIf returns when e, or its last result, is a non-nil error. It tells
// passedOn, if not nil, of the calls in e whose failure is enough.
func (f *Func) isErrorIf(e ast.Expr, passedOn func(*ast.CallExpr)) cause {
	typ := f.typeOf(e)
	if tuple, ok := typ.(*types.Tuple); ok && tuple.Len() > 0 {
		typ = tuple.At(tuple.Len() - 1).Type()
	}
	if f.isNil(e) || typ == types.Typ[types.Invalid] {
		return cause{}
	}
	if !types.IsInterface(typ) {
		// An interface that holds even a nil pointer is not nil.
		return cause{always: true}
	}
	if v := f.errorVariable(e); v != nil {
		return cause{vars: []*variable{v}}
	}
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return cause{always: f.isSentinel(f.objectOf(e))}
	}
	if f.isConversion(call) {
		return f.isErrorIf(call.Args[0], passedOn)
	}
	if passedOn != nil {
		passedOn(call)
	}
	var c cause
	always, args := f.failsWith(call)
	for _, arg := range args {
		c = c.or(f.isErrorIf(arg, passedOn))
	}
	return c.or(cause{always: always})
}

// failsWith reports whether a call always fails, or else with which arguments' errors it does.
func (f *Func) failsWith(call *ast.CallExpr) (always bool, args []ast.Expr) {
	switch f.calleeName(call) {
	case Name{"errors", "New"}, Name{"fmt", "Errorf"}:
		return true, nil
	case Name{"errors", "Join"}:
		if call.Ellipsis.IsValid() {
			return false, nil
		}
		return false, call.Args
	}
	var callee *Func
	if obj := f.staticCallee(call); obj != nil {
		callee = f.funcOf(obj)
	} else {
		callee = f.bySyntax[f.definition(call.Fun)]
	}
	if callee == nil {
		return false, nil
	}
	entry, all := callee.errorPaths().entry, f.arguments(call)
	for _, v := range entry.vars {
		if v.owner == callee && v.param >= 0 && v.param < len(all) && all[v.param] != nil {
			args = append(args, all[v.param])
		}
	}
	return entry.always, args
}

// isSentinel reports whether obj is a variable such as io.EOF: one of a package, that starts as an error.
func (w *World) isSentinel(obj types.Object) bool {
	value, in := w.initialValue(obj)
	if value == nil {
		return false
	}
	// The only way back to the variable would be an initialisation cycle.
	return (&Func{typed: in}).isErrorIf(value, nil).always
}

// initialValue returns the expression with which a variable of a package is declared, or nil.
func (w *World) initialValue(obj types.Object) (ast.Expr, *typed) {
	if v, ok := obj.(*types.Var); ok && v.Kind() == types.PackageVar {
		if d := w.declAt(v.Pos()); d != nil {
			if spec := d.syntax.(*ast.GenDecl).Specs[0].(*ast.ValueSpec); len(spec.Values) == len(spec.Names) {
				return spec.Values[slices.Index(d.names, v.Name())], d.check()
			}
		}
	}
	return nil, nil
}

// knownErrors returns, for the start of each node, the variables that are sure to hold an error.
func (f *Func) knownErrors() []cause {
	g := f.flow()
	known := make([]cause, len(g.nodes))
	for i := range known {
		known[i].always = i > 0
	}
	settle(slices.All(g.nodes), func(n *node) (changed bool) {
		after := known[n.index]
		for _, a := range f.assignedAt(n) {
			v := f.errorVariable(a.target)
			if after = after.without(v); v != nil && f.isLastResult(a.source) && f.isErrorIf(a.expr, nil).given(known[n.index]) {
				after = after.or(cause{vars: []*variable{v}})
			}
		}
		tested, edge, _ := f.errorTest(n.test)
		for i, next := range n.next {
			onEdge := after
			if v := f.errorVariable(tested); v != nil && i == edge {
				onEdge = after.or(cause{vars: []*variable{v}})
			}
			before := known[next.index]
			known[next.index] = before.and(onEdge)
			changed = changed || !before.sameSize(known[next.index])
		}
		return changed
	})
	return known
}
