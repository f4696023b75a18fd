package advise

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/program"
)

const (
	// justOver is the cost up to which trimming can make a function fit. Up to
	// splittable it is worth a compile to see whether moving a rare path does.
	justOver, splittable = program.InlineBudget * 3 / 2, program.InlineBudget * 4
	// dominant is the part of an interface call's time that one method must have.
	dominant = 0.9
)

// overBudget is a function whose direct calls are hot.
type overBudget struct {
	*function
	shape *program.Func
	share float64
	// caller has the hottest of those calls.
	caller hotspots.Caller
}

func (a *adviser) findOverBudget(hot []*function) {
	for _, f := range hot {
		o := overBudget{function: f, shape: f.shapes[0]}
		if f.decl.Test || !a.isHot(f.outsideLoops()) {
			continue
		}
		for _, caller := range a.Profile.Callers(f.name) {
			if a.wouldInline(caller, f) {
				if o.share += caller.Share; caller.Share > o.caller.Share {
					o.caller = caller
				}
			}
		}
		if o.share = min(o.share, f.outsideLoops()); !a.isHot(o.share) {
			continue
		}
		o.shape.Package.Want(output.Verdicts)
		if v := o.shape.Verdict(); !v.Inlinable && v.Budget > 0 && v.Cost <= splittable {
			a.overBudget = append(a.overBudget, o)
		}
	}
}

// wouldInline reports whether only its cost keeps f from being inlined at a call.
func (a *adviser) wouldInline(call hotspots.Caller, f *function) bool {
	caller := a.find(call.Name)
	if caller == nil {
		// A benchmark is not in a build without tests.
		return a.Profile.IsTest(call.Name)
	}
	return caller != f && slices.ContainsFunc(caller.sitesAt(call.Line+a.Profile.Shift(caller.name, caller.decl.Line)), func(s *program.Site) bool {
		return s.Kind == program.Call && !s.Deferred && hotspots.NameOf(s.Callee).Func == f.name.Func && !s.Code.Verdict().Big
	})
}

// inlining asks the compiler how each function over the budget could fit.
func (a *adviser) inlining() error {
	var shapes []*program.Func
	for _, o := range a.overBudget {
		shapes = append(shapes, o.shape)
	}
	breakdowns, err := a.Build.Breakdowns(shapes)
	for _, o := range a.overBudget {
		total, fits := o.shape.Verdict().Cost, false
		change := fmt.Sprintf("cut %d from its cost", total-program.InlineBudget)
		if b := breakdowns[o.shape]; b != nil {
			b.Moves = slices.DeleteFunc(b.Moves, func(m cost.Move) bool { return !o.isRare(m) })
			_, fits = b.MoveToFit(program.InlineBudget)
			change = b.Advice(program.InlineBudget)
		}
		from := o.caller.Short()
		if caller := a.find(o.caller.Name); caller != nil {
			from = fmt.Sprintf("%s:%d", a.relative(caller.decl.File), o.caller.Line+a.Profile.Shift(caller.name, caller.decl.Line))
		}
		if fits || total <= justOver {
			a.add(o.function, o.decl.Line, "inline", o.share,
				fmt.Sprintf("it costs %d, %d over the inline budget, and is called most from %s", total, total-program.InlineBudget, from), change)
		}
	}
	return err
}

// isRare reports whether the lines to move have little of the function's time. Otherwise the call would only move.
func (f *function) isRare(m cost.Move) bool {
	moved, all := 0.0, 0.0
	for number, line := range f.lines {
		if all += line.WithInlined; m.From <= number && number <= m.To {
			moved += line.WithInlined
		}
	}
	return moved < all/3
}

// dynamicCalls advises on the interface calls that nearly always reach one method.
func (a *adviser) dynamicCalls(hot []*function) {
	for _, f := range hot {
		for number, line := range f.lines {
			if !a.isHot(line.WithCallees) {
				continue
			}
			callee, part := dominantCallee(line, f.sitesAt(number))
			if part < dominant || sym.IsClosure(callee.Symbol) || !strings.Contains(callee.Func, ".") {
				continue
			}
			method := a.find(callee.Name)
			if method == nil || method.decl.Test || len(method.shapes) == 0 || !a.isHot(line.Own+method.outsideLoops()) {
				continue
			}
			// A direct call saves the dispatch. Only if it is then inlined does the method itself get cheaper.
			share, message := line.Own, fmt.Sprintf("%.0f%% of the time beneath an interface call is in %s", 100*part, f.short(callee.Symbol))
			if method.shapes[0].Package.Want(output.Verdicts); method.shapes[0].Verdict().Inlinable {
				share, message = share+min(callee.WithInlined, method.outsideLoops()), message+", which a direct call would inline"
			}
			a.add(f, number, program.Dynamic, share, message, directCall(f, method))
		}
	}
}

// dominantCallee returns the hottest target of the one dynamic call on a line, and its part of them all.
func dominantCallee(line *hotspots.Line, sites []*program.Site) (hottest hotspots.Callee, part float64) {
	if !slices.ContainsFunc(sites, func(s *program.Site) bool { return s.Kind == program.Dynamic && !s.Deferred && len(s.Callees()) == 0 }) {
		return hottest, 0
	}
	all := 0.0
	for _, c := range line.Callees {
		direct := slices.ContainsFunc(sites, func(s *program.Site) bool { return s.Callee != "" && hotspots.NameOf(s.Callee).Func == c.Func })
		if c.Inlined || direct || c.Package == "runtime" {
			continue
		}
		if all += c.Share; c.Share > hottest.Share {
			hottest = c
		}
	}
	if all == 0 {
		return hottest, 0
	}
	return hottest, hottest.Share / all
}

// directCall says how f can call method without the interface.
func directCall(f, method *function) string {
	const pgo = "build with PGO, which makes such calls direct"
	receiver, _, _ := strings.Cut(method.decl.Name, ".")
	star, name := "", strings.Trim(receiver, "(*)")
	if name != receiver {
		star = "*"
	}
	if method.home.Path != f.home.Path {
		if !token.IsExported(name) || slices.ContainsFunc(slices.Collect(method.home.Below), func(p *program.Package) bool { return p.Path == f.home.Path }) {
			return pgo
		}
		name = sym.LastElement(method.home.Path) + "." + name
	}
	return fmt.Sprintf("hold a %s%s in place of the interface, test for that type before the call, or %s", star, name, pgo)
}
