package output

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/asm"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// Evidence is what one compile showed of a package.
type Evidence struct {
	// Has includes Verdicts if it includes Messages.
	Has      Need
	Messages []Message
	// Code is nil without Listing. Where the object file could be read, its files
	// are named as the object names them, which -trimpath changes.
	Code code.Set
	// Gaps are what is amiss in the package as a whole.
	Gaps []string
}

// Complete adds what the listing lacks from the archive of the same compile,
// and checks the one against the other. It uses up r. The archive may be nil.
func (r *Raw) Complete(a *object.Archive) *Evidence {
	e := &Evidence{Has: r.need, Messages: r.Messages}
	if r.need&Listing == 0 {
		return e
	}
	listings := slices.DeleteFunc(r.listings, func(l *listing) bool { return l.Size == 0 && l.Unknown == "" })
	r.listings = nil
	c := completer{goarch: r.goarch, listed: map[string][]string{}, abiWrappers: map[string]bool{}}
	for _, l := range listings {
		if l.abiWrapper {
			c.abiWrappers[l.Symbol] = true
		}
		name := sym.TrimInlineHash(l.Symbol)
		if !slices.Contains(c.listed[name], l.Symbol) {
			c.listed[name] = append(c.listed[name], l.Symbol)
		}
	}
	if a != nil {
		e.Gaps = c.readObject(a)
	}
	for _, l := range listings {
		c.complete(l)
	}
	e.Code = newSet(listings)
	return e
}

type completer struct {
	goarch string
	// listed holds the symbols that have a listing, under their names in the object.
	listed      map[string][]string
	abiWrappers map[string]bool
	// symbols is nil where the object file could not be read.
	symbols map[symbolKey][]object.Symbol
}

// A symbolKey is shared only by copies of a closure.
type symbolKey struct {
	name       string
	size       int
	abiWrapper bool
}

// readObject indexes the object file, and checks that the listing left nothing out.
func (c *completer) readObject(a *object.Archive) (gaps []string) {
	symbols, ok := a.Symbols()
	if !ok {
		return nil
	}
	const examples = 3
	c.symbols = make(map[symbolKey][]object.Symbol, len(symbols))
	for _, s := range symbols {
		key := symbolKey{s.Name(), s.Size(), s.ABIWrapper()}
		c.symbols[key] = append(c.symbols[key], s)
		if c.listed[key.name] == nil && len(gaps) < examples {
			gaps = append(gaps, "no listing of "+key.name)
		}
	}
	return gaps
}

func (c *completer) complete(l *listing) {
	for _, s := range c.symbols[symbolKey{sym.TrimInlineHash(l.Symbol), l.Size, l.abiWrapper}] {
		tree := s.Tree()
		if len(tree) != len(l.Tree) {
			continue
		}
		if spans := s.Spans(tree); sameInlining(spans, l.Spans) {
			c.fromObject(l, s, tree, spans)
			return
		}
	}
	l.Refs = c.refs(l, func(string) []string { return c.closuresOf(l) })
	l.MarkDeferred(l.deferStores)
	var spans []code.Span
	for _, span := range l.Spans {
		if span.Inline >= 0 {
			span.File, span.Line, l.NoInnerLines = "", 0, true
		}
		spans = appendSpan(spans, span)
	}
	l.Spans = spans
	l.Marks = asm.Marks(&l.Func, c.goarch, func(string) int { return 0 })
	l.MarkBarriers(l.bufferStores)
}

// sameInlining reports whether two line tables give each instruction to the same inlined call.
func sameInlining(a, b []code.Span) bool {
	runs := func(spans []code.Span) (runs []code.Span) {
		for _, span := range spans {
			runs = appendSpan(runs, code.Span{PC: span.PC, Inline: span.Inline})
		}
		return runs
	}
	return slices.Equal(runs(a), runs(b))
}

func (c *completer) fromObject(l *listing, s object.Symbol, tree []code.Inline, spans []code.Span) {
	l.File, l.Spans = s.File(), spans
	for i, node := range tree {
		l.Tree[i].File = node.File
	}
	if c.goarch == "wasm" {
		l.Size = s.Bytes()
	}
	s.SetTargets(l.Ops)
	l.Marks = asm.Marks(&l.Func, c.goarch, s.TypeSize)
	l.MarkBarriers(l.bufferStores)
	l.Refs = c.refs(l, func(data string) (funcs []string) {
		for _, name := range s.Held(data) {
			// The object does not say which of the listing's copies of a closure it means.
			if copies := c.listed[sym.TrimInlineHash(name)]; copies != nil {
				funcs = append(funcs, copies...)
			} else {
				funcs = append(funcs, name)
			}
		}
		return funcs
	})
	l.MarkDeferred(l.deferStores)

	// A listing that spells a call in some new way has too few.
	calls := 0
	for _, op := range l.Ops {
		if op.Kind == code.Call || op.Kind == code.TailCall || op.Kind == code.TableJump {
			calls++
		}
	}
	if n := s.Calls(); n > calls && l.Unknown == "" {
		l.Unknown = fmt.Sprintf("the object file has %d calls where the listing shows %d", n, calls)
	}
	// One that spells an address in some new way loses a closure, with all that is in it.
	if closure := lostClosure(&l.Func, s); closure != "" && l.Unknown == "" {
		l.Unknown = "the object file refers to " + closure + " where the listing does not"
	}
}

// lostClosure returns a closure that the object file's s refers to, and fn in none of its copies, or "".
func lostClosure(fn *code.Func, s object.Symbol) string {
	mentioned := map[string]bool{}
	for symbol := range fn.Mentions {
		mentioned[sym.TrimInlineHash(symbol)] = true
	}
	for closure := range s.Closures {
		if !mentioned[sym.TrimInlineHash(closure)] {
			return closure
		}
	}
	return ""
}

// refs returns the functions among the symbols that l uses. held gives those in static data.
func (c *completer) refs(l *listing, held func(data string) []string) (refs []code.Ref) {
	for _, ref := range l.Refs {
		name, value := strings.CutSuffix(ref.Symbol, sym.ValueSuffix)
		switch {
		// The name of an ABI wrapper may stand for the assembly behind it.
		case !value && (sym.IsStaticData(name) || c.abiWrappers[name] && c.symbols != nil):
			for _, name := range held(name) {
				refs = append(refs, code.Ref{Symbol: name, PC: ref.PC})
			}
		case value || sym.IsMethodValue(name) || c.listed[sym.TrimInlineHash(name)] != nil:
			refs = append(refs, code.Ref{Symbol: name, PC: ref.PC})
		}
	}
	return refs
}

// closuresOf returns every closure that is named after l, or after a function inlined into it.
func (c *completer) closuresOf(l *listing) (closures []string) {
	for name, symbols := range c.listed {
		namedAfter := func(holder string) bool {
			rest, ok := strings.CutPrefix(name, sym.TrimInlineHash(holder))
			return ok && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "-"))
		}
		if (namedAfter(l.Symbol) || slices.ContainsFunc(l.Tree, func(node code.Inline) bool { return namedAfter(node.Func) })) && sym.IsClosure(name) {
			closures = append(closures, symbols...)
		}
	}
	slices.Sort(closures)
	return closures
}
