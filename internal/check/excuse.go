package check

import (
	"slices"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// This file applies allow directives to what gcgate diff finds, where there is no rule.

// checksOfKind has the checks whose allow excuses a site of each kind.
var checksOfKind = map[program.Kind][]string{
	program.Alloc:    {noalloc, noescape, nogarbage, "max_allocs"},
	program.Bounds:   {nobounds, "max_bounds"},
	program.Call:     {"nocall", inline},
	program.Dynamic:  {"nodynamic", "nocall", inline},
	program.Barrier:  {"nobarrier"},
	program.NilCheck: {"nonilcheck"},
	program.Copy:     {"max_copy"},
	program.Spill:    {"max_spills"},
	program.Divide:   {"forbid_instructions"},
}

// A Trait is something that diff compares of a function as a whole.
type Trait uint8

// The traits.
const (
	Inlinability Trait = iota
	Leaks
	Frame
)

var checksOfTrait = [...][]string{Inlinability: {inline, "inlinable"}, Leaks: {"noleak"}, Frame: {"max_frame"}}

// Allows are the allow directives of a program.
type Allows struct{ j *judge }

// AllowsOf returns those of one round of a program.
func AllowsOf(p *program.Program) Allows {
	return Allows{newJudge(Gates{{Policy: new(policy.Policy)}}, p)}
}

// Site reports whether an allow excuses s, taken as a site of a kind.
func (a Allows) Site(s *program.Site, kind program.Kind) bool {
	return slices.ContainsFunc(checksOfKind[kind], func(name string) bool { return a.j.excused(Named(name), s) })
}

// Func reports whether an allow on fn excuses a trait.
func (a Allows) Func(fn *program.Func, t Trait) bool {
	return slices.ContainsFunc(checksOfTrait[t], func(name string) bool {
		return a.j.functionOf(fn.Decl, fn.Home).excuses(Named(name), fn.Decl.Pos)
	})
}

// servesDiff reports whether an allow covers something that diff could find.
func (j *judge) servesDiff(pkg *program.Package, f *function, a *allow) bool {
	// If the whole function has this check, an unused allow really is unused. If not,
	// a site that only the compiler could show is taken to be there.
	asserted := slices.ContainsFunc(f.assertions, func(other *assertion) bool { return other.check == a.check && !other.rule.InLoops && other.span == nil })
	covers := func(pos source.Pos) bool { return a.span == nil || a.span.Contains(pos) }
	if asserted {
		return false
	} else if covers(f.Pos) && slices.Contains(slices.Concat(checksOfTrait[:]...), a.check.Name) {
		return true
	}
	for kind, checks := range checksOfKind {
		if !slices.Contains(checks, a.check.Name) {
			continue
		} else if kind.Needs() != 0 || f.Generic {
			return true
		}
		for _, fn := range pkg.FuncsOf(pkg, f.Func) {
			for site := range fn.Sites {
				mayMakeGarbage := kind == program.Alloc && a.check.followsCalls && site.Kind == program.Call && site.Role == sym.Ordinary
				if (site.Kind == kind || mayMakeGarbage) && covers(site.Pos) {
					return true
				}
			}
		}
	}
	return false
}
