package flow

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
)

// A shortage is a buffer whose capacity a test has found too small.
type shortage struct {
	buffer *value
	typ    types.Type
	// needs has the capacity that would have passed each such test.
	needs []sum
	text  string
}

func (s shortage) isOf(v *value) bool {
	return slices.EqualFunc(s.buffer.atoms, v.atoms, func(a, b atom) bool { return a.term == b.term })
}

func sharedShortages(a, b []shortage) (shared []shortage) {
	for _, s := range a {
		if i := slices.IndexFunc(b, func(other shortage) bool { return other.isOf(s.buffer) }); i >= 0 {
			for _, need := range b[i].needs {
				if !slices.ContainsFunc(s.needs, need.equals) {
					s.needs = append(slices.Clip(s.needs), need)
				}
			}
			shared = append(shared, s)
		}
	}
	return shared
}

// A sum is an integer expression as multiples of parts that are not sums, by
// their text. The constant is that of "".
type sum map[string]multiple

type multiple struct {
	times float64
	part  ast.Expr
}

func (s sum) equals(other sum) bool {
	for _, m := range s.plus(other, -1) {
		if m.times != 0 {
			return false
		}
	}
	return true
}

func (s sum) plus(other sum, times float64) sum {
	result := sum{}
	for text, m := range s {
		result[text] = m
	}
	for text, m := range other {
		result[text] = multiple{result[text].times + m.times*times, m.part}
	}
	return result
}

func number(n float64) sum { return sum{"": {times: n}} }

func (t *typed) sumOf(e ast.Expr) sum {
	e = t.definition(e)
	if value := t.Types[e].Value; value != nil {
		n, _ := constant.Float64Val(constant.ToFloat(value))
		return number(n)
	}
	switch e := e.(type) {
	case *ast.CallExpr:
		if t.isConversion(e) {
			return t.sumOf(e.Args[0])
		}
	case *ast.BinaryExpr:
		x, y := t.sumOf(e.X), t.sumOf(e.Y)
		if e.Op == token.MUL && len(x) == 1 && x[""].times != 0 {
			x, y = y, x
		}
		switch n := y[""].times; {
		case e.Op == token.ADD:
			return x.plus(y, 1)
		case e.Op == token.SUB:
			return x.plus(y, -1)
		case len(y) != 1 || n <= 0:
		case e.Op == token.MUL:
			return sum{}.plus(x, n)
		case e.Op == token.QUO:
			return sum{}.plus(x, 1/n)
		case e.Op == token.SHR:
			return sum{}.plus(x, 1/float64(uint64(1)<<min(int(n), 63)))
		}
	}
	return sum{types.ExprString(e): {1, e}}
}

// below returns a sum that is less than zero on an edge of a test, or nil.
// An equality gives two, as it bounds each side by the other.
func (t *typed) below(test ast.Expr, edge int) []sum {
	compare, ok := test.(*ast.BinaryExpr)
	if !ok {
		return nil
	}
	if basic, ok := t.typeOf(compare.X).Underlying().(*types.Basic); !ok || basic.Info()&types.IsInteger == 0 {
		return nil
	}
	op := compare.Op
	if edge == 1 {
		op = map[token.Token]token.Token{token.LSS: token.GEQ, token.LEQ: token.GTR, token.GTR: token.LEQ, token.GEQ: token.LSS, token.NEQ: token.EQL}[op]
	}
	less := t.sumOf(compare.X).plus(t.sumOf(compare.Y), -1)
	more := sum{}.plus(less, -1)
	switch op {
	case token.LSS:
		return []sum{less}
	case token.GTR:
		return []sum{more}
	case token.LEQ:
		return []sum{less.plus(number(1), -1)}
	case token.GEQ:
		return []sum{more.plus(number(1), -1)}
	case token.EQL:
		// Capacity equals what is used, or nothing. To equal what is wanted is no shortage.
		if len(less) == 1 || t.builtin(t.definition(compare.X)) != "" && (t.builtin(t.definition(compare.Y)) != "" || t.sumOf(compare.Y).equals(nil)) {
			return []sum{less.plus(number(1), -1), more.plus(number(1), -1)}
		}
	}
	return nil
}

// tooSmall returns the slice whose capacity is too small on an edge of a test, and what would be enough.
func (t *typed) tooSmall(test ast.Expr, edge int) (buffer ast.Expr, need sum) {
	if e, nilEdge := t.nilTest(test); e != nil && edge == nilEdge && is[*types.Slice](t.typeOf(e)) {
		return e, nil
	}
	for _, negative := range t.below(test, edge) {
		for text, m := range negative {
			if m.times > 0 && t.builtin(m.part) == "cap" {
				if buffer != nil {
					return nil, nil
				}
				buffer, need = m.part.(*ast.CallExpr).Args[0], sum{text: {1, m.part}}.plus(negative, -1/m.times)
			}
		}
	}
	return buffer, need
}

// tooLarge returns what an edge of a test finds too large to be worth keeping in a pool, or nil.
func (t *typed) tooLarge(test ast.Expr, edge int) ast.Expr {
	const smallestLimit = 512
	for _, negative := range t.below(test, edge) {
		for _, m := range negative {
			call, ok := m.part.(*ast.CallExpr)
			if !ok || m.times >= 0 {
				continue
			}
			name, measured := t.builtin(call), t.receiver(call.Fun)
			if measured != nil {
				name = t.funcObject(call.Fun).Name()
			} else if name != "" {
				measured = call.Args[0]
			}
			variableLimit := len(negative) > 2 || len(negative) == 2 && negative[""].times == 0
			switch name {
			case "cap", "Cap", "len", "Len":
				if negative[""].times >= smallestLimit-1 || variableLimit && (name == "cap" || name == "Cap") {
					return measured
				}
			}
		}
	}
	return nil
}

// meets reports whether making size elements can end a shortage. It does not
// where the same test would plainly find the new buffer too small again.
func (t *typed) meets(size ast.Expr, s shortage) bool {
	made := t.sumOf(size)
	if made["cap("+s.text+")"].times > 1 || made["len("+s.text+")"].times > 1 {
		return true // It grows by a factor each time.
	}
	for _, need := range s.needs {
		var lacks, spare, computed bool
		difference := made.plus(need, -1)
		for text, m := range difference {
			lacks, spare = lacks || text != "" && m.times < 0, spare || text != "" && m.times > 0
			computed = computed || m.times > 0 && t.isComputed(m.part)
		}
		if n := difference[""].times; !computed && (lacks || n < -1 || n < 0 && !spare) {
			return false
		}
	}
	return true
}

// isComputed reports whether e may have been worked out from the need, as a size that is rounded up is.
func (t *typed) isComputed(e ast.Expr) bool {
	switch e.(type) {
	case nil, *ast.SelectorExpr:
		return false
	case *ast.Ident:
		return t.local(e) != nil && !t.local(e).fixed()
	}
	return t.builtin(e) != "len" && t.builtin(e) != "cap"
}
