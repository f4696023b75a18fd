package capture

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gcout"
)

// creditParams adds the callee to the stack of each allocation of an inlined
// function's parameter or result. The compiler gives those instructions to the
// caller, and their messages the position of the call, where no variable of the
// caller's can stand.
func (b *builder) creditParams(h *holder, messages []*gcout.Message) {
	for code := range h.fn.Code() {
		for i := range code.Escapes {
			e := &code.Escapes[i]
			if !e.Moved || !e.Allocated || len(e.Stack) > 0 || e.Column == 0 {
				continue
			}
			callee := b.inlinedAt(code, e.Pos, messages)
			if callee == "" || isClosure(callee) {
				continue
			}
			e.Stack = []facts.Frame{{Func: code.Symbol, Pos: e.Pos, Own: true}, {Func: callee}}
			if c := slices.IndexFunc(code.Calls, func(c facts.Call) bool { return c.PC == e.PC }); c >= 0 && !e.Shared {
				code.Calls[c].Site = e.Site
			}
		}
	}
}

// inlinedAt returns the function whose call at pos was inlined, or "". One that
// left no instruction is known only from a message, by its package's name.
func (b *builder) inlinedAt(code *facts.Func, pos facts.Pos, messages []*gcout.Message) string {
	if i := slices.IndexFunc(code.Inlined, func(n facts.Inline) bool { return n.Parent < 0 && n.Pos == pos }); i >= 0 {
		return code.Inlined[i].Func
	}
	for _, m := range messages {
		name, ok := strings.CutPrefix(m.Text, "inlining call to ")
		if !ok || b.pos(m.Pos) != pos {
			continue
		}
		if slices.ContainsFunc(b.pkg.Decls, func(d *facts.Decl) bool { return d.Name == facts.StripTypeArgs(name) }) {
			return b.pkg.LinkPath + "." + name
		}
		return name
	}
	return ""
}
