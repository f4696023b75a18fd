package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// uses are the calls of one callee in a function.
type uses struct {
	symbol string
	// inlined and remaining are lines of the function itself.
	inlined, remaining []facts.Pos
}

// usesOf returns f's calls by callee, and the lines of its dynamic calls.
func usesOf(f function) (byCallee map[funcKey]uses, dynamic []facts.Pos) {
	byCallee = map[funcKey]uses{}
	for code := range f.Code() {
		for i, node := range code.Inlined {
			key := f.calleeKey(node.Func)
			u := byCallee[key]
			u.symbol, u.inlined = node.Func, append(u.inlined, f.callLine(code.Inlined, i))
			byCallee[key] = u
		}
		// A deferred call is repeated at each return, so its count says nothing.
		for _, call := range code.Calls {
			if call.Kind == facts.Dynamic {
				dynamic = append(dynamic, call.Pos)
			} else if call.Kind == facts.Direct && call.Callee != "" {
				key := f.calleeKey(call.Callee)
				u := byCallee[key]
				u.symbol, u.remaining = call.Callee, append(u.remaining, call.Pos)
				byCallee[key] = u
			}
		}
	}
	return byCallee, dynamic
}

// addElided adds to f's uses the inlined calls that left no instruction. They
// have no symbol, so they are matched to the calls that remain on the other side.
func addElided(f function, own, other map[funcKey]uses) {
	for key, theirs := range other {
		for _, e := range f.Elided {
			name := e.Func
			// A message leaves out the package that is being compiled, and gives another by its name.
			if key.path != f.compiledIn {
				_, name, _ = strings.Cut(name, ".")
			}
			if len(theirs.remaining) > 0 && sym.PlainName(name) == key.name {
				u := own[key]
				u.symbol, u.inlined = theirs.symbol, append(u.inlined, e.Pos)
				own[key] = u
			}
		}
	}
}

// callLine returns the line of f through which tree[i] came to be inlined. A
// parent comes before its children, and a file that says otherwise is not followed.
func (f function) callLine(tree []facts.Inline, i int) facts.Pos {
	for parent := tree[i].Parent; 0 <= parent && parent < i && !f.isOwn(tree[parent].Func); parent = tree[i].Parent {
		i = parent
	}
	return tree[i].Pos
}

// calls reports the callees that went from inlined to called, or back, and
// returns them. One call more or less is only an edit: both counts must move.
func (c *comparison) calls(old, now function) (flipped map[funcKey]bool) {
	flipped = map[funcKey]bool{}
	before, dynamicBefore := usesOf(old)
	after, dynamicAfter := usesOf(now)
	addElided(old, before, after)
	addElided(now, after, before)
	for _, key := range slices.SortedFunc(maps.Keys(before), func(a, b funcKey) int { return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.name, b.name)) }) {
		b, a := before[key], after[key]
		switch inlined, remaining := len(a.inlined)-len(b.inlined), len(a.remaining)-len(b.remaining); {
		case inlined < 0 && remaining > 0:
			lines := fresh(old, now, b.remaining, a.remaining)
			c.flip(now, Regressed, key, b, a, lines, fmt.Sprintf("%s no longer inlines %s", now.title(), now.calleeName(b.symbol)))
		case inlined > 0 && remaining < 0:
			lines := fresh(old, now, b.inlined, a.inlined)
			c.flip(now, Improved, key, b, a, lines, fmt.Sprintf("%s now inlines %s", now.title(), now.calleeName(a.symbol)))
		case inlined < 0 && len(dynamicAfter) > len(dynamicBefore):
			// A dynamic call names no callee, so it must stand where the inlined one stood.
			lines := onLinesOf(now, fresh(old, now, dynamicBefore, dynamicAfter), old, fresh(now, old, a.inlined, b.inlined))
			if len(lines) == 0 {
				continue
			}
			a.remaining = append(slices.Clone(a.remaining), lines...)
			c.flip(now, Regressed, key, b, a, lines, fmt.Sprintf("%s no longer inlines %s, and calls through an interface or func value", now.title(), now.calleeName(b.symbol)))
		default:
			continue
		}
		flipped[key] = true
	}
	if len(dynamicAfter) < len(dynamicBefore) {
		// What was devirtualised brings its callee's checks along, which are not new.
		resolved := fresh(now, old, dynamicAfter, dynamicBefore)
		for key, a := range after {
			if len(a.inlined) > len(before[key].inlined) && len(onLinesOf(now, a.inlined, old, resolved)) > 0 {
				flipped[key] = true
			}
		}
	}
	return flipped
}

