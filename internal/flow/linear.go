package flow

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A linear is a constant plus multiples of terms, such as cap(b) - 2*n + 1.
// As a fact, it says that this is not negative.
type linear struct {
	constant int64
	terms    []weighted
	// mayOverflow has the integers for which the test that gave this fact could have overflowed.
	mayOverflow []term
}

// A term is an integer, or the length or capacity of a value.
type term struct {
	kind  measure
	value ssa.Value
}

type measure uint8

const (
	itself measure = iota
	length
	capacity
)

type weighted struct {
	term
	weight int64
}

// largest bounds the constants that are taken into a sum, so that no sum overflows.
const largest = 1 << 32

func single(t term) linear { return linear{terms: []weighted{{t, 1}}} }

func number(n int64) linear { return linear{constant: n} }

func (e linear) weightOf(t term) int64 {
	if i := slices.IndexFunc(e.terms, func(w weighted) bool { return w.term == t }); i >= 0 {
		return e.terms[i].weight
	}
	return 0
}

func (e linear) plus(other linear) linear {
	sum := linear{constant: e.constant + other.constant, terms: slices.Clone(e.terms)}
	for _, t := range other.terms {
		if i := slices.IndexFunc(sum.terms, func(w weighted) bool { return w.term == t.term }); i >= 0 {
			sum.terms[i].weight += t.weight
		} else {
			sum.terms = append(sum.terms, t)
		}
	}
	sum.terms = slices.DeleteFunc(sum.terms, func(w weighted) bool { return w.weight == 0 })
	return sum
}

func (e linear) minus(other linear) linear { return e.plus(other.times(-1)) }

func (e linear) times(n int64) linear {
	product := number(e.constant * n)
	for _, t := range e.terms {
		if n != 0 {
			product.terms = append(product.terms, weighted{t.term, t.weight * n})
		}
	}
	return product
}

func (e linear) replace(t term, with linear) linear {
	return e.plus(with.minus(single(t)).times(e.weightOf(t)))
}

func (e linear) isSmall() bool {
	const mostTerms, heaviest = 8, 1 << 12
	return abs(e.constant) <= largest && len(e.terms) <= mostTerms && !slices.ContainsFunc(e.terms, func(t weighted) bool { return abs(t.weight) > heaviest })
}

// linearOf returns an integer, or the length or capacity of a value, in terms of
// what it was computed from. The length of b[2:n] is n - 2.
func (f *Func) linearOf(kind measure, v ssa.Value) linear {
	t := term{kind, f.canonical(v)}
	if e, known := f.numbering.linear[t]; known {
		return e
	}
	var e linear
	var ok bool
	if kind == itself {
		e, ok = f.arithmetic(t.value)
	} else {
		e, ok = f.sizeOf(kind, t.value)
	}
	if !ok || !e.isSmall() {
		e = single(t)
	}
	f.numbering.linear[t] = e
	return e
}

func (e linear) isZero() bool { return e.constant == 0 && len(e.terms) == 0 }

func smallConst(v ssa.Value) (n int64, ok bool) {
	if c, isConst := v.(*ssa.Const); isConst && c.Value != nil && c.Value.Kind() == constant.Int {
		n, ok = constant.Int64Val(c.Value)
	}
	return n, ok && -largest <= n && n <= largest
}

// isWide reports whether a type is int or int64. Arithmetic in the others can wrap around.
func isWide(typ types.Type) bool {
	basic, ok := typ.Underlying().(*types.Basic)
	return ok && (basic.Kind() == types.Int || basic.Kind() == types.Int64)
}

