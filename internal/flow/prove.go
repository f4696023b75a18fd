package flow

import (
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A prover finds lower bounds of sums of integers, lengths and capacities.
//
// It removes one term after another, the latest first, by subtracting something that
// is known not to be negative: a fact about the term itself, or the condition of a branch
// on the way. To show that this append fits, it bounds cap(b) - len(b) - len(p) by 0:
//
//	b := make([]byte, 0, n)   // cap(b) is n, and len(b) is 0
//	if len(p) < n {           // n - len(p) - 1 is not negative
//		b = append(b, p...)
//
// A phi is removed by looking at each of its edges. For a loop that is an induction:
// the bound on entry must still hold after a turn that starts with it.
//
// An integer that counts memory cannot overflow. Another one can, so "n*4 <= cap(b)" shows
// room in b only for what is measured in n.
type prover struct {
	in *Instance
	// fuel is the number of steps that are left. Without any, nothing more is shown.
	fuel int
	// room is set to what is to be bounded, if that is the room left by an append.
	room *linear
	// hypotheses are the bounds that the inductions under way assume, and loops their headers.
	hypotheses []linear
	loops      []*ssa.BasicBlock
}

const proverFuel = 1000

// noBound is less than any bound that can be found.
const noBound = math.MinInt64

// lowerBound returns a number that e cannot be less than, given some facts.
// It stops looking for a better one once it has one that is enough.
func (in *Instance) lowerBound(e linear, facts []linear, enough int64) int64 {
	p := &prover{in: in, fuel: proverFuel}
	return p.bound(e, facts, enough)
}

// proves reports whether e cannot be negative in a block, given some more facts.
func (in *Instance) proves(e linear, at *ssa.BasicBlock, more ...linear) bool {
	return in.lowerBound(e, append(in.Func.factsAt(at), more...), 0) >= 0
}

// provesRoom is proves for the room that an append leaves.
func (in *Instance) provesRoom(room linear, at *ssa.BasicBlock, more ...linear) bool {
	p := &prover{in: in, fuel: proverFuel, room: &room}
	return p.bound(room, append(in.Func.factsAt(at), more...), 0) >= 0
}

// canUse reports whether a fact is safe from overflow.
func (p *prover) canUse(fact linear) bool {
	return p.room == nil || !slices.ContainsFunc(fact.mayOverflow, func(t term) bool { return p.room.weightOf(t) == 0 })
}

func (p *prover) bound(e linear, facts []linear, enough int64) int64 {
	if len(e.terms) == 0 {
		return e.constant
	}
	p.fuel--
	if p.fuel < 0 {
		return noBound
	}
	f := p.in.Func
	latest := slices.MaxFunc(e.terms, func(a, b weighted) int { return f.rankOf(a.value) - f.rankOf(b.value) })
	best := int64(noBound)
	// try subtracts a multiple of a fact that removes the latest term.
	try := func(fact linear, others []linear) {
		weight := fact.weightOf(latest.term)
		if best >= enough || weight == 0 || (weight > 0) != (latest.weight > 0) {
			return
		}
		scale := abs(weight)
		rest := e.times(scale).minus(fact.times(abs(latest.weight)))
		if found := p.bound(rest, others, enough*scale); found != noBound {
			best = max(best, found/scale+min(max(found%scale, 0), 1)) // Rounded up, since e is whole.
		}
	}
	// Each hypothesis and condition is used once, or the search could go round in circles.
	hypotheses := p.hypotheses
	for i, hypothesis := range hypotheses {
		p.hypotheses = slices.Concat(hypotheses[:i], hypotheses[i+1:])
		try(hypothesis, facts)
	}
	p.hypotheses = hypotheses
	for i, fact := range facts {
		if fact.weightOf(latest.term) != 0 && p.canUse(fact) {
			try(fact, slices.Concat(facts[:i], facts[i+1:]))
		}
	}
	phi, isPhi := latest.value.(*ssa.Phi)
	for _, fact := range p.factsAbout(latest.term, facts) {
		// For a phi, a fact that brings in another term says less than its edges do.
		if !isPhi || !slices.ContainsFunc(fact.terms, func(t weighted) bool { return e.weightOf(t.term) == 0 }) {
			try(fact, facts)
		}
	}
	if isPhi && best < enough {
		best = max(best, p.boundAtMerge(e, phi.Block(), facts, enough))
	}
	if name, args := builtinCall(latest.value); (name == "min" || name == "max") && latest.kind == itself && best < enough {
		worst := int64(math.MaxInt64)
		for _, arg := range args {
			worst = min(worst, p.bound(e.replace(latest.term, f.linearOf(itself, arg)), facts, enough))
		}
		best = max(best, worst)
	}
	return best
}

func abs(n int64) int64 { return max(n, -n) }

// boundAtMerge bounds a sum whose latest terms are phis of b.
//
// In a loop, the sum may hold only together with the loop's own condition. Here the
// room in ids is at least len(rows) - i, and the condition makes that at least 1:
//
//	ids := make([]int, 0, len(rows))
//	for i := 0; i < len(rows); i++ { ids = append(ids, rows[i].ID) }
func (p *prover) boundAtMerge(e linear, b *ssa.BasicBlock, facts []linear, enough int64) int64 {
	// One induction may need a second over the same loop, but that must not go on for ever.
	if i := slices.Index(p.loops, b); i >= 0 && slices.Contains(p.loops[i+1:], b) {
		return noBound
	}
	f := p.in.Func
	best := p.boundOnEdges(e, b, enough)
	isAboutPhis := func(fact linear) bool {
		isLater := func(t weighted) bool { return !isPhiOf(b, t.value) && f.rankOf(t.value) >= f.start(b) }
		return slices.ContainsFunc(fact.terms, func(t weighted) bool { return isPhiOf(b, t.value) }) && !slices.ContainsFunc(fact.terms, isLater)
	}
	for _, fact := range facts {
		if best < enough && isAboutPhis(fact) {
			best = max(best, p.boundOnEdges(e.minus(fact), b, enough))
		}
	}
	if len(b.Succs) == 0 {
		return best
	}
	// After a loop that goes on while i < n, it may still be true that i <= n.
	for _, condition := range f.factsOn(edge{b, b.Succs[0]}) {
		weaker := condition.plus(number(1))
		if best < enough && isAboutPhis(weaker) && p.boundOnEdges(weaker, b, 0) >= 0 {
			best = max(best, p.boundOnEdges(e.minus(weaker), b, enough))
		}
	}
	return best
}

func isPhiOf(b *ssa.BasicBlock, v ssa.Value) bool {
	phi, ok := v.(*ssa.Phi)
	return ok && phi.Block() == b
}

// boundOnEdges returns the least of e's bounds on the edges into b.
func (p *prover) boundOnEdges(e linear, b *ssa.BasicBlock, enough int64) int64 {
	f := p.in.Func
	onEdge := func(i int, enough int64) int64 {
		before := linear{constant: e.constant}
		for _, t := range e.terms {
			part := single(t.term)
			if isPhiOf(b, t.value) {
				part = f.linearOf(t.kind, t.value.(*ssa.Phi).Edges[i])
			}
			before = before.plus(part.times(t.weight))
		}
		return p.bound(before, append(f.factsAt(b.Preds[i]), f.factsOn(edge{b.Preds[i], b})...), enough)
	}
	worst := int64(math.MaxInt64)
	var backEdges []int
	for i, pred := range b.Preds {
		if f.closesLoop(pred, b) {
			backEdges = append(backEdges, i)
		} else if worst != noBound {
			worst = min(worst, onEdge(i, enough))
		}
	}
	if worst == noBound || backEdges == nil {
		return worst
	}
	worst = min(worst, enough)
	p.hypotheses = append(slices.Clip(p.hypotheses), e.plus(linear{constant: -worst}))
	p.loops = append(p.loops, b)
	holds := !slices.ContainsFunc(backEdges, func(i int) bool { return onEdge(i, worst) < worst })
	p.hypotheses, p.loops = p.hypotheses[:len(p.hypotheses)-1], p.loops[:len(p.loops)-1]
	if !holds {
		return noBound
	}
	return worst
}
