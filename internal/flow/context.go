package flow

import (
	"go/ast"
	"slices"
)

// A Loss is why memory that was allocated does not spare the next call from allocating.
type Loss uint8

// The losses.
const (
	// Kept is no loss.
	Kept Loss = iota
	// NotGrowth is an allocation that is neither an append nor behind a test of capacity.
	NotGrowth
	// FromUnknown is a doubt. Those after it are known to be garbage.
	FromUnknown
	FromNil
	FromFresh
	FromLocal
	FromClipped
	Dropped
	Replaced
	TooSmall
	NotPutBack
)

func (l Loss) String() string {
	return [...]string{
		Kept:        "it is kept",
		NotGrowth:   "it is not behind a test of capacity",
		FromNil:     "it starts from nil or a zero value on each call",
		FromFresh:   "it starts from one that is new on each call",
		FromLocal:   "it starts from an array, which cannot keep what it grows into",
		FromClipped: "it starts from a slice that has lost capacity",
		FromUnknown: "gcgate cannot tell where it comes from",
		Dropped:     "the grown buffer does not go back to where it came from",
		Replaced:    "what keeps it is reset, clipped or replaced",
		TooSmall:    "the new buffer is smaller than its test of capacity asks for",
		NotPutBack:  "the object is not put back in its pool",
	}[l]
}

// A Context is an instance with what its caller does with the memory that it keeps.
// Equal contexts are one pointer.
type Context struct {
	*Instance
	caller callerKind
	// losses has the verdict of a known caller on each of the summary's bases.
	losses []Loss
}

type callerKind uint8

const (
	// unknownCaller may do anything.
	unknownCaller callerKind = iota
	// carefulCaller is that of the function in question: it reuses what it passes and what it gets back.
	carefulCaller
	knownCaller
)

func (in *Instance) context(caller callerKind, losses []Loss) *Context {
	// The fewer contexts there are, the more of a call tree is shared.
	if in.mode&Warm == 0 || caller == knownCaller && slices.Max(append(losses, Kept)) == Kept && in.analysed().keepsAll() {
		caller, losses = carefulCaller, nil
	}
	key := []byte{byte(caller)}
	for _, loss := range losses {
		key = append(key, byte(loss))
	}
	if in.contexts[string(key)] == nil {
		if in.contexts == nil {
			in.contexts = map[string]*Context{}
		}
		in.contexts[string(key)] = &Context{in, caller, losses}
	}
	return in.contexts[string(key)]
}

// Root returns f as the function in question. typeArgs are spelt as in symbols, and may be missing.
func (f *Func) Root(mode Mode, typeArgs []string) *Context {
	return f.instance(given{mode: mode, succeeds: true, args: f.supplied(), typeArgs: typeArgs}).context(carefulCaller, nil)
}

// Anywhere returns f as called by code of which nothing is known.
func (f *Func) Anywhere(mode Mode) *Context {
	return f.instance(given{mode: mode}).context(unknownCaller, nil)
}

// Anywhere returns the function that v is as called by code of which nothing is known, or nil.
func (v Value) Anywhere(mode Mode) *Context {
	if v.Func() == nil {
		return nil
	}
	return v.Func().instance(given{mode: mode, typeArgs: v.typeArgs, maker: v.maker}).context(unknownCaller, nil)
}

// Literals returns the function literals that c can make, each as a function in question.
func (c *Context) Literals() (literals []*Context) {
	var once []ast.Node
	c.inspectLive(func(syntax ast.Node) {
		if call, ok := syntax.(*ast.CallExpr); ok && c.mode&Warm != 0 && c.calleeName(call) == onceDo {
			once = append(once, ast.Unparen(call.Args[len(call.Args)-1]))
		}
		if f := c.bySyntax[syntax]; f != nil && !slices.Contains(once, syntax) {
			in := f.instance(given{mode: c.mode, succeeds: true, args: f.supplied(), typeArgs: c.typeArgs, maker: c.Instance})
			literals = append(literals, in.context(carefulCaller, nil))
		}
	})
	return literals
}