func (f *Func) arithmetic(v ssa.Value) (linear, bool) {
	if n, ok := smallConst(v); ok {
		return number(n), true
	}
	if name, args := builtinCall(v); name == "len" && !is[*types.Map](args[0].Type()) && !is[*types.Chan](args[0].Type()) {
		return f.linearOf(length, args[0]), true
	} else if name == "cap" {
		return f.linearOf(capacity, args[0]), true
	}
	if !isWide(v.Type()) {
		return linear{}, false
	}
	switch v := v.(type) {
	case *ssa.ChangeType:
		return f.linearOf(itself, v.X), true
	case *ssa.Convert:
		from, ok := v.X.Type().Underlying().(*types.Basic)
		if ok && from.Info()&types.IsInteger != 0 && (isWide(from) || f.world.decls.Sizeof(from) < f.world.decls.Sizeof(types.Typ[types.Int])) {
			return f.linearOf(itself, v.X), true
		}
	case *ssa.BinOp:
		x, y := f.linearOf(itself, v.X), f.linearOf(itself, v.Y)
		const largestFactor = 1 << 12
		isFactor := func(e linear) bool { return len(e.terms) == 0 && abs(e.constant) <= largestFactor }
		switch {
		case v.Op == token.ADD:
			return x.plus(y), true
		case v.Op == token.SUB:
			return x.minus(y), true
		case v.Op == token.MUL && isFactor(x):
			return y.times(x.constant), true
		case v.Op == token.MUL && isFactor(y):
			return x.times(y.constant), true
		case v.Op == token.SHL && len(y.terms) == 0 && 0 <= y.constant && y.constant <= 12:
			return x.times(1 << y.constant), true
		}
	}
	return linear{}, false
}

// sizeOf returns the length or capacity of v, if that follows from how it was made.
func (f *Func) sizeOf(kind measure, v ssa.Value) (linear, bool) {
	if array, ok := pointee(v.Type()).Underlying().(*types.Array); ok && !isTypeParam(v.Type()) {
		return number(array.Len()), true
	}
	switch v := v.(type) {
	case *ssa.Const:
		if v.Value != nil && v.Value.Kind() == constant.String {
			return number(int64(len(constant.StringVal(v.Value)))), true
		}
		return number(0), v.IsNil()
	case *ssa.ChangeType:
		return f.linearOf(kind, v.X), true
	case *ssa.MakeSlice:
		if kind == length {
			return f.linearOf(itself, v.Len), true
		}
		return f.linearOf(itself, v.Cap), true
	case *ssa.Slice:
		end, limit := f.linearOf(kind, v.X), v.High
		if kind == capacity {
			limit = v.Max
		}
		if limit != nil {
			end = f.linearOf(itself, limit)
		}
		if v.Low != nil {
			end = end.minus(f.linearOf(itself, v.Low))
		}
		return end, true
	case *ssa.Convert:
		if kind == length && isBytesOrString(v.Type()) && isBytesOrString(v.X.Type()) {
			return f.linearOf(length, v.X), true
		}
	case *ssa.BinOp:
		return f.linearOf(length, v.X).plus(f.linearOf(length, v.Y)), v.Op == token.ADD
	}
	if name, args := builtinCall(v); name == "append" && kind == length && len(args) == 2 {
		return f.linearOf(length, args[0]).plus(f.linearOf(length, args[1])), true
	}
	return linear{}, false
}

func isBytesOrString(typ types.Type) bool {
	if slice, ok := typ.Underlying().(*types.Slice); ok {
		return types.Identical(slice.Elem().Underlying(), types.Typ[types.Byte])
	}
	return hasInfo(typ, types.IsString)
}

// factsOfSlicing returns what must be true if the slice expressions that led to v have not panicked.
func (f *Func) factsOfSlicing(v ssa.Value) (facts []linear) {
	for {
		slice, ok := f.canonical(v).(*ssa.Slice)
		if !ok {
			return facts
		}
		if slice.Low != nil {
			facts = append(facts, f.linearOf(itself, slice.Low))
		}
		if slice.High != nil && !hasInfo(slice.Type(), types.IsString) {
			facts = append(facts, f.linearOf(capacity, slice.X).minus(f.linearOf(itself, slice.High)))
		}
		v = slice.X
	}
}

// A condition is a list of the facts that hold in a block, which shares its tail with the block's dominators.
type condition struct {
	facts []linear
	outer *condition
}

// factsAt returns what the branches on the way to a block have shown, the nearest first.
func (f *Func) factsAt(b *ssa.BasicBlock) (facts []linear) {
	const most = 12
	for c := f.conditionAt(b); c != nil && len(facts) < most; c = c.outer {
		facts = append(facts, c.facts...)
	}
	return facts
}

