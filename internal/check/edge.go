package check

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// A doubt is why a call cannot be followed.
type doubt struct {
	// what completes a sentence that starts with the caller's name.
	what string
	// entry is what trust would have to name, if anything can. Otherwise there is a hint.
	entry, hint string
}

// A reader turns the routes to the sites of one node into edges.
type reader struct {
	*tree
	node    *node
	reading program.Reading
	// recovers says that a panic in a callee may be stopped.
	recovers bool
}

func (r *reader) add(site *program.Site, end *program.Stop) {
	e := edge{Site: site, stop: end}
	if r.isWarmUp(e) {
		return
	}
	if entry, name := r.trustedEntry(site, end); name != "" {
		// Trust covers a function, and not the functions that it is given.
		if r.note(name); site.Kind != program.Alloc {
			r.addCallbacks(e, entry, entry != end)
		}
		return
	}
	switch code := target(site); {
	case site.Kind == program.Alloc:
		r.addAllocation(e)
	case site.Kind == program.Dynamic:
		r.addValue(e, end.Callee, end.Next)
	case code != nil:
		e.repeated = sym.IsRangeBody(site.Callee)
		r.addCall(e, code, end.Next)
	case site.Role == sym.UnknownRuntime:
		r.addDoubt(e, "calls "+site.Callee+", a runtime function that gcgate does not know", site.Callee)
	default:
		r.addDoubt(e, "calls "+r.short(site.Callee)+", whose code gcgate cannot see", site.Callee)
	}
}

func (r *reader) short(symbol string) string {
	return sym.ShortName(symbol, r.node.code.Package.LinkPath)
}

func (r *reader) note(name string) {
	if !slices.Contains(r.node.trusted, name) {
		r.node.trusted = append(r.node.trusted, name)
	}
}

func (r *reader) append(e edge) { r.node.edges = append(r.node.edges, &e) }

func (r *reader) addCall(e edge, code *program.Code, context *flow.Context) {
	e.to = r.tree.node(visit{
		code: code, Reading: program.Reading{Context: context}, via: r.through(r.node),
		recovered: r.recovers, looped: r.inLoops && (r.node.looped || e.repeated || e.InLoop()),
	})
	r.append(e)
}

// addDoubt takes the symbol that trust could name.
func (r *reader) addDoubt(e edge, what, symbol string) {
	e.doubt = &doubt{what: what, entry: trustEntry(symbol)}
	if symbol == "" {
		e.doubt.hint = "call a function by name, or keep it in a field or variable that trust can name; or accept the call with //gcgate:allow " + r.check.Name + " REASON"
	}
	r.append(e)
}

// trustEntry spells a symbol as a policy does.
func trustEntry(symbol string) string {
	linkPath, name := sym.Split(symbol)
	if name = sym.PlainName(sym.TrimClosure(name)); linkPath == "" {
		return name
	}
	if cName, ok := strings.CutPrefix(name, "_Cfunc_"); ok {
		return "C." + cName
	}
	return sym.LastElement(linkPath) + "." + name
}

// addLoss adds an allocation unless what it makes is kept.
func (r *reader) addLoss(e edge) {
	if e.loss == flow.FromUnknown {
		e.doubt = &doubt{what: "grows a buffer, and " + e.loss.String(), hint: "reach the buffer through a parameter, a field or a package's variable, or accept it with //gcgate:allow " + r.check.Name + " REASON"}
	}
	if e.loss != flow.Kept {
		r.append(e)
	}
}

// isWarmUp settles a route through a function that allocates only until it is warm, or that is known not to.
func (r *reader) isWarmUp(e edge) bool {
	for _, stop := range e.stop.Stops() {
		switch {
		case stop.Call == nil:
		case flow.NeverAllocates(stop.Context.Name, stop.Callee) && r.ofAllocation:
			return true
		case flow.WarmsUp(stop.Callee) && r.mode&flow.Warm != 0 && !r.trustsName(stop.Callee):
			if e.loss = stop.Context.LossAt(stop.Call); e.loss != flow.Kept {
				if e.stop = stop; r.isTrusted(e.Site, stop) {
					return true
				}
				r.addLoss(e)
			}
			return true
		}
	}
	return false
}

