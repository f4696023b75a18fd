package flow

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math/big"
	"slices"
)

// A runner changes a state as statements and expressions do.
type runner struct {
	*buffers
	*state
}

func (r *runner) unknown() *value { return valueOf(r.term(term{})) }

func (r *runner) zero() *value { return valueOf(r.term(term{kind: zero})) }

func (r *runner) fresh(site ast.Node) *term { return r.term(term{kind: fresh, site: site}) }

func (w *World) address(v *types.Var) *term {
	if v.Kind() == types.PackageVar {
		return w.term(term{kind: global, name: v.Pkg().Path() + "." + v.Name()})
	}
	return w.term(term{kind: local, local: v})
}

func (r *runner) step(n *node) {
	switch s := n.syntax.(type) {
	case *ast.AssignStmt:
		r.assign(s, s.Rhs)
	case *ast.ValueSpec:
		r.assign(s, s.Values)
	case *ast.ExprStmt:
		r.values(s.X)
	case *ast.IncDecStmt:
		r.value(s.X)
	case *ast.SendStmt:
		r.value(s.Chan)
		r.settle(targets(r.value(s.Value))...)
	case *ast.GoStmt:
		r.values(s.Call)
	case *ast.DeferStmt:
		i := slices.Index(r.flow().defers, s)
		r.deferred, r.skipped = withBit(r.deferred, i), new(big.Int).SetBit(r.skipped, i, 0)
	case *ast.RangeStmt:
		r.turn(s)
	case *ast.CaseClause:
		if v, ok := r.Implicits[s].(*types.Var); ok {
			r.store(r.address(v), r.peek(n.subject))
		}
	case ast.Expr:
		r.value(s)
	}
}

// peek returns the value of an expression that has been evaluated, and must not run again.
func (r *runner) peek(e ast.Expr) *value {
	for part := range ast.Preorder(e) {
		if call, ok := part.(*ast.CallExpr); ok && (r.isCall(call) || r.builtin(call) == "append" || r.builtin(call) == "make") {
			if v := r.evaluated[e]; v != nil {
				return v
			}
			return r.unknown()
		}
	}
	return r.value(e)
}

func (r *runner) turn(loop *ast.RangeStmt) {
	v := r.unknown()
	switch typ := r.typeOf(loop.X); {
	case r.isCall(loop):
		r.apply(r.call(loop), nil)
	case is[*types.Array](typ):
		v = r.project(r.peek(loop.X), anyElement)
	case is[*types.Slice](typ) || is[*types.Map](typ):
		v = r.loadAny(r.elements(r.peek(loop.X)))
	}
	r.set(loop.Key, r.unknown())
	r.set(loop.Value, v)
}

func (r *runner) assign(stmt ast.Node, exprs []ast.Expr) {
	list := assignments(stmt)
	places := make([]place, len(list))
	values := r.list(exprs, len(list))
	for i, a := range list {
		places[i] = r.place(a.target)
	}
	for i, a := range list {
		switch {
		case a.zero:
			values[i] = r.zero()
		case readsOtherElement(a.target, a.expr):
			values[i] = values[i].withFlaw(clipped)
		}
		if r.isTracked(a.target) {
			r.storeAny(places[i].addresses, values[i])
		}
	}
}

// readsOtherElement reports whether an assignment to s[i] is of a call on s[j] alone. Terms do not tell elements apart.
func readsOtherElement(target, from ast.Expr) bool {
	if _, ok := ast.Unparen(from).(*ast.CallExpr); !ok {
		return false
	}
	var same, other bool
	for part := range ast.Preorder(target) {
		if written, ok := part.(*ast.IndexExpr); ok {
			for part := range ast.Preorder(from) {
				if read, ok := part.(*ast.IndexExpr); ok && types.ExprString(read.X) == types.ExprString(written.X) {
					equal := types.ExprString(read.Index) == types.ExprString(written.Index)
					same, other = same || equal, other || !equal
				}
			}
		}
	}
	return other && !same
}

