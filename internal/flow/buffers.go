package flow

import (
	"go/token"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file and its neighbours decide whether memory that grows is kept.
//
// An append is harmless once it is warm if the slice that it returns ends up where its
// argument came from, so that the next call starts with all the room of this one:
//
//	e.buf = append(e.buf[:0], p...)
//
// The analysis runs a function on abstract values. Each is a set of the locations that
// it may point to (location.go, value.go), and a state says what memory holds (state.go).
// An append returns a pointer to the same location as it was given. It marks every other
// copy as stale, including the one in e.buf itself, and the store then replaces that.
// So a growth is kept if, at the end, no place holds a stale, clipped or different buffer
// where this one was (verdict.go), even under another name (alias.go).
//
// A make behind a test of capacity, and an object that is made lazily, count as growths
// too (warmup.go). An object from a sync.Pool is a loan that has to be ended (pool.go).
//
// A function is analysed once for each instance, callees first. Its summary says what it
// grows, stores and returns in terms of its arguments (summary.go), and a caller translates
// that into its own terms (apply.go). Only the function being judged comes to a verdict,
// which a Context then hands back down to the callee that has the append.
//
// Some words recur in these files. A base is a buffer or object that has to stay where it
// is, and its home is the location that holds it. A flaw is a way in which a copy of a slice
// is less than its buffer. A stray is a store to memory that a caller cannot name. The rank
// of an instruction is its place in the order in which a function's code is run here.

// buffers is the result of that analysis for one instance.
type buffers struct {
	summary *summary
	growths map[growthKey]*growth
	// entered has the callees whose summaries were applied.
	entered map[entry]bool
	// warmUps has the blocks that run only while a growth happens.
	warmUps map[*ssa.BasicBlock]*growth
}

type entry struct {
	call   ssa.Instruction
	callee *Instance
}

// A growthKey is an instruction that grows something, or a call with one of its callee's bases.
type growthKey struct {
	entry
	base int
}

// A growth is an allocation that is garbage unless it is kept.
type growth struct {
	// loss is Kept as long as it is up to the bases.
	loss Loss
	// bases are what may have grown.
	bases []base
}

// A base is a buffer or object that has to stay where it is.
type base struct {
	buffer *location
	kind   baseKind
	// typ is the key of its type.
	typ string
}

type baseKind uint8

const (
	// byCapacity is grown when its capacity is too small, and byLength when its length is.
	byCapacity baseKind = iota
	byLength
	// madeOnce is made when its place is nil, and takenOnce is then taken from a pool.
	madeOnce
	takenOnce
	// borrowed is an object from a pool, and filled a map that is stored in. Both are on loan.
	borrowed
	filled
)

func (k baseKind) isSlice() bool { return k == byCapacity || k == byLength }

// An analysis is one run over an instance.
type analysis struct {
	in     *Instance
	f      *Func
	w      *World
	result *buffers
	// registers has each SSA value as it was when it was computed.
	registers map[ssa.Value]*value
	// order lists the growths as they were found.
	order []*growth
	exits []exit
	// strays are the stores to memory that is not known.
	strays []write
	// callees are those that have strays, or lead to some.
	callees []callAt
	// tooLarge are the tests after which a pooled object is dropped on purpose.
	tooLarge []token.Pos
	// gaveUp says that the function does something which is not followed.
	gaveUp bool
	// panics says that some exit is a panic, and calleePanics that this is so for the latest call.
	panics, calleePanics bool
}

// An exit is the state at a return.
type exit struct {
	state   *state
	results *value
}

// analysed returns the buffers of in.
func (in *Instance) analysed() *buffers {
	if in.buffers == nil {
		in.Func.world.summaries.Visit(in)
	}
	return in.buffers
}

// visitCallees states the edges of the call graph.
func (w *World) visitCallees(in *Instance) {
	for _, b := range in.liveBlocks() {
		for _, instr := range b.Instrs {
			call := in.call(instr)
			if call == nil {
				continue
			}
			for _, callee := range call.Callees() {
				if instance := call.followed(callee); instance != nil {
					w.summaries.Visit(instance)
				} else if !isBuiltIntoAnalysis(callee) {
					for _, callback := range call.followedCallbacks() {
						w.summaries.Visit(callback.instance)
					}
				}
			}
		}
	}
}

// The analysis of instances that call each other may take this many steps.
const effortPerComponent, effortPerInstruction = 20_000, 100

// summarise analyses instances that call each other, until their summaries stop changing.
// They start as functions that never return, so the first round finds their base cases.
func (w *World) summarise(component []*Instance) {
	limit := w.effort + effortPerComponent
	outdated := map[*Instance]bool{}
	for _, in := range component {
		in.buffers = &buffers{summary: &summary{}}
		limit += effortPerInstruction * len(in.Func.rank)
		outdated[in] = true
	}
	// callers has the instances in the component that have used each one's summary.
	callers := map[*Instance]map[*Instance]bool{}
	for len(outdated) > 0 && w.effort <= limit {
		for _, in := range slices.Backward(component) {
			if !outdated[in] || w.effort > limit {
				continue
			}
			delete(outdated, in)
			before := in.buffers.summary
			in.buffers = analyse(in, limit)
			for e := range in.buffers.entered {
				if callers[e.callee] == nil {
					callers[e.callee] = map[*Instance]bool{}
				}
				callers[e.callee][in] = true
			}
			if !in.buffers.summary.equals(before) {
				maps.Copy(outdated, callers[in])
			}
		}
	}
	if w.effort > limit {
		for _, in := range component {
			in.buffers = giveUp()
		}
	}
}

func giveUp() *buffers { return &buffers{summary: &summary{gaveUp: true}} }

// liveBlocks returns the blocks that matter to buffers: those that can run, and that do not just end in a panic.
func (in *Instance) liveBlocks() []*ssa.BasicBlock {
	f := in.Func
	goesOn := f.reaching(func(b *ssa.BasicBlock) bool {
		_, returns := lastInstr(b).(*ssa.Return)
		return returns || in.given.mode&recovered != 0 || slices.ContainsFunc(b.Succs, func(next *ssa.BasicBlock) bool { return f.closesLoop(b, next) })
	})
	return slices.DeleteFunc(slices.Clone(f.blocks), func(b *ssa.BasicBlock) bool { return !goesOn[b.Index] || !in.reaches(b) })
}

// analyse runs an instance until its loops have nothing new. It gives up once the world's effort is over limit.
func analyse(in *Instance, limit int) *buffers {
	a := &analysis{in: in, f: in.Func, w: in.Func.world, registers: map[ssa.Value]*value{}}
	blocks := in.liveBlocks()
	// Only the headers of loops keep their state from one round to the next.
	states := map[*ssa.BasicBlock]*state{a.f.blocks[0]: {}}
	for stable := false; !stable; {
		a.result = &buffers{growths: map[growthKey]*growth{}, entered: map[entry]bool{}, warmUps: map[*ssa.BasicBlock]*growth{}}
		a.order, a.exits, a.strays, a.callees, a.tooLarge = nil, nil, nil, nil, nil
		stable = true
		for _, b := range blocks {
			if states[b] == nil {
				continue
			}
			s := *states[b]
			if b.Index != 0 && !slices.ContainsFunc(b.Preds, func(pred *ssa.BasicBlock) bool { return a.f.closesLoop(pred, b) }) {
				delete(states, b)
			}
			if a.runBlock(b, &s) && a.leaveBlock(b, &s, states) {
				stable = false
			}
			if a.gaveUp || a.w.effort > limit {
				return giveUp()
			}
		}
	}
	a.result.summary = a.summarise()
	return a.result
}

// leaveBlock passes a state on to the successors of b, and reports whether a loop has to be run again.
func (a *analysis) leaveBlock(b *ssa.BasicBlock, s *state, states map[*ssa.BasicBlock]*state) (again bool) {
	skipped := a.skipLazyInit(b, s)
	for _, next := range b.Succs {
		e := edge{b, next}
		if next == skipped || !a.in.takes(e) {
			continue
		}
		onEdge := *s
		a.releaseOn(e, &onEdge)
		changed := a.setPhis(e, &onEdge)
		if a.f.closesLoop(b, next) {
			// What the loop computes is computed anew, and so after each growth so far.
			onEdge.grown = slices.Clone(onEdge.grown)
			for i := range onEdge.grown {
				onEdge.grown[i].rank = min(onEdge.grown[i].rank, a.f.start(next))
			}
		}
		merged, widened := a.w.merge(states[next], &onEdge)
		states[next] = merged
		again = again || (changed || widened) && a.f.closesLoop(b, next)
	}
	return again
}

func (a *analysis) setPhis(e edge, s *state) (changed bool) {
	index := slices.Index(e.to.Preds, e.from)
	for _, instr := range e.to.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			break
		}
		if isTracked(phi.Type()) {
			incoming := a.valueOf(phi.Edges[index], s)
			if discards(phi, index) {
				incoming = incoming.withFlaws(discarded)
			}
			joined := a.w.join(a.registers[phi], incoming)
			changed = changed || joined != a.registers[phi]
			a.registers[phi] = joined
		}
	}
	return changed
}

