package program

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// This file finds the callees that no call instruction names.

// A Remnant is what is left of a call that became plain instructions: a site for
// each run of them. The sites have no kind, and their stacks end at the call.
type Remnant []*Site

// Writer returns the symbol of f's function or, for a closure, of the one that it is written in.
func (f Frame) Writer() string {
	if sym.IsClosure(f.Symbol) {
		if d, home := f.Decl(); d != nil {
			return sym.Join(home.LinkPath, d.Name)
		}
	}
	return f.Symbol
}

// InlinedCalls returns the inlined calls of the functions that wanted accepts,
// but for those inside another such call.
func (c *Code) InlinedCalls(wanted func(symbol string) bool) (calls []Remnant) {
	m := c.Machine()
	type inlined struct {
		index  int
		callee string
		stack  []Frame
	}
	// within has the wanted call that each node of the tree is, or is inside.
	within, byNode := map[int32]*inlined{-1: nil}, map[int]*inlined{}
	for _, span := range m.Spans {
		call, known := within[span.Inline]
		if !known {
			stack := c.StackAt(span.PC)
			frames := callees(stack)
			if i := slices.IndexFunc(frames, func(f Frame) bool { return wanted(f.Writer()) }); i >= 0 {
				depth, node := slices.Index(stack, frames[i]), int(span.Inline)
				for range len(stack) - 1 - depth {
					node = m.Tree[node].Parent
				}
				if byNode[node] == nil {
					byNode[node], calls = &inlined{len(calls), frames[i].Writer(), stack[:depth:depth]}, append(calls, nil)
				}
				call = byNode[node]
			}
			within[span.Inline] = call
		}
		if call != nil {
			s := c.siteAt(span.PC, span.PC)
			s.Callee, s.Stack = call.callee, call.stack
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
	line := s.Stack[len(s.Stack)-1]
	if sym.Kind(s.Callee) != "newobject" {
		return false
	}
	d, home := line.Decl()
	if d == nil {
		return false
	}
	m := s.Code.Machine()
	isSeen := func(symbol string) bool {
		return slices.ContainsFunc(m.Tree, func(n code.Inline) bool { return sym.StripTypeArgs(n.Func) == symbol }) ||
			slices.ContainsFunc(m.Ops, func(op code.Op) bool { return sym.StripTypeArgs(op.Callee) == symbol })
	}
	called := d.CalledAt(line.Pos)
	for _, pkg := range slices.AppendSeq([]*Package{home}, home.Below) {
		names := slices.DeleteFunc(slices.Clone(called), func(name string) bool { return !mayHave(pkg, name) })
		if len(names) == 0 {
			continue
		}
		decls, err := pkg.Source.FuncsWith(func(src []byte) bool {
			return slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(src, []byte(name)) })
		})
		pkg.Program.Fail(err)
		for _, callee := range decls {
			symbol := sym.Join(pkg.LinkPath, callee.Name)
			if slices.Contains(names, callee.Name[strings.LastIndexByte(callee.Name, '.')+1:]) && wanted(symbol) && !isSeen(symbol) {
				return true
			}
		}
	}
	return false
}

// Intrinsics returns the calls that the compiler replaced with instructions of
// its own. Only the source of the lines that have code shows them.
func (c *Code) Intrinsics() (calls []Remnant) {
	m := c.Machine()
	type call struct {
		at     code.Span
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
	written, index := map[*source.Func][]source.ImportedCall{}, map[call]int{}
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
			if _, known := index[key]; !known {
				index[key], calls = len(calls), append(calls, nil)
			}
			s := c.siteAt(span.PC, span.PC)
			s.Callee = key.callee
			calls[index[key]] = append(calls[index[key]], s)
		}
	}
	return calls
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
	typ, method, isMethod := strings.Cut(sym.PlainName(name), ".")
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
