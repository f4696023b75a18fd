package calltree

import (
	"slices"

	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// An Edge is one thing that a site can do. A site has several where source shows several
// callees, or where several calls on one line were inlined.
type Edge struct {
	Site *program.Site
	// Frame ends the inline path by which the site is reached. It is nil for an edge that
	// is no call.
	Frame *program.InlineFrame
	// To is the callee, if its code is read. Otherwise the walk ends at this edge.
	To *Node
	// Repeated says that one run of the site can make the call many times, as sort.Slice
	// does with its callback.
	Repeated bool

	// Unknown says why the call cannot be followed, if so.
	Unknown Unknown
	// Symbol is what is sought or, for an unknown call, what trust would have to name.
	// It is empty if nothing could be named.
	Symbol string
	// Reason is from the Ruling that made the edge, if any.
	Reason Reason
	// Err says why source is Unreadable.
	Err error

	// inspected marks an edge that a Search's Inspect has returned.
	inspected bool
}

// An Unknown is the reason why a call cannot be followed.
type Unknown uint8

// The reasons. The zero value is for a call that is known.
const (
	// NotUnderstood is code with an instruction that gcgate could not decode.
	NotUnderstood Unknown = iota + 1
	// UnknownRuntime is a function of the runtime that is in none of gcgate's tables.
	UnknownRuntime
	// NoCode is a function whose code is out of view.
	NoCode
	// InterfaceMethod is a call through an interface.
	InterfaceMethod
	// NamedFunc is a func value from a field, a variable or a function's result.
	NamedFunc
	// FuncValue is a func value that has no name.
	FuncValue
	// Unreadable is a call that only source could decide, in a function that gcgate cannot parse or type-check.
	Unreadable
	// Undecided is a call that the check itself could not decide.
	Undecided
)

// Frequency returns how often the call is made in one run of the code that has it.
func (e *Edge) Frequency() program.Frequency {
	if e.Repeated {
		return compare.Through(e.Site.Frequency(), program.Loop)
	}
	return e.Site.Frequency()
}

// Exemptions let a check rule on a call by what source shows of it. Each method is given
// a frame of the inline path by which a site is reached.
type Exemptions interface {
	// Call may rule on the call that a frame makes, and so on all the code that is inlined
	// or called there. It is asked of each frame that has a call, outermost first.
	Call(*program.InlineFrame) (r Ruling, ok bool)
	// Sought rules on a site that calls what the query seeks.
	Sought(*program.Site, *program.InlineFrame) Ruling
	// Interface may rule on a call of an interface's method, which is otherwise unknown.
	Interface(*program.Site, *program.InlineFrame, flow.Value) (r Ruling, ok bool)
	// Prune is given all the edges of a node, and returns those that are to stay.
	Prune([]*Edge) []*Edge
}

// A Ruling is what Exemptions say of a call. The zero value says that it counts.
type Ruling struct {
	// Exempt says that the call gets no edge. Undecided says that it gets an unknown one,
	// with Symbol for trust to name.
	Exempt, Undecided bool
	Symbol            string
	Reason            Reason
}

// A Reason is the check's own account of a call about which it has more to say than usual.
// The graph only stores it.
type Reason interface{ String() string }

// Edges returns n's calls, without those that are harmless, trusted or exempt.
func (g *Graph) Edges(n *Node) []*Edge {
	// Code that needs no source leads to nothing that is sought or unknown.
	if n.read || n.noSource && g.query.Seeks != nil {
		return n.edges
	}
	n.read = true
	b := &builder{graph: g, node: n}
	if !n.Code.Understood() {
		b.add(Edge{Site: n.Code.AsSite(n.Code.Pos), Unknown: NotUnderstood})
	}
	reading := program.Reading{Mode: g.query.Mode, Context: n.context, NoSource: n.noSource}
	for _, site := range slices.Concat(n.Code.Sites(), n.Code.Bodies()) {
		if g.follows(site, n.recovered) {
			for _, frame := range reading.Paths(site) {
				b.addPath(Edge{Site: site, Frame: frame})
			}
		}
	}
	if g.query.Exemptions != nil {
		n.edges = g.query.Exemptions.Prune(n.edges)
	}
	return n.edges
}

// A builder makes the edges of one node. Its methods take an edge that is partly filled
// in, and add none, one or several copies of it.
type builder struct {
	graph *Graph
	node  *Node
}

func (b *builder) add(e Edge) { b.node.edges = append(b.node.edges, &e) }

func (b *builder) addUnknown(e Edge, why Unknown, symbol string) {
	e.Unknown, e.Symbol = why, symbol
	if why == FuncValue || why == Undecided {
		if e.Err = e.Frame.Unreadable(); e.Err != nil {
			e.Unknown = Unreadable
		}
	}
	b.add(e)
}

func (b *builder) addRuling(e Edge, r Ruling) {
	e.Reason = r.Reason
	if r.Undecided {
		b.addUnknown(e, Undecided, r.Symbol)
	} else if !r.Exempt {
		b.add(e)
	}
}

// addPath adds the edges for one inline path to a site.
func (b *builder) addPath(e Edge) {
	g, site := b.graph, e.Site
	if b.addRuledPath(e) {
		return
	}
	sought := g.seeks(site)
	if trusted := g.trustedAt(site, e.Frame); trusted.symbol != "" {
		g.Trusted[trusted.symbol] = true
		// Trust covers a function, and not the functions that it is given.
		if !sought {
			b.addCallbacks(e, trusted.entry, trusted.entry != e.Frame)
		}
		return
	}
	switch code := target(site); {
	case sought:
		var ruling Ruling
		if g.query.Exemptions != nil {
			ruling = g.query.Exemptions.Sought(site, e.Frame)
		}
		e.Symbol = site.Callee
		b.addRuling(e, ruling)
	case site.Kind == program.Dynamic:
		b.addValue(e, e.Frame.Callee, e.Frame.Next)
	case code != nil:
		e.Repeated = sym.IsRangeBody(site.Callee)
		b.addCall(e, code, e.Frame.Next)
	case site.Role == sym.UnknownRuntime:
		b.addUnknown(e, UnknownRuntime, site.Callee)
	default:
		b.addUnknown(e, NoCode, site.Callee)
	}
}

// addRuledPath reports whether the query's exemptions rule on some call along the path.
// If that call counts, its edge ends there, and not at the site.
func (b *builder) addRuledPath(e Edge) bool {
	g := b.graph
	if g.query.Exemptions == nil {
		return false
	}
	for _, frame := range e.Frame.Path() {
		if frame.Call == nil {
			continue
		}
		ruling, ok := g.query.Exemptions.Call(frame)
		if !ok {
			continue
		}
		if !ruling.Exempt && g.trustedAt(e.Site, frame).symbol == "" {
			e.Frame = frame
			b.addRuling(e, ruling)
		}
		return true
	}
	return false
}

func (b *builder) addCall(e Edge, code *program.Code, context *flow.Context) {
	g, n := b.graph, b.node
	e.To = g.node(nodeKey{
		Code:      code,
		Looped:    g.query.InLoops && (n.Looped || e.Repeated || isInLoop(e.Site)),
		context:   context,
		recovered: n.MayRecover(),
		via:       g.trailThrough(n),
	})
	b.add(e)
}

// addValue adds a call of v, which machine code does not name.
func (b *builder) addValue(e Edge, v flow.Value, context *flow.Context) {
	g := b.graph
	if b.addTrustedOrRuled(e, v) {
		b.addCallbacks(e, e.Frame, false)
		return
	}
	switch v.Kind {
	case flow.LoopBody:
		// The function that has the loop has an edge to its body. See Code.Bodies.
		return
	case flow.Supplied:
		root := e.Frame.Path()[0].Context.Func().Name
		g.Supplied[Parameter{v.Names[0].Local, program.SymbolOf(root), b.node.Code.Package.LinkPath}] = true
		b.addCallbacks(e, e.Frame, false)
	case flow.Function, flow.Method, flow.Literal:
		b.addKnownValue(e, v, context)
	case flow.Interface:
		b.addUnknown(e, InterfaceMethod, nameOf(v))
	case flow.Named, flow.Once:
		b.addUnknown(e, NamedFunc, nameOf(v))
	default:
		// The value has no name, but other people's code that calls it can be trusted as a whole.
		var holder string
		if inlined := e.Site.Callees(); len(inlined) > 0 {
			holder = inlined[0].Symbol
		} else if !e.Site.Code.Package.Main {
			holder = e.Site.Code.Symbol
		}
		b.addUnknown(e, FuncValue, holder)
	}
}

// nameOf returns the best name of v, spelt as a symbol, or "" if it has none.
func nameOf(v flow.Value) string {
	if v.Names == nil {
		return ""
	}
	return program.SymbolOf(v.Names[0])
}

// addTrustedOrRuled reports whether trust names v, or the query's exemptions rule on it.
func (b *builder) addTrustedOrRuled(e Edge, v flow.Value) bool {
	g := b.graph
	for _, name := range v.Names {
		if symbol := program.SymbolOf(name); name.Package != "" && g.trusts(symbol) {
			g.Trusted[symbol] = true
			return true
		}
	}
	if v.Kind != flow.Interface || g.query.Exemptions == nil {
		return false
	}
	ruling, ok := g.query.Exemptions.Interface(e.Site, e.Frame, v)
	if ok {
		b.addRuling(e, ruling)
	}
	return ok
}

// addKnownValue adds a call of a function, method or literal that source has shown.
func (b *builder) addKnownValue(e Edge, v flow.Value, context *flow.Context) {
	g, symbol := b.graph, nameOf(v)
	role := sym.Ordinary
	if v.Kind == flow.Function {
		role = sym.RoleOf(symbol)
	}
	if role == sym.Harmless {
		if g.query.Seeks != nil && g.query.Seeks(symbol) {
			e.Symbol = symbol
			b.add(e)
		}
		return
	}
	codes := program.CodesOf(v, g.trailThrough(b.node).packages)
	if codes == nil || role == sym.UnknownRuntime {
		b.addUnknown(e, NoCode, symbol)
		return
	}
	for _, code := range codes {
		b.addCall(e, code, context)
	}
}

// addCallbacks adds the functions that the call of a frame passes to code that is not
// read. That code may call each of them any number of times. inlined says that it was
// inlined, and then a literal that has no code of its own was inlined with it.
func (b *builder) addCallbacks(e Edge, at *program.InlineFrame, inlined bool) {
	if at.Call == nil {
		return
	}
	g := b.graph
	e.Repeated = true
	for _, v := range at.Call.PassedFuncs() {
		if inlined && v.Kind == flow.Literal && program.CodesOf(v, g.trailThrough(b.node).packages) == nil {
			continue
		}
		e.Frame = &program.InlineFrame{Frame: at.Frame, Context: at.Context, Outer: at.Outer, Callee: v}
		for _, context := range at.Context.Callback(at.Call, v) {
			b.addValue(e, v, context)
		}
	}
}
