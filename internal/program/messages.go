package program

// This file sorts the compiler's messages by the function that they are about.
//
// A position alone does not tell. The lines of a generic function also get the
// messages of its wrappers and of each other shape, and those of a function with a
// closure get the messages of each copy of it. So names are compared too.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// A Message is one line of the compiler's diagnostics.
type Message struct {
	*output.Message
	// At is its position, with the true path of the file.
	At source.Pos
}

// A messageIndex holds the messages of one package.
type messageIndex struct {
	byLine map[source.Pos][]Message
	// gaps are the messages that were not understood, and lie in no function.
	gaps []facts.Gap
}

func (p *Package) messageIndex() *messageIndex {
	if p.messages != nil {
		return p.messages
	}
	p.messages = &messageIndex{byLine: map[source.Pos][]Message{}}
	if !p.Has(output.Verdicts) {
		return p.messages
	}
	for i := range p.Evidence.Messages {
		m := Message{&p.Evidence.Messages[i], p.placeOf(p.Evidence.Messages[i].Pos)}
		p.messages.byLine[m.At.WholeLine()] = append(p.messages.byLine[m.At.WholeLine()], m)
		if m.Kind != output.Unknown {
			continue
		}
		if decls, _ := p.declsAt(m.At, p); decls == nil {
			p.messages.gaps = addGap(p.messages.gaps, facts.GapMessage, m.Text)
		}
	}
	return p.messages
}

// diagnostics is what the compiler's messages say of one Func.
type diagnostics struct {
	messages []Message
	verdict  Verdict
	closures []*Closure
	// unallocated are the values that escape with no call of an allocator.
	unallocated []*Value
	leaks       []Leak
	gaps        []facts.Gap
	// sitesByLine holds the sites by their outermost line, which is the one that messages give.
	sitesByLine map[source.Pos][]*Site
}

// diagnostics reads the messages that are at hand, and adds what they say to f's sites.
func (f *Func) diagnostics() *diagnostics {
	if f.whole != nil {
		return f.whole.diagnostics()
	}
	if f.diag != nil {
		return f.diag
	}
	d := new(diagnostics)
	f.diag = d
	if !f.Package.Has(output.Verdicts) {
		return d
	}
	index := f.Package.messageIndex()
	for line := range f.Decl.Span.Lines {
		for _, m := range index.byLine[line] {
			if f.isSubjectOf(m) {
				d.messages = append(d.messages, m)
			}
			if m.Kind == output.Unknown {
				d.gaps = addGap(d.gaps, facts.GapMessage, m.Text)
			}
		}
	}
	d.verdict, d.closures = f.readVerdicts(d.messages)
	if !d.verdict.Known() && !f.Decl.Initialiser {
		d.gaps = addGap(d.gaps, facts.GapVerdict, "the compiler did not say whether "+f.Decl.Name+" can be inlined")
	}
	if f.Package.Has(output.Messages) {
		f.matchBoundsChecks(d)
		d.unallocated = f.matchEscapes(d.messages)
		d.leaks = f.readLeaks(d.messages)
	}
	return d
}

// isSubjectOf reports whether a message on one of f's lines is about f, as against
// a wrapper, another shape or an inlined copy.
func (f *Func) isSubjectOf(m Message) bool {
	switch {
	case m.IsVerdict():
		return f.isOrHolds(f.unqualified(m.Subject))
	case m.Kind == output.EscapeHeader || m.Kind == output.LeakHeader:
		return f.isOrHolds(sym.TrimInlineHash(m.Detail.Func))
	}
	// The wrapper of an instance has the position of the function itself.
	return m.Kind == output.Unknown || !f.Decl.Generic || m.At != f.Decl.Pos
}

// isNamed reports whether a message means f by name. Under linkname it has two.
func (f *Func) isNamed(name string) bool {
	if f.Decl.Initialiser {
		return sym.IsVarInit(name)
	}
	return name == sym.LocalName(f.Main.Symbol) || name == f.Decl.Name && !f.Decl.Literal && name != sym.Init
}

