package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// uses are the calls of one callee in a function.
type uses struct {
	symbol             string
	inlined, remaining []site
}

func usesOf(b *body, keyOf func(symbol string) funcKey) map[funcKey]uses {
	byCallee := map[funcKey]uses{}
	for _, s := range slices.Concat(b.inlined, b.of(Kind(program.Call))) {
		u := byCallee[keyOf(s.callee)]
		if u.symbol = s.callee; s.kind == Inline {
			u.inlined = append(u.inlined, s)
		} else {
			u.remaining = append(u.remaining, s)
		}
		byCallee[keyOf(s.callee)] = u
	}
	return byCallee
}

// addElided adds to f's uses the inlined calls that left no instruction. They
// have no symbol, so they are matched to the calls on the other side.
func addElided(f *function, b *body, own, other map[funcKey]uses) {
	for key, theirs := range other {
		for _, s := range b.elided {
			name := s.callee
			// A message leaves out the package that is being compiled, and gives another by its name.
			if key.path != f.compiledIn {
				_, name, _ = strings.Cut(name, ".")
			}
			if sym.PlainName(name) == key.name {
				u := own[key]
				u.symbol, u.inlined = theirs.symbol, append(u.inlined, s)
				own[key] = u
			}
		}
	}
}

// calls reports the callees that went from inlined to called, or back. One call
// more or less is only an edit: both counts must move.
func (c *comparison) calls(e *edit) {
	before, after := usesOf(e.before, func(symbol string) funcKey { return c.newKey(e.old, symbol) }), usesOf(e.after, e.now.calleeKey)
	addElided(e.old, e.before, before, after)
	addElided(e.now, e.after, after, before)
	e.cameIn, e.wentOut = map[funcKey]bool{}, map[funcKey]bool{}
	for key, a := range after {
		e.cameIn[key] = len(a.inlined) > len(before[key].inlined)
	}
	dynamic := fresh(e.before.of(Kind(program.Dynamic)), e.after.of(Kind(program.Dynamic)))
	for _, key := range slices.SortedFunc(maps.Keys(before), funcKey.compare) {
		b, a, name := before[key], after[key], e.now.title()
		switch inlined, remaining := len(a.inlined)-len(b.inlined), len(a.remaining)-len(b.remaining); {
		case inlined < 0 && remaining > 0:
			e.wentOut[key] = true
			c.flip(e, Regressed, key, b, a, fresh(b.remaining, a.remaining), name+" no longer inlines "+e.now.calleeName(a.symbol))
		case inlined > 0 && remaining < 0:
			c.flip(e, Improved, key, b, a, fresh(b.inlined, a.inlined), name+" now inlines "+e.now.calleeName(a.symbol))
		case inlined < 0:
			// A dynamic call names no callee, so it must stand where the inlined one stood.
			lost := fresh(a.inlined, b.inlined)
			sites := slices.DeleteFunc(slices.Clone(dynamic), func(s site) bool { return !slices.ContainsFunc(lost, s.isOnLineOf) })
			if len(sites) > 0 {
				e.wentOut[key], a.remaining = true, slices.Concat(a.remaining, sites)
				c.flip(e, Regressed, key, b, a, sites, name+" no longer inlines "+e.old.calleeName(b.symbol)+", and calls through an interface or func value")
			}
		}
	}
}

// isOnLineOf reports whether s has the line that other has on the other side.
func (s site) isOnLineOf(other site) bool {
	return compare.Shape(s.Text) == compare.Shape(other.Text) && (s.Text != "" || s.After == other.After)
}

// fresh returns the sites of after that those of before do not account for, however often they run.
func fresh(before, after []site) (found []site) {
	level := func(sites []site) (list []compare.Site) {
		for _, s := range sites {
			list = append(list, compare.Site{Text: s.Text, After: s.After, Count: 1})
		}
		return list
	}
	for _, w := range compare.Sites(level(before), level(after), false).Worse {
		found = append(found, after[w.Index])
	}
	return inSourceOrder(found)
}

// flip records calls that changed: under the callee, if that is the cause.
func (c *comparison) flip(e *edit, status Status, callee funcKey, before, after uses, sites []site, message string) {
	note := "now inlined in " + e.now.title()
	if status == Regressed {
		if sites, note = slices.DeleteFunc(sites, e.isSpared), "a call remains in "+e.now.title(); len(sites) == 0 {
			return
		}
	}
	change := c.causes[causeKey{callee, Inlinable}]
	if change == nil || (change.Status == Improved) != (status == Improved) {
		if status == Regressed && e.now.verdict().Big {
			message += fmt.Sprintf(": it is a big function, which inlines only callees that cost at most %d", program.BigCallerBudget)
		}
		change = c.add(e.pair, status, Inline, len(before.remaining), len(after.remaining), "%s", message)
		if change.Location = sites[0].at; len(sites) == 1 {
			return
		}
	}
	for _, s := range sites {
		change.Related = append(change.Related, Note{s.at, note})
	}
}

func (f *function) calleeName(symbol string) string {
	if name := f.short(symbol); sym.TrimClosure(name) != name {
		return "a closure of " + sym.TrimClosure(name)
	}
	return f.short(symbol)
}

// unknownCalls doubts a runtime function that the compiler has begun to call: it may be
// an allocator or a failed bounds check. On a line that allocated, it is taken for the former.
func (c *comparison) unknownCalls(e *edit) {
	if c.old.Go == c.now.Go || e.now.key.path == "runtime" {
		return
	}
	seen := map[string]bool{}
	for _, s := range e.before.sites {
		seen[s.callee] = true
	}
	for _, s := range slices.SortedStableFunc(slices.Values(e.after.sites), func(a, b site) int { return cmp.Compare(a.callee, b.callee) }) {
		fromRuntime := slices.ContainsFunc(s.through, func(symbol string) bool { return strings.HasPrefix(symbol, "runtime.") })
		if !seen[s.callee] && sym.RoleOf(s.callee) == sym.UnknownRuntime && !sym.IsWritten(s.callee) && !fromRuntime &&
			!slices.ContainsFunc(e.before.of(Alloc), s.isOnLineOf) {
			seen[s.callee] = true
			c.add(e.pair, Unproven, Gap, 0, 0, "cannot compare %s: it now calls %s, which gcgate does not know: upgrade gcgate", e.now.title(), s.callee).Location = s.at
		}
	}
}
