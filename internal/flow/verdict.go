package flow

import (
	"cmp"
	"go/ast"
	"go/token"
	"maps"
	"slices"

	"github.com/gcgate/gcgate/internal/decl"
	"github.com/gcgate/gcgate/internal/source"
)

// A Reason says why memory that was allocated does not spare the next call from allocating.
type Reason uint8

// The reasons.
const (
	// NotShown is for a buffer that could not be followed. The others are known.
	NotShown Reason = iota
	// Kept is no loss.
	Kept
	// NotGrowth is an allocation that is no append, and that no test guards.
	NotGrowth
	// FromNil, FromFresh, FromArray and FromClipped say what a buffer starts from in each call.
	FromNil
	FromFresh
	FromArray
	FromClipped
	// Dropped says that the grown buffer does not go back to where it came from.
	Dropped
	// Replaced says that what keeps the buffer is reset, clipped or replaced.
	Replaced
	NotPutBack
	NotCleared
)

// A Loss is what becomes of some memory.
type Loss struct {
	Reason Reason
	// At is the store that loses it, if there is one.
	At source.Pos
	// In is the package whose code loses it. That is where something can be done about it.
	In *decl.Package
}

var kept, notShown = Loss{Reason: Kept}, Loss{Reason: NotShown}

// or returns the worse of two losses. What is known is worse than what is not.
func (l Loss) or(other Loss) Loss {
	if other.Reason == Kept {
		return l
	}
	if l.Reason == Kept || l.Reason == NotShown && other.Reason > Kept {
		return other
	}
	return l
}

// lossOf returns a loss that is due to what r is: in the store that made it so, or else in f.
func (f *Func) lossOf(reason Reason, r ref) Loss {
	if r.store == nil {
		return Loss{Reason: reason, In: f.Package()}
	}
	return f.world.lossAt(reason, r.store.at)
}

func (w *World) lossAt(reason Reason, at token.Pos) Loss {
	loss := Loss{Reason: reason, At: w.line(at)}
	if d := w.decls.DeclAt(at); d != nil {
		loss.In = d.Package
	}
	return loss
}

// verdicts returns what becomes of each of in's bases if its caller is careful: it passes
// the same buffers again, keeps what is returned, and puts back what it is handed from a pool.
func (in *Instance) verdicts() []Loss {
	sum := in.analysed().summary
	losses := make([]Loss, len(sum.bases))
	var changes *changes
	for i, b := range sum.bases {
		losses[i] = kept.or(in.Func.lossOf(b.unreturned, ref{}))
		if b.kind == borrowed {
			if b.loan.object != nil && in.Func.world.isNeverRefilled(b.loan.pool) {
				losses[i] = in.Func.lossOf(NotPutBack, ref{})
			}
			continue
		}
		if changes == nil {
			changes = in.changes()
		}
		losses[i] = losses[i].or(changes.lossOf(b.base).Loss)
	}
	return losses
}

// isNeverRefilled reports whether a pool is a variable that only its package can name, and that this only takes from.
func (w *World) isNeverRefilled(pool *location) bool {
	if pool.root.kind != globalRoot || pool.depth > 1 {
		return false
	}
	d := w.decls.DeclAt(pool.root.pos)
	if len(d.Names) != 1 || token.IsExported(d.Names[0]) {
		return false
	}
	harmless := map[ast.Node]bool{}
	return !anySyntax(d.Package, d.Names[0], func(n ast.Node) bool {
		if selector, ok := n.(*ast.SelectorExpr); ok && (selector.Sel.Name == "Get" || selector.Sel.Name == "New") {
			harmless[selector.X] = true
		}
		ident, ok := n.(*ast.Ident)
		return ok && ident.Name == d.Names[0] && ident.Pos() != pool.root.pos && !harmless[n]
	})
}

// changes are all the stores of a call tree that outlast it.
type changes struct {
	w    *World
	root *Func
	// exit is the state at the end of the tree's root.
	exit *state
	// byField has the stores to each field, by its name. others has the rest.
	byField map[string][]change
	others  []change
	// gaveUp is a call of a function of which nothing is known, if there is one.
	gaveUp token.Pos
}

type change struct {
	write
	// via is the call in the root that leads to it, for a stray in a callee.
	via token.Pos
}

// A drop is a loss, with the store that causes it and the statement of the root that leads there.
type drop struct {
	Loss
	store, via token.Pos
}

func (in *Instance) changes() *changes {
	sum := in.analysed().summary
	c := &changes{w: in.Func.world, root: in.Func, exit: sum.exit, byField: map[string][]change{}}
	c.add(sum.writes, token.NoPos)
	c.add(sum.strays, token.NoPos)
	seen := map[*Instance]bool{in: true}
	for _, call := range sum.callees {
		for work := []*Instance{call.callee}; len(work) > 0; work = work[1:] {
			if seen[work[0]] {
				continue
			}
			seen[work[0]] = true
			below := work[0].buffers.summary
			if below.gaveUp {
				c.gaveUp = call.pos
			}
			c.add(below.strays, call.pos)
			for _, next := range below.callees {
				work = append(work, next.callee)
			}
		}
	}
	return c
}

