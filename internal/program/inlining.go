package program

import (
	"slices"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// This file has the inliner's decisions: whether a function can be inlined, and at what cost.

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
func (v Verdict) Why() string { return output.ShortReason(v.Reason) }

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
	onLine := slices.DeleteFunc(slices.Clone(f.Closures()), func(c *Closure) bool { return !c.SameLine(literal.Pos) || !sym.IsLiteral(c.Symbol) })
	if i := slices.IndexFunc(onLine, func(c *Closure) bool { return c.Column == literal.Column || len(onLine) == 1 }); i >= 0 {
		return onLine[i]
	}
	return nil
}

// readVerdicts returns the inliner's verdicts on f and on its closures.
func (f *Func) readVerdicts(messages []Message) (own Verdict, closures []*Closure) {
	byName := map[string]*Closure{}
	for _, m := range messages {
		if !m.IsVerdict() {
			continue
		}
		verdict := &own
		if name := f.unqualified(m.Subject); !f.isNamed(name) {
			if byName[name] == nil {
				byName[name] = &Closure{Name: f.closureName(name), Symbol: sym.Sibling(f.Main.Symbol, name), Pos: m.At}
				closures = append(closures, byName[name])
			}
			verdict = &byName[name].Verdict
		}
		if m.Kind == output.BigFunction {
			verdict.Big = true
		} else {
			*verdict = Verdict{Inlinable: m.Kind == output.CanInline, Cost: m.Detail.Cost, Budget: m.Detail.Budget, Reason: m.Detail.Reason, Big: verdict.Big}
		}
	}
	return own, closures
}

// Verdict returns the inliner's verdict. It is not Known without output.Verdicts.
func (f *Func) Verdict() Verdict { return f.diagnostics().verdict }

// Closures returns the closures that the inliner has judged.
func (f *Func) Closures() []*Closure { return f.diagnostics().closures }

// Verdict returns the inliner's verdict on the function or closure, if that is at hand.
func (c *Code) Verdict() Verdict {
	if !c.Package.Has(output.Verdicts) || c.Func() == nil {
		return Verdict{}
	}
	if !c.isClosure() {
		return c.Func().Verdict()
	}
	for _, judged := range c.Func().Closures() {
		if judged.Is(c) {
			return judged.Verdict
		}
	}
	return Verdict{}
}

// IsInlined reports whether the function is in an inline tree of the program. That
// proves that it is inlinable, and saves the compile that would fetch its Verdict.
func (c *Code) IsInlined() bool {
	home := c.Package
	if home.inlines(c.Symbol) {
		return true
	}
	if sym.Package(c.Symbol) != home.LinkPath {
		return false
	}
	return slices.ContainsFunc(home.Program.Packages, func(other *Package) bool {
		if !other.Judged || !slices.Contains(other.Imports, home.Unit) {
			return false
		}
		// Another variant of the package may have been given another budget.
		return other.Lookup(home.LinkPath) == home && other.variant() == home.variant() && other.inlines(c.Symbol)
	})
}

// inlines reports whether symbol is in an inline tree of p. It never asks for a
// listing, which would cost more than it saves.
func (p *Package) inlines(symbol string) bool {
	if p.inlined == nil {
		set := p.setAtHand()
		if set == nil {
			return false
		}
		p.inlined = map[string]bool{}
		set.Inliners(func(name string) bool {
			p.inlined[name] = true
			return false // That makes it ask about every name.
		})
	}
	return p.inlined[symbol]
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
		callee, inlined := m.InlinedCallee()
		callee = sym.StripTypeArgs(callee)
		_, unqualified, _ := output.CutQualifier(callee)
		if inlined && !inTree[callee] && !inTree[unqualified] && !sym.IsClosure(callee) {
			calls = append(calls, Elided{callee, m.At})
		}
	}
	return slices.Compact(calls)
}