// discards reports whether an edge of a phi brings nil, where the value of another edge was already at hand.
func discards(phi *ssa.Phi, index int) bool {
	return isNilConst(phi.Edges[index]) && slices.ContainsFunc(phi.Edges, func(other ssa.Value) bool {
		if computed, ok := other.(ssa.Instruction); ok {
			return computed.Block().Dominates(phi.Block().Preds[index])
		}
		return !isNilConst(other)
	})
}

func (a *analysis) growthAt(key growthKey) *growth {
	if a.result.growths[key] == nil {
		a.result.growths[key] = &growth{loss: Loss{Reason: Kept}}
		a.order = append(a.order, a.result.growths[key])
	}
	return a.result.growths[key]
}

// addBases records that a growth is of whatever v points to, and returns the buffers among that.
func (a *analysis) addBases(g *growth, v *value, kind baseKind, typ string) (buffers []*location) {
	if len(v.refs) == 0 {
		g.loss = g.loss.or(notShown)
	}
	for _, r := range v.refs {
		if reason := r.whyNotKept(kind); reason != Kept {
			g.loss = g.loss.or(a.f.lossOf(reason, r))
			continue
		}
		buffers = append(buffers, r.to)
		g.add(base{r.to, kind, typ})
	}
	return buffers
}

func (g *growth) add(b base) {
	if !slices.Contains(g.bases, b) {
		g.bases = append(g.bases, b)
	}
}

