package diff

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/wording"
)

// A buildReader reads a function from the model of a build.
type buildReader struct {
	fn *program.Func
	// state is that of the package that compiled it.
	state packageState
	// These are shared by all the functions of a snapshot.
	allows  *rules.Set
	garbage checks.GarbageFinder
	startup *startup
}

// snapshot lists the functions of the packages that the user named. It decodes none of them yet.
func (b *build) snapshot(p *program.Program) *snapshot {
	s := newSnapshot(Side{Label: b.label}, b.dir)
	allows := rules.New(p, nil, checks.Specs())
	garbage, startup := checks.NewGarbageFinder(allows), newStartup()
	withoutCode := map[funcKey]bool{}
	for _, u := range b.named {
		pkg := p.Package(u)
		t := pkg.Toolchain()
		s.side = Side{b.label, t.Version, t.GOOS, t.GOARCH}
		s.packages[pkg.Path] = cmp.Or(s.packages[pkg.Path], firstGap(pkg.Gaps()...))
		var funcs []*program.Func
		for _, d := range pkg.Decls() {
			funcs = append(funcs, pkg.FuncsOf(pkg, d)...)
			if d.Generic {
				withoutCode[funcKey{path: pkg.Path, name: sym.PlainName(d.Name)}] = true
			}
		}
		// A generic function is compiled by the packages that instantiate it.
		funcs = append(funcs, pkg.Instances(func(home *program.Package, _ string) bool { return home.Main })...)
		for _, fn := range funcs {
			s.add(&function{
				key:  funcKey{fn.Home.Path, variantOf(pkg.ID, pkg.Path), sym.PlainName(fn.Decl.Name)},
				name: fn.Decl.Name, symbol: fn.Main.Symbol, at: s.locate(fn.Decl.Pos), compiledIn: pkg.Path,
				reader: &buildReader{fn, b.states[u], allows, garbage, startup},
			})
		}
	}
	for key := range s.funcs {
		delete(withoutCode, funcKey{path: key.path, name: key.name})
	}
	s.skipped = len(withoutCode)
	return s
}

func (r *buildReader) size() int                { return r.fn.Size() }
func (r *buildReader) frame() int               { return r.fn.Frame() }
func (r *buildReader) verdict() program.Verdict { return r.fn.Verdict() }
func (r *buildReader) hasMessages() bool        { return r.fn.Package.Has(output.Messages) }

func (r *buildReader) leaks() ([]program.Leak, bool) { return r.fn.Leaks(), r.hasMessages() }

// features are runs of tokens from the body, which survive a rename of the function and of its variables.
func (r *buildReader) features() []string {
	return append(compare.Phrases(string(r.fn.Decl.Body())), r.fn.Decl.Signature())
}

// body decodes the machine code. It uses the compiler's messages if they are at hand, but never asks for them.
func (r *buildReader) body() *body {
	b := new(body)
	for _, c := range r.fn.Codes() {
		b.gap = cmp.Or(b.gap, firstGap(c.Gaps()...))
		for _, s := range c.Sites() {
			// A variable that shares the allocation of another costs nothing more.
			if !s.Shared && s.Kind != program.Panic && s.Kind != program.Growth {
				b.sites = append(b.sites, r.site(s))
			}
		}
		for _, call := range c.Inlines() {
			// The last frame that is written in the function itself has the line to show.
			var pos source.Pos
			for _, frame := range call.Stack {
				if frame.Own {
					pos = frame.Pos
				}
			}
			b.inlined = append(b.inlined, r.inlinedCall(call.Callee, pos))
		}
	}
	if r.hasMessages() {
		for _, call := range r.fn.Elided() {
			b.elided = append(b.elided, r.inlinedCall(call.Callee, call.Pos))
		}
		if gap, found := r.fn.Gap(facts.GapMessage, facts.GapVerdict); found {
			b.gap = cmp.Or(b.gap, firstGap(gap))
		}
	}
	return b
}

// textAt returns the code on a line of the function.
func (r *buildReader) textAt(pos source.Pos) string {
	return compare.Line{Decl: r.fn.Decl, Pos: pos}.Text()
}

func (r *buildReader) inlinedCall(callee string, pos source.Pos) site {
	return site{Site: compare.Site{Text: r.textAt(pos), Count: 1}, kind: Inline, pos: pos, callee: callee}
}

// site describes a site of the model. For the bounds check in this function, if get is inlined,
//
//	func Last(s []int) int {
//		n := len(s)
//		return get(s, n-1)
//	}
//
// Text is "return get(s, n-1)", After is "n := len(s)", through has the symbol
// of get, and innerText is the line in get that indexes s.
func (r *buildReader) site(s *program.Site) site {
	own, inner := compare.LinesOf(s)
	out := site{
		Site: compare.Describe(s, s.Frequency()), kind: Kind(s.Kind), pos: cmp.Or(s.Pos, r.fn.Decl.Pos),
		callee: s.Callee, through: symbolsOf(s.Callees()), innerText: inner.Text(), exempt: r.allows.AllowsSiteOfKind(s), model: s,
	}
	above := own
	above.Line--
	out.After = above.Text()
	switch {
	case s.Kind == program.Alloc && r.hasMessages() && s.Escapes():
		value := s.Escaping()
		out.escapes = true
		out.what = wording.Escape(clip(value.What), value.Moved)
	case s.Kind == program.Alloc:
		out.what = "call to " + s.Callee
	case s.Bytes > 0:
		// Each byte of a copy counts as a site, so that a copy which grows is a regression.
		out.Count = s.Bytes
		out.what = fmt.Sprintf("copy of %d bytes", s.Bytes)
	case s.Deferred:
		out.kind = Defer
	}
	return out
}

func symbolsOf(frames []program.Frame) (symbols []string) {
	for _, frame := range frames {
		symbols = append(symbols, frame.Symbol)
	}
	return symbols
}

// hasSameCode reports whether two functions have the same source, and all their calls
// and jumps at the same addresses. Their sites are then the same, and need not be worked out.
func hasSameCode(old, now *program.Func) bool {
	sameInline := func(a, b code.Inline) bool { return a.Func == b.Func }
	sameOp := func(a, b code.Op) bool {
		// The hash in the symbol of a copied closure changes when its line does.
		return a.PC == b.PC && a.Target == b.Target && sym.TrimInlineHash(a.Callee) == sym.TrimInlineHash(b.Callee)
	}
	sameMachineCode := func(x, y *program.Code) bool {
		a, b := x.Machine(), y.Machine()
		return a.Unknown == "" && b.Unknown == "" && x.Size == y.Size && x.Frame == y.Frame &&
			slices.Equal(a.Marks, b.Marks) && slices.EqualFunc(a.Tree, b.Tree, sameInline) && slices.EqualFunc(a.Ops, b.Ops, sameOp)
	}
	return bytes.Equal(old.Decl.Text(), now.Decl.Text()) && slices.EqualFunc(old.Codes(), now.Codes(), sameMachineCode)
}
