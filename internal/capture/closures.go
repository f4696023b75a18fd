package capture

import (
	"path"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/gcout"
)

// A useIndex says how the package's closures are used.
type useIndex struct {
	users map[string][]string
	// inlined holds the symbols in inline trees, and the names in messages: a
	// call that left no instruction has only that.
	inlined map[string]bool
}

func indexUses(listings []*gcout.Listing, messages []gcout.Message) useIndex {
	uses := useIndex{map[string][]string{}, map[string]bool{}}
	for _, l := range listings {
		for _, ref := range l.Refs {
			uses.users[ref.Symbol] = append(uses.users[ref.Symbol], l.Symbol)
		}
		for _, op := range l.Ops {
			if sym.IsClosure(op.Callee) {
				uses.users[op.Callee] = append(uses.users[op.Callee], l.Symbol)
			}
		}
		for _, node := range l.Tree {
			uses.inlined[node.Func] = true
		}
	}
	for i := range messages {
		if name, ok := sym.InlinedCallee(messages[i].Text); ok && sym.IsClosure(name) {
			uses.inlined[name] = true
		}
	}
	return uses
}

func isCopy(symbol string) bool { return sym.TrimInlineHash(symbol) != symbol }

// madeFor reports whether symbol, which is named after h, is no copy or is one
// that h's own code uses.
func (uses useIndex) madeFor(h *holder, symbol string, depth int) bool {
	const deepestNesting = 20
	return !isCopy(symbol) || depth < deepestNesting && slices.ContainsFunc(uses.users[symbol], func(user string) bool {
		return user != symbol && h.holds(sym.LocalName(user)) && uses.madeFor(h, user, depth+1)
	})
}

// dead reports whether symbol is a closure that was compiled although every use
// of it was inlined. One that is merely unused by code may be used by data.
func (uses useIndex) dead(symbol string) bool {
	pkg, _ := sym.Split(symbol)
	name := sym.LocalName(symbol)
	return (uses.inlined[symbol] || uses.inlined[name] || uses.inlined[path.Base(pkg)+"."+name]) && len(uses.users[symbol]) == 0 && sym.IsClosure(symbol)
}