func (c *changes) add(writes []write, via token.Pos) {
	for _, one := range writes {
		if one.at.isLocal() {
			continue
		}
		if one.at.kind == field {
			name := c.w.fields[one.at.pos].name
			c.byField[name] = append(c.byField[name], change{one, via})
		} else {
			c.others = append(c.others, change{one, via})
		}
		// A store of a whole struct is also one to each of its fields, under whatever name.
		for _, p := range one.value.parts {
			c.add([]write{{c.w.child(one.at, p.step), p.value}}, via)
		}
	}
}

// lossOf returns whether a store loses a base: one to the place that holds it, to a
// struct around that, or to a pointer on the way there.
func (c *changes) lossOf(b base) drop {
	worst := drop{Loss: kept}
	if c.gaveUp.IsValid() {
		worst = drop{Loss: c.w.lossAt(NotShown, c.gaveUp)}
	}
	for held := b.buffer; held.kind == target; held = held.parent.whole() {
		holder := held.parent
		if holder.isPassedByValue() {
			break
		}
		p := c.w.placeOf(holder, "")
		if held == b.buffer && b.typ != "" {
			p.typ = b.typ
		}
		for {
			path, _ := holder.pathFrom(p.location)
			for _, candidate := range c.candidates(p) {
				if !c.w.mayAlias(c.w.placeOf(candidate.at, candidate.typ()), p) {
					continue
				}
				if found := c.lossBy(candidate, path, b, held == b.buffer); worst.or(found.Loss) != worst.Loss {
					worst = found
				}
			}
			if !p.isPart() {
				break
			}
			outer := ""
			if p.kind == field {
				outer = c.w.fields[p.pos].owner
			}
			p = c.w.placeOf(p.parent, outer)
		}
	}
	return worst
}

// candidates returns at least the stores that may be to a place.
func (c *changes) candidates(p place) []change {
	if p.kind == field {
		return slices.Concat(c.byField[c.w.fields[p.pos].name], c.others)
	}
	if !isAnywhere(p.location) {
		return c.others
	}
	return c.all()
}

func (c *changes) all() []change {
	all := slices.Clone(c.others)
	for _, name := range slices.Sorted(maps.Keys(c.byField)) {
		all = append(all, c.byField[name]...)
	}
	return all
}

// typ returns the key of the type that a write stores, if that is known.
func (w write) typ() string {
	for _, r := range w.value.refs {
		if r.store != nil {
			return r.store.typ
		}
	}
	return ""
}

// lossBy returns whether a store leaves something else at the end of a path than was there.
// With isBase unset, that is a pointer or slice on the way to the base.
func (c *changes) lossBy(store change, path []step, b base, isBase bool) drop {
	w := c.w
	home := w.descend(store.at, path)
	unwanted := clipped | moved
	if isBase {
		unwanted |= stale
	}
	if isBase && b.kind == byLength {
		unwanted |= shortened
	}
	worst := drop{Loss: kept}
	for _, r := range w.project(store.value, path...).refs {
		reason := Kept
		switch isSame := r.to.kind == target && (w.generalise(r.to.parent) == w.generalise(home) || w.isSwapped(c.exit, r.to.parent, home)); {
		case r.to.kind == returnedRoot && (!isBase || b.kind == takenOnce):
			// The object is in its pool, and comes back from there.
		case isSame && r.flaws&unwanted&stale != 0:
			reason = Dropped
		case isSame && r.flaws&unwanted == 0:
			// It is what was there, or a larger copy.
		case r.to.isUnknown() && !isSame:
			reason = NotShown
		default:
			reason = Replaced
		}
		found := drop{Loss: c.root.lossOf(reason, r)}
		if r.store != nil {
			found.store, found.via = r.store.at, cmp.Or(store.via, r.store.via)
		}
		if reason != Kept && worst.or(found.Loss) != worst.Loss {
			worst = found
		}
	}
	return worst
}

// isSwapped reports whether other ends up with all that home had, as in "e.a, e.b = e.b, e.a".
func (w *World) isSwapped(exit *state, other, home *location) bool {
	if exit == nil || other.isPassedByValue() || other.isUnknown() {
		return false
	}
	refs := w.load(exit, other).refs
	return slices.ContainsFunc(refs, func(r ref) bool { return r.to == w.targetOf(home) }) && !slices.ContainsFunc(refs, func(r ref) bool {
		return r.flaws&(stale|clipped|moved) != 0 || r.to != w.targetOf(home) && r.to != w.targetOf(other)
	})
}
