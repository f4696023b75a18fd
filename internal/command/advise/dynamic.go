package advise

import (
	"fmt"
	"go/token"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/program"
)

// dominant is the part of an interface call's time that one method must have.
const dominant = 0.9

// adviseOnDynamicCalls advises on the interface calls that nearly always reach one method.
func (a *adviser) adviseOnDynamicCalls(hot []*function) {
	for _, f := range hot {
		for number, line := range f.lines {
			if !a.isHot(line.WithCallees) {
				continue
			}
			callee, part := hottestTarget(line, f.sitesAt(number))
			if _, _, isMethod := sym.SplitMethod(callee.Func); part < dominant || !isMethod || sym.IsClosure(callee.Symbol) {
				continue
			}
			method := a.find(callee.Name)
			if method == nil || method.decl.Test || len(method.shapes) == 0 || !a.isHot(line.Own+method.outsideLoops()) {
				continue
			}
			// A direct call saves the dispatch. The method itself gets cheaper only if it is then inlined.
			share := line.Own
			message := fmt.Sprintf("%.0f%% of the time beneath an interface call is in %s", 100*part, f.short(callee.Symbol))
			method.shapes[0].Package.Want(output.Verdicts)
			if method.shapes[0].Verdict().Inlinable {
				share += min(callee.WithInlined, method.outsideLoops())
				message += ", which a direct call would inline"
			}
			a.add(f, number, program.Dynamic, share, message, howToCallDirectly(f, method))
		}
	}
}

// hottestTarget returns the hottest target of the dynamic call on a line, and its part of the
// time of all the targets. A profile does not say which calls are dynamic, so those are
// the callees that no direct or inlined call on the line explains.
func hottestTarget(line *hotspots.Line, sites []*program.Site) (hottest hotspots.Callee, part float64) {
	if !slices.ContainsFunc(sites, func(s *program.Site) bool { return s.Kind == program.Dynamic && !s.Deferred && len(s.Callees()) == 0 }) {
		return hottest, 0
	}
	targets := slices.DeleteFunc(slices.Clone(line.Callees), func(c hotspots.Callee) bool {
		isDirect := slices.ContainsFunc(sites, func(s *program.Site) bool { return s.Callee != "" && hotspots.NameOf(s.Callee).Func == c.Func })
		return isDirect || c.Inlined || sym.InRuntime(c.Symbol)
	})
	if len(targets) == 0 {
		return hottest, 0
	}
	all := 0.0
	for _, c := range targets {
		all += c.Share
	}
	return targets[0], targets[0].Share / all
}

// howToCallDirectly says how f can call method without the interface. If f's package
// cannot name the type, because it is unexported or its package imports f's, only PGO can.
func howToCallDirectly(f, method *function) string {
	const pgo = "build with PGO, which makes such calls direct"
	typ, _, _ := sym.SplitMethod(method.decl.Name)
	if method.home.Path != f.home.Path {
		importsCaller := slices.ContainsFunc(slices.Collect(method.home.Below), func(p *program.Package) bool { return p.Path == f.home.Path })
		if importsCaller || !token.IsExported(typ) {
			return pgo
		}
		typ = sym.LastElement(method.home.Path) + "." + typ
	}
	if sym.HasPointerReceiver(method.decl.Name) {
		typ = "*" + typ
	}
	return fmt.Sprintf("hold a %s in place of the interface, test for that type before the call, or %s", typ, pgo)
}
