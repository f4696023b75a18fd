package program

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

// The inliner's constants, from cmd/compile/internal/inline. They only shape
// explanations: no verdict depends on them.
const (
	// InlineBudget is the cost up to which a function is inlinable.
	InlineBudget = 80
	// CallCost is what a call that is not inlined adds to its caller's cost.
	CallCost = 57
	// BigCallerBudget is the cost up to which a function inlines into a very large one.
	BigCallerBudget = 20
)

// A Message is one line of the compiler's diagnostics.
type Message struct {
	*output.Message
	At source.Pos
}

// A Verdict is what the inliner decided of a function or closure.
type Verdict struct {
	Inlinable bool
	// Cost is 0 where the compiler gave up before counting. Budget is what it
	// exceeded; the compiler names that only then.
	Cost, Budget int
	Reason       string
	// Big marks a function so large that only the cheapest callees inline into it.
	Big bool
}

// Known reports whether the inliner's verdict was fetched, and understood.
func (v Verdict) Known() bool { return v.Inlinable || v.Reason != "" }

// Why returns the reason for not inlining, in short.
func (v Verdict) Why() string { return strings.TrimPrefix(v.Reason, "function too complex: ") }

// A Closure is one that the inliner has judged. It may have left no code.
type Closure struct {
	Verdict
	// Name and Symbol are those that its code has, or would have.
	Name, Symbol string
	source.Pos
}

// Is reports whether c is the closure's code.
func (judged *Closure) Is(c *Code) bool { return judged.Symbol == sym.TrimInlineHash(c.Symbol) }

// ClosureAt returns the inliner's verdict on a function literal of f, or nil.
func (f *Func) ClosureAt(literal *source.Node) *Closure {
	onLine := slices.DeleteFunc(slices.Clone(f.Closures()), func(c *Closure) bool { return !c.SameLine(literal.Pos) || !isLiteral(c.Symbol) })
	if i := slices.IndexFunc(onLine, func(c *Closure) bool { return c.Column == literal.Column || len(onLine) == 1 }); i >= 0 {
		return onLine[i]
	}
	return nil
}

type messageIndex struct {
	byLine map[source.Pos][]Message
	gaps   []facts.Gap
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
			addGap(&p.messages.gaps, facts.GapMessage, m.Text)
		}
	}
	return p.messages
}

func (p *Package) placeOf(pos output.Pos) source.Pos { return p.place(pos.File, pos.Line, pos.Column) }

// said is what the compiler's messages say of one Func.
type said struct {
	verdict  Verdict
	closures []*Closure
	all      []Message
	gaps     []facts.Gap
	// unallocated are the values that escape with no call of an allocator.
	unallocated []*Value
	leaks       []Leak
	// byLine holds the sites by their outermost line, which is the one that messages give.
	byLine map[source.Pos][]*Site
}

// messages joins the messages that are at hand to f and its sites.
func (f *Func) messages() *said {
	if f.whole != nil {
		return f.whole.messages()
	}
	if f.said != nil {
		return f.said
	}
	f.said = new(said)
	if !f.Package.Has(output.Verdicts) {
		return f.said
	}
	index := f.Package.messageIndex()
	for line := range f.Decl.Span.Lines {
		for _, m := range index.byLine[line] {
			if f.isSubjectOf(m) {
				f.said.all = append(f.said.all, m)
			}
		}
	}
	f.readVerdicts()
	if f.Package.Has(output.Messages) {
		f.readBoundsChecks()
		f.readEscapes()
		f.readLeaks()
	}
	return f.said
}

// isSubjectOf rules out what is said, at f's lines, about wrappers, other shapes
// and inlined copies.
func (f *Func) isSubjectOf(m Message) bool {
	switch m.Kind {
	case output.CanInline, output.CannotInline, output.BigFunction:
		return f.isOrHolds(f.unqualified(m.Subject))
	case output.EscapeHeader, output.LeakHeader:
		return f.isOrHolds(sym.TrimInlineHash(m.Detail.Func))
	case output.Unknown:
		return true
	default:
		// The wrapper of an instance has the position of the function itself.
		return !f.Decl.Generic || m.At != f.Decl.Pos
	}
}

// is reports whether a message means f by name. Under linkname it has two.
func (f *Func) is(name string) bool {
	return name == sym.LocalName(f.Main.Symbol) || name == f.Decl.Name && !f.Decl.Literal && name != "init"
}

func (f *Func) isOrHolds(name string) bool {
	isClosureOf := func(own string) bool {
		return strings.HasPrefix(name, own) && sym.IsClosureOf(sym.StripTypeArgs(name), sym.StripTypeArgs(own))
	}
	return f.is(name) || isClosureOf(sym.LocalName(f.Main.Symbol)) || !f.Decl.Generic && f.is(f.Decl.Name) && isClosureOf(f.Decl.Name)
}

// unqualified removes the package name that messages put before foreign names.
func (f *Func) unqualified(name string) string {
	if f.Home != f.Package {
		_, name, _ = strings.Cut(name, ".")
	}
	return sym.TrimInlineHash(name)
}

