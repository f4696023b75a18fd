package diff

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// calls are the calls of one callee in one function: those that were inlined, and those that remain.
type calls struct {
	symbol             string
	inlined, remaining []site
}

// compareInlining reports the callees that went from inlined to called, or back, and
// fills in e.nowInlined and e.nowCalled. Both counts must move, in opposite directions.
// If only one does, somebody just added or deleted a call. For one callee:
//
//	inlined  remaining  meaning
//	2 to 1   0 to 1     a call is no longer inlined
//	2 to 1   0 to 0     a call was deleted, or has become dynamic
//	2 to 2   0 to 1     a call was added, and is not inlined; that is no regression
func (c *comparison) compareInlining(e *edit) {
	oldCalls := callsByCallee(e.before, func(symbol string) funcKey { return c.newKey(e.old, symbol) })
	newCalls := callsByCallee(e.after, e.now.calleeKey)
	addElided(e.old, e.before, oldCalls, newCalls)
	addElided(e.now, e.after, newCalls, oldCalls)
	for callee, after := range newCalls {
		e.nowInlined[callee] = len(after.inlined) > len(oldCalls[callee].inlined)
	}
	newDynamic := addedSites(e.before.of(Dynamic), e.after.of(Dynamic))
	for _, callee := range slices.SortedFunc(maps.Keys(oldCalls), funcKey.compare) {
		before, after := oldCalls[callee], newCalls[callee]
		change := inliningChange{callee: callee, status: Regressed, before: len(before.remaining), after: len(after.remaining)}
		fewerInlined := len(after.inlined) < len(before.inlined)
		switch {
		case e.nowInlined[callee] && change.after < change.before:
			change.status = Improved
			change.sites = addedSites(before.inlined, after.inlined)
			change.message = "now inlines " + e.now.calleeName(after.symbol)
		case fewerInlined && change.after > change.before:
			change.sites = addedSites(before.remaining, after.remaining)
			change.message = "no longer inlines " + e.now.calleeName(after.symbol)
		case fewerInlined:
			// The call may have become dynamic, as when "t T" becomes "t Sized" in
			//
			//	func Size(t T) int { return t.Len() }
			//
			// A dynamic call names no callee, so it is recognised by its line.
			lost := addedSites(after.inlined, before.inlined)
			change.sites = filter(newDynamic, func(s site) bool { return slices.ContainsFunc(lost, s.isOnSameLine) })
			change.after += len(change.sites)
			change.message = "no longer inlines " + e.old.calleeName(before.symbol) + ", and calls through an interface or func value"
		}
		if len(change.sites) > 0 {
			e.nowCalled[callee] = change.status == Regressed
			c.reportInlining(e, change)
		}
	}
}

// callsByCallee groups the direct and the inlined calls of a body. keyOf must give the
// keys of the new side, so that a callee which was renamed is the same on both.
func callsByCallee(b *body, keyOf func(symbol string) funcKey) map[funcKey]calls {
	byCallee := map[funcKey]calls{}
	for _, s := range slices.Concat(b.inlined, b.of(Call)) {
		key := keyOf(s.callee)
		entry := byCallee[key]
		entry.symbol = s.callee
		if s.kind == Inline {
			entry.inlined = append(entry.inlined, s)
		} else {
			entry.remaining = append(entry.remaining, s)
		}
		byCallee[key] = entry
	}
	return byCallee
}

// addElided adds to own the inlined calls in f that left no instruction, such as that of
//
//	func Enabled() bool { return false }
//
// They have no symbol, so they count only for the callees that the other side has.
func addElided(f *function, b *body, own, other map[funcKey]calls) {
	for callee, theirs := range other {
		for _, s := range b.elided {
			if sym.NameInMessage(s.callee, callee.path != f.compiledIn) == callee.name {
				own[callee] = calls{theirs.symbol, append(own[callee].inlined, s), own[callee].remaining}
			}
		}
	}
}

// An inliningChange is the calls of one callee in one function that are inlined on one side only.
type inliningChange struct {
	callee funcKey
	status Status
	// before and after count the calls that are not inlined.
	before, after int
	// sites are the calls that changed, on the new side.
	sites []site
	// message follows the name of the function.
	message string
}

// reportInlining lists the calls under the callee if that itself stopped or began
// to be inlinable. Otherwise the cause is in the caller, which gets a change of its own.
func (c *comparison) reportInlining(e *edit, ic inliningChange) {
	note := "now inlined in " + e.now.title()
	if ic.status == Regressed {
		note = "a call remains in " + e.now.title()
		ic.sites = slices.DeleteFunc(ic.sites, e.isExempt)
		if len(ic.sites) == 0 {
			return
		}
		if e.now.verdict().Big {
			ic.message += fmt.Sprintf(": it is a big function, which inlines only callees that cost at most %d", program.BigCallerBudget)
		}
	}
	change := c.causes[cause{ic.callee, Inlinable}]
	if calleeExplains := change != nil && (change.Status == Improved) == (ic.status == Improved); !calleeExplains {
		change = c.add(e.pair, ic.status, Inline, ic.before, ic.after, "%s %s", e.now.title(), ic.message)
		change.Location = c.now.locate(ic.sites[0].pos)
		if len(ic.sites) == 1 {
			return
		}
	}
	for _, s := range ic.sites {
		c.addNote(change, s.pos, note)
	}
}

// calleeName is short, but does not give the number of a closure, which means nothing to a reader.
func (f *function) calleeName(symbol string) string {
	if sym.IsClosure(symbol) {
		return "a closure of " + sym.TrimClosure(f.short(symbol))
	}
	return f.short(symbol)
}
