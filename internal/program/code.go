package program

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// A Code is the machine code of one symbol.
type Code struct {
	code.Header
	// Package compiled it.
	Package *Package
	// Pos is the line on which it starts. It is zero for code with no source.
	Pos source.Pos

	index int
	// The rest is worked out on first use.
	machine *code.Func
	holder  *Func
	writer  *writer
	graph   *graph
	// emitted has a site for each instruction of interest, and sites has the same as the author sees them.
	emitted, sites    []*Site
	bodies            []*Site
	repeats, recovers answer
	failing           *Reading
}

// An answer is a yes or no that is worked out once.
type answer uint8

const (
	notAsked answer = iota
	no
	yes
)

// A writer is the declaration in which some code is written.
type writer struct {
	decl *source.Func
	home *Package
}

func (p *Package) newCode(h code.Header, index int) *Code {
	return &Code{Header: h, Package: p, Pos: p.placeIn(h.Symbol, h.File, h.Line, 0), index: index}
}

// placeIn places a position in the code of symbol, whose package a bare file name is relative to.
func (p *Package) placeIn(symbol, file string, line, column int32) source.Pos {
	if !strings.Contains(file, "/") {
		if linkPath, _ := sym.Split(symbol); p.Lookup(linkPath) != nil {
			p = p.Lookup(linkPath)
		}
	}
	return p.place(file, line, column)
}

// Machine returns the decoded instructions.
func (c *Code) Machine() *code.Func {
	if p := c.Package; c.machine == nil && p.Has(output.Listing) {
		c.machine = p.Evidence.Code.Func(c.index)
	} else if c.machine == nil {
		if p.decoded[c.index] == nil {
			p.decoded[c.index] = p.objectCode.Func(c.index)
		}
		p.nameInlined(p.decoded[c.index])
		if c.machine = p.decoded[c.index]; c.machine.Unknown != "" {
			p.Want(output.Listing)
		}
	}
	return c.machine
}

// DecodeAhead decodes p's code of the functions on every core.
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
	_ = group.Wait()
	for i, f := range funcs {
		p.decoded[f.Main.index] = decoded[i]
	}
}

// nameInlined finds in source the names of the inlined functions that the object
// file gives by number, where the archive that defines them is out of reach.
func (p *Package) nameInlined(m *code.Func) {
	if m.Unknown != code.Unnamed {
		return
	}
	inside := map[int]code.Span{}
	for _, n := range m.Tree {
		inside[n.Parent] = code.Span{File: n.File, Line: n.Line}
	}
	for _, span := range m.Spans {
		inside[int(span.Inline)] = span
	}
	for i, n := range m.Tree {
		if linkPath, name := sym.Split(n.Func); name == "" {
			decls, home := p.declsAt(p.placeIn(n.Func, inside[i].File, inside[i].Line, 0), p.Lookup(linkPath))
			if len(decls) != 1 || decls[0].Literal || home.LinkPath != linkPath {
				return
			}
			m.Tree[i].Func += decls[0].Name
		}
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
		addGap(&gaps, facts.GapListing, m.Unknown)
	}
	if i := slices.IndexFunc(m.Tree, func(n code.Inline) bool { return sym.IsClosure(n.Func) }); m.NoInnerLines && i >= 0 {
		addGap(&gaps, facts.GapLines, "the object file gives no line inside "+sym.LocalName(m.Tree[i].Func))
	}
	return gaps
}

// mentions yields the functions that c calls or takes the address of.
func (c *Code) mentions(yield func(string) bool) {
	m := c.Machine()
	for _, ref := range m.Refs {
		if !yield(ref.Symbol) {
			return
		}
	}
	for _, op := range m.Ops {
		if op.Callee != "" && !yield(op.Callee) {
			return
		}
	}
}