// grow records that an instruction returns a larger copy of v.
func (a *analysis) grow(at ssa.Instruction, v *value, kind baseKind, typ string, s *state) *growth {
	g := a.growthAt(growthKey{entry: entry{call: at}})
	for _, buffer := range a.addBases(g, v, kind, typ) {
		a.w.markGrown(s, base{buffer, kind, typ}, a.f.rank[at])
	}
	return g
}

// growInPlace records that what some places hold is made larger, and stays there.
func (a *analysis) growInPlace(g *growth, homes []*location, b base, rank int, s *state) {
	if len(homes) == 0 {
		g.loss = g.loss.or(notShown)
	}
	for _, home := range homes {
		held := a.w.load(s, home)
		marked := false
		for _, buffer := range a.addBases(g, held, b.kind, b.typ) {
			// A map grows without moving. Of an object that is made lazily, the older copy is the nil
			// that was read before a call which makes it, or the nil in the place that home was copied from.
			// A pool and a Once are given no type here, and the function's own test has rank 0.
			madeByCallee := rank > 0 && b.typ != ""
			if b.kind.isSlice() || b.kind != filled && (madeByCallee || buffer.parent != home) {
				a.w.markGrown(s, base{buffer, b.kind, b.typ}, rank)
				marked = true
			}
		}
		if marked && !home.isUnknown() {
			a.w.store(s, home, held)
		}
	}
}

// whyNotKept returns why r cannot be memory that an earlier call has kept, or else Kept.
func (r ref) whyNotKept(kind baseKind) Reason {
	switch {
	case r.to.isNil():
		return FromNil
	case r.to.isUnknown():
		return NotShown
	case r.to.isLocal():
		if array, ok := r.to.root.origin.at.(*ssa.Alloc); ok && array.Comment != "makeslice" && array.Comment != "slicelit" && kind.isSlice() {
			return FromArray
		}
		return FromFresh
	case r.to.kind != target && kind.isSlice():
		return FromArray
	case r.to.kind != target:
		return NotShown
	case r.flaws&clipped != 0 || r.flaws&shortened != 0 && kind == byLength:
		return FromClipped
	}
	return Kept
}