func (r *reader) isTrusted(site *program.Site, stop *program.Stop) bool {
	_, name := r.trustedEntry(site, stop)
	return name != ""
}

// trustedEntry returns the stop at which a route enters trusted code that it does not leave, and the name of that.
func (r *reader) trustedEntry(site *program.Site, end *program.Stop) (entry *program.Stop, name string) {
	if len(r.trust) == 0 {
		return nil, ""
	}
	type cover struct {
		entry *program.Stop
		name  string
	}
	stops := end.Stops()
	covers := map[*program.Stop]cover{}
	var current cover
	for i, stop := range stops {
		covers[stop] = current
		next := program.Frame{Symbol: site.Callee}
		if i+1 < len(stops) {
			next = stops[i+1].Frame
		} else if code := target(site); code != nil {
			next = code.Entry()
			next.Own = code.Func() != nil && code.Func() == site.Code.Func()
		} else if site.Kind == program.Dynamic {
			break
		}
		// A closure is as trusted as the code that it is written in.
		switch writer := stop.Around(next); {
		case sym.IsClosure(next.Symbol) && writer != nil:
			current = covers[writer]
		case next.Own:
			current = cover{}
		case r.trusts(writerOf(next, stop.Callee)):
			if current.name == "" || stop.Call != nil && !stop.Call.Static() {
				current = cover{stop, writerOf(next, stop.Callee)}
			}
		case sym.IsClosure(next.Symbol) || stop.Call != nil && stop.Callee.Kind == flow.Function && !stop.Call.Static() || stop.Callee.Kind == flow.Method:
			current = cover{}
		}
	}
	// The parameter of an inlined function is allocated by an instruction of its caller.
	if callees := site.Callees(); site.Kind == program.Alloc && len(callees) > 0 && !slices.Contains(site.Stack, callees[len(callees)-1]) {
		if owner := callees[len(callees)-1]; r.trusts(owner.Symbol) {
			return end, owner.Symbol
		} else if sym.IsClosure(owner.Symbol) {
			return nil, ""
		}
	} else if site.Kind == program.Alloc && len(callees) == 0 {
		return nil, ""
	}
	return current.entry, current.name
}

// writerOf returns the symbol of the declaration in which a frame is written.
func writerOf(f program.Frame, v flow.Value) string {
	if v.Kind == flow.Literal {
		return symbolOf(v.Names[0])
	}
	return f.Writer()
}

func symbolOf(name flow.Name) string { return sym.Join(name.Package, name.Local) }

func (r *reader) trustsName(v flow.Value) bool {
	i := slices.IndexFunc(v.Names, func(name flow.Name) bool { return name.Package != "" && r.trusts(symbolOf(name)) })
	if i >= 0 {
		r.note(symbolOf(v.Names[i]))
	}
	return i >= 0
}

// addCallbacks adds the functions that a call passes to code that is not read. If
// that code is inlined, a literal may have been inlined with it.
func (r *reader) addCallbacks(e edge, at *program.Stop, inlined bool) {
	if at.Call == nil {
		return
	}
	e.repeated = true
	for _, v := range at.Call.Callbacks() {
		if !inlined || v.Kind != flow.Literal || program.CodesOf(v, r.through(r.node).packages) != nil {
			e.stop = &program.Stop{Frame: at.Frame, Context: at.Context, Outer: at.Outer, Callee: v}
			r.addValue(e, v, v.Anywhere(r.mode))
		}
	}
}

