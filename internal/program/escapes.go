package program

import (
	"go/ast"
	"iter"
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// A Value is a variable or expression that escape analysis sends to the heap.
type Value struct {
	// What is spelt as the compiler prints it.
	What string
	source.Pos
	// Moved marks a variable, as against the result of an expression.
	Moved bool
	Flow  []FlowStep

	allocated bool
}

// A FlowStep is one assignment on a value's way to the heap.
type FlowStep struct {
	// Text is the expression followed by its role, as in "Keep = &x (assign)".
	Text string
	source.Pos
}

// MayEscape reports whether s can be the allocation of a value that escapes.
func (s *Site) MayEscape() bool {
	return s.Role == sym.Boxes || s.Role == sym.Builds || s.Role == sym.Grows || s.makesChannel()
}

// Escapes reports whether s allocates a value that escapes. It needs output.Messages,
// since either source misleads alone: a boxed constant escapes with no allocation,
// and a make of variable size allocates with no escape.
func (s *Site) Escapes() bool {
	switch {
	case s.makesChannel():
		d, _ := s.Stack[len(s.Stack)-1].Decl()
		return d == nil || !d.KeepsChannelsAt(s.Stack[len(s.Stack)-1].Pos)
	case s.Role == sym.Grows:
		return s.Value != nil
	}
	return s.MayEscape() && !s.stays
}

func (s *Site) makesChannel() bool { return strings.HasPrefix(s.Callee, "runtime.makechan") }

// MakesSliceToCopy reports whether s is a make that the compiler has joined with
// the copy after it, and for which it calls the allocator with no makeslice.
func (s *Site) MakesSliceToCopy() bool {
	if s.Callee != "runtime.mallocgc" {
		return false
	}
	line := s.Stack[len(s.Stack)-1]
	d, _ := line.Decl()
	return d != nil && strings.Contains(d.TextAt(line.Pos), "make(")
}

// MayBeShared reports whether messages can show that s also allocates variables
// on later lines. The compiler makes one call for small ones without pointers.
func (s *Site) MayBeShared() bool {
	return s.Callee == "runtime.mallocgc" || strings.HasPrefix(s.Callee, "runtime.mallocgcTiny") ||
		s.Callee == "runtime.mallocgcSmallNoScanSC1" || s.Callee == "runtime.mallocgcSmallNoScanSC2"
}

// MayBeParamOf returns the functions that are inlined on the line of s and that
// allocate a parameter or result. Messages tell whether s is that allocation.
func (s *Site) MayBeParamOf() (callees []*Code) {
	m := s.Code.Machine()
	span := m.SpanAt(s.PC)
	for _, n := range m.Tree {
		if n.Parent != int(span.Inline) || n.Line != span.Line || sym.IsClosure(n.Func) {
			continue
		}
		if c := s.Code.Package.Resolve(n.Func); c != nil && slices.ContainsFunc(c.plainSites(), func(own *Site) bool {
			d, _ := c.Decl()
			return own.Role == sym.Boxes && d != nil && d.SameStatement(d.Pos, own.Stack[0].Pos)
		}) {
			callees = append(callees, c)
		}
	}
	return callees
}

// Escaping returns what escapes at s. The compiler names no channel, nor the result of +=.
func (s *Site) Escaping() *Value {
	switch {
	case s.Value != nil:
		return s.Value
	case s.makesChannel():
		return &Value{What: "a channel", Pos: s.Pos}
	case strings.HasPrefix(s.Callee, "runtime.concat"):
		return &Value{What: "a concatenation", Pos: s.Pos}
	}
	return &Value{What: "a value", Pos: s.Pos}
}

// Unallocated returns the values that escape with no call of an allocator that gcgate knows.
func (f *Func) Unallocated() []*Value { return f.messages().unallocated }

// isConstant recognises a lone literal, which is never allocated.
func (v *Value) isConstant() bool {
	_, notString := strconv.Unquote(v.What)
	_, notNumber := strconv.ParseFloat(v.What, 64)
	return notString == nil || notNumber == nil && strings.ContainsAny(v.What[:1], "-0123456789")
}

// fits reports whether s is the kind of call that allocates v.
func (v *Value) fits(s *Site) bool {
	isAppend := v.What == "append" || strings.HasPrefix(v.What, "append(")
	allocatesVariables := s.Callee == "runtime.newobject" || strings.HasPrefix(s.Callee, "runtime.mallocgc")
	switch {
	case isAppend || s.Role == sym.Grows:
		return isAppend && s.Role == sym.Grows
	case v.Moved || allocatesVariables || s.Role == sym.Boxes:
		return allocatesVariables && !v.isConstant() || s.Role == sym.Boxes && !v.Moved && !v.isConstant()
	}
	return s.builds(v.What)
}

// builds reports whether s is the kind of call that makes the value of an expression.
func (s *Site) builds(expr string) bool {
	switch name := strings.TrimPrefix(s.Callee, "runtime."); {
	case s.Role != sym.Builds || name == "mallocgc":
		return false
	case strings.HasPrefix(name, "make"):
		return strings.HasPrefix(expr, "make(") || strings.HasPrefix(name, "makemap") && strings.HasSuffix(expr, "}")
	case strings.HasPrefix(name, "concat"):
		return (strings.Contains(expr, " + ") || strings.HasPrefix(name, "concatbyte")) && !strings.HasPrefix(expr, "make(")
	default: // A conversion.
		return strings.HasSuffix(expr, ")") && !strings.HasPrefix(expr, "make(") && !strings.HasPrefix(expr, "new(")
	}
}

// An escapeJoin pairs what escape analysis said with the allocators that remain.
// A message stands at the outermost position, on any line of its statement.
type escapeJoin struct {
	*Func
	// These are by line. Variables come first: unlike expressions, they are nearly always allocated.
	values  map[source.Pos][]*Value
	staying map[source.Pos][]string
	// waiting is what is left of values, without some that have been paired.
	waiting map[source.Pos][]*Value
}

func (f *Func) readEscapes() {
	j := &escapeJoin{Func: f, values: map[source.Pos][]*Value{}, staying: map[source.Pos][]string{}}
	values := j.readValues()
	j.waiting = maps.Clone(j.values)
	var allocators, leftover []*Site
	for _, c := range f.Codes() {
		for _, s := range c.plainSites() {
			if s.MayEscape() && !s.makesChannel() {
				allocators = append(allocators, s)
			}
		}
	}
	// Nearly any value fits newobject, so the allocators that say more choose first.
	for _, boxes := range []bool{false, true} {
		for _, s := range allocators {
			if (s.Role == sym.Boxes) == boxes && !j.pair(s, s.Stack[0].WholeLine()) {
				leftover = append(leftover, s)
			}
		}
	}
	for _, s := range leftover {
		j.settle(s)
	}
	sharing := slices.DeleteFunc(slices.Clone(allocators), func(s *Site) bool { return !s.MayBeShared() || s.Value == nil || !s.Value.Moved })
	slices.SortStableFunc(sharing, func(a, b *Site) int { return a.Stack[0].Line - b.Stack[0].Line })
	for _, v := range values {
		if v.allocated {
			continue
		}
		if s := share(v, sharing); s != nil {
			allocators = append(allocators, s)
		} else {
			f.said.unallocated = append(f.said.unallocated, v)
		}
	}
	for _, s := range allocators {
		j.creditParam(s)
	}
}

func (j *escapeJoin) readValues() (values []*Value) {
	type key struct {
		at   source.Pos
		what string
	}
	moved, explained := map[key]bool{}, map[source.Pos]bool{}
	for line := range j.Decl.Span.Lines {
		// A header names its function, so one for another shape explains a line too.
		for _, m := range j.Package.messageIndex().byLine[line] {
			explained[m.At] = explained[m.At] || m.Kind == output.EscapeHeader
		}
	}
	for _, m := range j.said.all {
		switch m.Kind {
		case output.Moved:
			moved[key{m.At, m.Subject}] = true
		case output.DoesNotEscape:
			j.staying[m.At.WholeLine()] = append(j.staying[m.At.WholeLine()], m.Subject)
		default:
		}
	}
	seen := map[key]bool{}
	for _, m := range j.said.all {
		// The compiler explains each way to the heap, and the first will do.
		k := key{m.At, m.Subject}
		if seen[k] || m.Kind != output.EscapeHeader && (m.Kind != output.Escapes && m.Kind != output.Moved || explained[m.At]) {
			continue
		}
		seen[k] = true
		values = append(values, &Value{What: m.Subject, Pos: m.At, Moved: moved[k], Flow: j.Package.flow(m.Detail)})
	}
	for _, variables := range []bool{true, false} {
		for _, v := range values {
			if v.Moved == variables {
				j.values[v.WholeLine()] = append(j.values[v.WholeLine()], v)
			}
		}
	}
	return values
}

func (p *Package) flow(why *output.Explanation) (flow []FlowStep) {
	if why != nil {
		for _, step := range why.Flow {
			flow = append(flow, FlowStep{step.Text, p.placeOf(step.Pos)})
		}
	}
	return flow
}

// pair gives s the first value on a line that fits it and has no allocator yet.
func (j *escapeJoin) pair(s *Site, line source.Pos) bool {
	waiting := j.waiting[line]
	for len(waiting) > 0 && (waiting[0].allocated || waiting[0].isConstant()) {
		waiting = waiting[1:]
	}
	j.waiting[line] = waiting
	i := slices.IndexFunc(waiting, func(v *Value) bool { return !v.allocated && v.fits(s) })
	if i < 0 {
		return false
	}
	s.Value, waiting[i].allocated = waiting[i], true
	// The message has the better position, unless the value is in a closure that was inlined.
	if len(s.Stack) == 1 || s.SameLine(s.Value.Pos) {
		s.Pos = s.Value.Pos
	}
	return true
}

// settle accounts for an allocator that has no value of its own on its line.
func (j *escapeJoin) settle(s *Site) {
	at := s.Stack[0].Pos
	lines := []source.Pos{at.WholeLine()}
	for _, n := range j.Decl.NodesAt(at) {
		lines = append(lines, n.Lines...)
	}
	if slices.ContainsFunc(lines[1:], func(line source.Pos) bool { return j.pair(s, line) }) {
		return
	}
	// Inlined code has one position, so alike values in it have one message between
	// them. So have a value that is made, and the interface that it is put in.
	if i := slices.IndexFunc(j.values[lines[0]], func(v *Value) bool { return v.fits(s) }); i >= 0 && (len(s.Stack) > 1 || s.Role == sym.Boxes) {
		if s.Value = j.values[lines[0]][i]; len(s.Stack) == 1 {
			s.Pos = s.Value.Pos
		}
		return
	}
	// A += of strings is given no buffer. One that is given one is an operand, as in n += m[s+t].
	if innermost := s.Stack[len(s.Stack)-1]; strings.HasPrefix(s.Callee, "runtime.concat") && !s.isGivenStack() {
		if d, _ := innermost.Decl(); d != nil && d.AddsInPlaceAt(innermost.Pos) {
			return
		}
	}
	s.stays = slices.ContainsFunc(lines, func(line source.Pos) bool { return slices.ContainsFunc(j.staying[line], s.builds) })
}

// share gives a variable a site in the last allocation before it that can be shared.
func share(v *Value, sharing []*Site) *Site {
	after := sort.Search(len(sharing), func(i int) bool { return sharing[i].Stack[0].Line > v.Line })
	if !v.Moved || after == 0 {
		return nil
	}
	s := *sharing[after-1]
	s.Value, s.Shared, s.Pos, s.paramOf, v.allocated = v, true, v.Pos, nil, true
	s.Stack = []Frame{{s.Code.Symbol, v.WholeLine(), true, s.Code.Package}}
	s.Code.sites = append(s.Code.sites, &s)
	return &s
}

// creditParam finds the inlined function whose parameter or result s allocates.
// Its message has the position of the call, where no variable of the caller's can stand.
func (j *escapeJoin) creditParam(s *Site) {
	if len(s.Stack) > 1 {
		if s.paramOf != nil && !slices.ContainsFunc(j.values[s.Stack[0].WholeLine()], func(v *Value) bool { return v.Moved }) {
			s.paramOf = nil
		}
	} else if owners := s.ParamOwners(); len(owners) == 1 {
		s.paramOf = &owners[0]
	}
}

// ParamOwners returns the inlined functions that have a parameter or result with
// the name and position of what s allocates. It needs output.Messages.
func (s *Site) ParamOwners() (owners []Frame) {
	if s.Value == nil || !s.Value.Moved || s.Value.Column == 0 {
		return nil
	}
	p, variable := s.Code.Package, s.Value.What[strings.LastIndexByte(s.Value.What, '.')+1:]
	onLine := p.messageIndex().byLine[s.Value.WholeLine()]
	for _, m := range onLine {
		name, inlined := sym.InlinedCallee(m.Text)
		if !inlined || m.At != s.Value.Pos || sym.IsClosure(name) {
			continue
		}
		var namesakes []Frame
		for home, d := range p.declsCalled(sym.StripTypeArgs(name)) {
			if at, ok := signatureHas(d, variable); ok {
				namesakes = append(namesakes, Frame{Symbol: sym.Join(home.LinkPath, d.Name), Pos: at, in: p})
			}
		}
		// The inline tree has import paths, but no columns: it settles a name that is called once on the line.
		if len(namesakes) > 1 && !slices.ContainsFunc(onLine, func(other Message) bool { return other.Text == m.Text && other.At != m.At }) {
			namesakes = slices.DeleteFunc(namesakes, func(f Frame) bool { return !s.inlinesOnLine(f.Symbol) })
		}
		owners = append(owners, namesakes...)
	}
	return slices.Compact(owners)
}

func (s *Site) inlinesOnLine(symbol string) bool {
	m := s.Code.Machine()
	span := m.SpanAt(s.PC)
	return slices.ContainsFunc(m.Tree, func(n code.Inline) bool {
		return n.Parent == int(span.Inline) && n.Line == span.Line && sym.StripTypeArgs(n.Func) == symbol
	})
}

// declsCalled yields the functions that a message can mean by name. It gives
// another package by its name, which several can have.
func (p *Package) declsCalled(name string) iter.Seq2[*Package, *source.Func] {
	return func(yield func(*Package, *source.Func) bool) {
		for _, d := range p.DeclsNamed(name) {
			if !yield(p, d) {
				return
			}
		}
		qualifier, local, qualified := strings.Cut(name, ".")
		for home := range p.Below {
			if !qualified || !strings.Contains(home.Path, qualifier) {
				continue
			}
			for _, d := range home.DeclsNamed(local) {
				if !yield(home, d) {
					return
				}
			}
		}
	}
}

func signatureHas(d *source.Func, variable string) (source.Pos, bool) {
	if i := slices.IndexFunc(d.Params, func(p source.Param) bool { return p.Name == variable }); i >= 0 {
		return d.Params[i].Pos, true
	}
	if decl, ok := d.Syntax.(*ast.FuncDecl); ok && decl.Type.Results != nil {
		for _, field := range decl.Type.Results.List {
			if slices.ContainsFunc(field.Names, func(name *ast.Ident) bool { return name.Name == variable }) {
				return d.PosOf(field), true
			}
		}
	}
	return source.Pos{}, false
}
