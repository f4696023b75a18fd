package checks

import (
	"cmp"
	"slices"

	"github.com/gcgate/gcgate/internal/calltree"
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

// rulingFor turns what flow says of some memory into a ruling. A plain allocation has no Reason.
func rulingFor(loss flow.Loss) calltree.Ruling {
	if loss <= flow.NotGrowth {
		return calltree.Ruling{Exempt: loss == flow.Kept}
	}
	return calltree.Ruling{Undecided: loss == flow.FromUnknown, Reason: calltree.Reason(loss)}
}

// lossOf undoes rulingFor, for an edge that is not exempt.
func lossOf(e *calltree.Edge) flow.Loss { return max(flow.Loss(e.Reason), flow.NotGrowth) }

// Call rules on the functions of the standard library that flow knows by name: those that
// cannot allocate where they are called, and those that stop once they are warm, such as
// sync.Pool's Get.
func (x *allocationExemptions) Call(f *program.InlineFrame) (calltree.Ruling, bool) {
	if flow.NeverAllocates(f.Context.Name, f.Callee) {
		return calltree.Ruling{Exempt: true}, true
	}
	isTrusted := func(name flow.Name) bool { return name.Package != "" && x.trust.Match(program.SymbolOf(name)) }
	if x.warm && flow.WarmsUp(f.Callee) && !slices.ContainsFunc(f.Callee.Names, isTrusted) {
		return rulingFor(f.Context.LossAt(f.Call)), true
	}
	return calltree.Ruling{}, false
}

// Sought rules on a call of an allocator.
func (x *allocationExemptions) Sought(site *program.Site, f *program.InlineFrame) calltree.Ruling {
	switch {
	case f.FitsStackBuffer(site):
		return calltree.Ruling{Exempt: true}
	case sym.GrowsSlice(site.Callee) && !x.warm:
		// Even in a first run, an append that is known to fit does not allocate.
		return calltree.Ruling{Exempt: f.LossOf("append") == flow.Kept}
	case !x.warm:
		return calltree.Ruling{}
	case sym.GrowsSlice(site.Callee):
		return rulingFor(f.LossOf("append"))
	case sym.Kind(site.Callee) == sym.KindMakeSlice:
		return rulingFor(f.LossOf("make"))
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
		loss := f.Context.LossAt(f.Call)
		if loss == flow.Kept && f.Call.MayHideFailure() {
			return calltree.Ruling{Undecided: true, Symbol: program.SymbolOf(name)}, true
		}
		return rulingFor(loss), true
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

// describeGarbage says what an edge allocates, and why that memory is not kept.
func describeGarbage(e *calltree.Edge, from string) string {
	loss, call := lossOf(e), e.Frame
	switch {
	case loss == flow.FromUnknown:
		return "grows a buffer, and " + loss.String()
	case e.Unknown != 0:
		return "does not pass on the error of " + sym.ShortName(e.Symbol, e.Site.Code.Package.LinkPath) + ", which may allocate when it fails"
	case call.Call != nil:
		// The edge is from a ruling on a call, and not on an allocator.
		return "allocates in " + sym.ShortName(program.SymbolOf(call.Callee.Names[0]), from) + ": " + loss.String()
	case loss > flow.NotGrowth:
		return "grows a buffer, but " + loss.String()
	}
	return describeAllocator(e.Site.Callee)
}

// allocatedBy says what each kind of allocator is called for.
var allocatedBy = map[string]string{
	sym.KindConvert:   "a value to put in an interface",
	sym.KindConcat:    "a concatenation",
	sym.KindMakeSlice: "a slice",
	sym.KindMakeChan:  "a channel",
	sym.KindMakeMap:   "room in a map",
	sym.KindMapAssign: "room in a map",
	sym.KindGrowSlice: "room for append",
}

func describeAllocator(symbol string) string {
	what := "a value"
	switch known := allocatedBy[sym.Kind(symbol)]; {
	case known != "":
		what = known
	case sym.AllocatesDefer(symbol):
		what = "the record of a defer in a loop"
	case symbol == sym.NewProc:
		what = "a goroutine"
	case sym.ConvertsString(symbol):
		what = "a conversion to or from a string"
	}
	return "allocates " + what + " (" + sym.ShortName(symbol, "") + ")"
}

// adviseOnAllocation implements Effect.Advise.
func adviseOnAllocation(pass *Pass, first, last *calltree.Edge, mode flow.Mode) (advice Diagnostic) {
	switch loss := lossOf(last); {
	case loss == flow.FromUnknown:
		advice.Hint = "reach the buffer through a parameter, a field or a package's variable, or accept it with //gcgate:allow " + pass.Check.Name + " REASON"
	case loss == flow.NotPutBack:
		advice.Hint = "put the object back on every path that returns no error, as with defer"
	case loss > flow.NotGrowth:
		advice.Hint = "keep the buffer in a field, and store what append returns there: e.buf = append(e.buf[:0], ...); or take it from the caller and return it"
	case last.Site.Role == sym.Grows && mode == flow.Every:
		advice.Hint = "if the buffer is kept between calls, require nogarbage in place of noalloc"
	}
	// For a plain allocation in the main module, the compiler's messages say what escapes, and how.
	if site := first.Site; first == last && last.Reason == 0 && site.MayEscape() && site.Code.Package.Main {
		escape := pass.whyEscapes(site)
		escape.Hint = cmp.Or(escape.Hint, advice.Hint)
		escape.Optional = append(escape.Optional, Evidence{site.Code.Package, output.Messages})
		return escape
	}
	return advice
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