// Decl returns the declaration in which c is written, and its package. It is nil
// for the wrappers that the compiler makes, and for the initialisers of variables.
func (c *Code) Decl() (*source.Func, *Package) {
	if c.holder != nil {
		return c.holder.Decl, c.holder.Home
	}
	if c.writer == nil {
		c.writer = new(writer)
		// The compiler also marks a few written functions as wrappers, to hide them from recover.
		if !c.Assembly && (!c.Wrapper || sym.IsClosure(c.Symbol) || !strings.Contains(c.Symbol, "[")) {
			*c.writer = c.Package.writerOf(c.Symbol, c.Pos)
		}
	}
	return c.writer.decl, c.writer.home
}

// writerOf returns the declaration in which the code of symbol at pos is written.
func (p *Package) writerOf(symbol string, pos source.Pos) writer {
	linkPath, name := sym.Split(symbol)
	if name == "init" {
		return writer{}
	}
	decls, home := p.declsAt(pos, p.Lookup(linkPath))
	if len(decls) > 1 {
		// Go 1.26 puts the callers in front of the name of a closure that inlining copied.
		stem := "." + sym.TrimClosure(name)
		decls = slices.DeleteFunc(decls, func(d *source.Func) bool {
			if d.Literal || d.Name == "init" {
				return !slices.ContainsFunc(home.FuncsOf(home, d), func(f *Func) bool {
					return f.Main.Symbol == symbol || sym.IsClosureOf(symbol, f.Main.Symbol)
				})
			}
			return !strings.HasSuffix(stem, "."+d.Name)
		})
	}
	if len(decls) != 1 {
		return writer{}
	}
	return writer{decls[0], home}
}

// Func returns the function that c is, or is a closure of. It is nil where Decl
// is, and for the copy of a closure that inlining made in another function.
func (c *Code) Func() *Func {
	if c.holder == nil {
		if d, home := c.Decl(); d != nil {
			for _, f := range c.Package.FuncsOf(home, d) {
				f.Codes() // This marks the closures.
			}
		}
	}
	return c.holder
}

// Name is "F", "T.M" or "(*T).M", with a suffix such as ".func1" for a closure.
func (c *Code) Name() string {
	_, name := sym.Split(c.Symbol)
	switch f := c.Func(); {
	case f == nil:
		return name
	case f.Main == c:
		return f.Decl.Name
	default:
		return f.closureName(name)
	}
}

// closureName names a closure after f as it is declared, whatever linkname and
// inlining have put in front.
func (f *Func) closureName(name string) string {
	name = sym.StripTypeArgs(name)
	suffix := name[len(sym.TrimClosure(name)):]
	if _, own := sym.Split(f.Main.Symbol); strings.HasPrefix(name, own) && len(name)-len(own) < len(suffix) {
		suffix = name[len(own):] // f is numbered itself, as "init.0" is.
	}
	return f.Decl.Name + suffix
}

// Alone returns c as a function by itself, with no closures. Code that nobody wrote gets a declaration with only a name.
func (c *Code) Alone() *Func {
	f := &Func{Home: c.Package, Package: c.Package, Main: c, codes: []*Code{c}}
	if whole := c.Func(); whole != nil {
		f.Decl, f.Home, f.whole = whole.Decl, whole.Home, whole
	} else {
		f.Decl = source.Named(c.Name(), c.Pos)
	}
	return f
}

// AsSite returns a site that stands for c as a whole, at pos or else at its start.
func (c *Code) AsSite(pos source.Pos) *Site {
	return &Site{Code: c, Pos: cmp.Or(pos, c.Pos), Stack: []Frame{c.Entry()}, point: -1}
}

// Stack returns the bytes of stack that a call of c takes for itself.
func (c *Code) Stack() int {
	// A call takes at most two words besides the frame, and on x86 only its return address.
	linkage := map[string]int{"amd64": 8, "386": 4}[c.Package.Toolchain().GOARCH]
	return c.Frame + cmp.Or(linkage, 16)
}