func (f *Func) readVerdicts() {
	s := f.said
	byName := map[string]*Closure{}
	for _, m := range s.all {
		if m.Kind == output.Unknown {
			addGap(&s.gaps, facts.GapMessage, m.Text)
		}
		if m.Kind != output.CanInline && m.Kind != output.CannotInline && m.Kind != output.BigFunction {
			continue
		}
		v := &s.verdict
		if name := f.unqualified(m.Subject); !f.is(name) {
			if byName[name] == nil {
				byName[name] = &Closure{Name: f.closureName(name), Symbol: strings.TrimSuffix(f.Main.Symbol, sym.LocalName(f.Main.Symbol)) + name, Pos: m.At}
				s.closures = append(s.closures, byName[name])
			}
			v = &byName[name].Verdict
		}
		if m.Kind == output.BigFunction {
			v.Big = true
		} else {
			v.Inlinable, v.Cost, v.Budget, v.Reason = m.Kind == output.CanInline, m.Detail.Cost, m.Detail.Budget, m.Detail.Reason
		}
	}
	if !s.verdict.Known() {
		addGap(&s.gaps, facts.GapVerdict, "the compiler did not say whether "+f.Decl.Name+" can be inlined")
	}
}

// readBoundsChecks lends the columns of messages to the checks on their lines.
// Machine code has none, so several checks on a line share the first.
func (f *Func) readBoundsChecks() {
	outermost, own, unknownCall := map[source.Pos]bool{}, map[source.Pos][]*Site{}, false
	for _, c := range f.Codes() {
		for _, s := range c.plainSites() {
			if s.Kind == Bounds {
				outermost[s.Stack[0].WholeLine()], own[s.WholeLine()] = true, append(own[s.WholeLine()], s)
			}
			unknownCall = unknownCall || s.Role == sym.UnknownRuntime
		}
	}
	for _, m := range f.said.all {
		if m.Kind != output.Remark || !strings.HasPrefix(m.Text, "Found ") {
			continue
		}
		for _, s := range own[m.At.WholeLine()] {
			s.Column = cmp.Or(s.Column, m.At.Column)
		}
		delete(own, m.At.WholeLine())
		if unknownCall && !outermost[m.At.WholeLine()] && f.Main.hasLine(m.At) && !f.Decl.Generic {
			addGap(&f.said.gaps, facts.GapMessage, fmt.Sprintf("line %d: %s, but the code there calls nothing that gcgate knows as a bounds check", m.At.Line, m.Text))
		}
	}
}

// hasLine reports whether c has instructions of its own from the line of pos.
func (c *Code) hasLine(pos source.Pos) bool {
	return slices.ContainsFunc(c.Machine().Spans, func(s code.Span) bool { return s.Inline < 0 && int(s.Line) == pos.Line })
}

// Verdict returns the inliner's verdict. It is not Known without output.Verdicts.
func (f *Func) Verdict() Verdict { return f.messages().verdict }

// Closures returns the closures that the inliner has judged.
func (f *Func) Closures() []*Closure { return f.messages().closures }

// Verdict returns the inliner's verdict on the function or closure, if that is at hand.
func (c *Code) Verdict() Verdict {
	if !c.Package.Has(output.Verdicts) || c.Func() == nil {
		return Verdict{}
	}
	f := c.Func()
	if f.Main == c {
		return f.Verdict()
	}
	if i := slices.IndexFunc(f.Closures(), func(judged *Closure) bool { return judged.Is(c) }); i >= 0 {
		return f.Closures()[i].Verdict
	}
	return Verdict{}
}

// Messages returns what the compiler said of f and its closures, once each and
// in source order. It needs output.Messages.
func (f *Func) Messages() []Message {
	messages := slices.SortedFunc(slices.Values(f.messages().all), func(a, b Message) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Text, b.Text)) })
	return slices.CompactFunc(messages, func(a, b Message) bool { return a.At == b.At && a.Text == b.Text })
}

// SitesOf returns the code that a message is about. Its own position does not
// tell whether that is in a loop, nor where it is written if it was inlined.
// Where it left no site, one with no kind stands for its statement.
func (f *Func) SitesOf(m Message) (sites []*Site) {
	if f.said.byLine == nil {
		f.said.byLine = map[source.Pos][]*Site{}
		for s := range f.Sites {
			f.said.byLine[s.Stack[0].WholeLine()] = append(f.said.byLine[s.Stack[0].WholeLine()], s)
		}
	}
	for _, s := range f.said.byLine[m.At.WholeLine()] {
		if s.Kind == Bounds && strings.HasPrefix(m.Text, "Found ") || s.Value != nil && s.Value.Pos == m.At && s.Value.What == m.Subject {
			sites = append(sites, s)
		}
	}
	if sites == nil {
		sites = []*Site{{Code: f.Main, Pos: m.At, Stack: []Frame{{f.Main.Symbol, m.At.WholeLine(), true, f.Package}}, point: -1}}
	}
	return sites
}

// An Elided is an inlined call that left no instruction, so that only a message tells of it.
type Elided struct {
	// Callee has no type arguments, and its package's name in front if that is another.
	Callee string
	source.Pos
}

// Elided returns the inlined calls of the functions that are in none of f's
// inline trees. It needs output.Messages.
func (f *Func) Elided() (calls []Elided) {
	inTree := map[string]bool{}
	for _, c := range f.Codes() {
		for _, node := range c.Machine().Tree {
			_, name := sym.Split(node.Func)
			inTree[name] = true
		}
	}
	for _, m := range f.Messages() {
		name, inlined := sym.InlinedCallee(m.Text)
		e := Elided{sym.StripTypeArgs(name), m.At}
		if _, unqualified, _ := strings.Cut(e.Callee, "."); inlined && !inTree[e.Callee] && !inTree[unqualified] && !sym.IsClosure(e.Callee) {
			calls = append(calls, e)
		}
	}
	return slices.Compact(calls)
}