func (f *Func) conditionAt(b *ssa.BasicBlock) *condition {
	c, known := f.conditions[b]
	if known || b.Idom() == nil {
		return c
	}
	c = f.conditionAt(b.Idom())
	facts := f.factsOfCounter(b)
	if len(b.Preds) == 1 {
		facts = f.factsOn(edge{b.Preds[0], b})
	}
	if facts != nil {
		c = &condition{facts, c}
	}
	if f.conditions == nil {
		f.conditions = map[*ssa.BasicBlock]*condition{}
	}
	f.conditions[b] = c
	return c
}

// factsOfCounter returns i < n for the body of "for i := range n". go/ssa has no one
// test for that: it tests the next value of i on each edge into the body.
func (f *Func) factsOfCounter(b *ssa.BasicBlock) []linear {
	for _, instr := range b.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			break
		}
		var limits []ssa.Value
		for i, pred := range b.Preds {
			if branch, ok := lastInstr(pred).(*ssa.If); ok && pred.Succs[0] == b && pred.Succs[1] != b {
				if test, ok := branch.Cond.(*ssa.BinOp); ok && test.Op == token.LSS && f.canonical(test.X) == f.canonical(phi.Edges[i]) {
					limits = append(limits, test.Y)
				}
			}
		}
		if len(limits) == len(b.Preds) && len(slices.Compact(limits)) == 1 && isWide(phi.Type()) {
			return []linear{f.linearOf(itself, limits[0]).minus(f.linearOf(itself, phi)).plus(number(-1))}
		}
	}
	return nil
}

// factsOn returns what the test at the start of an edge has shown.
func (f *Func) factsOn(e edge) []linear {
	branch, ok := lastInstr(e.from).(*ssa.If)
	if !ok || e.from.Succs[0] == e.from.Succs[1] {
		return nil
	}
	test, ok := branch.Cond.(*ssa.BinOp)
	if !ok || !isComparison(test.Op) || !hasInfo(test.X.Type(), types.IsInteger) {
		return nil
	}
	op := test.Op
	if e.to == e.from.Succs[1] {
		op = negated[op]
	}
	x, y := f.linearOf(itself, test.X), f.linearOf(itself, test.Y)
	facts := factsOfComparison(op, x.minus(y))
	for i := range facts {
		facts[i].mayOverflow = append(x.unboundedTerms(), y.unboundedTerms()...)
	}
	return facts
}

// unboundedTerms returns the integers that could make the computation of e overflow.
// Lengths and the counters of loops cannot, and an integer by itself is no computation.
func (e linear) unboundedTerms() (terms []term) {
	if len(e.terms) == 1 && e.terms[0].weight == 1 && e.constant == 0 {
		return nil
	}
	for _, t := range e.terms {
		if _, isPhi := t.value.(*ssa.Phi); t.kind == itself && isWide(t.value.Type()) && !isPhi {
			terms = append(terms, t.term)
		}
	}
	return terms
}

// factsOfComparison returns what follows if "excess op 0" is true.
func factsOfComparison(op token.Token, excess linear) []linear {
	switch op {
	case token.GEQ:
		return []linear{excess}
	case token.GTR:
		return []linear{excess.plus(number(-1))}
	case token.LEQ:
		return []linear{excess.times(-1)}
	case token.LSS:
		return []linear{excess.times(-1).plus(number(-1))}
	case token.EQL:
		return []linear{excess, excess.times(-1)}
	}
	// A length that is not 0 is more than 0, and a capacity that is not the length is more than that.
	for _, difference := range []linear{excess, excess.times(-1)} {
		if isRoomOrLength(difference) {
			return []linear{difference.plus(number(-1))}
		}
	}
	return nil
}

var negated = map[token.Token]token.Token{
	token.LSS: token.GEQ, token.GEQ: token.LSS, token.GTR: token.LEQ, token.LEQ: token.GTR, token.EQL: token.NEQ, token.NEQ: token.EQL,
}

// isRoomOrLength reports whether e is len(x) or cap(x) - len(x).
func isRoomOrLength(e linear) bool {
	if e.constant != 0 || len(e.terms) == 0 {
		return false
	}
	x := e.terms[0].value
	lengths, capacities := e.weightOf(term{length, x}), e.weightOf(term{capacity, x})
	return len(e.terms) == 1 && lengths == 1 || len(e.terms) == 2 && lengths == -1 && capacities == 1
}
