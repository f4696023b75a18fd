package program

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// This file gets at a package's machine code. It comes from the object file where
// that can be read, and otherwise from a listing, which the host has to fetch.
// What neither explains is recorded as a gap, and makes verdicts unproven.

// archive returns the compiled package, or nil. p may be nil.
func (p *Package) archive() *object.Archive {
	if p == nil || p.Archive == nil {
		return nil
	}
	a, err := p.Archive()
	p.Program.Fail(err)
	return a
}

// Toolchain returns the release and target that p was compiled for.
func (p *Package) Toolchain() object.Header {
	if p.Target != nil {
		return *p.Target
	}
	if a := p.archive(); a != nil {
		return a.Header()
	}
	return object.Header{}
}

// set returns the machine code, or nil while that has to come from a listing.
func (p *Package) set() code.Set {
	set := p.setAtHand()
	if set == nil {
		p.Want(output.Listing)
	}
	return set
}

// setAtHand is like set, but does not ask for a listing.
func (p *Package) setAtHand() code.Set {
	if p.Has(output.Listing) {
		return p.Evidence.Code
	}
	if !p.objectRead {
		p.objectRead = true
		if a := p.archive(); a != nil {
			imported := func(linkPath string) *object.Archive { return p.Lookup(linkPath).archive() }
			if set, ok := a.Code(imported); ok {
				p.objectCode = set
				p.decoded = map[int]*code.Func{}
			}
		}
	}
	return p.objectCode
}

// Machine returns the decoded instructions.
func (c *Code) Machine() *code.Func {
	if c.machine == nil {
		c.machine = c.Package.decode(c.index)
	}
	return c.machine
}

// decode returns the function with the number i. If the object file leaves some of
// it unexplained, it asks for a listing for the next round.
func (p *Package) decode(i int) *code.Func {
	if p.Has(output.Listing) {
		return p.Evidence.Code.Func(i)
	}
	if p.decoded[i] == nil {
		p.decoded[i] = p.objectCode.Func(i)
	}
	m := p.decoded[i]
	if m.Unknown == code.Unnamed {
		p.nameInlined(m)
	}
	if m.Unknown != "" {
		p.Want(output.Listing)
	}
	return m
}

// DecodeAhead decodes p's code of the functions on every core. It only saves time.
func (p *Package) DecodeAhead(funcs []*Func) {
	if p.Has(output.Listing) {
		return
	}
	funcs = slices.DeleteFunc(slices.Clone(funcs), func(f *Func) bool { return p.decoded[f.Main.index] != nil })
	decoded := make([]*code.Func, len(funcs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range funcs {
		group.Go(func() error {
			decoded[i] = p.objectCode.Func(f.Main.index)
			return nil
		})
	}
	p.Program.Fail(group.Wait())
	for i, f := range funcs {
		p.decoded[f.Main.index] = decoded[i]
	}
}

// nameInlined finds in source the names of the inlined functions that the object
// file gives by number, where the archive that defines them is out of reach. It
// takes a line inside each, and looks for the declaration that has that line.
func (p *Package) nameInlined(m *code.Func) {
	lineInside := map[int]code.Span{}
	for _, n := range m.Tree {
		lineInside[n.Parent] = code.Span{File: n.File, Line: n.Line}
	}
	for _, span := range m.Spans {
		lineInside[int(span.Inline)] = span
	}
	for i, n := range m.Tree {
		linkPath, name := sym.Split(n.Func)
		if name != "" {
			continue
		}
		decls, home := p.declsAt(p.placeIn(n.Func, lineInside[i].File, lineInside[i].Line, 0), p.Lookup(linkPath))
		if len(decls) != 1 || decls[0].Literal || home.LinkPath != linkPath {
			return
		}
		m.Tree[i].Func += decls[0].Name
	}
	m.Unknown = ""
}

// Understood reports whether all the instructions of c, and of its package, were.
func (c *Code) Understood() bool {
	return c.Machine().Unknown == "" && (c.Package.Evidence == nil || len(c.Package.Evidence.Gaps) == 0)
}

// Gaps returns what was not understood of c.
func (c *Code) Gaps() (gaps []facts.Gap) {
	m := c.Machine()
	if m.Unknown != "" {
		gaps = addGap(gaps, facts.GapListing, m.Unknown)
	}
	if i := slices.IndexFunc(m.Tree, func(n code.Inline) bool { return sym.IsClosure(n.Func) }); m.NoInnerLines && i >= 0 {
		gaps = addGap(gaps, facts.GapLines, "the object file gives no line inside "+sym.LocalName(m.Tree[i].Func))
	}
	return gaps
}

// Gaps returns what was not understood, and belongs to no one function.
func (p *Package) Gaps() (gaps []facts.Gap) {
	if p.set() == nil {
		gaps = addGap(gaps, facts.GapListing, "there is no machine code of "+p.Path)
	}
	if p.Evidence != nil {
		for _, text := range p.Evidence.Gaps {
			gaps = addGap(gaps, facts.GapListing, text)
		}
	}
	return append(gaps, p.messageIndex().gaps...)
}

// addGap appends a gap, unless there are already a few examples of its kind.
func addGap(gaps []facts.Gap, kind facts.GapKind, text string) []facts.Gap {
	const examples = 3
	n := 0
	for _, g := range gaps {
		if g.Kind == kind {
			n++
		}
	}
	if n >= examples {
		return gaps
	}
	return append(gaps, facts.Gap{Kind: kind, Text: text})
}
