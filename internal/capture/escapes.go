package capture

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/gcout"
)

// An allocator is a call that may allocate a value that escaped.
type allocator struct {
	code   *facts.Func
	site   facts.Site
	role   sym.Role
	callee string
	// at is the outermost line, which is where messages stand.
	at lineKey
	// contested marks a call that may be for a value on its line that does not escape.
	contested bool
}

// isRaw recognises a call of mallocgc itself, which several variables can share.
func (a allocator) isRaw() bool { return strings.HasPrefix(a.callee, "runtime.mallocgc") }

// An escape is a message waiting for its allocator.
type escape struct {
	facts.Escape
	at lineKey
}

// isConstant recognises a lone literal, which is never allocated.
func (e *escape) isConstant() bool {
	_, notString := strconv.Unquote(e.What)
	_, notNumber := strconv.ParseFloat(e.What, 64)
	return notString == nil || notNumber == nil && strings.ContainsAny(e.What[:1], "-0123456789")
}

func (e *escape) fits(a allocator) bool {
	if isAppend := e.What == "append" || strings.HasPrefix(e.What, "append("); isAppend || a.role == sym.Grows {
		return isAppend && a.role == sym.Grows
	}
	return !e.isConstant() && (!e.Moved || a.isRaw() || a.callee == "runtime.newobject") && (!a.contested || a.builds(e.What))
}

// builds reports whether a is the kind of call that makes the value of an expression.
func (a allocator) builds(expr string) bool {
	switch name := strings.TrimPrefix(a.callee, "runtime."); {
	case a.role != sym.Builds || a.isRaw():
		return false
	case strings.HasPrefix(name, "make"):
		return strings.HasPrefix(expr, "make(") || strings.HasPrefix(name, "makemap") && strings.HasSuffix(expr, "}")
	case strings.HasPrefix(name, "concat"):
		return strings.Contains(expr, " + ") && !strings.HasPrefix(expr, "make(")
	default: // A conversion.
		return strings.HasSuffix(expr, ")") && !strings.HasPrefix(expr, "make(") && !strings.HasPrefix(expr, "new(")
	}
}

// escapes pairs what escape analysis said with the allocator calls that remain.
// Either alone misleads: a boxed constant escapes with no allocation, and a
// make of variable size allocates with no escape.
func (b *builder) escapes(h *holder, messages []*gcout.Message, explained map[gcout.Pos]bool) {
	pending, staying := b.escapeMessages(messages, explained)
	byLine := map[lineKey][]*escape{}
	// Variables come first: unlike expressions, they are nearly always allocated.
	for _, moved := range []bool{true, false} {
		for _, e := range pending {
			if e.Moved == moved {
				byLine[e.at] = append(byLine[e.at], e)
			}
		}
	}
	var leftover []allocator
	for _, a := range h.allocators {
		a.contested = slices.ContainsFunc(staying[a.at], a.builds)
		if i := slices.IndexFunc(byLine[a.at], func(e *escape) bool { return !e.Allocated && e.fits(a) }); i >= 0 {
			a.allocates(byLine[a.at][i])
		} else {
			leftover = append(leftover, a)
		}
	}
	// In a signature or expression of several lines, call and message can differ in line.
	for _, a := range leftover {
		here := slices.IndexFunc(byLine[a.at], func(e *escape) bool { return e.fits(a) })
		if e := nearest(pending, a, here >= 0 || a.role != sym.Boxes && staying[a.at] != nil); e != nil {
			a.allocates(e)
		} else if here < 0 && a.role == sym.Boxes {
			a.allocates(&escape{Escape: facts.Escape{What: "a value"}})
		} else if here >= 0 && len(a.site.Stack) > 0 {
			// Inlined code has one position, so alike values in it have one message
			// between them, and nothing says which of two calls is for which.
			a.allocates(new(*byLine[a.at][here]))
		}
	}
	for _, e := range pending {
		if !e.Allocated && (!e.Moved || !share(e, h.allocators)) {
			h.fn.Escapes = append(h.fn.Escapes, e.Escape)
		}
	}
	for code := range h.fn.Code() {
		slices.SortStableFunc(code.Escapes, func(a, b facts.Escape) int { return comparePos(a.Pos, b.Pos) })
	}
}

// escapeMessages returns the escapes, and by line the expressions that do not escape.
func (b *builder) escapeMessages(messages []*gcout.Message, explained map[gcout.Pos]bool) ([]*escape, map[lineKey][]string) {
	type value struct {
		pos  gcout.Pos
		what string
	}
	moved, staying := map[value]bool{}, map[lineKey][]string{}
	for _, m := range messages {
		switch m.Kind {
		case gcout.Moved:
			moved[value{m.Pos, m.Subject}] = true
		case gcout.DoesNotEscape:
			staying[b.lineKey(m.Pos)] = append(staying[b.lineKey(m.Pos)], m.Subject)
		}
	}
	var escapes []*escape
	seen := map[value]bool{}
	for _, m := range messages {
		// A header says more than the line that repeats it, and names its function.
		if m.Kind != gcout.EscapeHeader && (m.Kind != gcout.Escapes && m.Kind != gcout.Moved || explained[m.Pos]) {
			continue
		}
		// The compiler explains each way to the heap, and the first will do.
		if seen[value{m.Pos, m.Subject}] {
			continue
		}
		seen[value{m.Pos, m.Subject}] = true
		e := &escape{facts.Escape{What: m.Subject, Site: facts.Site{Pos: b.pos(m.Pos)}, Moved: moved[value{m.Pos, m.Subject}]}, b.lineKey(m.Pos)}
		if m.Detail != nil {
			e.Flow = b.flow(m.Detail)
		}
		escapes = append(escapes, e)
	}
	return escapes, staying
}

// nearest returns the closest escape that still lacks an allocator and fits a.
func nearest(pending []*escape, a allocator, onlyMoved bool) *escape {
	var best *escape
	distance := func(e *escape) int { return max(e.at.line-a.at.line, a.at.line-e.at.line) }
	for _, e := range pending {
		if !e.Allocated && e.fits(a) && (e.Moved || !onlyMoved) && (best == nil || distance(e) < distance(best)) {
			best = e
		}
	}
	return best
}

// share gives a variable the allocation of an earlier one. The compiler makes a
// single call for the small variables without pointers in one run of statements.
func share(e *escape, allocators []allocator) bool {
	var best *allocator
	for i, a := range allocators {
		servesVariable := func(other facts.Escape) bool { return other.Moved && other.Allocated && other.PC == a.site.PC }
		if a.isRaw() && a.at.line <= e.at.line && (best == nil || a.at.line > best.at.line) && slices.ContainsFunc(a.code.Escapes, servesVariable) {
			best = &allocators[i]
		}
	}
	if best != nil {
		e.Allocated, e.Shared, e.PC, e.Loop = true, true, best.site.PC, best.site.Loop
		best.code.Escapes = append(best.code.Escapes, e.Escape)
	}
	return best != nil
}

// allocates records e at a. The message has the better position, unless the
// value is written in a closure that was inlined.
func (a allocator) allocates(e *escape) {
	pos := e.Pos
	e.Allocated, e.Site = true, a.site
	if pos.Line > 0 && (len(a.site.Stack) == 0 || pos.SameLine(a.site.Pos)) {
		e.Pos = pos
	}
	a.code.Escapes = append(a.code.Escapes, e.Escape)
}
