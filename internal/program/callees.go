package program

import (
	"iter"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// This file finds the callees that no call instruction names: those that were
// inlined or replaced by instructions, and those behind a wrapper or a go statement.
// A rule that forbids a callee has to see them all.

// An InlinedCall is what is left of a call that became plain instructions: a site for
// each run of them. The sites have no kind, and their stacks end at the call.
type InlinedCall []*Site

// DeclSymbol returns the symbol of f's function or, for a closure, of the one that it is written in.
func (f Frame) DeclSymbol() string {
	if sym.IsClosure(f.Symbol) {
		if d, home := f.Decl(); d != nil {
			return sym.Join(home.LinkPath, d.Name)
		}
	}
	return f.Symbol
}

// InlinedCalls returns the inlined calls of the functions that wanted accepts,
// but for those inside another such call.
func (c *Code) InlinedCalls(wanted func(symbol string) bool) (calls []InlinedCall) {
	m := c.Machine()
	type call struct {
		index  int // in calls
		callee string
		stack  []Frame
	}
	byNode := map[int]*call{}
	// callAround returns the wanted call that a span is inside, or nil.
	callAround := func(span code.Span) *call {
		stack := c.StackAt(span.PC)
		frames := callees(stack)
		i := slices.IndexFunc(frames, func(f Frame) bool { return wanted(f.DeclSymbol()) })
		if i < 0 {
			return nil
		}
		// Each frame below that one is a step up the inline tree.
		depth := slices.Index(stack, frames[i])
		node := int(span.Inline)
		for range stack[depth+1:] {
			node = m.Tree[node].Parent
		}
		if byNode[node] == nil {
			byNode[node] = &call{index: len(calls), callee: frames[i].DeclSymbol(), stack: stack[:depth:depth]}
			calls = append(calls, nil)
		}
		return byNode[node]
	}
	// All the spans of one node have the same answer.
	around := map[int32]*call{-1: nil}
	for _, span := range m.Spans {
		if _, known := around[span.Inline]; !known {
			around[span.Inline] = callAround(span)
		}
		if call := around[span.Inline]; call != nil {
			s := c.siteAt(span.PC, span.PC)
			s.Callee = call.callee
			s.Stack = call.stack
			calls[call.index] = append(calls[call.index], s)
		}
	}
	return calls
}

// MayHideCall reports whether s can be all that is left of a call of a function that
// wanted accepts. The compiler gives the allocation of a parameter to the caller, so
// "func To(v T) *T { return &v }" is in no inline tree. mayHave says in which
// packages to look for a name that the statement calls.
func (s *Site) MayHideCall(mayHave func(pkg *Package, name string) bool, wanted func(symbol string) bool) bool {
	if sym.Kind(s.Callee) != sym.KindNewObject {
		return false
	}
	d, home := s.innermost().Decl()
	if d == nil {
		return false
	}
	called := d.CalledAt(s.innermost().Pos)
	for _, pkg := range slices.AppendSeq([]*Package{home}, home.Below) {
		for _, name := range called {
			if !mayHave(pkg, name) {
				continue
			}
			for _, callee := range pkg.declsEndingIn(name) {
				if symbol := sym.Join(pkg.LinkPath, callee.Name); wanted(symbol) && !s.Code.showsCallOf(symbol) {
					return true
				}
			}
		}
	}
	return false
}

// showsCallOf reports whether c calls or has inlined some instance of symbol.
func (c *Code) showsCallOf(symbol string) bool {
	m := c.Machine()
	return slices.ContainsFunc(m.Tree, func(n code.Inline) bool { return sym.StripTypeArgs(n.Func) == symbol }) ||
		slices.ContainsFunc(m.Ops, func(op code.Op) bool { return sym.StripTypeArgs(op.Callee) == symbol })
}

// Intrinsics returns the calls that the compiler replaced with instructions of its
// own, as it does bits.OnesCount with POPCNT. The object file has no trace of them,
// so they are looked for in the source of each line that has code.
func (c *Code) Intrinsics() (calls []InlinedCall) {
	m := c.Machine()
	type call struct {
		line   code.Span
		callee string
	}
	// On this target some may be ordinary calls, or have one to fall back on.
	ordinary := map[call]bool{}
	for _, op := range m.Ops {
		ordinary[call{m.LineAt(op.PC), op.Callee}] = true
	}
	for _, n := range m.Tree {
		ordinary[call{code.Span{File: n.File, Line: n.Line, Inline: int32(n.Parent)}, n.Func}] = true
	}
	written := map[*source.Func][]source.ImportedCall{}
	indexInCalls := map[call]int{}
	for _, span := range m.Spans {
		stack := c.StackAt(span.PC)
		line := stack[len(stack)-1]
		d, _ := line.Decl()
		if _, known := written[d]; !known && d != nil {
			written[d] = d.CallsInto(sym.IntrinsicPackages)
		}
		for _, w := range written[d] {
			key := call{m.LineAt(span.PC), sym.Join(w.Callee.Package, w.Callee.Name)}
			if !w.SameLine(line.Pos) || !sym.IsIntrinsic(w.Callee.Package, w.Callee.Name) || ordinary[key] {
				continue
			}
			if _, known := indexInCalls[key]; !known {
				indexInCalls[key] = len(calls)
				calls = append(calls, nil)
			}
			s := c.siteAt(span.PC, span.PC)
			s.Callee = key.callee
			calls[indexInCalls[key]] = append(calls[indexInCalls[key]], s)
		}
	}
	return calls
}

// Started returns the function that a go statement at s runs with no wrapper, or "".
func (s *Site) Started() string {
	if s.Callee == sym.NewProc {
		for _, ref := range s.Code.Machine().Refs {
			if !sym.IsClosure(ref.Symbol) && s.Code.ownLineAt(ref.PC).SameLine(s.Pos) {
				return ref.Symbol
			}
		}
	}
	return ""
}

// Files implements source.Files, for the packages as p sees them.
func (p *Package) Files(importPath string, wanted func(src []byte) bool) iter.Seq[*source.Parsed] {
	var files []*source.Parsed
	if pkg := p.Lookup(importPath); pkg != nil {
		var err error
		files, err = pkg.Source.FilesWith(wanted)
		p.Program.Fail(err)
	}
	return slices.Values(files)
}

// Promoted returns the method of an embedded field that symbol passes on to, if
// that is a wrapper, or else "".
func (p *Package) Promoted(symbol string) string {
	linkPath, name := sym.Split(symbol)
	typ, method, isMethod := sym.SplitMethod(name)
	if !isMethod || sym.IsClosure(symbol) {
		return ""
	}
	// An object file that is at hand spares the reading of source.
	for _, pkg := range []*Package{p, p.Lookup(linkPath)} {
		if pkg != nil && pkg.setAtHand() != nil {
			if c := pkg.Code(symbol); c != nil && c.Pos.File != "" {
				return ""
			}
		}
	}
	member := source.Files(p.Files).Members(source.Name{Package: linkPath, Name: typ})[method]
	if !member.IsFunc {
		return ""
	}
	return sym.Join(member.Package, member.Name.Name)
}
