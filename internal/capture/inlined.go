package capture

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/gcout"
)

// creditParams marks the allocations of an inlined function's parameters and
// results. Their messages have the position of the call, where no variable of
// the caller's can stand.
func (b *builder) creditParams(h *holder, messages []*gcout.Message) {
	for code := range h.fn.Code() {
		for i := range code.Escapes {
			e := &code.Escapes[i]
			callee := ""
			switch {
			case !e.Allocated:
			case len(e.Stack) > 0:
				// In inlined code, the variable may have been paired with another value's allocator.
				if slices.ContainsFunc(code.Escapes, func(v facts.Escape) bool { return v.Moved && v.SameLine(e.Pos) }) {
					callee = callbackAt(code, e.Stack[len(e.Stack)-1])
				}
			case e.Moved && e.Column > 0:
				if callee = b.inlinedAt(code, e.Pos, messages); sym.IsClosure(callee) {
					callee = ""
				}
			}
			if callee == "" {
				continue
			}
			e.ParamOf = callee
			if c := slices.IndexFunc(code.Calls, func(c facts.Call) bool { return c.PC == e.PC }); c >= 0 && !e.Shared {
				code.Calls[c].ParamOf = callee
			}
		}
	}
}

// callbackAt returns a closure that was inlined on the line of a frame, or "". The
// variable there may be the frame's own, but an allow must not hide a caller's.
func callbackAt(code *facts.Func, at facts.Frame) string {
	for _, n := range code.Inlined {
		if n.Parent >= 0 && code.Inlined[n.Parent].Func == at.Func && n.SameLine(at.Pos) && sym.IsClosure(n.Func) && !at.Own {
			return n.Func
		}
	}
	return ""
}

// inlinedAt returns the function whose call at pos was inlined, or "". One that
// left no instruction is known only from a message, by its package's name.
func (b *builder) inlinedAt(code *facts.Func, pos facts.Pos, messages []*gcout.Message) string {
	if i := slices.IndexFunc(code.Inlined, func(n facts.Inline) bool { return n.Parent < 0 && n.Pos == pos }); i >= 0 {
		return code.Inlined[i].Func
	}
	for _, m := range messages {
		name, ok := sym.InlinedCallee(m.Text)
		if !ok || b.pos(m.Pos) != pos {
			continue
		}
		if slices.ContainsFunc(b.pkg.Decls, func(d *facts.Decl) bool { return d.Name == sym.StripTypeArgs(name) }) {
			return b.pkg.LinkPath + "." + name
		}
		return name
	}
	return ""
}

// elided records the inlined calls of the functions that are in no inline tree.
func (b *builder) elided(h *holder, messages []*gcout.Message) {
	inTree := map[string]bool{}
	for code := range h.fn.Code() {
		for _, node := range code.Inlined {
			_, name := sym.Split(node.Func)
			inTree[name] = true
		}
	}
	for _, m := range messages {
		name, ok := sym.InlinedCallee(m.Text)
		if !ok {
			continue
		}
		e := facts.Elided{Func: sym.StripTypeArgs(name), Pos: b.pos(m.Pos)}
		_, unqualified, _ := strings.Cut(e.Func, ".")
		// At the function's own position it is the wrapper of an instance that inlines it.
		if !inTree[e.Func] && !inTree[unqualified] && !sym.IsClosure(e.Func) && e.Pos != h.fn.Pos {
			h.fn.Elided = append(h.fn.Elided, e)
		}
	}
	slices.SortFunc(h.fn.Elided, func(a, b facts.Elided) int { return cmp.Or(comparePos(a.Pos, b.Pos), cmp.Compare(a.Func, b.Func)) })
	h.fn.Elided = slices.Compact(h.fn.Elided)
}
