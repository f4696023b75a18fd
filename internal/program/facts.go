package program

// This file exports the model as facts, the public JSON form of package facts.

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// FactsNeed is the evidence that Facts shows.
const FactsNeed = output.Messages | output.Listing

// Facts returns the public form of p, or nil while it wants evidence. Of other
// packages' generic functions it has those of the main module.
func (p *Package) Facts() *facts.Package {
	if !p.Want(FactsNeed) {
		return nil
	}
	t := p.Toolchain()
	out := &facts.Package{Schema: facts.Schema, Path: p.Path, Go: t.Version, GOOS: t.GOOS, GOARCH: t.GOARCH, Funcs: []*facts.Func{}, Gaps: p.Gaps()}
	e := exporter{p, map[string]bool{}}
	var funcs []*Func
	for _, d := range p.Decls() {
		for _, run := range d.Span {
			e.ownFiles[run.File] = true
		}
		funcs = append(funcs, p.FuncsOf(p, d)...)
	}
	for _, f := range append(funcs, p.Instances(func(home *Package, _ string) bool { return home.Main })...) {
		out.Funcs = append(out.Funcs, e.function(f))
	}
	slices.SortFunc(out.Funcs, inSourceOrder)
	return out
}

func inSourceOrder(a, b *facts.Func) int {
	return cmp.Or(cmp.Compare(a.Origin, b.Origin), cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Symbol, b.Symbol), a.Size-b.Size)
}

// An exporter turns the functions of one package into facts.
type exporter struct {
	pkg *Package
	// ownFiles are those in which the package has functions, under their //line names too.
	ownFiles map[string]bool
}

// pos names a file so that the result is the same in any folder.
func (e exporter) pos(at source.Pos) facts.Pos {
	out := facts.Pos{Line: at.Line, Column: at.Column}
	if at.File != "" {
		out.File = path.Base(at.File)
	}
	if rel, err := filepath.Rel(e.pkg.Dir, at.File); err == nil && e.ownFiles[at.File] {
		out.File = filepath.ToSlash(rel)
	}
	return out
}

// function exports f with its closures, and with what only messages tell.
func (e exporter) function(f *Func) *facts.Func {
	out := e.code(f.Main)
	out.Pos = e.pos(f.Decl.Pos)
	out.Gaps = append(out.Gaps, f.diagnostics().gaps...)
	if f.Home != e.pkg {
		out.Origin = f.Home.LinkPath
	}
	for _, c := range f.Codes()[1:] {
		out.Closures = append(out.Closures, e.code(c))
	}
	// A closure that was inlined at every use has a verdict and no code.
	for _, judged := range f.Closures() {
		i := slices.IndexFunc(out.Closures, func(c *facts.Func) bool { return sym.TrimInlineHash(c.Symbol) == judged.Symbol })
		if i < 0 {
			out.Closures = append(out.Closures, newFactsFunc(judged.Name, judged.Symbol, e.pos(judged.Pos), judged.Verdict))
		} else if out.Closures[i].Line == judged.Line {
			out.Closures[i].Column = judged.Column
		}
	}
	slices.SortFunc(out.Closures, inSourceOrder)
	for _, v := range f.Unallocated() {
		out.Escapes = append(out.Escapes, facts.Escape{What: v.What, Site: facts.Site{Pos: e.pos(v.Pos)}, Moved: v.Moved, Flow: e.flow(v.Flow)})
	}
	sortEscapes(out.Escapes)
	for _, leak := range f.Leaks() {
		out.Leaks = append(out.Leaks, facts.Leak{Param: leak.Param, Pos: e.pos(leak.Pos), Content: leak.Content, Flow: e.flow(leak.Flow)})
	}
	for _, call := range f.Elided() {
		out.Elided = append(out.Elided, facts.Elided{Func: call.Callee, Pos: e.pos(call.Pos)})
	}
	return out
}

// newFactsFunc has empty lists, which JSON would otherwise show as null.
func newFactsFunc(name, symbol string, pos facts.Pos, v Verdict) *facts.Func {
	return &facts.Func{
		Name: name, Symbol: symbol, Pos: pos, Inlinable: v.Inlinable, Cost: v.Cost, Budget: v.Budget, Reason: v.Reason, Big: v.Big,
		Inlined: []facts.Inline{}, Calls: []facts.Call{}, Bounds: []facts.Site{}, Escapes: []facts.Escape{}, Leaks: []facts.Leak{},
	}
}

// code exports the machine code of one symbol.
func (e exporter) code(c *Code) *facts.Func {
	out := newFactsFunc(c.Name(), c.Symbol, e.pos(c.Pos), c.Verdict())
	out.Size, out.Frame = c.Size, c.Frame
	out.Gaps = c.Gaps()
	for _, n := range c.Inlines() {
		out.Inlined = append(out.Inlined, facts.Inline{Func: n.Callee, Parent: n.Parent, Pos: e.pos(n.Call().Pos), Ranges: append([][2]int{}, n.Ranges...)})
	}
	for _, s := range c.Sites() {
		if s.Kind == Bounds {
			out.Bounds = append(out.Bounds, e.site(s, s.Pos))
		}
		for _, s := range s.EscapeSites() {
			v := s.Escaping()
			out.Escapes = append(out.Escapes, facts.Escape{What: v.What, Site: e.site(s, s.Pos), Moved: v.Moved, Allocated: true, Shared: s.Shared, Flow: e.flow(v.Flow)})
		}
	}
	sortEscapes(out.Escapes)
	// Facts show a deferred call where the machine code makes it.
	for _, s := range c.emitted {
		call := facts.Call{Callee: s.Callee, Kind: facts.Direct, Site: e.site(s, ownLine(s.Stack))}
		if s.Deferred {
			call.Kind = facts.Deferred
		} else if s.Kind == Dynamic {
			call.Kind = facts.Dynamic
		}
		if s.IsCall() || s.Kind == Panic {
			out.Calls = append(out.Calls, call)
		}
	}
	return out
}

func sortEscapes(escapes []facts.Escape) {
	slices.SortStableFunc(escapes, func(a, b facts.Escape) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
}

func (e exporter) site(s *Site, at source.Pos) facts.Site {
	out := facts.Site{Pos: e.pos(at), PC: int(s.PC), Loop: s.InLoop()}
	if len(s.Stack) > 1 {
		for _, f := range s.Stack {
			out.Stack = append(out.Stack, facts.Frame{Func: f.Symbol, Pos: e.pos(f.Pos)})
		}
	}
	return out
}

func (e exporter) flow(steps []FlowStep) []facts.FlowStep {
	out := []facts.FlowStep{}
	for _, step := range steps {
		out = append(out, facts.FlowStep{Text: step.Text, Pos: e.pos(step.Pos)})
	}
	return out
}