func (r *runner) isTracked(target ast.Expr) bool {
	return target != nil && r.TypeOf(target) != nil && holdsBuffers(r.typeOf(target))
}

func (r *runner) set(target ast.Expr, v *value) {
	if r.isTracked(target) {
		r.storeAny(r.place(target).addresses, v)
	}
}

// list returns at least n values, of several expressions or of one with several results.
func (r *runner) list(exprs []ast.Expr, n int) (values []*value) {
	if len(exprs) == 1 {
		values = r.values(exprs[0])
	} else {
		marks := make([]int, len(exprs))
		for i, e := range exprs {
			values = append(values, r.value(e))
			marks[i] = len(r.log)
		}
		for i, mark := range marks {
			values[i] = r.since(mark, values[i])
		}
	}
	for len(values) < n {
		values = append(values, r.unknown())
	}
	return values
}

// leave runs a return statement and what was deferred, and returns the results.
func (r *runner) leave(stmt *ast.ReturnStmt) []*value {
	named := r.Instance.results
	results := r.list(stmt.Results, len(named))
	for i, v := range named {
		if v != nil && stmt.Results != nil {
			r.store(r.address(v), results[i])
		}
	}
	mark := len(r.log)
	for i, stmt := range slices.Backward(r.flow().defers) {
		if r.deferred.Bit(i) == 1 {
			without := r.clone()
			if r.values(stmt.Call); r.skipped.Bit(i) == 1 {
				// An object is owed only on the paths that borrowed it, which is where its defer stands.
				without.owed = r.owed
				r.absorb(without)
			}
		}
	}
	for i, v := range named {
		if results[i] = r.since(mark, results[i]); v != nil {
			results[i] = r.load(r.address(v))
		}
	}
	return results
}

// learn records what the outcome of a test shows.
func (r *runner) learn(test ast.Expr, edge int) {
	if test == nil {
		return
	}
	if e, need := r.tooSmall(test, edge); e != nil {
		r.short = append(slices.Clip(r.short), shortage{r.peek(e), r.typeOf(e), []sum{need}, types.ExprString(e)})
	}
	if e, nilEdge := r.nilTest(test); e != nil && edge == nilEdge && !is[*types.Slice](r.typeOf(e)) && r.isTracked(e) {
		r.settle(targets(r.peek(e))...)
	}
	if e := r.tooLarge(test, edge); e != nil {
		p := r.place(e)
		for _, t := range append(targets(r.read(p)), p.addresses...) {
			for ; t != nil; t = t.of {
				r.settle(t)
			}
		}
	}
}

// A place is where an expression is, or else its value.
type place struct {
	addresses []*term
	value     *value
}

func (r *runner) read(p place) *value {
	if p.value != nil {
		return p.value
	}
	return r.loadAny(p.addresses)
}

func (r *runner) member(p place, name string) place {
	if p.value != nil {
		return place{value: r.project(p.value, name)}
	}
	var addresses []*term
	for _, address := range p.addresses {
		addresses = append(addresses, r.derive(fieldAddress, address, name))
	}
	return place{addresses: addresses}
}

// through follows p if its type is a pointer.
func (r *runner) through(p place, typ types.Type) (place, types.Type) {
	if pointer, ok := core(typ).(*types.Pointer); ok {
		return place{addresses: targets(r.read(p))}, pointer.Elem()
	}
	return p, typ
}

// selected returns the field at the end of a path of field numbers from x.
func (r *runner) selected(x ast.Expr, path []int) (place, types.Type) {
	p, typ := r.place(x), r.typeOf(x)
	for _, i := range path {
		p, typ = r.through(p, typ)
		f := core(typ).(*types.Struct).Field(i)
		p, typ = r.member(p, f.Name()), f.Type()
	}
	return p, typ
}

