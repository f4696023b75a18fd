package rules

import (
	"slices"

	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// This file is about probes. A probe is a function in a test file that a directive asserts something of:
//
//	//gcgate:nogarbage
//	func probeInfo(log *Logger) { log.Info().Msg("hello") }
//
// Without -test, gcgate check compiles a test only for the sake of its directives, and marks
// what that takes as ProbesOnly. Such a package keeps its allows and contracts, since a probe
// may call into it. But its assertions are only those of the probes, and of the rules that
// name them. Its other test code is not judged, and the rest is judged in the ordinary build.

const nogarbage = "nogarbage"

// probesOf returns the probes that directives make.
func (s *Set) probesOf(directives []source.Directive) map[*source.Func]bool {
	probes := map[*source.Func]bool{}
	for _, d := range directives {
		if d.Func == nil || !d.Func.Test {
			continue
		}
		// applyDirective reports one that cannot be parsed.
		if parsed, err := s.specs.ParseDirective(d); err == nil && !parsed.Allow && len(parsed.Terms) > 0 {
			probes[d.Func] = true
		}
	}
	return probes
}

// passesOver reports whether g, a selector of r that takes d, leaves it alone in a package that is
// ProbesOnly. The baseline's entries for a test that it leaves alone have to stay.
func (s *Set) passesOver(pkg *program.Package, r *policy.Rule, g policy.Glob, d *source.Func, probes map[*source.Func]bool) bool {
	if !d.Test {
		// Only the code that is compiled with a probe can share a steady state with it.
		return len(probes) == 0
	}
	if probes[d] && KeepsAlive(g, d) {
		return false
	}
	for _, t := range r.Terms {
		s.SwitchedOff = append(s.SwitchedOff, FuncCheck{pkg.Path, d.Name, t.Check})
	}
	return true
}

// dropOutsideTests removes the assertions about the functions outside test files. The exception
// is nogarbage beside a probe, since the functions of a package that have it are judged together.
func (p *Package) dropOutsideTests() {
	for _, f := range p.Funcs {
		f.Assertions = slices.DeleteFunc(f.Assertions, func(a *Assertion) bool {
			joinsProbes := a.Check == nogarbage && len(p.probes) > 0 && !f.Decl.Generic
			return !f.Decl.Test && !joinsProbes
		})
		if len(f.Assertions) == 0 {
			f.Assertions = nil
		}
	}
}

// defersToRule reports whether a rule stands in for a directive of the probe f.
//
// A directive has no trust, so a probe that needs some is named in a rule. It has to keep its
// directive, by which its test is built, and that would fail on the very calls that the rule
// trusts. So a rule with trust replaces a directive that says the same, unless it asks for less.
func (f *Func) defersToRule(directive *Assertion) bool {
	return f.Decl.Test && slices.ContainsFunc(f.Assertions, func(a *Assertion) bool {
		r := a.Rule
		isSame := a.Check == directive.Check && a.Limit == directive.Limit && a.Globs == nil && a.Regexps == nil
		return isSame && a.Named && len(r.Trust) > 0 && r.Level == policy.Error && !r.InLoops
	})
}