// isOrHolds reports whether a message means f, or one of its closures, by name.
func (f *Func) isOrHolds(name string) bool {
	if sym.Variant(name) != sym.Variant(f.Main.Symbol) {
		return false
	}
	isClosureOf := func(own string) bool {
		return strings.HasPrefix(name, own) && sym.IsClosureOf(sym.StripTypeArgs(name), sym.StripTypeArgs(own))
	}
	if f.isNamed(name) || isClosureOf(sym.LocalName(f.Main.Symbol)) {
		return true
	}
	return !f.Decl.Generic && f.isNamed(f.Decl.Name) && isClosureOf(f.Decl.Name)
}

// unqualified removes the package name that messages put before the instance of another package's function.
func (f *Func) unqualified(name string) string {
	if f.Home != f.Package {
		_, name, _ = output.CutQualifier(name)
	}
	return sym.TrimInlineHash(name)
}

// matchBoundsChecks lends the columns of messages to the bounds checks on their
// lines. Machine code has no columns, so all the checks on a line get the first.
//
// It also guards against a release that renames the runtime's panic functions. A
// message with no site, in code that calls something unknown, is recorded as a gap.
func (f *Func) matchBoundsChecks(d *diagnostics) {
	byOwnLine := map[source.Pos][]*Site{}
	hasSite := map[source.Pos]bool{}
	callsUnknown := false
	for _, c := range f.Codes() {
		for _, s := range c.plainSites() {
			if s.Kind == Bounds {
				byOwnLine[s.WholeLine()] = append(byOwnLine[s.WholeLine()], s)
				hasSite[s.Stack[0].WholeLine()] = true
			}
			callsUnknown = callsUnknown || s.Role == sym.UnknownRuntime
		}
	}
	for _, m := range d.messages {
		if !m.IsBoundsCheck() {
			continue
		}
		line := m.At.WholeLine()
		for _, s := range byOwnLine[line] {
			s.Column = cmp.Or(s.Column, m.At.Column)
		}
		delete(byOwnLine, line)
		if callsUnknown && !hasSite[line] && f.Main.hasLine(line) && !f.Decl.Generic {
			text := fmt.Sprintf("line %d: %s, but the code there calls nothing that gcgate knows as a bounds check", line.Line, m.Text)
			d.gaps = addGap(d.gaps, facts.GapMessage, text)
		}
	}
}

// hasLine reports whether c has instructions of its own from the line of pos.
func (c *Code) hasLine(pos source.Pos) bool {
	return slices.ContainsFunc(c.Machine().Spans, func(s code.Span) bool { return s.Inline < 0 && int(s.Line) == pos.Line })
}

// Messages returns what the compiler said of f and its closures, once each and
// in source order. It needs output.Messages.
func (f *Func) Messages() []Message {
	compare := func(a, b Message) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Text, b.Text)) }
	messages := slices.SortedFunc(slices.Values(f.diagnostics().messages), compare)
	return slices.CompactFunc(messages, func(a, b Message) bool { return compare(a, b) == 0 })
}

// SitesOf returns the code that a message is about. The message's own position does
// not tell whether that is in a loop, nor where it is written if it was inlined.
// Where it left no site, one with no kind stands for its statement.
func (f *Func) SitesOf(m Message) (sites []*Site) {
	d := f.diagnostics()
	if d.sitesByLine == nil {
		d.sitesByLine = map[source.Pos][]*Site{}
		for s := range f.Sites {
			line := s.Stack[0].WholeLine()
			d.sitesByLine[line] = append(d.sitesByLine[line], s)
		}
	}
	for _, s := range d.sitesByLine[m.At.WholeLine()] {
		if s.Kind == Bounds && m.IsBoundsCheck() || s.Value != nil && s.Value.Pos == m.At && s.Value.What == m.Subject {
			sites = append(sites, s)
		}
	}
	if sites == nil {
		return []*Site{f.Main.statementSite(m.At)}
	}
	return sites
}