// flip records a call that changed: under the callee, if that is the cause.
func (c *comparison) flip(f function, status Status, callee funcKey, before, after uses, lines []facts.Pos, message string) {
	note := "now inlined in " + f.title()
	if status == Regressed {
		note = "a call remains in " + f.title()
	}
	change := c.flips[callee]
	if change == nil || change.Status != status {
		if status == Regressed && f.Big {
			message += fmt.Sprintf(": it is a big function, which inlines only callees that cost at most %d", program.BigCallerBudget)
		}
		change = c.add(f, status, Inline, len(before.remaining), len(after.remaining), "%s", message)
		if len(lines) == 1 {
			change.Location = f.locate(lines[0])
			return
		}
	}
	for _, pos := range lines {
		change.Related = append(change.Related, Note{f.locate(pos), note})
	}
}

func (f function) calleeName(symbol string) string {
	if name := f.short(symbol); sym.TrimClosure(name) != name {
		return "a closure of " + sym.TrimClosure(name)
	}
	return f.short(symbol)
}

// fresh returns the lines of now that no line of old accounts for.
func fresh(old, now function, before, after []facts.Pos) []facts.Pos {
	lines := unmatched(before, after, old.anchor, now.anchor)
	slices.SortStableFunc(lines, func(a, b facts.Pos) int { return a.Line - b.Line })
	return lines
}

// unmatched returns the items of after that are left once each of before has taken one with its key.
func unmatched[T any](before, after []T, beforeKey, afterKey func(T) string) (left []T) {
	spare := map[string]int{}
	for _, item := range before {
		spare[beforeKey(item)]++
	}
	for _, item := range after {
		if key := afterKey(item); spare[key] > 0 {
			spare[key]--
		} else {
			left = append(left, item)
		}
	}
	return left
}

// onLinesOf returns those lines of f that are among otherLines in other.
func onLinesOf(f function, lines []facts.Pos, other function, otherLines []facts.Pos) []facts.Pos {
	return slices.DeleteFunc(slices.Clone(lines), func(pos facts.Pos) bool {
		return !slices.ContainsFunc(otherLines, func(o facts.Pos) bool { return other.anchor(o) == f.anchor(pos) })
	})
}

// unknownCalls doubts a runtime function that the compiler has begun to call:
// it may be an allocator or a failed bounds check under a new name.
func (c *comparison) unknownCalls(old, now function) {
	if old.snapshot.Packages[0].Go == now.snapshot.Packages[0].Go || now.key.path == "runtime" {
		return
	}
	before, after := unknownCallees(old), unknownCallees(now)
	for _, callee := range slices.Sorted(maps.Keys(after)) {
		if _, known := before[callee]; !known {
			c.add(now, Unproven, Gap, 0, 0, "cannot compare %s: it now calls %s, which gcgate does not know: upgrade gcgate", now.title(), callee).Location = now.locate(after[callee])
		}
	}
}

func unknownCallees(f function) map[string]facts.Pos {
	callees := map[string]facts.Pos{}
	for code := range f.Code() {
		for _, call := range code.Calls {
			fromRuntime := slices.ContainsFunc(call.Stack, func(frame facts.Frame) bool { return strings.HasPrefix(frame.Func, "runtime.") })
			if sym.RoleOf(call.Callee) == sym.UnknownRuntime && !sym.IsWritten(call.Callee) && !fromRuntime {
				callees[call.Callee] = call.Pos
			}
		}
	}
	return callees
}