func (r *runner) place(e ast.Expr) place {
	if v, ok := r.objectOf(e).(*types.Var); ok && !v.IsField() {
		return place{addresses: []*term{r.address(v)}}
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		if selection := r.Selections[e]; selection != nil && selection.Kind() == types.FieldVal {
			p, _ := r.selected(e.X, selection.Index())
			return p
		}
	case *ast.StarExpr:
		return place{addresses: targets(r.value(e.X))}
	case *ast.IndexExpr:
		p, typ := r.through(r.place(e.X), r.typeOf(e.X))
		if r.value(e.Index); is[*types.Array](typ) {
			return r.member(p, anyElement)
		}
		return place{addresses: r.elements(r.read(p))}
	}
	return place{value: r.compute(e)[0]}
}

func (r *runner) value(e ast.Expr) *value { return r.values(e)[0] }

// values returns at least one value.
func (r *runner) values(e ast.Expr) []*value {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		values := r.compute(call)
		r.evaluated[e] = values[0]
		return values
	}
	p := r.place(e)
	if !r.isTracked(e) {
		return []*value{r.unknown()}
	}
	return []*value{r.read(p)}
}

// compute evaluates an expression that has no address.
func (r *runner) compute(e ast.Expr) []*value {
	v := r.unknown()
	switch e := ast.Unparen(e).(type) {
	case nil, *ast.FuncLit:
	case *ast.Ident:
		if r.isNil(e) {
			v = r.zero()
		}
	case *ast.CallExpr:
		return append(r.callExpr(e), v)[:max(1, r.resultCount(e))]
	case *ast.CompositeLit:
		v = r.composite(e)
	case *ast.SliceExpr:
		v = r.slice(e)
	case *ast.TypeAssertExpr:
		v = r.value(e.X)
	case *ast.UnaryExpr:
		if p := r.place(e.X); e.Op == token.AND {
			v = r.pointerTo(p, e)
		}
	case *ast.BinaryExpr:
		r.value(e.X)
		r.value(e.Y)
	case *ast.SelectorExpr:
		r.value(e.X)
	}
	return []*value{v}
}

func (r *runner) resultCount(call *ast.CallExpr) int {
	if tuple, ok := r.typeOf(call).(*types.Tuple); ok {
		return tuple.Len()
	}
	return 1
}

func (r *runner) pointerTo(p place, site ast.Node) *value {
	if p.value == nil {
		return valueOf(p.addresses...)
	}
	r.store(r.fresh(site), p.value)
	return valueOf(r.fresh(site))
}

func (r *runner) composite(e *ast.CompositeLit) *value {
	v := r.zero()
	fields, isStruct := core(r.typeOf(e)).(*types.Struct)
	for i, element := range e.Elts {
		var name string
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			if element = pair.Value; !isStruct {
				r.value(pair.Key)
			} else if key, ok := pair.Key.(*ast.Ident); ok {
				name = key.Name
			}
		} else if isStruct && i < fields.NumFields() {
			name = fields.Field(i).Name()
		}
		if held := r.value(element); name != "" && r.isTracked(element) {
			v = v.with(name, held)
		}
	}
	if !isStruct && !is[*types.Array](r.typeOf(e)) {
		return valueOf(r.fresh(e))
	}
	return v
}

func (r *runner) slice(e *ast.SliceExpr) *value {
	p, typ := r.through(r.place(e.X), r.typeOf(e.X))
	v := r.read(p)
	r.list([]ast.Expr{e.Low, e.High, e.Max}, 0)
	if is[*types.Array](typ) {
		return valueOf(p.addresses...).mapAtoms(func(a atom) atom { return atom{r.derive(view, a.term, ""), 0, noBits} })
	}
	if low := r.Types[e.Low].Value; e.Low != nil && (low == nil || constant.Sign(low) != 0) || e.Max != nil && !r.isCapacityOf(e.Max, e.X) {
		return v.withFlaw(clipped)
	}
	return v
}

func (t *typed) isCapacityOf(e, slice ast.Expr) bool {
	return t.builtin(e) == "cap" && types.ExprString(ast.Unparen(e).(*ast.CallExpr).Args[0]) == types.ExprString(slice)
}

