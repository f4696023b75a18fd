package checks

import (
	"slices"

	"github.com/gcgate/gcgate/internal/calltree"
	"github.com/gcgate/gcgate/internal/decl"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// This file has what noalloc, nogarbage and max_allocs know about allocation.
//
// All three look for calls of an allocator. They differ in which runs of a function are in
// question. For noalloc and max_allocs it is every run. For nogarbage it is a run that finds
// its buffers and pools warm and returns no error, so this is exempt:
//
//	e.buf = append(e.buf[:0], data...)
//
// Package flow decides whether memory is kept like that. If it is not, flow gives a reason,
// which travels on the edge so that the message can name it.

// allocation is any allocation, and garbage is one that a warm call makes although it succeeds.
var (
	allocation = allocationIn(flow.Every)
	garbage    = allocationIn(flow.Successful)
)

// allocationIn returns the effect of allocating, in the runs that a mode puts in question.
func allocationIn(mode flow.Mode) *Effect {
	return &Effect{
		Seeks:    func(symbol string) bool { return sym.RoleOf(symbol).Allocating() },
		Describe: describeGarbage,
		Refine: func(q *calltree.Query, set *rules.Set, check string, trust rules.Callees) {
			x := &allocationExemptions{rules: set, check: check, trust: trust, warm: mode&flow.Warm != 0}
			q.Mode, q.Ignores, q.Exemptions, q.Allows = mode, sym.NeverAllocates, x, x.allows
		},
		Advise: func(pass *Pass, first, last *calltree.Edge) Diagnostic {
			return adviseOnAllocation(pass, first, last, mode)
		},
	}
}

// allocationExemptions implements calltree.Exemptions for one check under one trust list.
type allocationExemptions struct {
	rules *rules.Set
	check string
	trust rules.Callees
	// warm says that only the runs that find their buffers and pools filled are in question.
	warm bool
}

// A loss is why the memory that an edge allocates is not kept. It is the edge's Reason.
type loss struct{ flow.Loss }

var lossTexts = [...]string{
	flow.NotShown:    "gcgate cannot tell whether it is kept",
	flow.FromNil:     "it starts from nil or a zero value on each call",
	flow.FromFresh:   "it starts from one that is new on each call",
	flow.FromArray:   "it starts from an array, which cannot keep what it grows into",
	flow.FromClipped: "it starts from a slice that has lost capacity",
	flow.Dropped:     "the grown buffer does not go back to where it came from",
	flow.Replaced:    "what keeps it is reset, clipped or replaced",
	flow.NotPutBack:  "the object is not put back in its pool",
	flow.NotCleared:  "the map is not cleared on each call",
}

func (l loss) String() string { return lossTexts[l.Reason] }

// rulingFor turns what flow says of some memory into a ruling. A plain allocation has no Reason.
func rulingFor(l flow.Loss) calltree.Ruling {
	if l.Reason == flow.Kept || l.Reason == flow.NotGrowth {
		return calltree.Ruling{Exempt: l.Reason == flow.Kept}
	}
	return calltree.Ruling{Undecided: l.Reason == flow.NotShown, Reason: loss{l}}
}

// Call rules on the functions of the standard library that flow knows by name: those that
// cannot allocate where they are called, and those that stop once they are warm, such as
// sync.Pool's Get.
func (x *allocationExemptions) Call(f *program.InlineFrame) (calltree.Ruling, bool) {
	if f.Call.NeverAllocates(f.Callee) {
		return calltree.Ruling{Exempt: true}, true
	}
	isTrusted := func(name decl.Name) bool { return name.Package != "" && x.trust.Match(program.SymbolOf(name)) }
	if x.warm && flow.WarmsUp(f.Callee) && !slices.ContainsFunc(f.Callee.Names, isTrusted) {
		return rulingFor(f.Context.LossAt(f.Call)), true
	}
	return calltree.Ruling{}, false
}

// Sought rules on a call of an allocator.
func (x *allocationExemptions) Sought(site *program.Site, f *program.InlineFrame) calltree.Ruling {
	switch {
	case f.FitsStackBuffer(site) || !f.MayAllocate():
		return calltree.Ruling{Exempt: true}
	case sym.GrowsSlice(site.Callee) && !x.warm:
		// Even in a first run, an append that is known to fit does not allocate.
		return calltree.Ruling{Exempt: f.LossOf(flow.Append).Reason == flow.Kept}
	case !x.warm:
		return calltree.Ruling{}
	case f.Unreadable() != nil:
		// It may be on an error path, or be kept.
		return calltree.Ruling{Undecided: true}
	case sym.GrowsSlice(site.Callee):
		return rulingFor(f.LossOf(flow.Append))
	case sym.Kind(site.Callee) == sym.KindMakeSlice:
		return rulingFor(f.LossOf(flow.MakeSlice))
	case site.Callee == "runtime.mapassign":
		// Its variants, such as mapassign_fast64, are only for small keys and elements.
		return rulingFor(f.LossOf(flow.AnyMapStore))
	case sym.Kind(site.Callee) == sym.KindMapAssign:
		return rulingFor(f.LossOf(flow.MapStore))
	case sym.MovesSlice(site.Callee):
		return rulingFor(f.LossOfMove())
	}
	return calltree.Ruling{}
}

// Interface rules on a method that has a contract. See contract.go.
func (x *allocationExemptions) Interface(site *program.Site, f *program.InlineFrame, method flow.Value) (calltree.Ruling, bool) {
	for _, name := range method.Names {
		contracts := x.rules.Of(site.Code.Package.Lookup(name.Package)).Contracts[name.Local]
		if promises(contracts, noalloc) {
			return calltree.Ruling{Exempt: true}, true
		}
		if !promises(contracts, nogarbage) || !x.warm || f.Call == nil {
			continue
		}
		// nogarbage is a promise to a caller that keeps its buffers, and passes errors on.
		l := f.Context.LossAt(f.Call)
		if l.Reason == flow.Kept && f.Call.MayHideFailure() {
			return calltree.Ruling{Undecided: true, Symbol: program.SymbolOf(name)}, true
		}
		return rulingFor(l), true
	}
	return calltree.Ruling{}, false
}

// Prune keeps the append, and not the later move of its result to the heap, where both are there.
func (x *allocationExemptions) Prune(edges []*calltree.Edge) []*calltree.Edge {
	if x.warm && slices.ContainsFunc(edges, func(e *calltree.Edge) bool { return sym.GrowsSlice(e.Site.Callee) }) {
		return slices.DeleteFunc(edges, func(e *calltree.Edge) bool { return sym.MovesSlice(e.Site.Callee) })
	}
	return edges
}

// allows reports whether an allow excuses a site. What is allowed to allocate is allowed to make garbage.
func (x *allocationExemptions) allows(site *program.Site) bool {
	return x.check == nogarbage && x.allowsAs(noalloc, site) || x.allowsAs(x.check, site)
}

// allowsAs is allows for the allows of one check.
func (x *allocationExemptions) allowsAs(check string, site *program.Site) bool {
	ownerKnown := attributeAllocation(x.rules, site, check, x.trust.Globs)
	if ownerKnown && x.rules.AllowsSite(check, site) {
		return true
	}
	if !sym.MovesSlice(site.Callee) {
		return false
	}
	// The compiler may append in a buffer on the stack, and move the result to the heap on
	// some later line. That move is excused if every append in the function is.
	hasAppend := false
	for _, other := range site.Code.Sites() {
		if !sym.GrowsSlice(other.Callee) {
			continue
		}
		trusted := x.trust.Match(other.Callee) || slices.ContainsFunc(other.Callees(), func(f program.Frame) bool { return x.trust.Match(f.Symbol) })
		if !trusted && !x.rules.AllowsSite(check, other) {
			return false
		}
		hasAppend = true
	}
	return hasAppend
}

// attributeAllocation asks for the compiler's messages where an allow or a trust depends on
// whose allocation a site is, and machine code does not show that. There are two such cases:
//
//	a := 1 //gcgate:allow noalloc     one call can allocate both a and b
//	b := 2
//
//	p := ptr.To(x)                    the parameter of the inlined To is allocated on this line
//
// It reports false while an allow on the site might also hide a variable that it does not cover.
func attributeAllocation(set *rules.Set, site *program.Site, check string, trust []policy.Glob) (ownerKnown bool) {
	if site.Role != sym.Boxes {
		return true
	}
	pkg := site.Code.Package
	hasAllow := func(frame program.Frame, applies func(*rules.Allow) bool) bool {
		return frame.MayHaveDirectives() &&
			slices.ContainsFunc(set.FuncOf(frame.Decl()).Allows, func(a *rules.Allow) bool { return a.Check == check && applies(a) })
	}
	mayBeShared := site.MayBeShared() && hasAllow(site.Stack[0], func(a *rules.Allow) bool { return a.Span.Contains(site.Pos) })
	mayBeExcusedParam := slices.ContainsFunc(site.MayBeParamOf(), func(callee *program.Code) bool {
		return rules.Callees{Globs: trust, From: pkg.LinkPath}.Match(callee.Symbol) || hasAllow(callee.StackAt(0)[0], func(*rules.Allow) bool { return true })
	})
	if mayBeShared || mayBeExcusedParam {
		pkg.Want(output.Messages)
	}
	return !mayBeShared || pkg.Has(output.Messages)
}

// attributeForImporters fetches now what attributeAllocation will want of pkg when an importer
// follows calls into it. By then the compile of pkg is over, and cannot be asked.
func (r *Runner) attributeForImporters(pkg *program.Package) {
	if !r.prog.FollowsCalls || !pkg.Main {
		return
	}
	var trust []policy.Glob
	for _, rule := range r.rules.Rules {
		trust = append(trust, rule.Trust...)
	}
	for _, code := range pkg.Users(func(symbol string) bool { return sym.RoleOf(symbol) == sym.Boxes }) {
		for _, site := range code.Sites() {
			for _, c := range registry {
				if c.FollowsCalls {
					attributeAllocation(r.rules, site, c.Name, trust)
				}
			}
		}
	}
}

// A Garbage is an allocation that a warm call can make and still return no error.
type Garbage struct {
	// Site is the allocator's call, or the call that leads to it, in the function itself.
	Site *program.Site
	// Chain is the sites from there down to the allocator, in the user's code or not.
	Chain []*program.Site
	// Pos is the last line of the chain that is in the main module.
	Pos source.Pos
	// Message says what is allocated.
	Message string
}

// A GarbageFinder finds in any function what nogarbage would, with no assertion and no
// trust. Its answers share one graph.
type GarbageFinder struct{ search *calltree.Search }

// NewGarbageFinder returns a finder that respects the allows in set.
func NewGarbageFinder(set *rules.Set) GarbageFinder {
	return GarbageFinder{newGraph(set, nogarbage, garbage, rules.Callees{}, false).NewSearch()}
}

// In returns the garbage that fn is seen to make, at most one for each of its sites.
// A call that cannot be followed is none.
func (g GarbageFinder) In(fn *program.Func) (found []Garbage) {
	seen := map[*program.Site]bool{}
	for _, first := range g.search.BadIn(fn.Codes(), true) {
		if g.search.Status(first) != finding.Violated || seen[first.Site] {
			continue
		}
		seen[first.Site] = true
		one := Garbage{Site: first.Site, Pos: first.Site.Pos, Message: describeGarbage(g.search.End(first), fn.Home.LinkPath)}
		for e := first; e != nil && len(one.Chain) < mostNotes; e = g.search.Next(e) {
			one.Chain = append(one.Chain, e.Site)
			for _, frame := range e.Site.Stack {
				if frame.File != "" && frame.Home().Main {
					one.Pos = frame.Pos
				}
			}
		}
		found = append(found, one)
	}
	return found
}
