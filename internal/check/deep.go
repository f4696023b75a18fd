package check

import (
	"slices"

	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/program"
)

// A callee is the extra state of a subject while a deep rule judges the code that its function calls.
type callee struct {
	code   *program.Code
	faults []*fault
	// sealed says that the compiler's output for it may be out of reach, so that no mode uses it.
	sealed bool
}

// isDeep reports whether an assertion covers the callees of its function too.
func (a *assertion) isDeep() bool { return a.rule.Deep && a.check.goesDeep() }

func (c *Check) goesDeep() bool { return c.OnStatements && !c.followsCalls && !c.shallow }

// judgeDeep holds all that the subject calls to its check.
func (s *subject) judgeDeep() {
	s.reportFaults(s.search(question{mode: flow.Every}, s.faultsOfCallee))
}

// faultsOfCallee runs the subject's check on the code of a node, and collects what that reports.
func (s *subject) faultsOfCallee(t *tree, n *node) []*fault {
	c := n.code
	if c.Assembly && s.Globs == nil && s.check.needs&output.Listing == 0 {
		return nil
	}
	rule, a := *s.rule, *s.assertion
	rule.InLoops, a.rule, a.span, a.outcome = rule.InLoops && !n.looped, &rule, nil, new(outcome)
	fn := c.Alone()
	sub := s.j.newSubject(c.Package, fn.Home, fn.Decl, fn, &a)
	covered := s.check.needs != 0 && s.rule.Covers(c.Package.Package, s.j.gateOf[s.rule].Dir)
	sub.from, sub.callee = s.from, &callee{code: c, sealed: c.Assembly || c.Package != s.pkg && !covered}
	if sub.need(s.check.needs) {
		s.check.judge(sub)
	}
	return slices.DeleteFunc(sub.callee.faults, func(f *fault) bool {
		i := slices.IndexFunc(f.Callees(), func(frame program.Frame) bool { return t.trusts(frame.Symbol) })
		if i >= 0 {
			n.trusted = append(n.trusted, f.Callees()[i].Symbol)
		}
		return i >= 0
	})
}

func (c *callee) add(site *program.Site, p problem) {
	c.faults = append(c.faults, &fault{edge: &edge{Site: site}, said: &p})
}