// callExpr returns as many values as the call has results.
func (r *runner) callExpr(call *ast.CallExpr) []*value {
	if r.isCall(call) {
		return r.apply(r.call(call), r.operands(call))
	}
	args := r.list(call.Args, 1)
	switch r.builtin(call) {
	case "":
		if !isBasic(r.typeOf(call.Args[0])) || r.isNil(call.Args[0]) {
			return args[:1]
		}
		return []*value{valueOf(r.fresh(call))}
	case "append":
		return []*value{r.append(call, args[0], args[1:])}
	case "make":
		return []*value{r.make(call)}
	case "new":
		return []*value{r.pointerTo(place{value: r.zero()}, call)}
	case "clear":
		r.set(withoutSlicing(call.Args[0]), r.peek(withoutSlicing(call.Args[0])).withFlaw(overwritten))
	}
	return slices.Repeat([]*value{r.unknown()}, r.resultCount(call))
}

func withoutSlicing(e ast.Expr) ast.Expr {
	if sliced, ok := ast.Unparen(e).(*ast.SliceExpr); ok {
		return withoutSlicing(sliced.X)
	}
	return e
}

// operands returns the values of a call's receiver and arguments.
func (r *runner) operands(call *ast.CallExpr) (args []*value) {
	if x := r.receiver(call.Fun); x != nil {
		selection := r.Selections[withoutTypeArgs(call.Fun).(*ast.SelectorExpr)]
		p, typ := r.selected(x, selection.Index()[:len(selection.Index())-1])
		if method := selection.Obj().(*types.Func); isAbstract(method) {
			args = append(args, r.read(p))
		} else if p, _ = r.through(p, typ); hasPointerReceiver(method) {
			args = append(args, r.pointerTo(p, call))
		} else {
			args = append(args, r.read(p))
		}
	} else {
		r.value(call.Fun)
	}
	args = append(args, r.list(call.Args, 0)...)
	if signature, ok := core(r.typeOf(call.Fun)).(*types.Signature); ok && signature.Variadic() && !call.Ellipsis.IsValid() {
		fixed := signature.Params().Len() - 1
		if r.receiver(call.Fun) != nil {
			fixed++
		}
		args = append(args[:min(fixed, len(args))], valueOf(r.fresh(call)))
	}
	return args
}

func (r *runner) append(call *ast.CallExpr, v *value, added []*value) *value {
	if r.fitsInPlace(call) {
		return v
	}
	r.grow(growthKey{site: call}, v)
	short := slices.ContainsFunc(r.short, func(s shortage) bool { return s.isOf(v) })
	for _, element := range added {
		for part := range element.parts {
			for _, a := range part.atoms {
				// A buffer that is made for a new element of a full slice is part of that slice's growth.
				if g := r.growths[growthKey{site: a.site}]; short && a.kind == fresh && g != nil && g.behindTest {
					g.lost = Kept
					r.grow(growthKey{site: a.site}, v)
				}
			}
		}
	}
	v = v.mapAtoms(func(a atom) atom {
		if a.kind == zero {
			a.term = r.fresh(call)
		}
		return a
	})
	// Elements past the length keep their buffers, unless this writes over them.
	sliced, _ := ast.Unparen(call.Args[0]).(*ast.SliceExpr)
	full := sliced != nil && r.isCapacityOf(sliced.High, sliced.X) || short
	if typ, ok := core(r.typeOf(call)).(*types.Slice); ok && !full && holdsBuffers(typ.Elem()) && !is[*types.Pointer](typ.Elem()) {
		return v.withFlaw(overwritten)
	}
	return v
}

func (r *runner) make(call *ast.CallExpr) *value {
	loss := NotGrowth
	for _, s := range slices.Backward(r.short) {
		if len(call.Args) > 1 && types.Identical(core(s.typ), core(r.typeOf(call))) {
			if loss = TooSmall; r.meets(call.Args[len(call.Args)-1], s) {
				r.grow(growthKey{site: call}, s.buffer)
				return s.buffer
			}
		}
	}
	g := r.growth(growthKey{site: call})
	g.lost, g.behindTest = loss, len(r.short) > 0
	return valueOf(r.fresh(call))
}