// Recovered returns c where a panic may end in success, and so no error is sure to be passed on.
func (c *Context) Recovered() *Context {
	if c.mode&Unfailing == 0 {
		return c
	}
	g := c.given
	g.mode &^= Unfailing
	in := c.instance(g)
	if c.caller != knownCaller {
		return in.context(c.caller, nil)
	}
	var losses []Loss
	for _, base := range in.summary().bases {
		losses = append(losses, FromUnknown)
		if i := slices.Index(c.summary().bases, base); i >= 0 && i < len(c.losses) {
			losses[len(losses)-1] = c.losses[i]
		}
	}
	return in.context(knownCaller, losses)
}

// Enter returns the context in which a call of c runs callee, or nil if that has no source.
func (c *Context) Enter(call *Call, callee Value) *Context {
	in := c.enter(call, callee)
	if in == nil {
		return nil
	}
	if c.mode&Warm == 0 || !c.analysed().stable || !c.analysed().followed[followed{call.syntax, in}] {
		return in.context(unknownCaller, nil)
	}
	var losses []Loss
	for _, base := range in.summary().bases {
		losses = append(losses, c.lossOf(c.analysed().growths[growthKey{call.syntax, base}]))
	}
	return in.context(knownCaller, losses)
}

// WarmsUp reports whether callee allocates only until its receiver is warm, as a
// sync.Pool does. LossAt then says whether it stays warm.
func WarmsUp(callee Value) bool {
	if callee.Kind != Function {
		return callee.Kind == Once
	}
	_, ok := warmsUp[callee.Names[0]]
	return ok
}

// LossAt returns what becomes of the memory that a call may grow: that of a callee
// that WarmsUp, or the slices that a callee with no source is given and returns.
func (c *Context) LossAt(call *Call) Loss {
	for _, g := range c.analysed().bySite[call.syntax] {
		if loss := c.lossOf(g); loss != Kept {
			return loss
		}
	}
	if !c.analysed().stable {
		return FromUnknown
	}
	return Kept
}

// LossOf returns what becomes of the memory that the built-in function "append" or "make" allocates on a line.
func (c *Context) LossOf(builtin string, at Line) Loss {
	var losses []Loss
	for _, n := range c.flow().at(at) {
		n.inspect(func(syntax ast.Node) {
			if call, ok := syntax.(*ast.CallExpr); ok && c.builtin(call) == builtin && c.reached()[n.index] && c.opensAt(call, at) {
				switch {
				case builtin == "append" && c.fitsInPlace(call):
					losses = append(losses, Kept)
				case c.mode&Warm == 0:
					losses = append(losses, NotGrowth)
				default:
					losses = append(losses, c.lossOf(c.analysed().growths[growthKey{site: call}]))
				}
			}
		})
	}
	if losses == nil {
		return NotGrowth
	}
	return slices.Max(losses)
}

// LossOfMove returns the worst loss among the appends whose result may leave the
// stack on a line: those of c, and of the functions that it calls there.
func (c *Context) LossOfMove(at Line) Loss {
	loss := c.worstAppend()
	for _, call := range c.CallsAt(at, func(*Call) bool { return true }) {
		for _, callee := range call.Callees() {
			if inner := c.Enter(call, callee); inner != nil && call.Reached {
				loss = max(loss, inner.worstAppend())
			}
		}
	}
	return loss
}

func (c *Context) worstAppend() (loss Loss) {
	c.inspectLive(func(syntax ast.Node) {
		if call, ok := syntax.(*ast.CallExpr); ok && c.builtin(call) == "append" && !c.fitsInPlace(call) {
			loss = max(loss, c.lossOf(c.analysed().growths[growthKey{site: call}]))
		}
	})
	return loss
}

func (c *Context) lossOf(g *growth) Loss {
	if g == nil || !c.analysed().stable {
		return FromUnknown
	}
	if g.lost != Kept {
		return g.lost
	}
	for _, base := range g.bases {
		loss := base.loss
		switch i := slices.Index(c.summary().bases, base.term); {
		case i < 0 || c.caller == carefulCaller:
		case i < len(c.losses):
			loss = c.losses[i]
		case base.root().kind != global:
			loss = FromUnknown
		}
		if loss != Kept {
			return loss
		}
	}
	return Kept
}
