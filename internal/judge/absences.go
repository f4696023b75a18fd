package judge

import (
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/internal/audit"
	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// AbsentCallee starts each of the Absences that is a callee.
const AbsentCallee = "a callee of "

// Absences is for a host that caches the verdict of each compile. It lists what a
// verdict may look for outside its package and that package's imports, and would not find:
//
//   - a use of a generic function that has assertions;
//   - the callee that a directive forbids;
//   - a function in a baseline, whose entries a function of the same name in another package may have taken over.
//
// An edit that changes the list can change the verdict of a package that is not compiled
// again, so the list belongs in the cache key. It is usually empty.
//
// The units are those of the main modules, and need only the files that MayLookOutside accepts.
func (gs Gates) Absences(units []*program.Unit, catalog audit.Catalog) (absent []string) {
	// There is no compile to tell whether a rule's when is true, so every rule counts.
	var unconditional Gates
	for _, g := range gs {
		p := &policy.Policy{File: g.File, Dir: g.Dir}
		for _, r := range g.Rules {
			always := *r
			always.When = nil
			p.Rules = append(p.Rules, &always)
		}
		unconditional = append(unconditional, &Gate{Policy: p})
	}
	// An error is about a directive or a file. The compile of its package reports it, if that is in the build.
	_ = (&program.Build{Units: units}).Settle(func(p *program.Program) {
		set := unconditional.ruleSet(p)
		auditor := audit.New(p, set, catalog)
		for _, pkg := range p.Packages {
			for _, f := range set.Of(pkg).Funcs {
				if f.Decl.Generic && len(f.Assertions) > 0 && auditor.StaysGeneric(pkg, f.Decl) {
					absent = append(absent, fmt.Sprint("a use of ", pkg.Path, ".", f.Decl.Name))
				}
			}
			auditor.Directives(pkg)
		}
		for _, f := range auditor.Findings {
			absent = append(absent, fmt.Sprint(AbsentCallee, f.Package, ".", f.Func, ": ", f.Message))
		}
		for _, g := range gs {
			for _, fn := range g.goneFuncs() {
				if auditor.HasNamesake(fn.Package, fn.Name) {
					absent = append(absent, fmt.Sprint("the function ", fn.Package, ".", fn.Name))
				}
			}
		}
	})
	slices.Sort(absent)
	return slices.Compact(absent)
}

// MayLookOutside reports whether src may hold a function that Absences has to know of.
// covered says that a rule names its package.
func MayLookOutside(src []byte, covered bool) bool {
	hasDirectives := source.MentionsDirective(src)
	return hasDirectives && source.MentionsCheck(src, "forbid_calls") || (covered || hasDirectives) && source.MentionsGeneric(src)
}

// goneFuncs returns the functions in g's baseline that are known to be declared no more.
func (g *Gate) goneFuncs() (gone []baseline.Func) {
	seen := map[baseline.Func]bool{}
	for _, section := range g.Baseline.Targets {
		for key := range section {
			if seen[key.Func] {
				continue
			}
			seen[key.Func] = true
			if declared, known := g.Declares(key.Func); known && !declared {
				gone = append(gone, key.Func)
			}
		}
	}
	return gone
}