// addValue adds a call of something that machine code does not name.
func (r *reader) addValue(e edge, v flow.Value, context *flow.Context) {
	if r.trustsName(v) || r.hasContract(e, v) {
		r.addCallbacks(e, e.stop, false)
		return
	}
	verb := "calls "
	if e.Deferred {
		verb = "defers a call of "
	}
	var name string
	if v.Names != nil {
		name = symbolOf(v.Names[0])
	}
	switch v.Kind {
	case flow.LoopBody: // It is judged at its loop.
	case flow.Supplied:
		r.note(suppliedMark + v.Names[0].Local + " of " + r.short(symbolOf(e.stop.Stops()[0].Context.Name)))
		r.addCallbacks(e, e.stop, false)
	case flow.Function, flow.Method, flow.Literal:
		r.addKnown(e, v, context)
	case flow.Interface:
		r.addDoubt(e, verb+"the interface method "+r.short(name), name)
	case flow.Named, flow.Once:
		r.addDoubt(e, verb+"a func value from "+r.short(name), name)
	default:
		// Other people's code can be trusted as a whole.
		if frames := e.Callees(); len(frames) > 0 {
			name = frames[0].Symbol
		} else if !e.Code.Package.Main {
			name = e.Code.Symbol
		}
		r.addDoubt(e, describeCall(e.Site, r.short), name)
	}
}

// suppliedMark starts the note of a parameter that is left to callers.
const suppliedMark = "the func parameter "

func (r *reader) addKnown(e edge, v flow.Value, context *flow.Context) {
	name := symbolOf(v.Names[0])
	if v.Kind == flow.Function && sym.RoleOf(name) == sym.Harmless {
		return
	}
	codes := program.CodesOf(v, r.through(r.node).packages)
	if codes == nil || sym.RoleOf(name) == sym.UnknownRuntime && v.Kind == flow.Function {
		r.addDoubt(e, "calls "+r.short(name)+", whose code gcgate cannot see", name)
		return
	}
	for _, code := range codes {
		r.addCall(e, code, context)
	}
}

func (r *reader) addAllocation(e edge) {
	if e.stop.FitsStackBuffer(e.Site) {
		return
	}
	switch e.loss = flow.NotGrowth; {
	case strings.HasPrefix(e.Callee, "runtime.growslice"):
		if e.loss = e.stop.LossOf("append"); r.mode&flow.Warm == 0 {
			e.loss = min(e.loss, flow.NotGrowth)
		}
	case r.mode&flow.Warm == 0:
	case strings.HasPrefix(e.Callee, "runtime.makeslice"):
		e.loss = e.stop.LossOf("make")
	case isMove(e.Site):
		e.loss = e.stop.LossOfMove()
	}
	r.addLoss(e)
}

// isMove reports whether a site moves to the heap what was appended in a buffer on
// the stack. It stands wherever the slice is handed on.
func isMove(site *program.Site) bool { return strings.HasPrefix(site.Callee, "runtime.moveSlice") }

// hasContract reports whether v is an interface method whose implementations are all held to the check.
func (r *reader) hasContract(e edge, v flow.Value) bool {
	if v.Kind != flow.Interface || !r.ofAllocation {
		return false
	}
	for _, name := range v.Names {
		checks := r.j.obligationsOf(e.Code.Package.Lookup(name.Package)).contracts[name.Local]
		if slices.ContainsFunc(checks, func(c *contract) bool { return c.Check == noalloc }) {
			return true
		}
		if checks == nil || r.mode&flow.Warm == 0 || e.stop.Call == nil {
			continue
		}
		// The promise is to a caller that keeps its buffers, and passes errors on.
		if e.loss = e.stop.Context.LossAt(e.stop.Call); e.loss != flow.Kept {
			r.addLoss(e)
		} else if e.stop.Call.MayHideFailure() {
			r.addDoubt(e, "does not pass on the error of "+r.short(symbolOf(name))+", which may allocate when it fails", symbolOf(name))
		}
		return true
	}
	return false
}
